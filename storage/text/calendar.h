#pragma once

// The Gregorian calendar, time zones and ISO 8601 text, for kDateTime values. Such a value keeps its zone's
// offset, not its name.

#include <array>
#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "storage/data/value.h"

namespace tenon {

inline constexpr int64_t kMillisPerDay = 86'400'000;

inline constexpr auto kMonthNames =
    std::to_array<std::string_view>({"January", "February", "March", "April", "May", "June", "July", "August",
                                     "September", "October", "November", "December"});

// What a calendar and a clock show.
struct CivilTime {
  // In the value's own zone.
  static CivilTime Of(Value datetime);

  // Midnight of a day counted from 1970-01-01; of a day of a year, from 1; or of an ISO week's day, from 1
  // for Monday. Nothing if the year has no such day.
  static CivilTime OfDays(int64_t days);
  static std::optional<CivilTime> OfYearDay(int64_t year, int64_t day);
  static std::optional<CivilTime> OfWeekDay(int64_t week_year, int64_t week, int64_t weekday);

  // Whether every field is in range, and the instant within about 290 million years. The rest need this.
  bool IsValid() const;

  int64_t Days() const;  // since 1970-01-01
  int64_t DayOfYear() const;
  int64_t Weekday() const;
  int64_t Week() const;
  int64_t WeekYear() const;

  // Keeps the day of the month, or takes the last one of a shorter month.
  CivilTime PlusMonths(int64_t months) const;

  // The datetime that shows this where clocks are that far ahead of UTC.
  Value AtOffset(int32_t offset_seconds) const;

  auto operator<=>(const CivilTime&) const = default;

  int64_t year = 1970;
  int64_t month = 1;
  int64_t day = 1;
  int64_t hour = 0;
  int64_t minute = 0;
  int64_t second = 0;
  int64_t millisecond = 0;
};

// Cheap to copy, and thread-safe.
class TimeZone {
 public:
  // "UTC", an offset such as "+05:30", or a name such as "Europe/Oslo". Throws an Error for anything else.
  explicit TimeZone(std::string_view name);

  // The zone of datetimes that name none: the machine's, until it is set. Set it only while no job runs.
  static const TimeZone& Default();
  static void SetDefault(const TimeZone& zone);

  // An instant as this zone shows it.
  Value At(int64_t milliseconds) const;

  // The first instant at which this zone shows a valid `civil`. A time that it skips is moved forward.
  Value At(const CivilTime& civil) const;

 private:
  struct Rules;
  TimeZone() = default;
  static TimeZone& MutableDefault();

  std::shared_ptr<const Rules> rules_;
};

// Takes from one to `most` digits off the front of `text`.
std::optional<int64_t> TakeDigits(std::string_view& text, size_t most);

// Takes the digits of a fraction, at most `most`, and gives that part of `whole`.
std::optional<int64_t> TakeFraction(std::string_view& text, size_t most, int64_t whole);

// Takes Z, +02, +0200 or +02:00, and gives seconds.
std::optional<int32_t> TakeOffset(std::string_view& text);

// A calendar, ordinal or week date, then perhaps a time and an offset. Later parts may be left out, and a
// space may stand for the T. Null if `text` is none of that.
Value ParseIsoDateTime(std::string_view text);

// 2020-02-29 for a kDate; 2020-02-29T13:45:30.250Z, or with an offset for the Z, for a kDateTime.
inline constexpr size_t kMaxIsoChars = 48;
char* PutIsoDate(char* to, int64_t days);
char* PutIsoDateTime(char* to, Value datetime);
char* PutOffset(char* to, int32_t offset_seconds, std::string_view separator);

}  // namespace tenon
