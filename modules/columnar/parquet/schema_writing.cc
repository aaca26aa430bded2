#include <arrow/buffer.h>
#include <arrow/ipc/writer.h>
#include <arrow/util/base64.h>

#include <algorithm>

#include "modules/columnar/arrow_types.h"
#include "modules/columnar/cells.h"
#include "modules/columnar/library.h"
#include "modules/columnar/parquet/schema.h"

namespace tenon::columnar {
namespace {

using parquet::LogicalType;
using parquet::Repetition;
using parquet::schema::GroupNode;
using parquet::schema::NodePtr;
using Physical = parquet::Type;

struct LeafType {
  std::shared_ptr<const LogicalType> logical;
  Physical::type physical;
  int length = -1;
};

LeafType PlainLeafType(Type type) {
  switch (type) {
    case Type::kBool:
      return {LogicalType::None(), Physical::BOOLEAN};
    case Type::kInt:
      return {LogicalType::None(), Physical::INT32};
    case Type::kLong:
      return {LogicalType::None(), Physical::INT64};
    case Type::kFloat:
      return {LogicalType::None(), Physical::FLOAT};
    case Type::kDouble:
      return {LogicalType::None(), Physical::DOUBLE};
    case Type::kDate:
      return {LogicalType::Date(), Physical::INT32};
    default:
      return {LogicalType::String(), Physical::BYTE_ARRAY};
  }
}

LeafType DecimalLeafType(const ExactType& exact) {
  const std::shared_ptr<const LogicalType> logical = LogicalType::Decimal(exact.size, exact.scale);
  if (exact.size <= 18) return {logical, exact.size <= 9 ? Physical::INT32 : Physical::INT64};
  return {logical, Physical::FIXED_LEN_BYTE_ARRAY, arrow::DecimalType::DecimalSize(exact.size)};
}

LeafType LeafTypeOf(const Field& field) {
  const ExactType& exact = field.exact;
  const auto unit = [&] { return static_cast<LogicalType::TimeUnit::unit>(exact.scale / 3); };
  switch (exact.kind) {
    case Kind::kNull:
      return {LogicalType::Null(), Physical::INT32};
    case Kind::kSigned:
    case Kind::kUnsigned:
      return {LogicalType::Int(exact.size, exact.kind == Kind::kSigned),
              exact.size == 64 ? Physical::INT64 : Physical::INT32};
    case Kind::kHalf:
      return {LogicalType::Float16(), Physical::FIXED_LEN_BYTE_ARRAY, 2};
    case Kind::kDecimal:
      return DecimalLeafType(exact);
    case Kind::kTimestamp:
      return {LogicalType::Timestamp(!exact.detail.empty(), unit()), Physical::INT64};
    case Kind::kInt96:
      return {LogicalType::None(), Physical::INT96};
    case Kind::kTimeOfDay:
      return {LogicalType::Time(!exact.detail.empty(), unit()),
              exact.scale == 3 ? Physical::INT32 : Physical::INT64};
    case Kind::kDuration:
      return {LogicalType::None(), Physical::INT64};
    case Kind::kInterval:
      return {LogicalType::Interval(), Physical::FIXED_LEN_BYTE_ARRAY, 12};
    case Kind::kJson:
      return {LogicalType::JSON(), Physical::BYTE_ARRAY};
    case Kind::kEnum:
      return {LogicalType::Enum(), Physical::BYTE_ARRAY};
    case Kind::kUuid:
      return {LogicalType::UUID(), Physical::FIXED_LEN_BYTE_ARRAY, 16};
    case Kind::kBinary:
      if (exact.size > 0) return {LogicalType::None(), Physical::FIXED_LEN_BYTE_ARRAY, exact.size};
      return {LogicalType::None(), Physical::BYTE_ARRAY};
    case Kind::kBson:
      return {LogicalType::BSON(), Physical::BYTE_ARRAY};
    case Kind::kGeometry:
      return {LogicalType::Geometry(exact.detail.str()), Physical::BYTE_ARRAY};
    case Kind::kGeography:
      return {LogicalType::Geography(exact.detail.str(),
                                     static_cast<LogicalType::EdgeInterpolationAlgorithm>(exact.scale)),
              Physical::BYTE_ARRAY};
    default:
      return PlainLeafType(field.type);
  }
}

Repetition::type RepetitionOf(bool required) {
  return required ? Repetition::REQUIRED : Repetition::OPTIONAL;
}

NodePtr NodeOf(const Field& field, const std::string& name);

parquet::schema::NodeVector NodesOf(const Schema& fields) {
  parquet::schema::NodeVector nodes;
  for (const Field& field : fields) nodes.push_back(NodeOf(field, field.name));
  return nodes;
}

NodePtr NodeOf(const Field& field, const std::string& name) {
  const ExactType& exact = field.exact;
  const Repetition::type repetition = RepetitionOf(exact.required && exact.kind != Kind::kNull);
  if (!IsNested(field.type)) {
    const LeafType leaf = LeafTypeOf(field);
    return parquet::schema::PrimitiveNode::Make(name, repetition, leaf.logical, leaf.physical, leaf.length);
  }
  if (field.type == Type::kTuple)
    return GroupNode::Make(name, repetition, NodesOf(field.children),
                           exact.kind == Kind::kVariant ? LogicalType::Variant() : nullptr);
  if (exact.kind == Kind::kMap) {
    const NodePtr entry =
        GroupNode::Make("key_value", Repetition::REPEATED,
                        {NodeOf(KeyOf(field), "key"), NodeOf(field.children.back(), "value")});
    return GroupNode::Make(name, repetition, {entry}, LogicalType::Map());
  }
  const NodePtr element =
      exact.kind == Kind::kList
          ? NodeOf(field.children[0], "element")
          : GroupNode::Make("element", RepetitionOf(exact.scale != 0), NodesOf(field.children));
  return GroupNode::Make(name, repetition, {GroupNode::Make("list", Repetition::REPEATED, {element})},
                         LogicalType::List());
}

// Whether Arrow would read another type than the field's, from Parquet's schema alone.
bool NeedsArrowSchema(const Field& field) {
  const ExactType& exact = field.exact;
  return exact.kind == Kind::kDuration || exact.layout != ExactType::Layout::kUsual ||
         exact.dictionary_bits > 0 ||
         (exact.kind == Kind::kTimestamp && !exact.detail.empty() && exact.detail != "UTC") ||
         (field.type == Type::kBag && exact.size > 0) ||
         std::ranges::any_of(field.children, NeedsArrowSchema);
}

}  // namespace

void FitToParquet(Field& field) {
  ExactType& exact = field.exact;
  if ((exact.kind == Kind::kTimestamp || exact.kind == Kind::kTimeOfDay) && exact.scale == 0) exact.scale = 3;
  if (exact.kind == Kind::kDecimal) {
    exact.size = std::max(exact.size - std::min(exact.scale, 0), exact.scale);
    exact.scale = std::max(exact.scale, 0);
  }
  // Parquet's intervals have no sign, and nothing finer than a millisecond.
  if (exact.kind == Kind::kInterval && exact.scale > 3)
    exact = {.kind = Kind::kPlain, .required = exact.required};
  if (exact.kind == Kind::kMap && field.type == Type::kBag) field.children[0].exact.required = true;
  for (Field& child : field.children) FitToParquet(child);
}

NodePtr ParquetSchemaOf(const Schema& fields) {
  return GroupNode::Make("schema", Repetition::REQUIRED, NodesOf(fields));
}

std::shared_ptr<arrow::KeyValueMetadata> ArrowMetadataOf(const Schema& fields) {
  if (std::ranges::none_of(fields, NeedsArrowSchema)) return nullptr;
  Pool pool;
  const std::shared_ptr<arrow::Buffer> bytes =
      Checked(arrow::ipc::SerializeSchema(*ArrowSchemaOf(fields, true), &pool));
  return arrow::key_value_metadata({std::string(kArrowSchemaKey)},
                                   {arrow::util::base64_encode(std::string_view(*bytes))});
}

}  // namespace tenon::columnar
