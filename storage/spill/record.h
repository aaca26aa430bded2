#pragma once

// A row with its key, as sorts and hash joins hold it, in memory and in spill files alike.
//
//   record := mark[1] varint(key size) varint(row size) key row
//
// The mark starts as 0, and is the holder's to use.

#include <string_view>

#include "storage/base/bytes.h"

namespace tenon {

struct Record {
  std::string_view key;
  std::string_view row;

  static Record At(const char* start) {
    const char* at = start + 1;
    const size_t key_size = TakeVarint(at);
    const size_t row_size = TakeVarint(at);
    return {{at, key_size}, {at + key_size, row_size}};
  }

  // Enough for a record, not counting kCopySlack.
  static constexpr size_t Room(size_t key_size, size_t row_size) { return 11 + key_size + row_size; }

  // Writes all but the row, and returns where that goes.
  static char* Begin(char* to, std::string_view key, size_t row_size) {
    return CopyWide<16>(PutVarint(PutVarint(Store(to, '\0'), key.size()), row_size), key);
  }

  const char* end() const { return row.data() + row.size(); }
};

}  // namespace tenon
