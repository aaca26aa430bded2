#include "storage/text/date_text.h"

#include <algorithm>
#include <array>

#include "storage/base/ascii.h"
#include "storage/base/take.h"
#include "storage/text/calendar.h"
#include "storage/text/iso_8601.h"

namespace tenon {
namespace {

using Order = Spelling::DateOrder;

constexpr const char* kNotADate =
    "write dates like 2024-01-31 or 2024-01-31T09:30:00Z; if this stands for no value, give it with --null";
constexpr const char* kNoSuchTime =
    "there is no such time of day; write it like 09:30:00 or 09:30:00.250+01:00";

constexpr std::array kTooFine = {
    "it is finer than a millisecond, and would be rounded; declare the column as timestamp_us, or "
    "timestamptz_us if it has a zone",
    "it is finer than a microsecond, and would be rounded; declare the column as timestamp_ns, or "
    "timestamptz_ns if it has a zone",
    "it is finer than a nanosecond, and would be rounded; leave the column as text"};

struct Digits {
  int value = 0;
  size_t count = 0;
};

class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }

  Digits TakeNumber(size_t most_digits) {
    const size_t before = rest_.size();
    const auto value = static_cast<int>(TakeDigits(rest_, most_digits).value_or(0));
    return {value, before - rest_.size()};
  }

  // Letter case is free.
  bool Take(std::string_view word) { return TakeAnyCase(rest_, word); }
  std::optional<int64_t> TakeMonthName() { return TakeName(rest_, kMonthNames); }

  // 0 if the next character is none of them.
  char TakeOneOf(std::string_view characters) {
    const char next = done() ? '\0' : rest_[0];
    if (characters.find(next) == std::string_view::npos) return 0;
    rest_.remove_prefix(1);
    return next;
  }

 private:
  std::string_view rest_;
};

// A third of a date: digits, or a month's English name.
struct DatePart : Digits {
  bool named = false;

  bool is_year() const { return count == 4; }
  bool is_day() const { return count == 1 || count == 2; }
  bool is_month() const { return named || is_day(); }
};

DatePart TakeDatePart(Cursor& cursor) {
  if (const Digits digits = cursor.TakeNumber(8); digits.count > 0) return {digits};
  if (const auto month = cursor.TakeMonthName()) return {{static_cast<int>(*month), 0}, true};
  return {};
}

const char* DaysOf(int year, int month, int day, int64_t& days) {
  const CivilTime date{.year = year, .month = month, .day = day};
  if (!date.IsValid()) return "the calendar has no such day";
  days = date.Days();
  return nullptr;
}

const char* TakeDay(Cursor& cursor, Order order, int64_t& days) {
  const DatePart first = TakeDatePart(cursor);
  if (first.count == 8) return DaysOf(first.value / 10000, first.value / 100 % 100, first.value % 100, days);
  if (first.count == 5 && (cursor.done() || cursor.Take("."))) {
    return "it looks like a spreadsheet's serial number; format the column as dates and save the file again";
  }
  const char separator = cursor.TakeOneOf("-/. ");
  const DatePart second = TakeDatePart(cursor);
  if (!cursor.Take(", ") && cursor.TakeOneOf("-/. ") != separator) return kNotADate;
  const DatePart third = TakeDatePart(cursor);

  if (first.is_year() && second.is_month() && third.is_day())
    return DaysOf(first.value, second.value, third.value, days);
  if (!first.is_month() || !second.is_month() || (first.named && second.named) || third.count == 0)
    return kNotADate;
  if (!third.is_year()) return "its year does not have four digits; write dates like 2024-01-31";
  if (first.named || second.named) {
    order = first.named ? Order::kMonthFirst : Order::kDayFirst;
  } else if (order == Order::kUnstated) {
    // Nobody who writes dots puts the month first.
    if (separator != '.' && first.value <= 12 && second.value <= 12 && first.value != second.value) {
      return "its day and month are ambiguous; give --date-order dmy or --date-order mdy";
    }
    order = second.value > 12 ? Order::kMonthFirst : Order::kDayFirst;
  }
  return order == Order::kDayFirst ? DaysOf(third.value, second.value, first.value, days)
                                   : DaysOf(third.value, first.value, second.value, days);
}

const char* TakeTimeOfDay(Cursor& cursor, int64_t& nanos) {
  Digits hour = cursor.TakeNumber(2);
  const Digits minute = cursor.Take(":") ? cursor.TakeNumber(2) : Digits();
  const bool has_seconds = cursor.Take(":");
  const Digits second = has_seconds ? cursor.TakeNumber(2) : Digits{0, 2};
  Digits fraction;
  if (has_seconds && cursor.TakeOneOf(".,") != 0) {
    fraction = cursor.TakeNumber(9);
    if (cursor.TakeNumber(9).value != 0) return kTooFine[2];
  } else if (cursor.TakeOneOf(".,0123456789") != 0) {
    return kNoSuchTime;
  }
  for (; fraction.count < 9; ++fraction.count) fraction.value *= 10;
  cursor.Take(" ");
  if (const bool afternoon = cursor.Take("pm"); afternoon || cursor.Take("am")) {
    if (hour.value < 1 || hour.value > 12) return kNoSuchTime;
    hour.value = hour.value % 12 + (afternoon ? 12 : 0);
    cursor.Take(" ");
  }
  if (hour.count == 0 || minute.count != 2 || second.count != 2) return kNotADate;
  if (hour.value > 23 || minute.value > 59 || second.value > 59) return kNoSuchTime;
  nanos = ((hour.value * 60 + minute.value) * 60 + second.value) * kNanosPerSecond + fraction.value;
  return nullptr;
}

const char* TakeZone(Cursor& cursor, int32_t& seconds) {
  if (!cursor.Take("z") && !cursor.Take("utc")) cursor.Take("gmt");
  if (const char sign = cursor.TakeOneOf("+-")) {
    const Digits hours = cursor.TakeNumber(2);
    cursor.Take(":");
    const Digits minutes = cursor.TakeNumber(2);
    if (hours.count != 2 || minutes.count == 1 || hours.value > 23 || minutes.value > 59) return kNoSuchTime;
    seconds = (sign == '-' ? -60 : 60) * (hours.value * 60 + minutes.value);
  }
  return cursor.done() ? nullptr : "its time zone is not Z, UTC or an offset such as +01:00";
}

const char* TakeInstant(std::string_view text, Order order, Instant& instant, int32_t& offset_seconds) {
  Cursor cursor(text);
  int64_t days = 0;
  int64_t nanos = 0;
  if (const char* cause = TakeDay(cursor, order, days)) return cause;
  if (!cursor.done()) {
    if (!cursor.Take(", ") && cursor.TakeOneOf("Tt ") == 0) return kNotADate;
    if (const char* cause = TakeTimeOfDay(cursor, nanos)) return cause;
    if (const char* cause = TakeZone(cursor, offset_seconds)) return cause;
  }
  instant = {days * kSecondsPerDay + nanos / kNanosPerSecond - offset_seconds, nanos % kNanosPerSecond};
  return nullptr;
}

}  // namespace

const char* ParseDate(Type type, std::string_view text, Order order, Value& value) {
  if (const std::optional<CivilTime> date = ReadPlainDate(text);
      date && date->IsValid() && !IsTimestamp(type)) {
    value = type == Type::kDate ? Value::OfInteger(type, date->Days()) : date->AtOffset(0);
    return nullptr;
  }
  Instant instant;
  int32_t offset_seconds = 0;
  if (const char* cause = TakeInstant(text, order, instant, offset_seconds)) return cause;
  const Value time = instant.As(type);
  if (time.is_null()) return "nanoseconds reach only from the year 1677 to 2262";
  if (type == Type::kDate && (Instant::Of(time) != instant || offset_seconds != 0))
    return "it has a time, which would be lost; declare the column as datetime";
  if (Instant::Of(time) != instant) return kTooFine[instant.nanos % 1000 == 0 ? 0 : 1];
  value = type == Type::kDateTime ? Value::DateTime(time.integer(), offset_seconds) : time;
  return nullptr;
}

std::optional<Instant> ParseInstant(std::string_view text) {
  Instant instant;
  int32_t offset_seconds = 0;
  if (text.empty() || TakeInstant(text, Order::kUnstated, instant, offset_seconds) != nullptr)
    return std::nullopt;
  return instant;
}

char* PrintDate(Value value, char* to) {
  if (value.type() == Type::kDate) return PutIsoDate(to, value.integer());
  if (IsTimestamp(value.type())) {
    to = PutInstant(to, Instant::Of(value));
    return HasZone(value.type()) ? Store(to, 'Z') : to;
  }
  char* const end = PutIsoDateTime(to, value);
  char* const fraction = std::find(to, end, '.');
  constexpr std::string_view kNoFraction = ".000";
  if (!std::string_view(fraction, end).starts_with(kNoFraction)) return end;
  return std::copy(fraction + kNoFraction.size(), end, fraction);
}

}  // namespace tenon
