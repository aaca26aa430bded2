#pragma once

// Converts between dates, datetimes and timestamps, which count different units from the start of 1970. A
// timestamp of no zone is taken to be in UTC, as text with no offset is, and a date to be its midnight there.

#include <compare>
#include <cstdint>

#include "storage/data/value.h"

namespace tenon {

inline constexpr int64_t kNanosPerSecond = 1'000'000'000;
inline constexpr int64_t kSecondsPerDay = 86'400;

// Ten to the power of `digits`, which is from 0 to 18.
constexpr int64_t PowerOfTen(int digits) {
  int64_t power = 1;
  for (; digits > 0; --digits) power *= 10;
  return power;
}

struct Instant {
  // The instant `count` units after 1970 began, where a second has ten to the `digits` of them.
  static Instant OfUnits(int64_t count, int digits);

  // `time` is not null, and of a type that IsTime.
  static Instant Of(Value time);

  // These round down. They give false, or null, if the result is out of range.
  bool ToUnits(int digits, int64_t& count) const;
  Value As(Type type) const;

  auto operator<=>(const Instant&) const = default;

  int64_t seconds = 0;
  int64_t nanos = 0;  // from 0 up to a second
};

// How many digits of a second a type that IsTime holds.
int FractionDigits(Type type);

// Whether a type that IsTime holds instants, rather than what a calendar or a clock shows.
bool HasZone(Type type);

// The datetime or timestamp type that holds `digits` of a second, or more.
Type TimestampType(int digits, bool has_zone);

// The next three need kMaxIsoChars at `to`, and return the end.

// A point and 3, 6 or 9 digits; or nothing for 0.
char* PutFraction(char* to, int64_t nanos);

// 09:30:00.250, for an instant of the first day.
char* PutTimeOfDay(char* to, Instant time);

// 2024-01-31T09:30:00.000250, with no zone. For years of four digits, these texts sort as the instants do.
char* PutInstant(char* to, Instant instant);

}  // namespace tenon
