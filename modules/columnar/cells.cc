#include "modules/columnar/cells.h"

#include <arrow/util/float16.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "modules/columnar/library.h"
#include "storage/base/error.h"
#include "storage/base/take.h"
#include "storage/base/wire.h"
#include "storage/base/words.h"
#include "storage/data/decimal_text.h"
#include "storage/data/packed.h"
#include "storage/spill/bag.h"
#include "storage/text/calendar.h"
#include "storage/text/declared_type.h"
#include "storage/text/iso_8601.h"
#include "storage/text/json_text.h"
#include "storage/text/timestamp.h"
#include "storage/text/utf8.h"

namespace tenon::columnar {
namespace {

constexpr size_t kUuidBytes = 16;
constexpr size_t kWordDigits = 20;

// A cell of the text that `put` writes, which takes at most `room` bytes.
template <typename Put>
Value TextCell(Type type, size_t room, Arena& arena, Put put) {
  char* const start = arena.Allocate(room);
  char* const end = put(start);
  arena.Trim(end);
  return Value::OfBytes(type, {start, end});
}

// `unscaled` is an integer, whose last `scale` digits follow the point.
char* PutScaled(char* to, std::string_view unscaled, int32_t scale) {
  if (TakePrefix(unscaled, '-')) *to++ = '-';
  if (scale <= 0) return std::fill_n(CopyWide(to, unscaled), unscaled == "0" ? 0 : -scale, '0');
  const size_t whole = unscaled.size() - std::min(unscaled.size(), static_cast<size_t>(scale));
  to = Store(CopyWide(to, whole == 0 ? "0" : unscaled.substr(0, whole)), '.');
  unscaled.remove_prefix(whole);
  return CopyWide(std::fill_n(to, scale - std::ssize(unscaled), '0'), unscaled);
}

Value DecimalCell(std::string_view unscaled, int32_t scale, Arena& arena) {
  return TextCell(Type::kBigDecimal, unscaled.size() + static_cast<size_t>(std::abs(scale)) + 2, arena,
                  [&](char* to) { return PutScaled(to, unscaled, scale); });
}

Value DecimalCell(int64_t unscaled, int32_t scale, Arena& arena) {
  std::array<char, kMaxRealChars + kCopySlack> digits;
  return DecimalCell({digits.data(), PutJavaLong(digits.data(), unscaled)}, scale, arena);
}

Value DecimalCellOfBytes(std::string_view bytes, int32_t scale, Arena& arena) {
  Require(!bytes.empty(), "a decimal has no bytes");
  const auto only_extends_sign = [&] {
    return bytes[0] == (static_cast<int8_t>(bytes[1]) < 0 ? '\xff' : '\0');
  };
  while (bytes.size() > 1 && only_extends_sign()) bytes.remove_prefix(1);
  if (bytes.size() <= sizeof(int64_t))
    return DecimalCell(static_cast<int64_t>(Prefix64(bytes)) >> (64 - 8 * bytes.size()), scale, arena);
  const auto number =
      Checked(arrow::Decimal256::FromBigEndian(Unsigned(bytes.data()), static_cast<int32_t>(bytes.size())));
  return DecimalCell(number.ToIntegerString(), scale, arena);
}

char* PutHex(char* to, char byte, std::string_view digits) {
  return Store(Store(to, digits[static_cast<uint8_t>(byte) >> 4]), digits[byte & 15]);
}

// DuckDB spells binary values in the same way, and so reads them back from delimited text.
Value BinaryCell(std::string_view bytes, Arena& arena) {
  const auto plain = [](char c) { return c >= ' ' && c <= '~' && c != '\\' && c != '\'' && c != '"'; };
  const auto escapes = bytes.size() - static_cast<size_t>(std::ranges::count_if(bytes, plain));
  if (escapes == 0) return Value::Bytes(bytes);
  return TextCell(Type::kBytes, bytes.size() + 3 * escapes, arena, [&](char* to) {
    for (const char c : bytes)
      to = plain(c) ? Store(to, c) : PutHex(Store(Store(to, '\\'), 'x'), c, "0123456789ABCDEF");
    return to;
  });
}

bool DashPrecedes(size_t byte) { return byte == 4 || byte == 6 || byte == 8 || byte == 10; }

Value UuidCell(std::string_view bytes, Arena& arena) {
  Require(bytes.size() == kUuidBytes, "a UUID has the wrong size");
  return TextCell(Type::kText, 2 * kUuidBytes + 4, arena, [&](char* to) {
    for (size_t i = 0; i < kUuidBytes; ++i)
      to = PutHex(DashPrecedes(i) ? Store(to, '-') : to, bytes[i], "0123456789abcdef");
    return to;
  });
}

// Takes two hexadecimal digits.
bool TakeHex(std::string_view& text, char& byte) {
  uint8_t number = 0;
  if (text.size() < 2 || std::from_chars(text.data(), text.data() + 2, number, 16).ptr != text.data() + 2)
    return false;
  byte = static_cast<char>(number);
  text.remove_prefix(2);
  return true;
}

std::string_view Unescaped(const Field& field, Value cell, Arena& arena) {
  std::string_view text = cell.bytes();
  const bool uuid = field.exact.kind == Kind::kUuid;
  if (!uuid && text.find('\\') == std::string_view::npos) return text;
  char* const start = arena.Allocate(text.size());
  char* to = start;
  for (; !text.empty(); ++to) {
    if (uuid) TakePrefix(text, '-');
    if (!uuid && !TakePrefix(text, '\\')) {
      *to = std::exchange(text, text.substr(1))[0];
    } else if ((!uuid && !TakePrefix(text, 'x')) || !TakeHex(text, *to)) {
      RefuseCell(field, cell);
    }
  }
  arena.Trim(to);
  return {start, to};
}

void PrintAnyCell(Value cell, TextBuffer& out) {
  static const JsonFormat kJson({Field()}, PrintDeclared);
  IsNested(cell.type()) ? kJson.PrintCell(cell, 0, out) : PrintDeclared(cell, out);
}

// The number of a cell, if it has at most `most_digits` with `scale` of them after the point.
Decimal FittingDecimal(const Field& field, Value cell, int32_t most_digits) {
  const std::optional<DecimalText> text =
      HoldsBytes(cell.type()) ? DecimalText::Lex(cell.bytes()) : std::nullopt;
  if (!text) RefuseCell(field, cell);
  const Decimal number = Decimal::Of(*text);
  const int64_t digits = number.magnitude + field.exact.scale;
  if (number.digits() > 0 && (digits > most_digits || digits < number.digits())) RefuseCell(field, cell);
  return number;
}

// The digits of `number` from the place `high` down to `low`, as an integer.
template <typename Integer>
Integer DigitsBetween(const Decimal& number, int64_t high, int64_t low) {
  Integer integer = 0;
  for (int64_t place = high; place >= low; --place) integer = integer * 10 + (number.DigitAt(place) - '0');
  return integer;
}

int64_t UnscaledOf(const Field& field, Value cell) {
  const bool decimal = field.exact.kind == Kind::kDecimal;
  const Decimal number = FittingDecimal(field, cell, decimal ? field.exact.size : kWordDigits);
  auto unscaled = DigitsBetween<__int128>(number, number.magnitude - 1, -field.exact.scale);
  if (number.negative) unscaled = -unscaled;
  const bool fits = field.exact.kind == Kind::kUnsigned ? unscaled == static_cast<uint64_t>(unscaled)
                                                        : unscaled == static_cast<int64_t>(unscaled);
  if (!fits) RefuseCell(field, cell);
  return static_cast<int64_t>(unscaled);
}

int64_t UnitsOf(const Field& field, Value cell, Instant instant) {
  int64_t units = 0;
  if (!instant.ToUnits(field.exact.scale, units) || Instant::OfUnits(units, field.exact.scale) != instant)
    RefuseCell(field, cell);
  return units;
}

int64_t TakeNanos(std::string_view& text) {
  return TakePrefix(text, '.') ? TakeFraction(text, 9, kNanosPerSecond).value_or(0) : 0;
}

Instant TimeOfDayOf(const Field& field, Value cell) {
  std::string_view text = IsString(cell.type()) ? cell.bytes() : "";
  Instant time;
  for (int part = 0; part < 3; ++part) {
    const std::optional<int64_t> number =
        part == 0 || TakePrefix(text, ':') ? TakeDigits(text, 2) : std::nullopt;
    if (!number || *number >= 60) RefuseCell(field, cell);
    time.seconds = time.seconds * 60 + *number;
  }
  time.nanos = TakeNanos(text);
  if (!text.empty() || time > Instant{kSecondsPerDay}) RefuseCell(field, cell);
  return time;
}

bool HasShapeOfItsKind(const Field& field) {
  if (field.type == Type::kMap || field.exact.kind == Kind::kList) return field.children.size() == 1;
  return field.exact.kind == Kind::kMap ? field.children.size() == 2 : !field.children.empty();
}

// `stated` is whether the value that holds the field is passed on from a typed file.
void Settle(Field& field, bool stated) {
  ExactType& exact = field.exact;
  exact.required &= stated;
  if (field.type == Type::kMap && field.children.empty()) field.children.emplace_back();
  const bool nested = IsNested(field.type) && HasShapeOfItsKind(field);
  for (size_t i = 0; nested && i < field.children.size(); ++i) {
    Settle(field.children[i], static_cast<bool>(exact));
    if (!exact && field.children[i].name.empty()) field.children[i].name = fmt::format("c{}", i + 1);
  }
  if (exact && nested == IsNested(field.type)) return;
  if (nested) {
    exact = {field.type == Type::kTuple ? Kind::kStruct
             : field.type == Type::kBag ? Kind::kStructList
                                        : Kind::kMap};
  } else if (field.type == Type::kDate || (field.type == Type::kDateTime && field.was_date)) {
    field = {.name = field.name, .type = Type::kDate, .exact = {Kind::kPlain}};
  } else if (IsTime(field.type)) {
    exact = {Kind::kTimestamp, 0, FractionDigits(field.type), HasZone(field.type) ? "UTC" : ""};
  } else {
    const bool text = HoldsBytes(field.type) || field.type == Type::kNull;
    field = {.name = field.name, .type = text ? Type::kText : field.type, .exact = {Kind::kPlain}};
  }
}

}  // namespace

bool KeepsIntegers(const Field& field) {
  return HoldsInteger(field.type) &&
         (field.exact.kind != Kind::kTimestamp || field.exact.scale == FractionDigits(field.type));
}

bool IsBinary(const Field& field) { return field.type == Type::kBytes && field.exact.kind != Kind::kNull; }

const Field& KeyOf(const Field& map) {
  static const Field kTextKey{
      .name = "key", .type = Type::kText, .exact = {.kind = Kind::kPlain, .required = true}};
  return map.type == Type::kMap ? kTextKey : map.children[0];
}

Value CellOfInteger(const Field& field, int64_t integer, Arena& arena) {
  const int32_t scale = field.exact.scale;
  switch (field.exact.kind) {
    case Kind::kNull:
      return {};
    case Kind::kHalf:
      return Value::Float(arrow::util::Float16::FromBits(static_cast<uint16_t>(integer)).ToFloat());
    case Kind::kDecimal:
    case Kind::kDuration:
      return DecimalCell(integer, scale, arena);
    case Kind::kTimeOfDay:
      Require(integer >= 0 && integer <= kSecondsPerDay * PowerOfTen(scale),
              "a time of day is outside the day");
      return TextCell(Type::kText, kMaxIsoChars, arena,
                      [&](char* to) { return PutTimeOfDay(to, Instant::OfUnits(integer, scale)); });
    case Kind::kTimestamp: {
      const Value time = Instant::OfUnits(integer, scale).As(field.type);
      Require(!time.is_null(), "a timestamp is hundreds of millions of years away");
      return time;
    }
    default:
      if (field.type != Type::kBigInteger) return Value::OfInteger(field.type, integer);
      return TextCell(field.type, kWordDigits, arena, [&](char* to) {
        return std::to_chars(to, to + kWordDigits, static_cast<uint64_t>(integer)).ptr;
      });
  }
}

Value CellOfBytes(const Field& field, std::string_view bytes, Arena& arena) {
  if (field.exact.kind == Kind::kNull) return {};
  if (field.exact.kind == Kind::kDecimal) return DecimalCellOfBytes(bytes, field.exact.scale, arena);
  if (field.exact.kind == Kind::kUuid) return UuidCell(bytes, arena);
  return IsBinary(field) ? BinaryCell(bytes, arena) : Value::Text(bytes);
}

Value CellOfInterval(Interval interval, Arena& arena) {
  return TextCell(Type::kText, 2 * kMaxIsoChars, arena, [&](char* to) {
    to = fmt::format_to(to, "P{}M{}DT{}{}", interval.months, interval.days, interval.nanos < 0 ? "-" : "",
                        std::abs(interval.nanos / kNanosPerSecond));
    return Store(PutFraction(to, std::abs(interval.nanos % kNanosPerSecond)), 'S');
  });
}

void NestedCell::AddPart(Value part) { AppendPacked(parts_, part); }

void NestedCell::EndElement() {
  AddStruct(Value::OfBytes(Type::kTuple, parts_));
  parts_.clear();
}

void NestedCell::AddStruct(Value tuple) {
  AppendSized(elements_, tuple.bytes());
  ++count_;
}

Value NestedCell::Finish(Type type, Arena& arena) {
  const Value cell = type == Type::kBag ? MakeList(std::exchange(count_, 0), elements_, arena)
                                        : Value::OfBytes(type, arena.Copy(parts_));
  parts_.clear();
  elements_.clear();
  return cell;
}

int64_t IntegerOf(const Field& field, Value cell) {
  const ExactType& exact = field.exact;
  if (exact.kind == Kind::kNull) RefuseCell(field, cell);
  if (exact.kind == Kind::kTimeOfDay) return UnitsOf(field, cell, TimeOfDayOf(field, cell));
  if (HoldsBytes(field.type)) return UnscaledOf(field, cell);
  if (exact.kind == Kind::kHalf)
    return arrow::util::Float16::FromFloat(static_cast<float>(RealOf(field, cell))).bits();
  if (field.type == Type::kDate && cell.type() == Type::kDateTime) return CivilTime::Of(cell).Days();
  if (cell.type() != field.type) RefuseCell(field, cell);
  if (exact.kind == Kind::kTimestamp) return UnitsOf(field, cell, Instant::Of(cell));
  const int64_t above = exact.kind == Kind::kSigned ? (cell.integer() + (1 << (exact.size - 1))) >> exact.size
                        : exact.kind == Kind::kUnsigned ? cell.integer() >> exact.size
                                                        : 0;
  if (above != 0) RefuseCell(field, cell);
  return cell.integer();
}

double RealOf(const Field& field, Value cell) {
  if (cell.type() != field.type) RefuseCell(field, cell);
  return cell.real();
}

arrow::Decimal256 DecimalOf(const Field& field, Value cell) {
  constexpr int kStepDigits = 18;
  const Decimal number = FittingDecimal(field, cell, field.exact.size);
  arrow::Decimal256 unscaled;
  for (int64_t high = number.magnitude - 1; high >= -field.exact.scale; high -= kStepDigits) {
    const int64_t low = std::max<int64_t>(high - kStepDigits + 1, -field.exact.scale);
    unscaled *= PowerOfTen(static_cast<int>(high - low + 1));
    unscaled += DigitsBetween<int64_t>(number, high, low);
  }
  if (number.negative) unscaled.Negate();
  return unscaled;
}

Interval IntervalOf(const Field& field, Value cell) {
  std::string_view text = IsString(cell.type()) ? cell.bytes() : "";
  bool negative = false;
  const auto take_after = [&](std::string_view mark) {
    if (!text.starts_with(mark)) RefuseCell(field, cell);
    text.remove_prefix(mark.size());
    negative = TakeSign(text);
    return (negative ? -1 : 1) * TakeDigits(text, 10).value_or(0);
  };
  Interval interval{take_after("P"), take_after("M"), take_after("DT") * kNanosPerSecond};
  interval.nanos += (negative ? -1 : 1) * TakeNanos(text);
  if (text != "S") RefuseCell(field, cell);
  return interval;
}

std::string_view BytesOf(const Field& field, Value cell, Arena& arena) {
  if (IsBinary(field) || field.exact.kind == Kind::kUuid) {
    if (!IsString(cell.type())) RefuseCell(field, cell);
    const std::string_view bytes = Unescaped(field, cell, arena);
    const size_t size = field.exact.kind == Kind::kUuid ? kUuidBytes : static_cast<size_t>(field.exact.size);
    if (size != 0 && bytes.size() != size) RefuseCell(field, cell);
    return bytes;
  }
  if (IsString(cell.type())) return cell.bytes();
  TextBuffer text;
  PrintAnyCell(cell, text);
  return arena.Copy(text.text());
}

void ForEachEntry(Value map, FunctionRef<void(Value key, Value value)> visit) {
  if (map.type() == Type::kBag) {
    BagReader reader(map);
    for (Value tuple; reader.Next(tuple);)
      visit(PackedValues(tuple.bytes()).At(0), PackedValues(tuple.bytes()).At(1));
    return;
  }
  for (const char* part = map.bytes().data(); part != map.bytes().end();) {
    const Value key = Unpack(part);
    visit(key, Unpack(part));
  }
}

void RefuseCell(const Field& field, Value cell) {
  TextBuffer text;
  if (!IsNested(cell.type()) && !cell.is_null()) PrintAnyCell(cell, text);
  throw Error("{} does not fit the type that '{}' is written with",
              text.text().empty() ? fmt::format("a {}", TypeName(cell.type()))
                                  : fmt::format("the value '{}'", Printable(text.text(), 60)),
              Printable(field.name))
      .Help("cast the column to text, or write JSON lines");
}

void RequireUtf8(const Field& field, std::string_view text) {
  constexpr size_t kShownBytes = 20;
  const size_t at = FindInvalidUtf8(text);
  if (at == std::string_view::npos) return;
  throw Error("column '{}' has text that is not UTF-8: '{}'", Printable(field.name),
              Printable(text.substr(at - std::min(at, kShownBytes), 2 * kShownBytes)));
}

Schema SettleTypes(Schema schema) {
  for (Field& field : schema) Settle(field, false);
  return schema;
}

}  // namespace tenon::columnar
