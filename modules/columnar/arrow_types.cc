#include "modules/columnar/arrow_types.h"

#include <arrow/extension_type.h>
#include <arrow/type_traits.h>
#include <arrow/util/key_value_metadata.h>

#include "modules/columnar/cells.h"
#include "storage/base/error.h"
#include "storage/base/wire.h"
#include "storage/base/words.h"
#include "storage/text/timestamp.h"

namespace tenon::columnar {
namespace {

using Layout = ExactType::Layout;
using Id = arrow::Type;
using ArrowType = std::shared_ptr<arrow::DataType>;

int32_t DigitsOf(arrow::TimeUnit::type unit) { return 3 * static_cast<int32_t>(unit); }
arrow::TimeUnit::type UnitOf(const ExactType& exact) {
  return static_cast<arrow::TimeUnit::type>(exact.scale / 3);
}

Layout LayoutOf(Id::type id) {
  if (id == Id::LARGE_STRING || id == Id::LARGE_BINARY || id == Id::LARGE_LIST) return Layout::kLarge;
  return id == Id::STRING_VIEW || id == Id::BINARY_VIEW ? Layout::kView : Layout::kUsual;
}

Field FieldOf(const arrow::Field& field, size_t depth);

Field FieldOfType(const std::string& name, const arrow::DataType& type, size_t depth) {
  Require(depth <= kMaxNesting, "its columns nest too deeply");
  const auto of = [&](Type cells, ExactType exact) {
    return Field{.name = name, .type = cells, .exact = exact};
  };
  const auto child = [&](const arrow::DataType& parent, int i) {
    return FieldOf(*parent.field(i), depth + 1);
  };
  const Id::type id = type.id();
  if (arrow::is_integer(id)) return IntegerField(name, type.bit_width(), arrow::is_signed_integer(id));
  if (arrow::is_decimal(id)) {
    const auto& decimal = static_cast<const arrow::DecimalType&>(type);
    return DecimalField(name, decimal.precision(), decimal.scale());
  }
  switch (id) {
    case Id::NA:
      return of(Type::kBytes, {Kind::kNull});
    case Id::BOOL:
      return of(Type::kBool, {Kind::kPlain});
    case Id::HALF_FLOAT:
      return of(Type::kFloat, {Kind::kHalf});
    case Id::FLOAT:
      return of(Type::kFloat, {Kind::kPlain});
    case Id::DOUBLE:
      return of(Type::kDouble, {Kind::kPlain});
    case Id::STRING:
    case Id::LARGE_STRING:
    case Id::STRING_VIEW:
      return of(Type::kText, {.kind = Kind::kPlain, .layout = LayoutOf(id)});
    case Id::BINARY:
    case Id::LARGE_BINARY:
    case Id::BINARY_VIEW:
      return of(Type::kBytes, {.kind = Kind::kBinary, .layout = LayoutOf(id)});
    case Id::FIXED_SIZE_BINARY:
      return of(Type::kBytes, {Kind::kBinary, type.byte_width()});
    case Id::DATE32:
    case Id::DATE64:
      return of(Type::kDate, {Kind::kPlain});
    case Id::TIMESTAMP: {
      const auto& timestamp = static_cast<const arrow::TimestampType&>(type);
      const int32_t digits = DigitsOf(timestamp.unit());
      return of(TimestampType(digits, !timestamp.timezone().empty()),
                {Kind::kTimestamp, 0, digits, timestamp.timezone()});
    }
    case Id::TIME32:
    case Id::TIME64:
      return of(Type::kText,
                {Kind::kTimeOfDay, 0, DigitsOf(static_cast<const arrow::TimeType&>(type).unit())});
    case Id::DURATION:
      return of(Type::kBigDecimal,
                {Kind::kDuration, 0, DigitsOf(static_cast<const arrow::DurationType&>(type).unit())});
    case Id::INTERVAL_MONTHS:
    case Id::INTERVAL_DAY_TIME:
    case Id::INTERVAL_MONTH_DAY_NANO:
      return of(Type::kText, {Kind::kInterval, 0, 9});
    case Id::LIST:
    case Id::LARGE_LIST:
    case Id::LIST_VIEW:
    case Id::LARGE_LIST_VIEW:
    case Id::FIXED_SIZE_LIST: {
      Field list = ListField(name, child(type, 0));
      list.exact.layout = LayoutOf(id);
      if (id == Id::FIXED_SIZE_LIST)
        list.exact.size = static_cast<const arrow::FixedSizeListType&>(type).list_size();
      return list;
    }
    case Id::MAP:
      return MapField(name, child(*type.field(0)->type(), 0), child(*type.field(0)->type(), 1));
    case Id::STRUCT:
    case Id::SPARSE_UNION:
    case Id::DENSE_UNION: {
      Field tuple = of(Type::kTuple, {Kind::kStruct});
      for (int i = 0; i < type.num_fields(); ++i)
        tuple.children.emplace_back(child(type, i)).exact.required &= id == Id::STRUCT;
      return tuple;
    }
    case Id::DICTIONARY: {
      const auto& dictionary = static_cast<const arrow::DictionaryType&>(type);
      Field values = FieldOfType(name, *dictionary.value_type(), depth + 1);
      // The indexes are written back with a sign, which may take a wider type.
      const int bits = dictionary.index_type()->bit_width();
      values.exact.dictionary_bits = static_cast<uint8_t>(
          arrow::is_signed_integer(*dictionary.index_type()) ? bits : std::max(bits, 32));
      return values;
    }
    case Id::RUN_END_ENCODED:
      return FieldOfType(name, *type.field(1)->type(), depth + 1);
    case Id::EXTENSION: {
      const auto& extension = static_cast<const arrow::ExtensionType&>(type);
      if (extension.extension_name() == "arrow.uuid") return of(Type::kText, {Kind::kUuid});
      Field stored = FieldOfType(name, *extension.storage_type(), depth + 1);
      if (extension.extension_name() == "arrow.json") stored.exact.kind = Kind::kJson;
      return stored;
    }
    default:
      throw Error("column '{}' has the type {}, which tenon cannot read", Printable(name), type.ToString());
  }
}

Field FieldOf(const arrow::Field& field, size_t depth) {
  Field result = FieldOfType(field.name(), *field.type(), depth);
  result.exact.required = depth > 0 && !field.nullable();
  return result;
}

ArrowType ArrowIntegerOf(int32_t bits, bool is_signed) {
  if (bits == 8) return is_signed ? arrow::int8() : arrow::uint8();
  if (bits == 16) return is_signed ? arrow::int16() : arrow::uint16();
  if (bits == 32) return is_signed ? arrow::int32() : arrow::uint32();
  return is_signed ? arrow::int64() : arrow::uint64();
}

class ArrowTypes {
 public:
  explicit ArrowTypes(bool dictionaries) : dictionaries_(dictionaries) {}

  arrow::FieldVector FieldsOf(const Schema& fields) const {
    arrow::FieldVector result;
    for (const Field& field : fields) result.push_back(FieldOf(field, field.name));
    return result;
  }

 private:
  // An extension type is its storage type with a name, in a file.
  std::shared_ptr<arrow::Field> FieldOf(const Field& field, const std::string& name) const {
    const ExactType& exact = field.exact;
    ArrowType type = IsNested(field.type) ? NestedOf(field) : ScalarOf(field);
    if (dictionaries_ && exact.dictionary_bits > 0)
      type = arrow::dictionary(ArrowIntegerOf(exact.dictionary_bits, true), type);
    std::shared_ptr<arrow::KeyValueMetadata> extension;
    if (exact.kind == Kind::kUuid || exact.kind == Kind::kJson) {
      extension = arrow::key_value_metadata({"ARROW:extension:name", "ARROW:extension:metadata"},
                                            {exact.kind == Kind::kUuid ? "arrow.uuid" : "arrow.json", ""});
    }
    return arrow::field(name, type, !exact.required || exact.kind == Kind::kNull, extension);
  }

  ArrowType NestedOf(const Field& field) const {
    const ExactType& exact = field.exact;
    if (field.type == Type::kTuple) return arrow::struct_(FieldsOf(field.children));
    if (exact.kind == Kind::kMap) {
      const auto key =
          field.type == Type::kMap ? arrow::field("key", arrow::utf8()) : FieldOf(field.children[0], "key");
      return std::make_shared<arrow::MapType>(key->WithNullable(false),
                                              FieldOf(field.children.back(), "value"));
    }
    const auto element =
        exact.kind == Kind::kList
            ? FieldOf(field.children[0], "element")
            : arrow::field("element", arrow::struct_(FieldsOf(field.children)), exact.scale == 0);
    if (exact.size > 0) return arrow::fixed_size_list(element, exact.size);
    return exact.layout == Layout::kLarge ? arrow::large_list(element) : arrow::list(element);
  }

  static ArrowType ScalarOf(const Field& field) {
    const ExactType& exact = field.exact;
    switch (exact.kind) {
      case Kind::kNull:
        return arrow::null();
      case Kind::kSigned:
      case Kind::kUnsigned:
        return ArrowIntegerOf(exact.size, exact.kind == Kind::kSigned);
      case Kind::kHalf:
        return arrow::float16();
      case Kind::kDecimal:
        return exact.size <= arrow::Decimal128Type::kMaxPrecision
                   ? arrow::decimal128(exact.size, exact.scale)
                   : arrow::decimal256(exact.size, exact.scale);
      case Kind::kTimestamp:
      case Kind::kInt96:
        return arrow::timestamp(UnitOf(exact), exact.detail.str());
      case Kind::kTimeOfDay:
        return exact.scale <= 3 ? arrow::time32(UnitOf(exact)) : arrow::time64(UnitOf(exact));
      case Kind::kDuration:
        return arrow::duration(UnitOf(exact));
      case Kind::kInterval:
        return arrow::month_day_nano_interval();
      case Kind::kUuid:
        return arrow::fixed_size_binary(16);
      default:
        return PlainOf(field);
    }
  }

  static ArrowType PlainOf(const Field& field) {
    const bool large = field.exact.layout == Layout::kLarge;
    const bool view = field.exact.layout == Layout::kView;
    switch (field.type) {
      case Type::kBool:
        return arrow::boolean();
      case Type::kInt:
        return arrow::int32();
      case Type::kLong:
        return arrow::int64();
      case Type::kFloat:
        return arrow::float32();
      case Type::kDouble:
        return arrow::float64();
      case Type::kDate:
        return arrow::date32();
      case Type::kBytes:
        if (field.exact.size > 0) return arrow::fixed_size_binary(field.exact.size);
        return large ? arrow::large_binary() : view ? arrow::binary_view() : arrow::binary();
      default:
        return large ? arrow::large_utf8() : view ? arrow::utf8_view() : arrow::utf8();
    }
  }

  bool dictionaries_;
};

}  // namespace

Field IntegerField(std::string name, int32_t bits, bool is_signed) {
  if (is_signed && bits >= 32)
    return {.name = std::move(name), .type = bits == 32 ? Type::kInt : Type::kLong, .exact = {Kind::kPlain}};
  return {.name = std::move(name),
          .type = bits < 32    ? Type::kInt
                  : bits == 32 ? Type::kLong
                               : Type::kBigInteger,
          .exact = {is_signed ? Kind::kSigned : Kind::kUnsigned, bits}};
}

Field DecimalField(std::string name, int32_t precision, int32_t scale) {
  constexpr int32_t kMost = arrow::Decimal256Type::kMaxPrecision;
  if (precision < 1 || precision > kMost || scale > kMost || scale < -kMost)
    throw Error("column '{}' is a decimal of more than {} digits, which tenon cannot read", Printable(name),
                kMost);
  return {.name = std::move(name), .type = Type::kBigDecimal, .exact = {Kind::kDecimal, precision, scale}};
}

Field ListField(std::string name, Field element) {
  Field list{.name = std::move(name), .type = Type::kBag, .exact = {Kind::kList}};
  if (element.exact.kind == Kind::kStruct && !element.children.empty()) {
    list.exact = {Kind::kStructList, 0, element.exact.required ? 1 : 0};
    list.children = std::move(element.children);
  } else {
    element.name = "element";
    list.children = {std::move(element)};
  }
  return list;
}

Field MapField(std::string name, Field key, Field value) {
  Field map{.name = std::move(name), .type = Type::kMap, .exact = {Kind::kMap}};
  if (key.type != Type::kText || key.exact.kind != Kind::kPlain) {
    map.type = Type::kBag;
    key.name = "key";
    key.exact.required = true;
    map.children = {std::move(key)};
  }
  value.name = map.type == Type::kBag ? "value" : "";
  map.children.push_back(std::move(value));
  return map;
}

Schema FieldsOf(const arrow::Schema& schema) {
  Schema fields;
  for (const auto& field : schema.fields()) fields.push_back(FieldOf(*field, 0));
  return fields;
}

std::shared_ptr<arrow::Schema> ArrowSchemaOf(const Schema& schema, bool dictionaries) {
  return arrow::schema(ArrowTypes(dictionaries).FieldsOf(schema));
}

}  // namespace tenon::columnar
