#include "storage/text/timestamp.h"

#include "storage/base/bytes.h"
#include "storage/text/calendar.h"
#include "storage/text/iso_8601.h"

namespace tenon {
namespace {

// The divisor is a constant, which makes the division several times as fast.
template <int64_t kPerSecond>
Instant InstantOfUnits(int64_t count) {
  const int64_t rest = count % kPerSecond;
  return {FloorDivide(count, kPerSecond),
          (rest < 0 ? rest + kPerSecond : rest) * (kNanosPerSecond / kPerSecond)};
}

}  // namespace

Instant Instant::OfUnits(int64_t count, int digits) {
  if (digits == 0) return {count, 0};
  if (digits == 3) return InstantOfUnits<1000>(count);
  return digits == 6 ? InstantOfUnits<1'000'000>(count) : InstantOfUnits<kNanosPerSecond>(count);
}

Instant Instant::Of(Value time) {
  if (time.type() == Type::kDate) return {time.integer() * kSecondsPerDay, 0};
  return OfUnits(time.integer(), FractionDigits(time.type()));
}

bool Instant::ToUnits(int digits, int64_t& count) const {
  const __int128 units = static_cast<__int128>(seconds) * PowerOfTen(digits) + nanos / PowerOfTen(9 - digits);
  count = static_cast<int64_t>(units);
  return count == units;
}

Value Instant::As(Type type) const {
  if (type == Type::kDate) return Value::OfInteger(type, FloorDivide(seconds, kSecondsPerDay));
  int64_t count = 0;
  return ToUnits(FractionDigits(type), count) ? Value::OfInteger(type, count) : Value();
}

int FractionDigits(Type type) {
  if (type == Type::kUtcNanos || type == Type::kLocalNanos) return 9;
  if (type == Type::kUtcMicros || type == Type::kLocalMicros) return 6;
  return type == Type::kDate ? 0 : 3;
}

bool HasZone(Type type) {
  return type == Type::kDateTime || type == Type::kUtcMicros || type == Type::kUtcNanos;
}

Type TimestampType(int digits, bool has_zone) {
  if (digits <= 3) return has_zone ? Type::kDateTime : Type::kLocalMillis;
  if (digits <= 6) return has_zone ? Type::kUtcMicros : Type::kLocalMicros;
  return has_zone ? Type::kUtcNanos : Type::kLocalNanos;
}

char* PutFraction(char* to, int64_t nanos) {
  if (nanos == 0) return to;
  int digits = 9;
  for (; nanos % 1000 == 0; nanos /= 1000) digits -= 3;
  return PutPadded(Store(to, '.'), nanos, digits);
}

char* PutTimeOfDay(char* to, Instant time) {
  to = PutPadded(to, time.seconds / 3600, 2);
  to = PutPadded(Store(to, ':'), time.seconds / 60 % 60, 2);
  return PutFraction(PutPadded(Store(to, ':'), time.seconds % 60, 2), time.nanos);
}

char* PutInstant(char* to, Instant instant) {
  const int64_t days = FloorDivide(instant.seconds, kSecondsPerDay);
  return PutTimeOfDay(Store(PutIsoDate(to, days), 'T'),
                      {instant.seconds - days * kSecondsPerDay, instant.nanos});
}

}  // namespace tenon
