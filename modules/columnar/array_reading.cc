#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/util/ree_util.h>

#include <algorithm>
#include <array>

#include "modules/columnar/arrays.h"
#include "modules/columnar/cells.h"
#include "modules/columnar/library.h"
#include "storage/base/wire.h"
#include "storage/text/calendar.h"

namespace tenon::columnar {
namespace {

// Reads a range of one array's rows.
class ArrayReader {
 public:
  ArrayReader(const arrow::Array& array, const Field& field, int64_t first, std::span<Value> cells,
              Arena& arena)
      : array_(array), field_(field), first_(first), cells_(cells), arena_(arena) {}

  void Read() {
    using Id = arrow::Type;
    switch (array_.type_id()) {
      case Id::BOOL:
        return Each<arrow::BooleanArray>(
            [](const auto& array, int64_t i) { return Value::Bool(array.Value(i)); });
      case Id::INT8:
        return Integers<int8_t>();
      case Id::INT16:
        return Integers<int16_t>();
      case Id::UINT8:
        return Integers<uint8_t>();
      case Id::UINT16:
      case Id::HALF_FLOAT:
        return Integers<uint16_t>();
      case Id::UINT32:
        return Integers<uint32_t>();
      case Id::INT32:
      case Id::DATE32:
      case Id::TIME32:
      case Id::DECIMAL32:
        return Integers<int32_t>();
      case Id::INT64:
      case Id::UINT64:
      case Id::TIME64:
      case Id::TIMESTAMP:
      case Id::DURATION:
      case Id::DECIMAL64:
        return Integers<int64_t>();
      case Id::DATE64:
        return Fixed<int64_t>(
            [](int64_t millis) { return Value::OfInteger(Type::kDate, millis / kMillisPerDay); });
      case Id::FLOAT:
        return Fixed<float>([](float real) { return Value::Float(real); });
      case Id::DOUBLE:
        return Fixed<double>([](double real) { return Value::Double(real); });
      case Id::DECIMAL128:
        return Decimals<16>();
      case Id::DECIMAL256:
        return Decimals<32>();
      case Id::INTERVAL_MONTHS:
        return Fixed<int32_t>([&](int32_t months) { return CellOfInterval({months}, arena_); });
      case Id::INTERVAL_DAY_TIME:
        return Fixed<arrow::DayTimeIntervalType::c_type>([&](auto span) {
          return CellOfInterval({0, span.days, span.milliseconds * int64_t{1'000'000}}, arena_);
        });
      case Id::INTERVAL_MONTH_DAY_NANO:
        return Fixed<arrow::MonthDayNanoIntervalType::c_type>(
            [&](auto span) { return CellOfInterval({span.months, span.days, span.nanoseconds}, arena_); });
      case Id::STRING:
      case Id::BINARY:
        return Strings<arrow::BinaryArray>();
      case Id::LARGE_STRING:
      case Id::LARGE_BINARY:
        return Strings<arrow::LargeBinaryArray>();
      case Id::STRING_VIEW:
      case Id::BINARY_VIEW:
        return Strings<arrow::BinaryViewArray>();
      case Id::FIXED_SIZE_BINARY:
        return Strings<arrow::FixedSizeBinaryArray>();
      case Id::LIST:
        return Lists<arrow::ListArray>();
      case Id::LARGE_LIST:
        return Lists<arrow::LargeListArray>();
      case Id::LIST_VIEW:
        return Lists<arrow::ListViewArray>();
      case Id::LARGE_LIST_VIEW:
        return Lists<arrow::LargeListViewArray>();
      case Id::FIXED_SIZE_LIST:
        return Lists<arrow::FixedSizeListArray>();
      case Id::MAP:
        return Maps();
      case Id::STRUCT:
        return Structs();
      case Id::SPARSE_UNION:
      case Id::DENSE_UNION:
        return Unions();
      case Id::DICTIONARY:
        return Each<arrow::DictionaryArray>([&](const arrow::DictionaryArray& array, int64_t i) {
          return At(*array.dictionary(), field_, array.GetValueIndex(i));
        });
      case Id::RUN_END_ENCODED:
        return Each<arrow::RunEndEncodedArray>([&](const arrow::RunEndEncodedArray& array, int64_t i) {
          return At(*array.values(), field_,
                    arrow::ree_util::FindPhysicalIndex(*array.data(), i, array.offset()));
        });
      case Id::EXTENSION:
        return ReadArray(*static_cast<const arrow::ExtensionArray&>(array_).storage(), field_, first_, cells_,
                         arena_);
      default:
        std::ranges::fill(cells_, Value());
    }
  }

 private:
  // Calls `cell` with the array and each row that is not null.
  template <typename Array, typename Cell>
  void Each(Cell cell) {
    const auto& array = static_cast<const Array&>(array_);
    const uint8_t* const present = array.null_bitmap_data();
    const int64_t offset = array.offset();
    for (int64_t i = first_; Value & to : cells_) {
      to = present == nullptr || arrow::bit_util::GetBit(present, static_cast<uint64_t>(offset + i))
               ? cell(array, i)
               : Value();
      ++i;
    }
  }

  // A file need not align its values.
  template <typename T, typename Cell>
  void Fixed(Cell cell) {
    const char* const values = array_.data()->GetValues<char>(1, array_.offset() * int64_t{sizeof(T)});
    Each<arrow::Array>(
        [&](const arrow::Array&, int64_t i) { return cell(Load<T>(values + i * int64_t{sizeof(T)})); });
  }

  template <typename T>
  void Integers() {
    if (!KeepsIntegers(field_))
      return Fixed<T>([&](T integer) { return CellOfInteger(field_, integer, arena_); });
    Fixed<T>([type = field_.type](T integer) { return Value::OfInteger(type, integer); });
  }

  template <size_t kBytes>
  void Decimals() {
    Fixed<std::array<char, kBytes>>([&](std::array<char, kBytes> bytes) {
      std::ranges::reverse(bytes);
      return CellOfBytes(field_, {bytes.data(), kBytes}, arena_);
    });
  }

  template <typename Array>
  void Strings() {
    if (field_.exact.kind == Kind::kPlain)
      return Each<Array>([](const Array& array, int64_t i) { return Value::Text(array.GetView(i)); });
    Each<Array>([&](const Array& array, int64_t i) { return CellOfBytes(field_, array.GetView(i), arena_); });
  }

  Value At(const arrow::Array& array, const Field& field, int64_t row) {
    Value cell;
    ReadArray(array, field, row, {&cell, 1}, arena_);
    return cell;
  }

  template <typename Array>
  void Lists() {
    const bool structs = field_.exact.kind == Kind::kStructList;
    std::vector<Value> elements;
    Each<Array>([&](const Array& array, int64_t i) {
      elements.resize(static_cast<size_t>(array.value_length(i)));
      ReadArray(*array.values(), structs ? field_ : field_.children[0], array.value_offset(i), elements,
                arena_);
      for (const Value element : elements) {
        if (structs) {
          nested_.AddStruct(element);
        } else {
          nested_.AddPart(element);
          nested_.EndElement();
        }
      }
      return nested_.Finish(Type::kBag, arena_);
    });
  }

  void Maps() {
    const bool bag = field_.type == Type::kBag;
    Each<arrow::MapArray>([&](const arrow::MapArray& array, int64_t i) {
      const auto& entries = static_cast<const arrow::StructArray&>(*array.values());
      for (int64_t entry = array.value_offset(i); entry < array.value_offset(i + 1); ++entry) {
        const Value key = At(*entries.field(0), KeyOf(field_), entry);
        Require(!key.is_null(), "a key of a map is null");
        nested_.AddPart(key);
        nested_.AddPart(At(*entries.field(1), field_.children.back(), entry));
        if (bag) nested_.EndElement();
      }
      return nested_.Finish(field_.type, arena_);
    });
  }

  // The field may be that of a list of these structs, which has the same children.
  void Structs() {
    const size_t rows = cells_.size();
    std::vector<Value> parts(rows * field_.children.size());
    for (size_t child = 0; child < field_.children.size(); ++child) {
      ReadArray(*static_cast<const arrow::StructArray&>(array_).field(static_cast<int>(child)),
                field_.children[child], first_, std::span(parts).subspan(child * rows, rows), arena_);
    }
    Each<arrow::StructArray>([&](const arrow::StructArray&, int64_t i) {
      for (auto at = static_cast<size_t>(i - first_); at < parts.size(); at += rows)
        nested_.AddPart(parts[at]);
      return nested_.Finish(Type::kTuple, arena_);
    });
  }

  // A union is a struct of which at most one field is not null.
  void Unions() {
    Each<arrow::UnionArray>([&](const arrow::UnionArray& array, int64_t i) {
      const bool dense = array.mode() == arrow::UnionMode::DENSE;
      const int64_t row = dense ? static_cast<const arrow::DenseUnionArray&>(array).value_offset(i) : i;
      for (int child = 0; const Field& field : field_.children) {
        nested_.AddPart(child == array.child_id(i) ? At(*array.field(child), field, row) : Value());
        ++child;
      }
      return nested_.Finish(Type::kTuple, arena_);
    });
  }

  const arrow::Array& array_;
  const Field& field_;
  int64_t first_;
  std::span<Value> cells_;
  Arena& arena_;
  NestedCell nested_;
};

}  // namespace

void ReadArray(const arrow::Array& array, const Field& field, int64_t first, std::span<Value> cells,
               Arena& arena) {
  if (!cells.empty()) ArrayReader(array, field, first, cells, arena).Read();
}

}  // namespace tenon::columnar
