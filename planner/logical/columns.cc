#include "planner/logical/columns.h"

namespace tenon::plan {

Exprs ColumnsOf(const Schema& schema) { return ColumnsOf(schema, FirstColumns(schema.size())); }

Exprs ColumnsOf(const Schema& schema, std::span<const uint32_t> columns) {
  Exprs exprs;
  for (const uint32_t column : columns) exprs.push_back(Expr::Column(schema, column));
  return exprs;
}

Schema FieldsAt(const Schema& schema, std::span<const uint32_t> columns) {
  Schema fields;
  for (const uint32_t column : columns) fields.push_back(schema.at(column));
  return fields;
}

Schema FieldsOf(const Exprs& exprs) {
  Schema fields;
  for (const ExprPtr& expr : exprs) fields.push_back(expr->field());
  return fields;
}

Schema Concatenated(Schema left, const Schema& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

std::vector<uint32_t> BareColumns(const Exprs& exprs) {
  std::vector<uint32_t> columns;
  for (const ExprPtr& expr : exprs) columns.push_back(expr->column().value_or(kNoColumn));
  return columns;
}

std::vector<uint32_t> KeyColumns(const KeySpec& key) {
  std::vector<uint32_t> columns;
  for (const KeyPart& part : key) columns.push_back(part.column);
  return columns;
}

std::optional<uint32_t> SameColumn(const Expr& expr, const Schema& schema) {
  const std::optional<uint32_t> column = expr.column();
  if (!column || schema[*column].type != expr.type() || schema[*column].children != expr.field().children)
    return std::nullopt;
  return column;
}

std::optional<uint32_t> PrintedColumn(const Expr& expr) {
  const bool transparent = expr.function() != nullptr && expr.function()->prints_as_argument;
  return transparent ? PrintedColumn(*expr.arguments()[0]) : expr.column();
}

}  // namespace tenon::plan
