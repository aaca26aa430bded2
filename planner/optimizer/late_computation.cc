#include "planner/optimizer/late_computation.h"

#include <algorithm>

#include "planner/logical/builders.h"
#include "planner/optimizer/passes.h"

namespace tenon::plan {

SplitProjection::SplitProjection(const Schema& input, const Exprs& exprs, std::span<const uint32_t> needed)
    : early(ColumnsOf(input)), late(exprs), places(BareColumns(exprs)) {
  for (const uint32_t column : needed) {
    if (places[column] != kNoColumn) continue;
    places[column] = static_cast<uint32_t>(early.size());
    early.push_back(late[column]);
    late[column] = Expr::Column(places[column], late[column]->field());
  }
}

// A join whose result is sorted is left alone: its sort would hold the columns that the computations read.
NodePtr ComputeAfterFilteringJoins(const NodePtr& plan) {
  NodePtr node = RewriteInputs(plan, [](const NodePtr& input) { return ComputeAfterFilteringJoins(input); });
  const auto* join = node->As<logical::Join>();
  if (join == nullptr) return node;
  JoinOptions options = join->options;
  JoinSide& left = options.sides[0];
  const auto* project = node->inputs()[0]->As<logical::Project>();
  if (project == nullptr || !OnlyFilters(options.kind) || options.order == JoinOrder::kByKey ||
      options.residual != nullptr || options.range || options.pair_once || left.unmatched != nullptr ||
      !std::ranges::all_of(project->exprs, &Expr::deterministic))
    return node;
  std::vector<NodePtr> inputs = node->inputs();
  const NodePtr source = inputs[0]->input();
  SplitProjection split(source->schema(), project->exprs, left.key);
  if (std::ranges::count(split.places, kNoColumn) == 0) return node;
  for (uint32_t& column : left.key) column = split.places[column];
  inputs[0] = Project(source, std::move(split.early));
  return Project(Join(std::move(inputs), std::move(options)), std::move(split.late));
}

}  // namespace tenon::plan
