#include "storage/text/iso_8601.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "storage/base/bytes.h"
#include "storage/base/take.h"
#include "storage/text/java_number.h"

namespace tenon {
namespace {

size_t LeadingDigits(std::string_view text) { return TakeDigitRun(text).size(); }

std::optional<CivilTime> TakeIsoDate(std::string_view& text) {
  constexpr size_t kPlainSize = 10;
  if (const std::optional<CivilTime> plain = ReadPlainDate(text.substr(0, kPlainSize))) {
    text.remove_prefix(kPlainSize);
    return plain;
  }
  const bool before_year_zero = TakeSign(text);
  const std::optional<int64_t> year = TakeDigits(text, 9);
  if (!year || *year > CivilTime::kMaxYear) return std::nullopt;
  CivilTime civil{.year = before_year_zero ? -*year : *year};
  if (!TakePrefix(text, '-')) return civil;
  if (TakePrefix(text, 'W')) {
    const int64_t week = TakeDigits(text, 2).value_or(0);
    return CivilTime::OfWeekDay(civil.year, week,
                                TakePrefix(text, '-') ? TakeDigits(text, 1).value_or(0) : 1);
  }
  if (LeadingDigits(text) == 3) return CivilTime::OfYearDay(civil.year, TakeDigits(text, 3).value_or(0));
  civil.month = TakeDigits(text, 2).value_or(0);
  if (TakePrefix(text, '-')) civil.day = TakeDigits(text, 2).value_or(0);
  return civil;
}

// The last unit given may have a fraction. What is malformed leaves `civil` invalid.
void TakeIsoTime(std::string_view& text, CivilTime& civil) {
  int64_t unit_millis = 3'600'000;
  for (int64_t* field : {&civil.hour, &civil.minute, &civil.second}) {
    *field = TakeDigits(text, 2).value_or(-1);
    if (field == &civil.second || !TakePrefix(text, ':')) break;
    unit_millis /= 60;
  }
  if (!TakePrefix(text, '.') && !TakePrefix(text, ',')) return;
  const int64_t millis = TakeFraction(text, 18, unit_millis).value_or(-1);
  civil.minute += millis / 60'000;
  civil.second += millis / 1000 % 60;
  civil.millisecond = millis % 1000;
}

char* PutDate(char* to, const CivilTime& civil) {
  if (civil.year < 0) *to++ = '-';
  const int64_t year = std::abs(civil.year);
  to = year < 10'000 ? PutPadded(to, year, 4) : std::to_chars(to, to + 20, year).ptr;
  return PutPadded(Store(PutPadded(Store(to, '-'), civil.month, 2), '-'), civil.day, 2);
}

}  // namespace

std::optional<int64_t> TakeFraction(std::string_view& text, size_t most, int64_t whole) {
  const size_t count = LeadingDigits(text.substr(0, most));
  int64_t part = 0;
  for (size_t at = count; at > 0; --at) part = (part + whole * (text[at - 1] - '0')) / 10;
  text.remove_prefix(count);
  return count > 0 ? std::optional(part) : std::nullopt;
}

Value ParseIsoDateTime(std::string_view text, const TimeZone& zone) {
  std::optional<CivilTime> civil = TakeIsoDate(text);
  if (!civil) return {};
  std::optional<int32_t> offset;
  bool has_time = false;
  if (TakePrefix(text, 'T') || TakePrefix(text, 't') || TakePrefix(text, ' ')) {
    has_time = LeadingDigits(text) > 0;
    if (has_time) TakeIsoTime(text, *civil);
    if (!text.empty()) {
      offset = TakeOffset(text);
      if (!offset) return {};
    }
  }
  if (!text.empty() || !civil->IsValid()) return {};
  if (offset) return civil->AtOffset(*offset);
  return has_time ? zone.Exactly(*civil) : zone.StartOfDay(*civil);
}

char* PutIsoDate(char* to, int64_t days) { return PutDate(to, CivilTime::OfDays(days)); }

char* PutIsoDateTime(char* to, Value datetime) {
  const CivilTime civil = CivilTime::Of(datetime);
  to = PutPadded(Store(PutDate(to, civil), 'T'), civil.hour, 2);
  to = PutPadded(Store(to, ':'), civil.minute, 2);
  to = PutPadded(Store(to, ':'), civil.second, 2);
  to = PutPadded(Store(to, '.'), civil.millisecond, 3);
  return datetime.offset_seconds() == 0 ? Store(to, 'Z') : PutOffset(to, datetime.offset_seconds(), ":");
}

char* PutOffset(char* to, int32_t offset_seconds, std::string_view separator) {
  const int32_t seconds = std::abs(offset_seconds);
  to = PutPadded(Store(to, offset_seconds < 0 ? '-' : '+'), seconds / 3600, 2);
  to = PutPadded(std::ranges::copy(separator, to).out, seconds / 60 % 60, 2);
  return seconds % 60 == 0 ? to : PutPadded(std::ranges::copy(separator, to).out, seconds % 60, 2);
}

}  // namespace tenon
