// Piggybank's functions of times that are ISO 8601 text. Text that has no offset is in the job's zone.

#include "exec/functions/date_pattern.h"
#include "exec/functions/functions.h"
#include "exec/functions/piggybank_functions.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/text/iso_8601.h"
#include "storage/text/pig_text.h"

namespace tenon {
namespace {

using enum Type;

Value ParseIso(Arguments in) {
  const Value datetime = ParseIsoDateTime(in.text(0), in.work.zone());
  if (!datetime.is_null()) return datetime;
  throw Error("{} cannot read '{}' as an ISO 8601 time", in.work.name(), Printable(in.text(0)))
      .Help("convert other forms with CustomFormatToISO, or FILTER out such rows first");
}

Value IsoText(Value datetime, Workspace& work) {
  PrintPigValue(datetime, work.text);
  return work.TakeText();
}

Value IsoToUnix(Arguments in) { return Value::Long(ParseIso(in).integer()); }
Value UnixToIso(Arguments in) { return IsoText(in.work.zone().At(in.integer(0)), in.work); }

Value CustomFormatToIso(Arguments in) {
  const Value datetime = in.work.Compiled<DatePattern>(in.text(1)).Parse(in.text(0), in.work.zone());
  if (!datetime.is_null()) return IsoText(datetime, in.work);
  return in.work.Discard(
      fmt::format("'{}' is not of the form '{}'", Printable(in.text(0)), Printable(in.text(1))));
}

enum class IsoUnit : uint8_t { kSecond, kMinute, kHour, kDay, kWeek, kMonth, kYear };

// The result keeps the zone or the offset of the text. A week starts on Monday.
template <IsoUnit kUnit>
Value TruncateIso(Arguments in) {
  const Value datetime = ParseIso(in);
  const TimeZone zone = TimeZone::Of(datetime);
  CivilTime civil = CivilTime::Of(datetime);
  if (kUnit < IsoUnit::kDay) {
    const int64_t seconds =
        (kUnit >= IsoUnit::kMinute ? civil.second : 0) + (kUnit == IsoUnit::kHour ? 60 * civil.minute : 0);
    return IsoText(zone.At(datetime.integer() - 1000 * seconds - civil.millisecond), in.work);
  }
  if (kUnit == IsoUnit::kWeek) civil = civil.PlusDays(1 - civil.Weekday());
  const CivilTime day{civil.year, kUnit == IsoUnit::kYear ? 1 : civil.month,
                      kUnit >= IsoUnit::kMonth ? 1 : civil.day};
  return IsoText(zone.StartOfDay(day), in.work);
}

Value IsoInJobZone(Arguments in) { return in.work.zone().At(ParseIso(in).integer()); }

const Function kIsoInJobZone("ISO time", Running<Strict<IsoInJobZone>>);

// These are the built-in differences, of both times as the job's zone shows them.
template <IsoUnit kUnit>
ExprPtr IsoDifference(const Exprs& texts, const Options& /*options*/) {
  constexpr auto kUnits =
      std::to_array<std::string_view>({"Seconds", "Minutes", "Hours", "Days", "Weeks", "Months", "Years"});
  const std::string name = fmt::format("{}Between", kUnits[static_cast<size_t>(kUnit)]);
  Exprs times;
  for (const ExprPtr& text : texts)
    times.push_back(Expr::Call({&kIsoInJobZone, "ISO" + name}, {text}, {.type = kDateTime}));
  return CallFunction(name, std::move(times));
}

constexpr auto kIsoFunctions = std::to_array<Builtin>({
    {"datetime.convert.CustomFormatToISO", {kText, kText}, kText, Strict<CustomFormatToIso>},
    {"datetime.convert.ISOToUnix", {kText}, kLong, Strict<IsoToUnix>},
    {"datetime.convert.UnixToISO", {kLong}, kText, Strict<UnixToIso>},
    {"datetime.diff.ISODaysBetween", {kText, kText}, IsoDifference<IsoUnit::kDay>},
    {"datetime.diff.ISOHoursBetween", {kText, kText}, IsoDifference<IsoUnit::kHour>},
    {"datetime.diff.ISOMinutesBetween", {kText, kText}, IsoDifference<IsoUnit::kMinute>},
    {"datetime.diff.ISOMonthsBetween", {kText, kText}, IsoDifference<IsoUnit::kMonth>},
    {"datetime.diff.ISOSecondsBetween", {kText, kText}, IsoDifference<IsoUnit::kSecond>},
    {"datetime.diff.ISOYearsBetween", {kText, kText}, IsoDifference<IsoUnit::kYear>},
    {"datetime.truncate.ISOToDay", {kText}, kText, Strict<TruncateIso<IsoUnit::kDay>>},
    {"datetime.truncate.ISOToHour", {kText}, kText, Strict<TruncateIso<IsoUnit::kHour>>},
    {"datetime.truncate.ISOToMinute", {kText}, kText, Strict<TruncateIso<IsoUnit::kMinute>>},
    {"datetime.truncate.ISOToMonth", {kText}, kText, Strict<TruncateIso<IsoUnit::kMonth>>},
    {"datetime.truncate.ISOToSecond", {kText}, kText, Strict<TruncateIso<IsoUnit::kSecond>>},
    {"datetime.truncate.ISOToWeek", {kText}, kText, Strict<TruncateIso<IsoUnit::kWeek>>},
    {"datetime.truncate.ISOToYear", {kText}, kText, Strict<TruncateIso<IsoUnit::kYear>>},
});

}  // namespace

std::span<const Builtin> IsoFunctions() { return kIsoFunctions; }

}  // namespace tenon
