#pragma once

// Converts between the values that typed files hold and the engine's cells, both ways and without loss.
// ExactType (storage/data/type.h) says which cell stands for what. Every field here has an exact type.

#include <arrow/util/decimal.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "storage/base/function_ref.h"
#include "storage/data/buffer.h"
#include "storage/data/value.h"

namespace tenon::columnar {

using Kind = ExactType::Kind;

struct Interval {
  int64_t months = 0;
  int64_t days = 0;
  int64_t nanos = 0;
};

// Whether the cell of each integer in a file is that integer, with the field's Type.
bool KeepsIntegers(const Field& field);

// Whether the field's values are any bytes, which cells show with escapes.
bool IsBinary(const Field& field);

// The field of a map's keys. That of its values is its last child.
const Field& KeyOf(const Field& map);

// From a file. A result may view its argument or `arena`.

// `integer` is a number, a truth, the bits of a half, a count of days or of the field's units of time, or a
// decimal without its point.
Value CellOfInteger(const Field& field, int64_t integer, Arena& arena);

// `bytes` is text, a binary value, a UUID, or a decimal in big-endian two's complement.
Value CellOfBytes(const Field& field, std::string_view bytes, Arena& arena);

Value CellOfInterval(Interval interval, Arena& arena);

// Builds one tuple, map or list after another.
class NestedCell {
 public:
  // A field of a tuple, or a key or a value of a map.
  void AddPart(Value part);

  // These add a tuple to a list: one of the parts so far, or a struct, which may be null.
  void EndElement();
  void AddStruct(Value tuple);

  Value Finish(Type type, Arena& arena);

 private:
  std::string parts_;
  std::string elements_;
  uint64_t count_ = 0;
};

// To a file. `cell` is not null. Each throws an Error if the field's exact type cannot hold it as it is.

int64_t IntegerOf(const Field& field, Value cell);
double RealOf(const Field& field, Value cell);
arrow::Decimal256 DecimalOf(const Field& field, Value cell);
Interval IntervalOf(const Field& field, Value cell);

// For text, a binary value or a UUID. As text, a cell may be of any type.
std::string_view BytesOf(const Field& field, Value cell, Arena& arena);

// `map` is a kMap, or a bag that stands for one.
void ForEachEntry(Value map, FunctionRef<void(Value key, Value value)> visit);

[[noreturn]] void RefuseCell(const Field& field, Value cell);

// Throws an Error unless `text`, from or for the field, is UTF-8.
void RequireUtf8(const Field& field, std::string_view text);

// Gives every field the exact type that it is written as. Big numbers must have theirs already.
Schema SettleTypes(Schema schema);

}  // namespace tenon::columnar
