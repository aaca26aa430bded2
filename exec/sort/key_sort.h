#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "storage/base/function_ref.h"
#include "storage/key/key_window.h"

namespace tenon {

// Stands for a record while it is sorted.
struct SortEntry {
  static constexpr int kMostTagBits = 60;

  KeyWindow window;  // of the record's key
  uint64_t tag;      // It identifies the record, and orders those of one key. Small tags sort faster.
};

// Fills `tags` with those of `entries`, in the order of their keys. It overwrites the entries.
void SortByKey(std::span<SortEntry> entries, uint64_t* tags,
               FunctionRef<std::string_view(uint64_t tag)> key_of);

}  // namespace tenon
