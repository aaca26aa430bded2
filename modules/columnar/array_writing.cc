#include <arrow/builder.h>

#include <algorithm>

#include "modules/columnar/arrays.h"
#include "modules/columnar/cells.h"
#include "modules/columnar/library.h"
#include "storage/data/packed.h"
#include "storage/spill/bag.h"

namespace tenon::columnar {
namespace {

// Appends some cells to one builder.
class ArrayWriter {
 public:
  ArrayWriter(arrow::ArrayBuilder& builder, const Field& field, std::span<const Value> cells, Arena& arena)
      : builder_(builder), field_(field), cells_(cells), arena_(arena) {}

  void Write() {
    const ExactType& exact = field_.exact;
    Check(builder_.Reserve(std::ssize(cells_)));
    if (IsNested(field_.type)) {
      for (const Value cell : cells_) cell.is_null() ? Check(builder_.AppendNull()) : Nested(cell);
      return;
    }
    switch (exact.kind) {
      case Kind::kNull:
        for (const Value cell : cells_) {
          if (!cell.is_null()) RefuseCell(field_, cell);
        }
        return Check(builder_.AppendNulls(std::ssize(cells_)));
      case Kind::kSigned:
        return exact.size == 8 ? Integers<arrow::Int8Builder>() : Integers<arrow::Int16Builder>();
      case Kind::kUnsigned:
        if (exact.size <= 16)
          return exact.size == 8 ? Integers<arrow::UInt8Builder>() : Integers<arrow::UInt16Builder>();
        return exact.size == 32 ? Integers<arrow::UInt32Builder>() : Integers<arrow::UInt64Builder>();
      case Kind::kHalf:
        return Integers<arrow::HalfFloatBuilder>();
      case Kind::kDecimal:
        return Decimals();
      case Kind::kTimestamp:
      case Kind::kInt96:
        return Integers<arrow::TimestampBuilder>();
      case Kind::kTimeOfDay:
        return exact.scale <= 3 ? Integers<arrow::Time32Builder>() : Integers<arrow::Time64Builder>();
      case Kind::kDuration:
        return Integers<arrow::DurationBuilder>();
      case Kind::kInterval:
        return Each<arrow::MonthDayNanoIntervalBuilder>([&](Value cell) {
          const auto [months, days, nanos] = IntervalOf(field_, cell);
          return arrow::MonthDayNanoIntervalType::c_type{static_cast<int32_t>(months),
                                                         static_cast<int32_t>(days), nanos};
        });
      default:
        return Plain();
    }
  }

 private:
  void Plain() {
    switch (field_.type) {
      case Type::kBool:
        return Each<arrow::BooleanBuilder>([&](Value cell) { return IntegerOf(field_, cell) != 0; });
      case Type::kInt:
        return Integers<arrow::Int32Builder>();
      case Type::kLong:
        return Integers<arrow::Int64Builder>();
      case Type::kDate:
        return Integers<arrow::Date32Builder>();
      case Type::kFloat:
        return Each<arrow::FloatBuilder>(
            [&](Value cell) { return static_cast<float>(RealOf(field_, cell)); });
      case Type::kDouble:
        return Each<arrow::DoubleBuilder>([&](Value cell) { return RealOf(field_, cell); });
      default:
        if (field_.exact.size > 0 || field_.exact.kind == Kind::kUuid)
          return Each<arrow::FixedSizeBinaryBuilder>(
              [&](Value cell) { return BytesOf(field_, cell, arena_); });
        if (field_.exact.layout == ExactType::Layout::kView) return Views();
        return field_.exact.layout == ExactType::Layout::kLarge ? Strings<arrow::LargeBinaryBuilder>()
                                                                : Strings<arrow::BinaryBuilder>();
    }
  }

  // The builder has room for the cells.
  template <typename Builder, typename ValueOf>
  void Each(ValueOf value_of) {
    auto& builder = static_cast<Builder&>(builder_);
    for (const Value cell : cells_)
      cell.is_null() ? builder.UnsafeAppendNull() : builder.UnsafeAppend(value_of(cell));
  }

  template <typename Builder>
  void Integers() {
    const Type as_it_is = field_.exact.kind == Kind::kPlain ? field_.type : Type::kNull;
    Each<Builder>([&](Value cell) {
      return static_cast<typename Builder::value_type>(cell.type() == as_it_is ? cell.integer()
                                                                               : IntegerOf(field_, cell));
    });
  }

  void Decimals() {
    if (field_.exact.size > arrow::Decimal128Type::kMaxPrecision)
      return Each<arrow::Decimal256Builder>([&](Value cell) { return DecimalOf(field_, cell); });
    Each<arrow::Decimal128Builder>([&](Value cell) {
      const auto words = DecimalOf(field_, cell).little_endian_array();
      return arrow::Decimal128(static_cast<int64_t>(words[1]), words[0]);
    });
  }

  // The cells, each with the bytes that are written for it.
  std::span<const Value> AsBytes(std::vector<Value>& converted) {
    const auto is_text = [](Value cell) { return IsStringOrNull(cell.type()); };
    if (!IsBinary(field_) && std::ranges::all_of(cells_, is_text)) return cells_;
    for (const Value cell : cells_)
      converted.push_back(cell.is_null() ? cell : Value::Bytes(BytesOf(field_, cell, arena_)));
    return converted;
  }

  template <typename Builder>
  void Strings() {
    auto& builder = static_cast<Builder&>(builder_);
    std::vector<Value> converted;
    cells_ = AsBytes(converted);
    size_t bytes = 0;
    for (const Value cell : cells_) bytes += cell.bytes().size();
    Check(builder.ReserveData(static_cast<int64_t>(bytes)));
    const int64_t start = builder.value_data_length();
    Each<Builder>([](Value cell) { return cell.bytes(); });
    if (!IsBinary(field_) && bytes > 0) RequireUtf8(field_, ViewOf(builder.value_data() + start, bytes));
  }

  void Views() {
    auto& builder = static_cast<arrow::BinaryViewBuilder&>(builder_);
    std::vector<Value> converted;
    for (const Value cell : AsBytes(converted))
      Check(cell.is_null() ? builder.AppendNull() : builder.Append(cell.bytes()));
  }

  void Append(arrow::ArrayBuilder& builder, const Field& field, Value cell) {
    if (cell.is_null() && field.exact.required) RefuseCell(field, cell);
    AppendCells(builder, field, {&cell, 1}, arena_);
  }

  void AppendStruct(arrow::ArrayBuilder& builder, Value tuple) {
    Check(static_cast<arrow::StructBuilder&>(builder).Append());
    const PackedValues parts(tuple.bytes());
    PackedValues::Iterator part = parts.begin();
    for (int child = 0; const Field& field : field_.children) {
      Append(*builder.child(child++), field, part == parts.end() ? Value() : *part);
      if (part != parts.end()) ++part;
    }
    if (part != parts.end()) RefuseCell(field_, tuple);
  }

  void Nested(Value cell) {
    if (cell.type() != field_.type) RefuseCell(field_, cell);
    if (field_.type == Type::kTuple) return AppendStruct(builder_, cell);
    if (field_.exact.kind == Kind::kMap) return AppendMap(cell);
    if (field_.exact.size > 0) {
      if (BagSize(cell) != static_cast<uint64_t>(field_.exact.size)) RefuseCell(field_, cell);
      return AppendList<arrow::FixedSizeListBuilder>(cell);
    }
    field_.exact.layout == ExactType::Layout::kLarge ? AppendList<arrow::LargeListBuilder>(cell)
                                                     : AppendList<arrow::ListBuilder>(cell);
  }

  template <typename Builder>
  void AppendList(Value bag) {
    auto& builder = static_cast<Builder&>(builder_);
    Check(builder.Append());
    arrow::ArrayBuilder& elements = *builder.value_builder();
    BagReader reader(bag);
    for (Value tuple; reader.Next(tuple);) {
      if (field_.exact.kind == Kind::kList) {
        Append(elements, field_.children[0], PackedValues(tuple.bytes()).At(0));
      } else {
        tuple.bytes().empty() ? Check(elements.AppendNull()) : AppendStruct(elements, tuple);
      }
    }
  }

  void AppendMap(Value map) {
    auto& builder = static_cast<arrow::MapBuilder&>(builder_);
    Check(builder.Append());
    ForEachEntry(map, [&](Value key, Value value) {
      Append(*builder.key_builder(), KeyOf(field_), key);
      Append(*builder.item_builder(), field_.children.back(), value);
    });
  }

  arrow::ArrayBuilder& builder_;
  const Field& field_;
  std::span<const Value> cells_;
  Arena& arena_;
};

}  // namespace

void AppendCells(arrow::ArrayBuilder& builder, const Field& field, std::span<const Value> cells,
                 Arena& arena) {
  ArrayWriter(builder, field, cells, arena).Write();
}

}  // namespace tenon::columnar
