#pragma once

#include <cstdint>
#include <span>

namespace tenon {

// Stands for a record while it is sorted.
struct SortEntry {
  uint64_t prefix;  // Prefix64 of the key; the sort overwrites it
  uint32_t offset;  // of the record
  uint32_t key_size;
};

// Orders `entries` by the keys of their records, which lie at `records`. Ties keep their order. `scratch` has
// room for as many entries.
void SortByKey(std::span<SortEntry> entries, SortEntry* scratch, const char* records);

}  // namespace tenon
