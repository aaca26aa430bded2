#include "modules/columnar/fit_cell.h"

#include <algorithm>

#include "modules/columnar/cells.h"
#include "storage/base/error.h"
#include "storage/spill/bag.h"

namespace tenon::columnar {
namespace {

// Of nested values, only an empty list or map is taken from a column of another type.
Value EmptyNest(const Field& field, Value cell, Arena& arena) {
  const bool empty = cell.type() == Type::kBag
                         ? BagSize(cell) == 0
                         : IsString(cell.type()) && cell.bytes() == (field.type == Type::kMap ? "{}" : "[]");
  const bool fits = empty && field.type != Type::kTuple && field.exact.size == 0;
  return fits ? NestedCell().Finish(field.type, arena) : Value();
}

Value FitDecimal(const Field& field, Value cell, Arena& arena) {
  auto bytes = DecimalOf(field, cell).ToBytes();
  std::ranges::reverse(bytes);
  return CellOfBytes(field, {reinterpret_cast<const char*>(bytes.data()), bytes.size()}, arena);
}

}  // namespace

Value FitCell(const Field& field, Value cell, Arena& arena) try {
  if (IsNested(field.type)) return EmptyNest(field, cell, arena);
  switch (field.exact.kind) {
    case Kind::kEnum:
      return cell;
    case Kind::kBinary:
    case Kind::kUuid:
      return CellOfBytes(field, BytesOf(field, cell, arena), arena);
    case Kind::kDecimal:
      return FitDecimal(field, cell, arena);
    case Kind::kUnsigned:
    case Kind::kTimestamp:
    case Kind::kInt96:
    case Kind::kTimeOfDay:
    case Kind::kDuration:
      return CellOfInteger(field, IntegerOf(field, cell), arena);
    default:
      return {};
  }
} catch (const Error&) {
  return {};
}

}  // namespace tenon::columnar
