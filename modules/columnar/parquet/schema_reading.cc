#include <parquet/arrow/schema.h>
#include <parquet/properties.h>

#include "modules/columnar/arrow_types.h"
#include "modules/columnar/cells.h"
#include "modules/columnar/parquet/schema.h"
#include "storage/base/wire.h"
#include "storage/text/timestamp.h"

namespace tenon::columnar {
namespace {

using parquet::LogicalType;
using parquet::schema::GroupNode;
using parquet::schema::Node;
using parquet::schema::PrimitiveNode;

int32_t DigitsOfUnit(LogicalType::TimeUnit::unit unit) { return 3 * static_cast<int32_t>(unit); }

Field PhysicalField(const PrimitiveNode& node) {
  const auto of = [&](Type type, ExactType exact) {
    return Field{.name = node.name(), .type = type, .exact = exact};
  };
  switch (node.physical_type()) {
    case parquet::Type::BOOLEAN:
      return of(Type::kBool, {Kind::kPlain});
    case parquet::Type::INT32:
      return of(Type::kInt, {Kind::kPlain});
    case parquet::Type::INT64:
      return of(Type::kLong, {Kind::kPlain});
    case parquet::Type::INT96:
      return of(Type::kLocalMicros, {Kind::kInt96, 0, 6});
    case parquet::Type::FLOAT:
      return of(Type::kFloat, {Kind::kPlain});
    case parquet::Type::DOUBLE:
      return of(Type::kDouble, {Kind::kPlain});
    case parquet::Type::BYTE_ARRAY:
      return of(Type::kBytes, {Kind::kBinary});
    default:
      Require(node.physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY && node.type_length() > 0,
              "a column has no known type");
      return of(Type::kBytes, {Kind::kBinary, node.type_length()});
  }
}

// Arrow has checked that the logical type suits the physical one. One that it does not know says nothing.
Field LeafField(const PrimitiveNode& node) {
  using Id = LogicalType::Type;
  const LogicalType& logical = *node.logical_type();
  const auto of = [&](Type type, ExactType exact) {
    return Field{.name = node.name(), .type = type, .exact = exact};
  };
  switch (logical.type()) {
    case Id::STRING:
      return of(Type::kText, {Kind::kPlain});
    case Id::ENUM:
      return of(Type::kText, {Kind::kEnum});
    case Id::JSON:
      return of(Type::kText, {Kind::kJson});
    case Id::UUID:
      return of(Type::kText, {Kind::kUuid});
    case Id::BSON:
      return of(Type::kBytes, {Kind::kBson});
    case Id::NIL:
      return of(Type::kBytes, {Kind::kNull});
    case Id::FLOAT16:
      return of(Type::kFloat, {Kind::kHalf});
    case Id::DATE:
      return of(Type::kDate, {Kind::kPlain});
    case Id::INTERVAL:
      return of(Type::kText, {Kind::kInterval, 0, 3});
    case Id::INT: {
      const auto& integer = static_cast<const parquet::IntLogicalType&>(logical);
      return IntegerField(node.name(), integer.bit_width(), integer.is_signed());
    }
    case Id::DECIMAL: {
      const auto& decimal = static_cast<const parquet::DecimalLogicalType&>(logical);
      return DecimalField(node.name(), decimal.precision(), decimal.scale());
    }
    case Id::TIME: {
      const auto& time = static_cast<const parquet::TimeLogicalType&>(logical);
      return of(Type::kText, {Kind::kTimeOfDay, 0, DigitsOfUnit(time.time_unit()),
                              time.is_adjusted_to_utc() ? "UTC" : ""});
    }
    case Id::TIMESTAMP: {
      // Arrow and DuckDB give no zone to a timestamp that has only the old annotation.
      const auto& timestamp = static_cast<const parquet::TimestampLogicalType&>(logical);
      const bool zoned = timestamp.is_adjusted_to_utc() && !timestamp.is_from_converted_type();
      const int32_t digits = DigitsOfUnit(timestamp.time_unit());
      return of(TimestampType(digits, zoned), {Kind::kTimestamp, 0, digits, zoned ? "UTC" : ""});
    }
    case Id::GEOMETRY:
      return of(Type::kBytes,
                {Kind::kGeometry, 0, 0, static_cast<const parquet::GeometryLogicalType&>(logical).crs()});
    case Id::GEOGRAPHY: {
      const auto& geography = static_cast<const parquet::GeographyLogicalType&>(logical);
      return of(Type::kBytes,
                {Kind::kGeography, 0, static_cast<int32_t>(geography.algorithm()), geography.crs()});
    }
    default:
      return PhysicalField(node);
  }
}

// Walks a schema from its first leaf to its last.
class SchemaWalk {
 public:
  struct Column {
    Field field;
    Levels levels;
  };

  // The levels that a node's parent has reached.
  struct Depth {
    int16_t defined = 0;
    int16_t repeated = 0;
    size_t nodes = 0;

    Depth Optional() const { return {static_cast<int16_t>(defined + 1), repeated, nodes}; }
    Depth Repeated() const {
      return {static_cast<int16_t>(defined + 1), static_cast<int16_t>(repeated + 1), nodes};
    }
  };

  Column Visit(const Node& node, Depth depth) {
    // A repeated field with no annotation is a list that is never null.
    Column column = node.is_repeated() ? ListOf(node.name(), depth, Present(node, depth.Repeated()))
                                       : Present(node, node.is_optional() ? depth.Optional() : depth);
    column.field.exact.required = !node.is_optional();
    return column;
  }

 private:
  // The value of `node`, whose own repetition `depth` has taken in.
  Column Present(const Node& node, Depth depth) {
    Require(++depth.nodes <= kMaxNesting, "its columns nest too deeply");
    Column column = node.is_primitive() ? Leaf(static_cast<const PrimitiveNode&>(node), depth)
                                        : Group(static_cast<const GroupNode&>(node), depth);
    column.field.exact.required = true;
    return column;
  }

  Column Leaf(const PrimitiveNode& node, Depth depth) {
    const int leaf = leaves_++;
    return {LeafField(node), Levels{depth.defined, depth.repeated, leaf, leaf + 1}};
  }

  Column Group(const GroupNode& group, Depth depth) {
    Require(group.field_count() > 0, "a group of columns is empty");
    const LogicalType& logical = *group.logical_type();
    const Node& first = *group.field(0);
    const bool has_entries = group.field_count() == 1 && first.is_repeated();
    const bool map = logical.is_map() || group.converted_type() == parquet::ConvertedType::MAP_KEY_VALUE;
    if (has_entries && map && first.is_group()) {
      const auto& entry = static_cast<const GroupNode&>(first);
      if (entry.field_count() == 2) return MapOf(group.name(), entry, depth);
      if (entry.field_count() == 1)
        return ListOf(group.name(), depth, Visit(*entry.field(0), depth.Repeated()));
    }
    if (has_entries && logical.is_list()) {
      return ListOf(group.name(), depth,
                    IsElementItself(first, group.name())
                        ? Present(first, depth.Repeated())
                        : Visit(*static_cast<const GroupNode&>(first).field(0), depth.Repeated()));
    }
    Column tuple{Field{.name = group.name(),
                       .type = Type::kTuple,
                       .exact = {logical.is_variant() ? Kind::kVariant : Kind::kStruct}},
                 Levels{depth.defined, depth.repeated, leaves_}};
    for (int i = 0; i < group.field_count(); ++i) {
      Column child = Visit(*group.field(i), depth);
      tuple.field.children.push_back(std::move(child.field));
      tuple.levels.children.push_back(std::move(child.levels));
    }
    tuple.levels.end_leaf = leaves_;
    return tuple;
  }

  // The format's rules for a list of two levels, whose repeated field wraps no element.
  static bool IsElementItself(const Node& repeated, const std::string& list_name) {
    if (repeated.is_primitive()) return true;
    const auto& group = static_cast<const GroupNode&>(repeated);
    return group.field_count() != 1 || group.field(0)->is_repeated() || group.name() == "array" ||
           group.name() == list_name + "_tuple";
  }

  static Column ListOf(const std::string& name, Depth depth, Column element) {
    Levels levels{depth.defined, depth.Repeated().repeated, element.levels.first_leaf,
                  element.levels.end_leaf};
    levels.children.push_back(std::move(element.levels));
    return {ListField(name, std::move(element.field)), std::move(levels)};
  }

  Column MapOf(const std::string& name, const GroupNode& entry, Depth depth) {
    Column key = Visit(*entry.field(0), depth.Repeated());
    Column value = Visit(*entry.field(1), depth.Repeated());
    Levels levels{depth.defined, depth.Repeated().repeated, key.levels.first_leaf, value.levels.end_leaf};
    levels.children = {std::move(key.levels), std::move(value.levels)};
    return {MapField(name, std::move(key.field), std::move(value.field)), std::move(levels)};
  }

  int leaves_ = 0;
};

// `arrow` is what Arrow makes of the same column.
void Refine(Field& field, const Field& arrow) {
  ExactType& exact = field.exact;
  if (arrow.exact.kind == Kind::kDuration && field.type == Type::kLong) {
    field.type = arrow.type;
    exact = {.kind = Kind::kDuration, .scale = arrow.exact.scale, .required = exact.required};
  }
  if (field.type != arrow.type || exact.kind != arrow.exact.kind ||
      field.children.size() != arrow.children.size())
    return;
  exact.layout = arrow.exact.layout;
  exact.dictionary_bits = arrow.exact.dictionary_bits;
  if (exact.kind == Kind::kTimestamp) exact.detail = arrow.exact.detail;
  if (field.type == Type::kBag) exact.size = arrow.exact.size;
  for (size_t i = 0; i < field.children.size(); ++i) Refine(field.children[i], arrow.children[i]);
}

void CollectLeaves(const Field& field, std::vector<const Field*>& leaves) {
  if (!IsNested(field.type)) leaves.push_back(&field);
  if (field.type == Type::kMap) leaves.push_back(&KeyOf(field));
  for (const Field& child : field.children) CollectLeaves(child, leaves);
}

}  // namespace

ParquetColumns ColumnsOf(const parquet::SchemaDescriptor& schema,
                         const std::shared_ptr<const arrow::KeyValueMetadata>& metadata) {
  ParquetColumns columns;
  SchemaWalk walk;
  for (int i = 0; i < schema.group_node()->field_count(); ++i) {
    SchemaWalk::Column column = walk.Visit(*schema.group_node()->field(i), {});
    column.field.exact.required = false;
    columns.fields.push_back(std::move(column.field));
    columns.levels.push_back(std::move(column.levels));
  }

  // Arrow's schema only adds to Parquet's, so the file is read without one that Arrow cannot apply.
  std::shared_ptr<arrow::Schema> arrow_schema;
  if (metadata && metadata->Contains(kArrowSchemaKey) &&
      parquet::arrow::FromParquetSchema(&schema, parquet::ArrowReaderProperties(), metadata, &arrow_schema)
          .ok()) {
    const Schema refined = FieldsOf(*arrow_schema);
    for (size_t i = 0; refined.size() == columns.fields.size() && i < refined.size(); ++i)
      Refine(columns.fields[i], refined[i]);
  }
  return columns;
}

std::vector<const Field*> LeavesOf(const Schema& fields) {
  std::vector<const Field*> leaves;
  for (const Field& field : fields) CollectLeaves(field, leaves);
  return leaves;
}

}  // namespace tenon::columnar
