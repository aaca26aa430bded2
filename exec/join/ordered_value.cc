// A form holds the number 0.DIGITS times 100 to the `exponent`, with digits in base 100. Two decimal digits
// to a byte let the first eight bytes decide nearly every comparison.
//
//   80                        zero
//   head digits               above zero; a digit d is the byte d+1, and neither the first nor the last is 0
//   ~(head digits) ff         below zero, every byte inverted
//
//   head := c0+exponent       from -60 to 60
//         | 82 biased[4]      less, big-endian
//         | fe biased[4]      more
//
// An IPv4 address is its 32 bits. An IPv6 address is 10^39 plus its 128 bits, unless it maps an IPv4 address.

#include "exec/join/ordered_value.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <span>

#include "storage/data/decimal_text.h"
#include "storage/text/iso_8601.h"
#include "storage/text/timestamp.h"

namespace tenon {
namespace {

constexpr std::string_view kZero = "\x80";
constexpr int64_t kShortExponent = 60;
constexpr int kShortBias = 0xc0;
constexpr int64_t kLongBias = int64_t{1} << 31;

char* PutHead(char* to, int64_t exponent) {
  if (std::abs(exponent) <= kShortExponent) return Store(to, static_cast<char>(kShortBias + exponent));
  return Store(Store(to, exponent < 0 ? '\x82' : '\xfe'),
               __builtin_bswap32(static_cast<uint32_t>(exponent + kLongBias)));
}

char DigitByte(char tens, char units) { return static_cast<char>(10 * (tens - '0') + (units - '0') + 1); }

// The form of WHOLE.FRACTION, where `whole` starts with a digit other than 0. This is the usual number.
std::string_view PlainForm(std::string_view whole, std::string_view fraction, Arena& arena) {
  char* const start = arena.Allocate(8 + (whole.size() + fraction.size()) / 2);
  char* to = PutHead(start, (std::ssize(whole) + 1) / 2);
  char* const digits = to;
  size_t at = whole.size() % 2;
  if (at == 1) *to++ = DigitByte('0', whole[0]);
  for (; at < whole.size(); at += 2) *to++ = DigitByte(whole[at], whole[at + 1]);
  for (at = 0; at < fraction.size(); at += 2)
    *to++ = DigitByte(fraction[at], at + 1 < fraction.size() ? fraction[at + 1] : '0');
  while (to > digits && to[-1] == 1) --to;
  arena.Trim(to);
  return {start, to};
}

std::string_view FormOf(const DecimalText& text, Arena& arena) {
  if (!text.negative && !text.exponent && !text.whole.empty() && text.whole[0] != '0')
    return PlainForm(text.whole, text.fraction, arena);
  const Decimal number = Decimal::Of(text);
  if (number.digits() == 0) return kZero;
  char* const start = arena.Allocate(8 + static_cast<size_t>(number.digits()) / 2);
  const int64_t exponent = FloorDivide(number.magnitude + 1, 2);
  char* to = PutHead(start, exponent);
  for (int64_t place = 2 * exponent - 1; place >= number.magnitude - number.digits(); place -= 2)
    *to++ = DigitByte(number.DigitAt(place), number.DigitAt(place - 1));
  if (number.negative) {
    for (char& byte : std::span(start, to)) byte = static_cast<char>(~byte);
    *to++ = '\xff';
  }
  return {start, to};
}

std::optional<std::string_view> NumberForm(std::string_view text, Arena& arena) {
  const std::optional<DecimalText> number = DecimalText::Lex(text);
  if (!number || std::abs(number->exponent.value_or(0)) > Decimal::kMaxExponent) return std::nullopt;
  return FormOf(*number, arena);
}

// The form of `whole` plus 0.FRACTION.
std::string_view FormOf(int64_t whole, std::string_view fraction, Arena& arena) {
  std::string complement;
  const bool negative = whole < 0;
  if (const size_t last = negative ? fraction.find_last_not_of('0') : std::string_view::npos;
      last != std::string_view::npos) {
    for (const char digit : fraction.substr(0, last + 1)) complement += static_cast<char>('0' + '9' - digit);
    ++complement.back();
    ++whole;
    fraction = complement;
  }
  std::array<char, 20> digits{};
  const auto size = static_cast<uint64_t>(whole);
  char* const end = std::to_chars(digits.begin(), digits.end(), negative ? 0 - size : size).ptr;
  return FormOf(DecimalText{negative, {digits.data(), end}, fraction, std::nullopt}, arena);
}

std::string_view TimeForm(Value time, Arena& arena) {
  const Instant instant = Instant::Of(time);
  std::array<char, kMaxIsoChars> fraction{};
  const char* const end = PutFraction(fraction.data(), instant.nanos);
  return FormOf(instant.seconds, instant.nanos == 0 ? "" : std::string_view(&fraction[1], end), arena);
}

// The two digits at `at`, or a negative number.
int64_t TwoDigits(std::string_view text, size_t at) {
  return IsAsciiDigit(text[at]) && IsAsciiDigit(text[at + 1]) ? DigitByte(text[at], text[at + 1]) - 1
                                                              : -10'000;
}

struct Clock {
  int64_t seconds = 0;
  std::string_view fraction;
};

// Takes 09:30, 09:30:15 or 09:30:15.25.
std::optional<Clock> TakeClock(std::string_view& text) {
  if (text.size() < 5 || text[2] != ':') return std::nullopt;
  const bool has_seconds = text.size() >= 8 && text[5] == ':';
  const int64_t hour = TwoDigits(text, 0);
  const int64_t minute = TwoDigits(text, 3);
  const int64_t second = has_seconds ? TwoDigits(text, 6) : 0;
  if (std::min({hour, minute, second}) < 0 || hour > 23 || minute > 59 || second > 59) return std::nullopt;
  Clock clock{(hour * 60 + minute) * 60 + second, {}};
  text.remove_prefix(has_seconds ? 8 : 5);
  if (has_seconds && (TakePrefix(text, '.') || TakePrefix(text, ','))) {
    clock.fraction = TakeDigitRun(text);
    if (clock.fraction.empty()) return std::nullopt;
  }
  return clock;
}

// Reads the usual spelling of an instant, and keeps the digits past the millisecond, which a datetime lacks.
std::optional<std::string_view> CalendarForm(std::string_view text, Arena& arena) {
  if (text.size() < 10 || text[7] != '-') return std::nullopt;
  const CivilTime day{100 * TwoDigits(text, 0) + TwoDigits(text, 2), TwoDigits(text, 5), TwoDigits(text, 8)};
  if (day.year < 0 || !day.IsValid()) return std::nullopt;
  text.remove_prefix(10);
  std::optional<Clock> clock = Clock();
  if (TakePrefix(text, 'T') || TakePrefix(text, 't') || TakePrefix(text, ' ')) {
    clock = TakeClock(text);
    if (!clock) return std::nullopt;
    if (!text.empty()) {
      TakePrefix(text, ' ');
      const std::optional<int32_t> offset = TakeOffset(text);
      if (!offset) return std::nullopt;
      clock->seconds -= *offset;
    }
  }
  if (!text.empty()) return std::nullopt;
  return FormOf(day.Days() * kSecondsPerDay + clock->seconds, clock->fraction, arena);
}

std::optional<std::string_view> InstantForm(std::string_view text, Arena& arena) {
  if (const std::optional<std::string_view> form = CalendarForm(text, arena)) return form;
  const Value instant = ParseIsoDateTime(text, TimeZone());
  return instant.is_null() ? std::nullopt : std::optional(TimeForm(instant, arena));
}

std::optional<std::string_view> AddressForm(std::string_view text, Arena& arena) {
  std::array<char, INET6_ADDRSTRLEN> ended{};
  if (text.size() >= ended.size() || text.find('\0') != std::string_view::npos) return std::nullopt;
  text.copy(ended.data(), text.size());
  std::array<char, 16> bytes{};
  const auto ipv4 = [&](size_t at) {
    return FormOf(__builtin_bswap32(Load<uint32_t>(&bytes[at])), {}, arena);
  };
  if (inet_pton(AF_INET, ended.data(), bytes.data()) == 1) return ipv4(0);
  if (inet_pton(AF_INET6, ended.data(), bytes.data()) != 1) return std::nullopt;
  const auto high = static_cast<unsigned __int128>(__builtin_bswap64(Load<uint64_t>(bytes.data())));
  const unsigned __int128 bits = high << 64 | __builtin_bswap64(Load<uint64_t>(&bytes[8]));
  return bits >> 32 == 0xffff ? ipv4(12) : PlainForm(fmt::format("1{:039}", bits), {}, arena);
}

std::optional<OrderedValue> Of(OrderedKind kind, std::optional<std::string_view> form) {
  return form ? std::optional(OrderedValue{kind, *form}) : std::nullopt;
}

std::optional<OrderedValue> FromText(std::string_view text, Arena& arena) {
  text = TrimBlanks(text);
  if (text.size() > 5 && text[4] == '-' && IsAsciiDigit(text[0]) && IsAsciiDigit(text[3]))
    return Of(OrderedKind::kInstant, InstantForm(text, arena));
  if (const std::optional<std::string_view> form = NumberForm(text, arena))
    return OrderedValue{OrderedKind::kNumber, *form};
  std::string_view rest = text;
  if (const std::optional<Clock> clock = TakeClock(rest); clock && rest.empty())
    return OrderedValue{OrderedKind::kTimeOfDay, FormOf(clock->seconds, clock->fraction, arena)};
  return Of(OrderedKind::kAddress, AddressForm(text, arena));
}

// A real stands for the shortest decimal that reads back as it, which is how it is written.
std::optional<std::string_view> RealForm(Value value, Arena& arena) {
  const double real = value.real();
  if (std::isinf(real)) return NumberForm(real < 0 ? "-1e1000" : "1e1000", arena);
  std::array<char, 32> text{};
  char* const end = value.type() == Type::kFloat
                        ? std::to_chars(text.begin(), text.end(), static_cast<float>(real)).ptr
                        : std::to_chars(text.begin(), text.end(), real).ptr;
  return NumberForm({text.data(), end}, arena);
}

// A form, taken apart to be added to others with the given sign.
class Term {
 public:
  Term(int sign, std::string_view form)
      : mask_(static_cast<uint8_t>(form[0]) < 0x80 ? 0xff : 0), sign_(sign) {
    if (form == kZero) return;
    if (mask_ != 0) {
      sign_ = -sign;
      form.remove_suffix(1);
    }
    exponent_ = (static_cast<uint8_t>(form[0]) ^ mask_) - kShortBias;
    digits_ = form.substr(1);
    if (std::abs(exponent_) <= kShortExponent) return;
    exponent_ = (__builtin_bswap32(Load<uint32_t>(digits_.data())) ^ (mask_ != 0 ? ~0U : 0U)) - kLongBias;
    digits_.remove_prefix(4);
  }

  int64_t highest_place() const { return exponent_ - 1; }
  int64_t lowest_place() const { return exponent_ - std::ssize(digits_); }

  // The signed digit that counts 100 to the `place`.
  int At(int64_t place) const {
    const auto index = static_cast<size_t>(highest_place() - place);
    return index < digits_.size() ? sign_ * ((static_cast<uint8_t>(digits_[index]) ^ mask_) - 1) : 0;
  }

 private:
  int mask_;
  int sign_;
  int64_t exponent_ = 0;
  std::string_view digits_;
};

// Sums from the highest place down. A term's lower places together are worth less than 1 of the current one,
// so a sum that reaches the number of terms has its final sign.
bool SumIsPositive(std::initializer_list<Term> terms) {
  int64_t place = INT64_MIN;
  int64_t lowest = INT64_MAX;
  for (const Term& term : terms) {
    place = std::max(place, term.highest_place());
    lowest = std::min(lowest, term.lowest_place());
  }
  int sum = 0;
  for (; place >= lowest && std::abs(sum) < std::ssize(terms); --place) {
    sum *= 100;
    for (const Term& term : terms) sum += term.At(place);
  }
  return sum > 0;
}

// The text of `number` times `factor`, over a thousand.
std::string Thousandths(const Decimal& number, int64_t factor) {
  std::string digits = std::string(number.head) + std::string(number.tail);
  int64_t carry = 0;
  for (size_t i = digits.size(); i-- > 0; carry /= 10) {
    carry += factor * (digits[i] - '0');
    digits[i] = static_cast<char>('0' + carry % 10);
  }
  return fmt::format("{}{}e{}", carry, digits, number.magnitude - number.digits() - 3);
}

}  // namespace

std::string_view Described(OrderedKind kind) {
  constexpr std::array<std::string_view, 4> kWords = {"a number", "a date", "a time of day", "an IP address"};
  return kWords.at(static_cast<size_t>(kind));
}

std::optional<OrderedValue> ToOrdered(Value value, Arena& arena) {
  const Type type = value.type();
  if (IsString(type)) return FromText(value.bytes(), arena);
  if (IsTime(type)) return OrderedValue{OrderedKind::kInstant, TimeForm(value, arena)};
  if (HoldsInteger(type)) return OrderedValue{OrderedKind::kNumber, FormOf(value.integer(), {}, arena)};
  if (HoldsReal(type)) return Of(OrderedKind::kNumber, RealForm(value, arena));
  return IsNumber(type) ? Of(OrderedKind::kNumber, NumberForm(value.bytes(), arena)) : std::nullopt;
}

std::optional<Distance> Distance::Parse(std::string_view text) {
  constexpr auto kUnitMillis = std::to_array<std::pair<std::string_view, int64_t>>(
      {{"ms", 1}, {"s", 1000}, {"m", 60'000}, {"h", 3'600'000}, {"d", kMillisPerDay}, {"", 1000}});
  const auto& [unit, millis] =
      *std::ranges::find_if(kUnitMillis, [&](const auto& known) { return text.ends_with(known.first); });
  const std::optional<Decimal> number =
      Decimal::Parse(TrimBlanks(text.substr(0, text.size() - unit.size())), Decimal::Exponent::kAllowed);
  if (!number || number->negative) return std::nullopt;
  Arena arena;
  const std::string scaled = Thousandths(*number, millis);
  const std::string_view form = FormOf(DecimalText::Lex(scaled).value_or(DecimalText()), arena);
  return Distance{std::string(text), std::string(form), !unit.empty()};
}

bool Distance::Measures(OrderedKind kind) const {
  return is_span == IsTime(kind) || (!is_span && form == kZero);
}

bool Distance::Covers(std::string_view a, std::string_view b) const {
  if (a < b) std::swap(a, b);
  return !SumIsPositive({{1, a}, {-1, b}, {-1, form}});
}

bool IsNearerAbove(std::string_view below, std::string_view value, std::string_view above) {
  return SumIsPositive({{1, value}, {1, value}, {-1, below}, {-1, above}});
}

}  // namespace tenon
