#include "modules/columnar/parquet/leaf_values.h"

#include <algorithm>
#include <utility>

#include "modules/columnar/cells.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/text/calendar.h"
#include "storage/text/timestamp.h"

namespace tenon::columnar {
namespace {

// An INT96 is the nanoseconds of a day, and the day's Julian number.
constexpr int64_t kJulianDayOf1970 = 2'440'588;
constexpr int64_t kNanosPerMilli = 1'000'000;

Value CellOfInt96(const Field& field, const char* bytes) {
  const auto nanos = Load<int64_t>(bytes);
  const int64_t days = Load<int32_t>(bytes + 8) - kJulianDayOf1970;
  if (field.type == Type::kLocalMicros) {
    if (nanos % 1000 != 0) {
      throw TooFineForMicros(
          Error("column '{}' has a timestamp that is finer than a microsecond, unlike its first ones",
                Printable(field.name))
              .Help("add --types '{}:timestamp_ns'", Printable(field.name)));
    }
    // Spark lets its sums wrap for the most distant years, and this undoes that.
    const uint64_t micros =
        static_cast<uint64_t>(days) * kSecondsPerDay * 1'000'000 + static_cast<uint64_t>(nanos / 1000);
    return Value::OfInteger(field.type, static_cast<int64_t>(micros));
  }
  Instant instant = Instant::OfUnits(nanos, 9);
  instant.seconds += days * kSecondsPerDay;
  const Value time = instant.As(field.type);
  if (time.is_null()) {
    throw Error("column '{}' has both nanoseconds and a year outside 1677 to 2262, which no type holds",
                Printable(field.name))
        .Help("leave the column out with --exclude");
  }
  return time;
}

char* PutInt96(char* to, const Field& field, Value cell) {
  if (cell.type() != field.type) RefuseCell(field, cell);
  const Instant instant = Instant::Of(cell);
  const int64_t days = FloorDivide(instant.seconds, kSecondsPerDay);
  to = Store(to, (instant.seconds - days * kSecondsPerDay) * kNanosPerSecond + instant.nanos);
  return Store(to, static_cast<int32_t>(days + kJulianDayOf1970));
}

char* PutInterval(char* to, const Field& field, Value cell) {
  const auto [months, days, nanos] = IntervalOf(field, cell);
  for (const int64_t part : {months, days, nanos / kNanosPerMilli}) {
    if (!std::in_range<uint32_t>(part) || nanos % kNanosPerMilli != 0) RefuseCell(field, cell);
    to = Store(to, static_cast<uint32_t>(part));
  }
  return to;
}

template <typename T, typename Cell>
void EachFixed(const char* values, std::span<Value> cells, Cell cell) {
  for (Value& to : cells) to = cell(Load<T>(std::exchange(values, values + sizeof(T))));
}

template <typename T>
void CellsOfIntegers(const Field& field, const char* values, std::span<Value> cells, Arena& arena) {
  if (!KeepsIntegers(field))
    return EachFixed<T>(values, cells, [&](T integer) { return CellOfInteger(field, integer, arena); });
  EachFixed<T>(values, cells, [type = field.type](T integer) { return Value::OfInteger(type, integer); });
}

}  // namespace

size_t WidthOf(const parquet::ColumnDescriptor& leaf) {
  const parquet::Type::type type = leaf.physical_type();
  if (type == parquet::Type::BYTE_ARRAY) return 0;
  return static_cast<size_t>(type == parquet::Type::FIXED_LEN_BYTE_ARRAY ? leaf.type_length()
                                                                         : parquet::GetTypeByteSize(type));
}

Value CellOfPlain(const parquet::ColumnDescriptor& leaf, const Field& field, std::string_view bytes,
                  Arena& arena) {
  if (leaf.physical_type() == parquet::Type::BYTE_ARRAY) return CellOfBytes(field, bytes, arena);
  Value cell;
  CellsOfPlain(leaf, field, bytes.data(), {&cell, 1}, arena);
  return cell;
}

void CellsOfPlain(const parquet::ColumnDescriptor& leaf, const Field& field, const char* values,
                  std::span<Value> cells, Arena& arena) {
  const Kind kind = field.exact.kind;
  const size_t width = WidthOf(leaf);
  const auto each = [&](auto cell) {
    for (Value& to : cells) to = cell(std::exchange(values, values + width));
  };
  if (kind == Kind::kNull) return each([](const char* /*bytes*/) { return Value(); });
  switch (leaf.physical_type()) {
    case parquet::Type::BOOLEAN:
      return EachFixed<uint8_t>(values, cells, [](uint8_t truth) { return Value::Bool(truth != 0); });
    case parquet::Type::INT32:
      if (kind == Kind::kUnsigned) return CellsOfIntegers<uint32_t>(field, values, cells, arena);
      return CellsOfIntegers<int32_t>(field, values, cells, arena);
    case parquet::Type::INT64:
      return CellsOfIntegers<int64_t>(field, values, cells, arena);
    case parquet::Type::INT96:
      return each([&](const char* bytes) { return CellOfInt96(field, bytes); });
    case parquet::Type::FLOAT:
      return EachFixed<float>(values, cells, [](float real) { return Value::Float(real); });
    case parquet::Type::DOUBLE:
      return EachFixed<double>(values, cells, [](double real) { return Value::Double(real); });
    default:
      if (kind == Kind::kHalf) return CellsOfIntegers<uint16_t>(field, values, cells, arena);
      if (kind != Kind::kInterval) {
        return each([&](const char* bytes) {
          const std::string_view value(bytes, width);
          return CellOfBytes(field, kind == Kind::kBinary ? arena.Copy(value) : value, arena);
        });
      }
      each([&](const char* bytes) {
        return CellOfInterval(
            {Load<uint32_t>(bytes), Load<uint32_t>(bytes + 4), Load<uint32_t>(bytes + 8) * kNanosPerMilli},
            arena);
      });
  }
}

uint64_t PlainWordOf(const Field& field, Value cell) {
  if (field.type == Type::kFloat) return std::bit_cast<uint32_t>(static_cast<float>(RealOf(field, cell)));
  if (field.type == Type::kDouble) return std::bit_cast<uint64_t>(RealOf(field, cell));
  return static_cast<uint64_t>(IntegerOf(field, cell));
}

std::string_view PlainBytesOf(const parquet::ColumnDescriptor& leaf, const Field& field, Value cell,
                              Arena& arena) {
  const Kind kind = field.exact.kind;
  if (kind != Kind::kHalf && kind != Kind::kDecimal && kind != Kind::kInt96 && kind != Kind::kInterval)
    return BytesOf(field, cell, arena);
  const size_t width = WidthOf(leaf);
  char* const bytes = arena.Allocate(width);
  if (kind == Kind::kDecimal) {
    const auto number = DecimalOf(field, cell).ToBytes();
    std::ranges::reverse_copy(std::span(number).first(std::min(width, number.size())), bytes);
  } else if (kind == Kind::kHalf) {
    Store(bytes, static_cast<uint16_t>(IntegerOf(field, cell)));
  } else {
    (kind == Kind::kInt96 ? PutInt96 : PutInterval)(bytes, field, cell);
  }
  return {bytes, width};
}

}  // namespace tenon::columnar
