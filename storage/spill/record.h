#pragma once

// A row with its key, as sorts and hash joins hold it, in memory and in spill files alike.
//
//   record := mark[1] size[1] key_at[1] key_size[1] body
//           | mark[1] ff size[4] key_at[4] key_size[4] body
//   body   := prefix packed_row key?
//
// A text key is usually a view of one of the row's values, and is then not written again. The mark starts as
// 0; it and the prefix are the holder's to use.

#include <span>
#include <string_view>

#include "storage/base/bytes.h"
#include "storage/data/packed.h"

namespace tenon {

struct Record {
  std::string_view key;
  std::string_view body;

  static Record At(const char* start) {
    const size_t size = Load<uint8_t>(start + 1);
    if (size != kLongForm) [[likely]] {
      const char* const body = start + kShortHeadBytes;
      return {{body + Load<uint8_t>(start + 2), Load<uint8_t>(start + 3)}, {body, size}};
    }
    const char* const body = start + kLongHeadBytes;
    return {{body + Load<uint32_t>(start + 6), Load<uint32_t>(start + 10)},
            {body, Load<uint32_t>(start + 2)}};
  }

  // Enough for a record, not counting kCopySlack. `row_size` is that of the prefix and the packed row.
  static constexpr size_t Room(size_t key_size, size_t row_size) {
    return kLongHeadBytes + key_size + row_size;
  }

  // Writes row `row` of `batch`, and returns the end. A prefix has at most 16 bytes.
  [[gnu::always_inline]] static char* Put(char* start, std::string_view key, std::string_view prefix,
                                          const Batch& batch, size_t row, size_t row_size) {
    const bool is_short = key.size() + row_size < kLongForm;
    char* const body = start + (is_short ? kShortHeadBytes : kLongHeadBytes);
    char* to = CopyWide<16>(body, prefix);
    const char* key_copy = nullptr;
    auto column = batch.columns.begin();
    for (; column != batch.columns.end() && key_copy == nullptr; ++column) {
      const Value value = (*column)[row];
      to = Pack(to, value);
      // A value's bytes end its packed form.
      const size_t size = value.bytes().size();
      const size_t offset = std::bit_cast<size_t>(key.data()) - std::bit_cast<size_t>(value.bytes().data());
      if (offset < size && offset + key.size() <= size && HoldsBytes(value.type()))
        key_copy = to - size + offset;
    }
    for (; column != batch.columns.end(); ++column) to = Pack(to, (*column)[row]);
    if (key_copy == nullptr) key_copy = std::exchange(to, CopyWide<16>(to, key));
    return PutHead(start, is_short, {key_copy, key.size()}, {body, to});
  }

  // The same for a row that is packed already. The key always follows the row.
  [[gnu::always_inline]] static char* Put(char* start, std::string_view key, std::string_view prefix,
                                          std::string_view packed_row) {
    const bool is_short = key.size() + prefix.size() + packed_row.size() < kLongForm;
    char* const body = start + (is_short ? kShortHeadBytes : kLongHeadBytes);
    char* const key_copy = CopyWide(CopyWide<16>(body, prefix), packed_row);
    return PutHead(start, is_short, {key_copy, key.size()}, {body, CopyWide(key_copy, key)});
  }

  const char* end() const { return body.data() + body.size(); }

 private:
  static constexpr size_t kLongForm = 0xff;
  static constexpr size_t kShortHeadBytes = 4;
  static constexpr size_t kLongHeadBytes = 14;

  // `key` lies inside `body`. Returns the end of the body.
  [[gnu::always_inline]] static char* PutHead(char* start, bool is_short, std::string_view key,
                                              std::span<char> body) {
    const auto size = static_cast<uint32_t>(body.size());
    const auto key_at = static_cast<uint32_t>(key.data() - body.data());
    const auto key_size = static_cast<uint32_t>(key.size());
    if (is_short) [[likely]] {
      Store(start, size << 8 | key_at << 16 | key_size << 24);
    } else {
      Store(Store(Store(Store<uint16_t>(start, kLongForm << 8), size), key_at), key_size);
    }
    return body.data() + body.size();
  }
};

}  // namespace tenon
