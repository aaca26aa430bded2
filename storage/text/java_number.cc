#include "storage/text/java_number.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

#include "storage/base/ascii.h"
#include "storage/base/digits.h"
#include "storage/base/error.h"
#include "storage/base/take.h"
#include "storage/base/words.h"
#include "storage/data/decimal_text.h"

namespace tenon {
namespace {

template <typename Real>
std::optional<Real> ParseUnsignedReal(std::string_view text) {
  if (text == "NaN") return std::numeric_limits<Real>::quiet_NaN();
  if (text == "Infinity") return std::numeric_limits<Real>::infinity();
  if (text.empty() || !(IsAsciiDigit(text[0]) || text[0] == '.')) return std::nullopt;
  if (const int last = text.back() | 0x20; last == 'f' || last == 'd') text.remove_suffix(1);

  const bool hex = text.size() > 2 && text[0] == '0' && (text[1] | 0x20) == 'x';
  if (hex && text.find_first_of("pP") == std::string_view::npos) return std::nullopt;
  Real real = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = hex ? std::from_chars(text.data() + 2, end, real, std::chars_format::hex)
                                 : std::from_chars(text.data(), end, real);
  if (stop != end || error == std::errc::invalid_argument) return std::nullopt;
  if (error != std::errc::result_out_of_range) return real;
  const std::optional<BigDecimal> decimal = BigDecimal::Parse(text);
  const bool tiny = decimal ? decimal->exponent() < 0 : text.find('-') != std::string_view::npos;
  return tiny ? 0 : std::numeric_limits<Real>::infinity();
}

template <typename Real>
std::optional<Real> ParseReal(std::string_view text) {
  text = JavaTrim(text);
  const bool negative = TakeSign(text);
  const std::optional<Real> real = ParseUnsignedReal<Real>(text);
  return real && negative ? -*real : real;
}

char* Put(char* to, std::string_view text) { return std::ranges::copy(text, to).out; }

// Prices and measurements, several times faster than the general way. No two decimals of up to 15 digits are
// the same double, nor two of up to 6 the same float, so one that reads back as `real` is the shortest. Null
// if there is none with that few decimals.
template <typename Real>
char* PutFewDecimals(char* to, Real real) {
  constexpr bool kDouble = std::is_same_v<Real, double>;
  constexpr uint64_t kScale = kDouble ? 1'000'000 : 100;
  if (real < 1e-3 || real >= (kDouble ? 1e7 : 1e4)) return nullptr;
  // If there is one, the product is far less than a quarter from a whole number.
  const auto scaled = static_cast<int64_t>(static_cast<double>(real) * kScale + 0.25);
  if (static_cast<Real>(scaled) / kScale != real) return nullptr;
  to = Store(PutFewDigits(to, scaled / kScale), '.');
  const uint64_t fraction = SpreadDigits(scaled % kScale * (kEightDigits / kScale));
  return Store(to, fraction | kEightZeros) - std::countl_zero(fraction | 1) / 8;
}

template <typename Real>
char* PutReal(char* to, Real real) {
  if (std::isnan(real)) return Put(to, "NaN");
  if (std::signbit(real)) *to++ = '-';
  real = std::abs(real);
  if (std::isinf(real)) return Put(to, "Infinity");
  if (real == 0) return Put(to, "0.0");
  if (char* const end = PutFewDecimals(to, real)) return end;

  std::array<char, kMaxRealChars> text{};
  char* const first = text.data();
  char* end = std::to_chars(first, first + text.size(), real, std::chars_format::scientific).ptr;
  // Java prints at least two digits, and the nearest two: 4.9E-324.
  if (text[1] == 'e')
    end = std::to_chars(first, first + text.size(), real, std::chars_format::scientific, 1).ptr;
  char* const mark = std::find(first, end, 'e');
  const auto exponent = static_cast<int>(ParseJavaLong({mark + 1, end}).value_or(0));
  if (exponent < -3 || exponent >= 7) {
    to = Store(Put(to, {first, mark}), 'E');
    return std::to_chars(to, to + 4, exponent).ptr;
  }

  text[1] = text[0];
  std::string_view digits(first + 1, mark);
  if (digits.ends_with('0')) digits.remove_suffix(1);
  if (exponent < 0) return Put(std::fill_n(Put(to, "0."), -exponent - 1, '0'), digits);
  const auto whole = static_cast<size_t>(exponent) + 1;
  if (digits.size() <= whole) return Put(std::fill_n(Put(to, digits), whole - digits.size(), '0'), ".0");
  return Put(Store(Put(to, digits.substr(0, whole)), '.'), digits.substr(whole));
}

// Whether to add one to the digits kept, given that those dropped are not all zero. `half` is how they
// compare with one half.
bool RoundsAway(BigDecimal::Rounding rounding, bool negative, int half, bool odd) {
  using enum BigDecimal::Rounding;
  if (rounding == kUp || rounding == kDown) return rounding == kUp;
  if (rounding == kCeiling || rounding == kFloor) return negative == (rounding == kFloor);
  if (half != 0) return half > 0;
  return rounding == kHalfUp || (rounding == kHalfEven && odd);
}

void Increment(std::string& digits) {
  size_t at = digits.size();
  while (at > 0 && digits[at - 1] == '9') digits[--at] = '0';
  if (at == 0) {
    digits.insert(0, 1, '1');
  } else {
    ++digits[at - 1];
  }
}

std::string_view WithoutTrailingZeros(std::string_view digits) {
  return digits.substr(0, digits.find_last_not_of('0') + 1);
}

}  // namespace

std::string_view JavaTrim(std::string_view text) {
  while (!text.empty() && static_cast<uint8_t>(text.front()) <= ' ') text.remove_prefix(1);
  while (!text.empty() && static_cast<uint8_t>(text.back()) <= ' ') text.remove_suffix(1);
  return text;
}

std::optional<int64_t> ParseJavaLong(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  int64_t number = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || stop != text.data() + text.size()) return std::nullopt;
  return number;
}

std::optional<double> ParseJavaDouble(std::string_view text) { return ParseReal<double>(text); }
std::optional<float> ParseJavaFloat(std::string_view text) { return ParseReal<float>(text); }

int64_t ClampToLong(double real) {
  if (std::isnan(real)) return 0;
  if (real >= 0x1p63) return INT64_MAX;
  return real <= -0x1p63 ? INT64_MIN : static_cast<int64_t>(real);
}

char* PutJavaLong(char* to, int64_t number) {
  const auto size = static_cast<uint64_t>(number);
  if (size < kEightDigits) return PutFewDigits(to, size);
  if (size >= kEightDigits * kEightDigits) return std::to_chars(to, to + kMaxRealChars, number).ptr;
  return Store(PutFewDigits(to, size / kEightDigits), SpreadDigits(size % kEightDigits) | kEightZeros);
}

char* PutJavaDouble(char* to, double real) { return PutReal(to, real); }
char* PutJavaFloat(char* to, float real) { return PutReal(to, real); }

void BigDecimal::CheckDigits(int64_t digits) {
  if (digits <= kMaxDigits) return;
  throw Error("a number would have more than {} digits", FormatCount(kMaxDigits))
      .Help("compute with double, or filter out the numbers with huge exponents");
}

std::optional<BigDecimal> BigDecimal::Parse(std::string_view text) {
  const std::optional<DecimalText> parts = DecimalText::Lex(text);
  if (!parts || std::abs(parts->exponent.value_or(0)) > INT32_MAX) return std::nullopt;
  BigDecimal number{parts->negative, std::string(parts->whole),
                    std::ssize(parts->fraction) - parts->exponent.value_or(0)};
  number.digits += parts->fraction;
  number.digits.erase(0, std::min(number.digits.find_first_not_of('0'), number.digits.size() - 1));
  if (std::abs(number.exponent()) > INT32_MAX) return std::nullopt;
  number.negative &= !number.is_zero();
  return number;
}

BigDecimal BigDecimal::Of(double real) {
  std::array<char, kMaxRealChars> text{};
  return Parse({text.data(), PutJavaDouble(text.data(), real)}).value_or(BigDecimal());
}

void BigDecimal::SetScale(int64_t new_scale, Rounding rounding) {
  const int64_t kept = std::ssize(digits) + new_scale - scale;
  scale = new_scale;
  if (is_zero()) return;
  if (kept >= std::ssize(digits)) {
    CheckDigits(kept);
    digits.resize(static_cast<size_t>(kept), '0');
    return;
  }
  const auto size = static_cast<size_t>(std::max<int64_t>(kept, 0));
  const std::string_view dropped = WithoutTrailingZeros(std::string_view(digits).substr(size));
  const bool odd = size > 0 && digits[size - 1] % 2 != 0;
  const bool away =
      !dropped.empty() && RoundsAway(rounding, negative, kept < 0 ? -1 : dropped.compare("5"), odd);
  digits.resize(size);
  if (away) Increment(digits);
  if (digits.empty()) *this = {.scale = scale};
}

void BigDecimal::SetPrecision(int64_t precision, Rounding rounding) {
  // A second round drops the zero that a carry leaves, as from 9.99 to 10.0.
  while (std::ssize(digits) > precision) SetScale(scale - (std::ssize(digits) - precision), rounding);
}

int BigDecimal::Compare(const BigDecimal& other) const {
  const auto sign = [](const BigDecimal& number) { return number.negative ? -1 : number.is_zero() ? 0 : 1; };
  if (sign(*this) != sign(other)) return sign(*this) - sign(other);
  if (exponent() != other.exponent()) return exponent() < other.exponent() ? -sign(other) : sign(other);
  return sign(other) *
         std::clamp(WithoutTrailingZeros(digits).compare(WithoutTrailingZeros(other.digits)), -1, 1);
}

std::string BigDecimal::ToString() const {
  if (scale >= 0 && exponent() >= -6) return ToPlainString();
  return fmt::format("{}{}{}{}E{:+}", negative ? "-" : "", digits[0], digits.size() > 1 ? "." : "",
                     std::string_view(digits).substr(1), exponent());
}

std::string BigDecimal::ToPlainString() const {
  const auto fraction = static_cast<size_t>(scale);
  std::string text = negative ? "-" : "";
  if (digits.size() <= fraction) text.append(fraction + 1 - digits.size(), '0');
  text += digits;
  if (fraction > 0) text.insert(text.size() - fraction, 1, '.');
  return text;
}

}  // namespace tenon
