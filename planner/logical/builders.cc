#include "planner/logical/builders.h"

#include <algorithm>

#include "exec/functions/assertion.h"
#include "storage/base/error.h"

namespace tenon::plan {

namespace {

// Whether the rows of `node` are sorted, or are the rows of groups, each of which must stay together.
bool IsArranged(const Node& node, bool flattened) {
  if (node.As<logical::Sort>() != nullptr) return true;
  if (node.As<logical::Cogroup>() != nullptr) return flattened;
  if (!node.ordered() || node.inputs().empty() || node.As<logical::Union>() != nullptr) return false;
  return IsArranged(*node.input(), flattened || node.As<logical::Flatten>() != nullptr ||
                                       node.As<logical::Stream>() != nullptr);
}

}  // namespace

NodePtr Scan(TableRef table, Schema schema) {
  std::vector<uint32_t> columns = FirstColumns(schema.size());
  return MakeNode(logical::Scan{std::move(table), std::move(columns), std::move(schema)}, {});
}

NodePtr Filter(NodePtr input, ExprPtr condition) {
  return MakeNode(logical::Filter{std::move(condition)}, {std::move(input)});
}

NodePtr Assert(NodePtr input, ExprPtr condition, std::string message, std::string where,
               std::string excerpt) {
  return Filter(std::move(input),
                Asserted(std::move(condition), std::move(message), std::move(where), std::move(excerpt)));
}

NodePtr Project(NodePtr input, Exprs exprs) {
  return MakeNode(logical::Project{std::move(exprs)}, {std::move(input)});
}

NodePtr Pick(NodePtr input, std::span<const uint32_t> columns) {
  if (std::ranges::equal(columns, FirstColumns(input->schema().size()))) return input;
  return Project(input, ColumnsOf(input->schema(), columns));
}

NodePtr Limit(NodePtr input, uint64_t count) {
  const auto rows = static_cast<int64_t>(std::min<uint64_t>(count, INT64_MAX));
  return Limit(std::move(input), Expr::Constant(Value::Long(rows)));
}

NodePtr Limit(NodePtr input, ExprPtr count) {
  return MakeNode(logical::Limit{std::move(count)}, {std::move(input)});
}

NodePtr Sort(NodePtr input, KeySpec key) {
  std::vector<uint32_t> columns = FirstColumns(input->schema().size());
  return MakeNode(logical::Sort{std::move(key), std::move(columns)}, {std::move(input)});
}

NodePtr Rank(NodePtr input, std::string name, KeySpec key, bool dense) {
  if (!key.empty()) input = Sort(input, key);
  return MakeNode(logical::Rank{std::move(name), std::move(key), dense}, {std::move(input)});
}

NodePtr Union(std::vector<NodePtr> inputs) {
  return inputs.size() == 1 ? inputs[0] : MakeNode(logical::Union{}, std::move(inputs));
}

NodePtr Cross(const std::vector<NodePtr>& inputs) {
  NodePtr product = inputs.front();
  for (size_t i = 1; i < inputs.size(); ++i) product = MakeNode(logical::Cross{}, {product, inputs[i]});
  return product;
}

NodePtr Flatten(NodePtr input, const std::vector<uint32_t>& columns) {
  using Kind = Flattening::Kind;
  std::vector<Flattening> flattenings(input->schema().size());
  for (const uint32_t column : columns) {
    const Field& field = input->schema()[column];
    if (!IsNested(field.type)) continue;
    const auto width = static_cast<uint32_t>(FlattenedFields(field).size());
    flattenings[column] = width == 0 ? Flattening{Kind::kMember} : Flattening{Kind::kFields, width};
  }
  return MakeNode(logical::Flatten{std::move(flattenings)}, {std::move(input)});
}

NodePtr Stream(NodePtr input, StreamSpec spec) {
  spec.one_child |= IsArranged(*input, false) || !spec.input_file.empty() || !spec.output_file.empty();
  return MakeNode(logical::Stream{std::move(spec)}, {std::move(input)});
}

NodePtr AggregateBy(NodePtr input, Aggregation aggregation) {
  return MakeNode(logical::Aggregate{std::move(aggregation)}, {std::move(input)});
}

NodePtr Distinct(NodePtr input) {
  KeySpec key = KeyOn(input->schema(), FirstColumns(input->schema().size()));
  return AggregateBy(std::move(input), {.key = std::move(key)});
}

NodePtr Cogroup(std::vector<NodePtr> inputs, CogroupOptions options) {
  return MakeNode(logical::Cogroup{std::move(options)}, std::move(inputs));
}

NodePtr Join(std::vector<NodePtr> inputs, JoinOptions options) {
  TENON_CHECK(inputs.size() >= 2 && inputs.size() == options.sides.size());
  TENON_CHECK(options.residual == nullptr || inputs.size() == 2);
  TENON_CHECK((!options.range && !options.pair_once) || (inputs.size() == 2 && options.residual == nullptr));
  if (inputs.size() > kMaxJoinInputs) {
    throw Error("a join of {} inputs is past the limit of {}", inputs.size(), kMaxJoinInputs)
        .At(options.location.where, options.location.excerpt)
        .Help(
            "join them in two steps; or, if several files are meant as one input, put their pattern in "
            "quotes");
  }
  logical::Join join{std::move(options)};
  for (const NodePtr& input : inputs) join.columns.push_back(FirstColumns(input->schema().size()));
  return MakeNode(std::move(join), std::move(inputs));
}

NodePtr WithScalar(NodePtr input, NodePtr relation, ScalarSource source) {
  return MakeNode(logical::WithScalar{std::move(source)}, {std::move(input), std::move(relation)});
}

}  // namespace tenon::plan
