#include "planner/optimizer/stages.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <unordered_map>

#include "exec/expr/scalar.h"
#include "planner/logical/builders.h"
#include "planner/logical/specs.h"
#include "planner/optimizer/estimates.h"
#include "planner/optimizer/passes.h"
#include "storage/base/error.h"
#include "storage/base/words.h"

namespace tenon::plan {
namespace {

// Cuts plans into trees. It visits each node once, however many ways lead to it.
class StageCutter {
 public:
  explicit StageCutter(Catalog& catalog) : catalog_(catalog) {}

  std::vector<Output> Cut(std::span<const Output> outputs) && {
    for (const Output& output : outputs) CountUses(output.plan, 1);
    for (const Output& output : outputs) {
      NodePtr tree = TreeOf(output.plan);
      stages_.push_back({std::move(tree), output.sink});
    }
    return std::move(stages_);
  }

 private:
  struct Visit {
    size_t uses = 0;
    NodePtr tree;
  };

  void CountUses(const NodePtr& node, size_t depth) {
    if (++visits_[node.get()].uses > 1) return;
    if (depth > kDeepestPlan) {
      throw Error("a result may depend on a chain of {} operators, and this one goes past that",
                  FormatCount(kDeepestPlan))
          .Help("store a result part of the way, and load it again");
    }
    if (const auto* scalar = node->As<logical::WithScalar>()) {
      CountUses(node->input(), depth + 1);
      if (counted_scalars_.insert(scalar->source.number).second) CountUses(node->inputs()[1], depth + 1);
      return;
    }
    for (const NodePtr& input : node->inputs()) CountUses(input, depth + 1);
  }

  NodePtr TreeOf(const NodePtr& node) {
    Visit& visit = visits_[node.get()];
    if (visit.tree != nullptr) return visit.tree;
    if (const auto* scalar = node->As<logical::WithScalar>()) {
      if (staged_scalars_.insert(scalar->source.number).second) {
        NodePtr relation = TreeOf(node->inputs()[1]);
        stages_.push_back({std::move(relation), NewSink(ScalarSinkSpec{scalar->source})});
      }
      visit.tree = TreeOf(node->input());
    } else {
      visit.tree = RewriteInputs(node, [&](const NodePtr& input) { return TreeOf(input); });
    }
    if (visit.uses > 1 && !IsRereadable(*visit.tree)) visit.tree = Materialize(visit.tree);
    return visit.tree;
  }

  // Whether reading `node` again costs no more than reading a copy of it would. Rows are set aside by one
  // scan only, which a limit could cut short.
  bool IsRereadable(const Node& node) const {
    if (const auto* scan = node.As<logical::Scan>())
      return catalog_.TableOf(scan->table).repeatable() && !RejectsPathOf(*scan->table);
    const auto* project = node.As<logical::Project>();
    const auto is_free = [](const ExprPtr& expr) { return PrintedColumn(*expr).has_value(); };
    return project != nullptr && std::ranges::all_of(project->exprs, is_free) && IsRereadable(*node.input());
  }

  // Makes `tree` a stage, and returns a scan of its result.
  NodePtr Materialize(const NodePtr& tree) {
    const uint32_t number = ++materialized_;
    stages_.push_back({tree, NewSink(MaterializeSinkSpec{number})});
    return Scan(NewTable(MaterializedTableSpec{number, tree->schema(), EstimateRows(*tree, catalog_)}),
                tree->schema());
  }

  Catalog& catalog_;
  std::unordered_map<const Node*, Visit> visits_;
  std::set<uint32_t> counted_scalars_;
  std::set<uint32_t> staged_scalars_;
  uint32_t materialized_ = 0;
  std::vector<Output> stages_;
};

// The columns that later stages read of each materialized result and each scalar, by its number.
struct ColumnsInUse {
  void Add(const Node& node) {
    for (const NodePtr& input : node.inputs()) Add(*input);
    for (const ExprPtr& expr : ExprsOf(node)) Add(*expr);
    if (const auto* join = node.As<logical::Join>(); join != nullptr && join->options.residual != nullptr)
      Add(*join->options.residual);
    const auto* scan = node.As<logical::Scan>();
    if (const auto* table = scan == nullptr ? nullptr : std::get_if<MaterializedTableSpec>(&scan->table->is))
      materialized[table->number].insert(scan->columns.begin(), scan->columns.end());
  }

  void Add(const Expr& expr) {
    if (expr.function() == nullptr) return;
    if (const std::optional<ScalarColumn> scalar = AsScalarValue(expr))
      scalars[scalar->relation].insert(scalar->column);
    for (const ExprPtr& argument : expr.arguments()) Add(*argument);
    for (const ExprPtr& captured : expr.spec().captured) Add(*captured);
  }

  // The columns that `stage` must write. A sink of the optimizer's own is replaced by one that lists them.
  std::vector<uint32_t> AssignTo(Output& stage) {
    const auto assign = [&](auto spec, const std::set<uint32_t>& columns) {
      spec.columns.assign(columns.begin(), columns.end());
      stage.sink = NewSink(spec);
      return spec.columns;
    };
    if (const auto* spec = std::get_if<MaterializeSinkSpec>(&stage.sink->is))
      return assign(*spec, materialized[spec->number]);
    if (const auto* spec = std::get_if<ScalarSinkSpec>(&stage.sink->is))
      return assign(*spec, scalars[spec->source.number]);
    return FirstColumns(stage.plan->schema().size());
  }

  std::map<uint32_t, std::set<uint32_t>> materialized;
  std::map<uint32_t, std::set<uint32_t>> scalars;
};

// `node` under the names in `fields`.
NodePtr Named(const NodePtr& node, const Schema& fields) {
  return node->schema() == fields ? node : Project(node, ColumnsOf(fields));
}

}  // namespace

std::vector<Output> Optimize(std::span<const Output> outputs, Catalog& catalog) {
  std::vector<Output> stages = StageCutter(catalog).Cut(outputs);
  // The last stage goes first, so that all readers of a result have been pruned before its own stage is.
  ColumnsInUse in_use;
  for (Output& stage : std::views::reverse(stages)) {
    const std::vector<uint32_t> columns = in_use.AssignTo(stage);
    const NodePtr filtered = PushDownFilters(stage.plan, catalog);
    const NodePtr joined = ComputeAfterFilteringJoins(AvoidFlattenedBags(filtered, catalog));
    const NodePtr rewritten = PushDownLimits(PushDownAggregates(joined));
    stage.plan = Named(PruneColumns(rewritten, columns), FieldsAt(stage.plan->schema(), columns));
    in_use.Add(*stage.plan);
  }
  return stages;
}

}  // namespace tenon::plan
