// Functions of datetimes.

#include <algorithm>
#include <cstring>

#include "exec/functions/builtin.h"
#include "exec/functions/date_pattern.h"
#include "exec/runtime/context.h"
#include "storage/base/error.h"
#include "storage/base/take.h"
#include "storage/base/words.h"
#include "storage/text/iso_8601.h"
#include "storage/text/pig_text.h"

namespace tenon {
namespace {

using enum Type;

constexpr int64_t kMillisPerHour = 3'600'000;

// An ISO 8601 duration such as P1Y2M or PT1H30M0.5S. Each number may be negative.
struct Duration {
  explicit Duration(std::string_view text) {
    if (!Read(text)) {
      throw Error("'{}' is not a duration", Printable(text))
          .Help("write it as in ISO 8601: P1Y2M3D, P2W, PT1H30M or PT0.5S");
    }
  }

  bool Read(std::string_view text) {
    const auto take = [&](char c) { return TakeAnyCase(text, {&c, 1}); };
    // The number before `unit`, times `scale`, or 0 if that unit is not next. Only seconds have a fraction.
    const auto amount = [&](char unit, int64_t scale) -> int64_t {
      const std::string_view before = text;
      const int64_t sign = take('-') ? -1 : 1;
      const std::optional<int64_t> whole = TakeDigits(text, 10);
      const int64_t part =
          unit == 'S' && (take('.') || take(',')) ? TakeFraction(text, 18, scale).value_or(0) : 0;
      if (whole && *whole <= INT32_MAX && take(unit)) return sign * (*whole * scale + part);
      text = before;
      return 0;
    };
    if (!take('P')) return false;
    years = amount('Y', 1);
    months = amount('M', 1);
    weeks = amount('W', 1);
    days = amount('D', 1);
    if (!take('T')) return text.empty();
    milliseconds = amount('H', kMillisPerHour);
    milliseconds += amount('M', 60'000);
    milliseconds += amount('S', 1000);
    return text.empty();
  }

  int64_t years = 0;
  int64_t months = 0;
  int64_t weeks = 0;
  int64_t days = 0;
  int64_t milliseconds = 0;
};

// Null if the result is out of range. As in Joda-Time, years, months, weeks and days are added in turn on the
// calendar of the datetime's zone, and the rest as elapsed time. So P1D keeps the time of day across a change
// of the clocks, and PT24H does not.
Value Shift(Value datetime, const Duration& duration, int64_t sign) {
  const TimeZone zone = TimeZone::Of(datetime);
  const auto on_calendar = [&](CivilTime (CivilTime::*plus)(int64_t) const, int64_t amount) {
    if (amount == 0 || datetime.is_null()) return;
    const CivilTime civil = (CivilTime::Of(datetime).*plus)(sign * amount);
    datetime = civil.IsValid() ? zone.At(civil) : Value();
  };
  on_calendar(&CivilTime::PlusMonths, 12 * duration.years);
  on_calendar(&CivilTime::PlusMonths, duration.months);
  on_calendar(&CivilTime::PlusDays, 7 * duration.weeks);
  on_calendar(&CivilTime::PlusDays, duration.days);
  if (datetime.is_null() || duration.milliseconds == 0) return datetime;
  int64_t instant = 0;
  return __builtin_add_overflow(datetime.integer(), sign * duration.milliseconds, &instant)
             ? Value()
             : zone.At(instant);
}

template <int64_t kSign>
Value Shifted(Arguments in) {
  const Value shifted = Shift(in[0], in.work.Compiled<Duration>(in.text(1)), kSign);
  if (shifted.is_null())
    throw Error("{} of {} and '{}' is out of range", in.work.name(), PigText(in[0]), Printable(in.text(1)));
  return shifted;
}

template <int64_t kUnitMillis>
Value UnitsBetween(Value a, Value b) {
  return Value::Long(
      static_cast<int64_t>(static_cast<uint64_t>(a.integer()) - static_cast<uint64_t>(b.integer())) /
      kUnitMillis);
}

// Whole months, by the calendar of the second's zone.
template <int64_t kUnitMonths>
Value MonthsBetween(Value a, Value b) {
  CivilTime earlier = CivilTime::Of(b);
  CivilTime later = CivilTime::Of(TimeZone::Of(b).At(a.integer()));
  const bool backward = later < earlier;
  if (backward) std::swap(earlier, later);
  int64_t months = (later.year - earlier.year) * 12 + later.month - earlier.month;
  if (earlier.PlusMonths(months) > later) --months;
  return Value::Long((backward ? -months : months) / kUnitMonths);
}

// `kField` is a member of CivilTime, or a method.
template <auto kField>
[[gnu::flatten]] Value Get(Arguments in) {
  return Value::OfInteger(kInt, std::invoke(kField, CivilTime::Of(in[0])));
}

Value ToMilliseconds(Arguments in) { return Value::Long(in.integer(0)); }
Value ToUnixTime(Arguments in) { return Value::Long(in.integer(0) / 1000); }
Value FromMilliseconds(Arguments in) { return in.work.zone().At(in.integer(0)); }

[[noreturn]] void RefuseSkippedTime(std::string_view text, const TimeZone& zone) {
  throw Error("ToDate cannot read '{}': the clocks of {} skip that time", Printable(text), zone.name())
      .Help("if the text is in another zone, name that, as in SET pig.datetime.default.tz 'UTC'");
}

Value FromIsoText(Arguments in) {
  const Value datetime = ParseIsoDateTime(in.text(0), in.work.zone());
  if (!datetime.is_null()) return datetime;
  if (!ParseIsoDateTime(in.text(0), TimeZone()).is_null()) RefuseSkippedTime(in.text(0), in.work.zone());
  throw Error("ToDate cannot read '{}' as an ISO 8601 date", Printable(in.text(0)))
      .Help(
          "give a pattern, as in ToDate(x, 'dd/MM/yyyy'); or cast with (datetime)x, which gives null "
          "instead");
}

Value FromPattern(Arguments in) {
  const TimeZone& zone = in.size() > 2 ? in.work.Compiled<TimeZone>(in.text(2)) : in.work.zone();
  const DatePattern& pattern = in.work.Compiled<DatePattern>(in.text(1));
  const Value datetime = pattern.Parse(in.text(0), zone);
  if (!datetime.is_null()) return in.size() > 2 ? zone.At(datetime.integer()) : datetime;
  if (!pattern.Parse(in.text(0), TimeZone()).is_null()) RefuseSkippedTime(in.text(0), zone);
  throw Error("ToDate cannot read '{}' as a date of the form '{}'", Printable(in.text(0)),
              Printable(in.text(1)))
      .Help("correct the pattern, or FILTER out such rows first: a header line is one");
}

// Nearly every call has one pattern, and texts that fit its fixed layout. FromPattern takes the other rows.
void ColumnFromPattern(const Batch& arguments, Value* out, Workspace& work) {
  const std::span<const Value> patterns = arguments.column(1);
  const auto is_first = [&](const Value& pattern) {
    return std::memcmp(&pattern, patterns.data(), sizeof(Value)) == 0;
  };
  const bool any_text = std::ranges::any_of(arguments.column(0), [](Value text) { return !text.is_null(); });
  if (arguments.columns.size() > 2 || !any_text || patterns[0].is_null() ||
      !std::ranges::all_of(patterns, is_first))
    return Strict<FromPattern>(arguments, out, work);
  work.Compiled<DatePattern>(patterns[0].bytes()).ParseFixed(arguments.column(0), work.zone(), out);
  for (size_t row = 0; row < arguments.rows; ++row) {
    if (out[row].is_null() && !arguments.columns[0][row].is_null()) [[unlikely]]
      out[row] = FromPattern({arguments.columns, row, work});
  }
}

Value ToString(Arguments in) {
  if (in.size() > 1) {
    in.work.Compiled<DatePattern>(in.text(1)).Print(in[0], in.work.text);
  } else {
    PrintPigValue(in[0], in.work.text);
  }
  return in.work.TakeText();
}

Value CurrentTime(Arguments in) { return in.work.zone().At(in.work.context().settings().start_millis); }

constexpr Parameters kTwoTimes = {kDateTime, kDateTime};

constexpr auto kDateFunctions = std::to_array<Builtin>({
    {"AddDuration", {kDateTime, kText}, kDateTime, Strict<Shifted<1>>},
    {"CurrentTime", {}, kDateTime, Strict<CurrentTime>},
    {"DaysBetween", kTwoTimes, kLong, Binary<UnitsBetween<kMillisPerDay>>},
    {"GetDay", {kDateTime}, kInt, Strict<Get<&CivilTime::day>>},
    {"GetHour", {kDateTime}, kInt, Strict<Get<&CivilTime::hour>>},
    {"GetMilliSecond", {kDateTime}, kInt, Strict<Get<&CivilTime::millisecond>>},
    {"GetMinute", {kDateTime}, kInt, Strict<Get<&CivilTime::minute>>},
    {"GetMonth", {kDateTime}, kInt, Strict<Get<&CivilTime::month>>},
    {"GetSecond", {kDateTime}, kInt, Strict<Get<&CivilTime::second>>},
    {"GetWeek", {kDateTime}, kInt, Strict<Get<&CivilTime::Week>>},
    {"GetWeekYear", {kDateTime}, kInt, Strict<Get<&CivilTime::WeekYear>>},
    {"GetYear", {kDateTime}, kInt, Strict<Get<&CivilTime::year>>},
    {"HoursBetween", kTwoTimes, kLong, Binary<UnitsBetween<kMillisPerHour>>},
    {"MilliSecondsBetween", kTwoTimes, kLong, Binary<UnitsBetween<1>>},
    {"MinutesBetween", kTwoTimes, kLong, Binary<UnitsBetween<60'000>>},
    {"MonthsBetween", kTwoTimes, kLong, Binary<MonthsBetween<1>>},
    {"SecondsBetween", kTwoTimes, kLong, Binary<UnitsBetween<1000>>},
    {"SubtractDuration", {kDateTime, kText}, kDateTime, Strict<Shifted<-1>>},
    {"ToDate", {kText}, kDateTime, Strict<FromIsoText>},
    {"ToDate", {kLong}, kDateTime, Strict<FromMilliseconds>},
    {"ToDate", AtLeast(2, {kText, kText, kText}), kDateTime, ColumnFromPattern},
    {"ToMilliSeconds", {kDateTime}, kLong, Strict<ToMilliseconds>},
    {"ToString", AtLeast(1, {kDateTime, kText}), kText, Strict<ToString>},
    {"ToUnixTime", {kDateTime}, kLong, Strict<ToUnixTime>},
    {"WeeksBetween", kTwoTimes, kLong, Binary<UnitsBetween<7 * kMillisPerDay>>},
    {"YearsBetween", kTwoTimes, kLong, Binary<MonthsBetween<12>>},
});

}  // namespace

std::span<const Builtin> DateFunctions() { return kDateFunctions; }

}  // namespace tenon
