#pragma once

#include <bit>
#include <cstdint>

#include "storage/base/bytes.h"

namespace tenon {

inline constexpr uint64_t kEightDigits = 100'000'000;

// Turns the bytes of SpreadDigits into characters.
inline constexpr uint64_t kEightZeros = 0x3030303030303030;

// The digits of a number below kEightDigits, as bytes of 0 to 9 in the order of writing. Each step halves
// every lane. It divides only by multiplying, so that a loop over it can become vectors.
[[gnu::always_inline]] inline uint64_t SpreadDigits(uint64_t number) {
  const uint64_t high = number * 109'951'163 >> 40;
  const uint64_t fours = high | (number - 10'000 * high) << 32;
  const uint64_t hundreds = (fours * 10'486 >> 20) & 0x0000007f0000007f;
  const uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
  const uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000f;
  return tens | (twos - 10 * tens) << 8;
}

// Prints a number below kEightDigits, with no branch on its length. It writes eight bytes.
[[gnu::always_inline]] inline char* PutFewDigits(char* to, uint64_t number) {
  const uint64_t digits = SpreadDigits(number);
  const int leading_zeros = std::countr_zero(digits | uint64_t{1} << 56) / 8;
  return Store(to, (digits | kEightZeros) >> 8 * leading_zeros) - leading_zeros;
}

}  // namespace tenon
