#pragma once

// Numbers as Java reads and writes them, which Pig inherits.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "storage/base/bytes.h"

namespace tenon {

// Reads text that is one to eight digits and nothing else, with no branch on its length. This is the usual
// number; where it gives false, the general parsers below decide.
inline bool ParseFewDigits(std::string_view text, int64_t& number) {
  if (text.size() - 1 >= 8) return false;
  constexpr uint64_t kEachByte = 0x0101010101010101;
  const auto spare_bits = static_cast<unsigned>(64 - 8 * text.size());
  uint64_t digits = (__builtin_bswap64(Prefix64(text)) ^ ('0' * kEachByte)) << spare_bits;
  if (((digits | (digits + 6 * kEachByte)) & (0xf0 * kEachByte)) != 0) return false;
  digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
  digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffff;
  number = static_cast<int64_t>((digits * 10000 + (digits >> 32)) & 0xffffffff);
  return true;
}

// Without the spaces and control characters at its ends, as String.trim.
std::string_view TrimBlanks(std::string_view text);

// Long.parseLong: a sign and digits.
std::optional<int64_t> ParseJavaLong(std::string_view text);

// Double.parseDouble and Float.parseFloat: they allow blanks, "NaN", "Infinity" and a suffix f or d.
std::optional<double> ParseJavaDouble(std::string_view text);
std::optional<float> ParseJavaFloat(std::string_view text);

// Java's (long): toward zero, clamped, and 0 for NaN.
int64_t ClampToLong(double real);

// Double.toString and Float.toString: the fewest digits that identify the number, as 0.001, 100.0 or 1.0E7.
inline constexpr size_t kMaxRealChars = 32;
char* PutJavaDouble(char* to, double real);
char* PutJavaFloat(char* to, float real);

// A decimal number of any size, as Java sees it: `digits` times ten to the power of -`scale`.
struct BigDecimal {
  // The numbers are those of java.math.RoundingMode.
  enum class Rounding : uint8_t { kUp, kDown, kCeiling, kFloor, kHalfUp, kHalfDown, kHalfEven };

  // Whatever would lengthen a number past this throws an Error.
  static constexpr int64_t kMaxDigits = 100'000;
  static void CheckDigits(int64_t digits);

  static std::optional<BigDecimal> Parse(std::string_view text);

  // The digits that PutJavaDouble prints for a finite number.
  static BigDecimal Of(double real);

  bool is_zero() const { return digits == "0"; }

  // The power of ten of the first digit.
  int64_t exponent() const { return std::ssize(digits) - 1 - scale; }

  // Rounds, or adds zeros, to have that many digits after the point.
  void SetScale(int64_t new_scale, Rounding rounding);

  // Rounds to at most that many significant digits.
  void SetPrecision(int64_t precision, Rounding rounding);

  // Below, at or above zero as this is less than, equal to or greater than `other`; 2.50 equals 2.5.
  int Compare(const BigDecimal& other) const;

  std::string ToString() const;       // with an exponent if the scale is negative or the number is tiny
  std::string ToPlainString() const;  // never with one; the scale must not be negative

  bool negative = false;
  std::string digits = "0";  // no leading zeros
  int64_t scale = 0;
};

}  // namespace tenon
