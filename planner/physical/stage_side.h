#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>

#include "exec/join/hash_table.h"
#include "planner/physical/join_strategy.h"
#include "storage/base/words.h"

namespace tenon::plan {

// One side of a stage of a hash join: an input, or the result so far.
struct StageSide {
  std::string name;
  std::optional<Estimate> size;
  const JoinCandidate* input = nullptr;  // null for the result so far

  // As records, with a hash table over them.
  std::optional<uint64_t> table_bytes() const {
    constexpr uint64_t kKeyAndHeaderBytes = 16;
    if (!size) return std::nullopt;
    return size->bytes + size->rows * kKeyAndHeaderBytes + HashTable::MemoryBytes(size->rows);
  }
  uint64_t bytes() const { return size ? size->bytes : 0; }
  std::string Described() const {
    return size ? fmt::format("{} (about {})", name, FormatBytes(size->bytes)) : name;
  }
};

}  // namespace tenon::plan
