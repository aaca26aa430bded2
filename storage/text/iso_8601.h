#pragma once

// Dates and datetimes as ISO 8601 text.

#include <cstdint>
#include <optional>
#include <string_view>

#include "storage/data/value.h"
#include "storage/text/java_number.h"
#include "storage/text/time_zone.h"

namespace tenon {

// Takes the digits of a fraction, at most `most`, and gives that part of `whole`.
std::optional<int64_t> TakeFraction(std::string_view& text, size_t most, int64_t whole);

// A calendar, ordinal or week date, then perhaps a time and an offset. Later parts may be left out, and a
// space may stand for the T. With no offset it is in `zone`, and with no time at the start of the day. Null
// if `text` is none of that, or gives a time that the clocks of `zone` skip.
Value ParseIsoDateTime(std::string_view text, const TimeZone& zone);

// The last `width` digits of a number that is not negative.
inline char* PutPadded(char* to, int64_t number, int width) {
  for (int at = width - 1; at >= 0; --at, number /= 10) to[at] = static_cast<char>('0' + number % 10);
  return to + width;
}

// 2020-02-29 for a kDate; 2020-02-29T13:45:30.250Z, or with an offset for the Z, for a kDateTime.
inline constexpr size_t kMaxIsoChars = 48;
char* PutIsoDate(char* to, int64_t days);
char* PutIsoDateTime(char* to, Value datetime);
char* PutOffset(char* to, int32_t offset_seconds, std::string_view separator);

// The fields of a text of exactly the form 2024-01-31, which may not be a valid date.
inline std::optional<CivilTime> ReadPlainDate(std::string_view text) {
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
  const uint64_t digits = Load<uint32_t>(text.data()) | uint64_t{Load<uint16_t>(text.data() + 5)} << 32 |
                          uint64_t{Load<uint16_t>(text.data() + 8)} << 48;
  int64_t number = 0;
  if (!ParseDigitsOfWord(digits, 8, number)) return std::nullopt;
  const auto packed = static_cast<uint32_t>(number);
  return CivilTime{packed / 10'000, packed / 100 % 100, packed % 100};
}

}  // namespace tenon
