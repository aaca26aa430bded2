#include "planner/logical/flatten.h"

#include <algorithm>
#include <array>

#include "exec/expr/operators.h"
#include "exec/relational/flatten.h"
#include "planner/logical/narrowing.h"
#include "planner/logical/pick.h"
#include "planner/logical/project.h"
#include "planner/physical/lowering.h"
#include "storage/base/error.h"
#include "storage/base/words.h"

namespace tenon::plan {
namespace {

using Kind = Flattening::Kind;

Schema SchemaOf(const Schema& input, const std::vector<Flattening>& columns) {
  Schema schema;
  for (size_t i = 0; i < input.size(); ++i) {
    if (columns[i].kind == Kind::kKeep) schema.push_back(input[i]);
    if (columns[i].kind == Kind::kMember) schema.push_back({input[i].name, Type::kTuple});
    if (columns[i].kind != Kind::kFields) continue;
    const Schema fields = FlattenedFields(input[i]);
    schema.insert(schema.end(), fields.begin(), fields.begin() + columns[i].width);
  }
  return schema;
}

class FlattenNode final : public Node {
 public:
  FlattenNode(const NodePtr& from, std::vector<Flattening> columns)
      : Node(SchemaOf(from->schema(), columns), {from}), columns_(std::move(columns)) {}

  NodePtr WithInputs(std::vector<NodePtr> inputs) const override {
    return std::make_shared<FlattenNode>(inputs[0], columns_);
  }

  std::string Describe() const override {
    std::vector<uint32_t> flattened;
    for (uint32_t i = 0; i < columns_.size(); ++i) {
      if (columns_[i].kind != Kind::kKeep) flattened.push_back(i);
    }
    return "flatten " + ListColumns(input()->schema(), flattened);
  }

  // A bag or a map decides the number of rows, so it is read even if none of its fields is.
  Narrowed Narrow(const Needs& needs) const override {
    std::vector<uint32_t> read;
    std::vector<Flattening> columns;
    std::vector<Slot> slots(schema().size());
    uint32_t first = 0;
    uint32_t next = 0;
    for (uint32_t i = 0; i < columns_.size(); first += columns_[i++].width) {
      Flattening column = columns_[i];
      while (column.kind != Kind::kMember && column.width > 0 &&
             !needs.columns[first + column.width - 1].any())
        --column.width;
      const bool multiplies = column.kind != Kind::kKeep && input()->schema()[i].type != Type::kTuple;
      if (column.width == 0 && !multiplies) continue;
      for (uint32_t field = 0; field < column.width; ++field, ++next) slots[first + field] = {next, next};
      read.push_back(i);
      columns.push_back(column);
    }
    const NodePtr from = NarrowTo(input(), read);
    if (std::ranges::all_of(columns, [](Flattening column) { return column.kind == Kind::kKeep; }))
      return {from, std::move(slots)};
    return {std::make_shared<FlattenNode>(from, std::move(columns)), std::move(slots)};
  }

  SourcePtr Lower(Lowering& lowering) const override {
    return FlattenRows(lowering.context(), lowering.Lower(input()), columns_);
  }

 private:
  std::vector<Flattening> columns_;
};

// A constant bag with a tuple for each subtotal of `clause`, which says which of its dimensions are kept.
ExprPtr SubtotalsOf(const CubeClause& clause) {
  const size_t dimensions = clause.dimensions.size();
  const size_t count = clause.rollup ? dimensions + 1 : size_t{1} << dimensions;
  const std::array truths = {Expr::Constant(Value::Bool(false)), Expr::Constant(Value::Bool(true))};
  Exprs subtotals;
  for (size_t subtotal = 0; subtotal < count; ++subtotal) {
    Exprs kept;
    for (size_t i = 0; i < dimensions; ++i) {
      const size_t from_end = dimensions - 1 - i;
      kept.push_back(
          truths[(clause.rollup ? from_end >= subtotal : (subtotal >> from_end & 1) == 0) ? 1 : 0]);
    }
    subtotals.push_back(NestedLiteral(Type::kTuple, kept));
  }
  return NestedLiteral(Type::kBag, subtotals)
      ->WithField({"subtotals", Type::kBag, Schema(dimensions, {.type = Type::kBool})});
}

}  // namespace

NodePtr Flatten(NodePtr input, const std::vector<uint32_t>& columns) {
  std::vector<Flattening> flattenings(input->schema().size());
  for (const uint32_t column : columns) {
    const Field& field = input->schema()[column];
    if (!IsNested(field.type)) continue;
    const auto width = static_cast<uint32_t>(FlattenedFields(field).size());
    flattenings[column] = width == 0 ? Flattening{Kind::kMember} : Flattening{Kind::kFields, width};
  }
  return std::make_shared<FlattenNode>(input, std::move(flattenings));
}

NodePtr ExpandSubtotals(NodePtr input, const std::vector<CubeClause>& clauses) {
  constexpr size_t kMostCubed = 12;
  constexpr size_t kMostRolledUp = 128;
  Exprs below = ColumnsOf(input->schema());
  const auto width = static_cast<uint32_t>(below.size());
  for (const CubeClause& clause : clauses) {
    if (const size_t most = clause.rollup ? kMostRolledUp : kMostCubed; clause.dimensions.size() > most) {
      throw Error("a {} may have {}, and this one has {}", clause.rollup ? "ROLLUP" : "CUBE",
                  FormatCount(most, "dimension"), clause.dimensions.size())
          .Help("group by the dimensions that need no subtotals");
    }
    for (const ExprPtr& dimension : clause.dimensions) {
      const ExprPtr named =
          dimension->type() == Type::kText
              ? Bincond(IsNull(dimension), Expr::Constant(Value::Text("unknown")), dimension)
              : dimension;
      below.push_back(named->WithField(dimension->field()));
    }
  }
  const auto dimensions = static_cast<uint32_t>(below.size()) - width;
  std::vector<uint32_t> bags;
  for (const CubeClause& clause : clauses) {
    bags.push_back(static_cast<uint32_t>(below.size()));
    below.push_back(SubtotalsOf(clause));
  }

  // Its columns are the input's, the dimensions, and whether each of those is kept.
  const NodePtr repeated = Flatten(Project(std::move(input), std::move(below)), bags);
  const Exprs columns = ColumnsOf(repeated->schema());
  Exprs above;
  for (uint32_t i = width; i < width + dimensions; ++i) {
    const Field& field = columns[i]->field();
    above.push_back(
        Bincond(columns[i + dimensions], columns[i], Expr::Constant({}, field))->WithField(field));
  }
  above.insert(above.end(), columns.begin(), columns.begin() + width);
  return Project(repeated, std::move(above));
}

}  // namespace tenon::plan
