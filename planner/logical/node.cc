#include "planner/logical/node.h"

#include <algorithm>

#include "planner/logical/columns.h"
#include "storage/base/error.h"
#include "storage/base/overloaded.h"

namespace tenon::plan {
namespace {

using Inputs = std::vector<NodePtr>;

Schema SchemaOf(const logical::Flatten& flatten, const Schema& input) {
  using Kind = Flattening::Kind;
  const std::vector<Flattening>& columns = flatten.columns;
  Schema schema;
  for (size_t i = 0; i < input.size(); ++i) {
    if (columns[i].kind == Kind::kKeep) schema.push_back(input[i]);
    if (columns[i].kind == Kind::kMember) schema.push_back({input[i].name, Type::kTuple});
    if (columns[i].kind == Kind::kTokens && columns[i].width > 0) schema.push_back(input[i]);
    if (columns[i].kind != Kind::kFields) continue;
    const Schema fields = FlattenedFields(input[i]);
    schema.insert(schema.end(), fields.begin(), fields.begin() + columns[i].width);
  }
  return schema;
}

Schema SchemaOf(const Aggregation& aggregation, const Schema& input) {
  Schema schema;
  for (const KeyPart& part : aggregation.key) schema.push_back(input[part.column]);
  for (const Measure& measure : aggregation.measures) schema.push_back(measure.result);
  return schema;
}

Schema SchemaOf(const CogroupOptions& options, const Inputs& inputs) {
  Schema schema = FieldsAt(inputs[0]->schema(), options.sides[0].key);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const CogroupSide& side = options.sides[i];
    if (!side.has_bag) continue;
    const Schema fields = FieldsAt(inputs[i]->schema(), side.columns);
    schema.push_back({side.name, Type::kBag, side.whole_tuple ? fields[0].children : fields});
  }
  return schema;
}

Schema SchemaOf(const logical::Join& join, const Inputs& inputs) {
  Schema schema;
  for (size_t i = 0; i < (OnlyFilters(join.options.kind) ? 1 : inputs.size()); ++i)
    schema = Concatenated(std::move(schema), FieldsAt(inputs[i]->schema(), join.columns[i]));
  return schema;
}

Schema DeriveSchema(const logical::Operator& op, const Inputs& inputs) {
  const auto input = [&]() -> const Schema& { return inputs[0]->schema(); };
  return std::visit(
      Overloaded{
          [](const logical::Scan& scan) { return scan.fields; },
          [](const logical::Project& project) { return FieldsOf(project.exprs); },
          [](const logical::Stream&) { return Schema{{"line"}}; },
          [](const logical::Diff& diff) { return diff.result; },
          [&](const logical::Sort& sort) { return FieldsAt(input(), sort.columns); },
          [&](const logical::Rank& rank) { return Concatenated({{rank.name, Type::kLong}}, input()); },
          [&](const logical::Cross&) { return Concatenated(input(), inputs[1]->schema()); },
          [&](const logical::Flatten& flatten) { return SchemaOf(flatten, input()); },
          [&](const logical::Aggregate& aggregate) { return SchemaOf(aggregate.aggregation, input()); },
          [&](const logical::Cogroup& cogroup) { return SchemaOf(cogroup.options, inputs); },
          [&](const logical::Join& join) { return SchemaOf(join, inputs); },
          [&](const AnyOf<logical::Filter, logical::Limit, logical::Union, logical::WithScalar> auto&) {
            return input();
          }},
      op);
}

bool DeriveOrdered(const logical::Operator& op, const Inputs& inputs) {
  return std::visit(
      Overloaded{
          [](const logical::Join& join) { return join.options.order != JoinOrder::kAny; },
          [](const logical::Cross&) { return false; },
          [](const AnyOf<logical::Scan, logical::Sort, logical::Rank, logical::Aggregate, logical::Cogroup,
                         logical::Diff> auto&) { return true; },
          [&](const logical::Union&) { return std::ranges::all_of(inputs, &Node::ordered); },
          [&](const AnyOf<logical::Filter, logical::Project, logical::Limit, logical::Flatten,
                          logical::Stream, logical::WithScalar> auto&) { return inputs[0]->ordered(); }},
      op);
}

}  // namespace

Node::Node(logical::Operator op, std::vector<NodePtr> inputs)
    : op_(std::move(op)),
      inputs_(std::move(inputs)),
      schema_(DeriveSchema(op_, inputs_)),
      ordered_(DeriveOrdered(op_, inputs_)) {}

NodePtr MakeNode(logical::Operator op, std::vector<NodePtr> inputs) {
  return std::make_shared<const Node>(std::move(op), std::move(inputs));
}

NodePtr WithInputs(const NodePtr& node, std::vector<NodePtr> inputs) {
  return inputs == node->inputs() ? node : MakeNode(node->op(), std::move(inputs));
}

NodePtr RewriteInputs(const NodePtr& node, FunctionRef<NodePtr(const NodePtr&)> rewrite) {
  std::vector<NodePtr> inputs;
  for (const NodePtr& input : node->inputs()) inputs.push_back(rewrite(input));
  return WithInputs(node, std::move(inputs));
}

Exprs ExprsOf(const Node& node) {
  if (const auto* project = node.As<logical::Project>()) return project->exprs;
  if (const auto* filter = node.As<logical::Filter>()) return {filter->condition};
  if (const auto* limit = node.As<logical::Limit>()) return {limit->count};
  return {};
}

NodePtr WithExprs(const Node& node, NodePtr input, Exprs exprs) {
  if (node.As<logical::Filter>() != nullptr) return MakeNode(logical::Filter{exprs[0]}, {std::move(input)});
  if (node.As<logical::Limit>() != nullptr) return MakeNode(logical::Limit{exprs[0]}, {std::move(input)});
  TENON_CHECK(node.As<logical::Project>() != nullptr);
  return MakeNode(logical::Project{std::move(exprs)}, {std::move(input)});
}

}  // namespace tenon::plan
