#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "storage/base/bytes.h"

namespace tenon {

// The first 15 bytes of a key, padded with zeros, and then its size up to 16, as one number. Two keys order
// as their windows do. If those are equal, so are the keys, unless they go on.
struct KeyWindow {
  static constexpr size_t kBytes = 15;

  [[gnu::always_inline]] static KeyWindow Of(std::string_view key) {
    const size_t size = std::min(key.size(), kBytes + 1);
    const ShortBytes bytes = LoadShort({key.data(), std::min(size, kBytes)});
    return {__builtin_bswap64(bytes.low), __builtin_bswap64(bytes.high) | size};
  }

  bool goes_on() const { return (low & (kBytes + 1)) != 0; }
  unsigned __int128 number() const { return static_cast<unsigned __int128>(high) << 64 | low; }

  friend bool operator<(KeyWindow a, KeyWindow b) { return a.number() < b.number(); }
  friend bool operator==(KeyWindow a, KeyWindow b) { return a.number() == b.number(); }

  uint64_t high;
  uint64_t low;
};

}  // namespace tenon
