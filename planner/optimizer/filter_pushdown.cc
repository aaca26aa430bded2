// One walk from the root down. It picks up the conditions of each filter that it meets, takes each as far as
// it may go, and leaves it there. Conditions that end up together keep their order, so that one can still
// guard another. One that is not deterministic, such as a sample or an assertion, stays where it is and lets
// none by.

#include <algorithm>

#include "exec/expr/operators.h"
#include "planner/logical/builders.h"
#include "planner/optimizer/late_computation.h"
#include "planner/optimizer/passes.h"
#include "planner/optimizer/range_conditions.h"

namespace tenon::plan {
namespace {

ExprPtr AllOf(const Exprs& conditions) { return conditions.size() == 1 ? conditions[0] : And(conditions); }

NodePtr Filtered(const NodePtr& node, const Exprs& conditions) {
  return conditions.empty() ? node : Filter(node, AllOf(conditions));
}

// `condition` on the columns that `to` gives for its own; or null if one of those is kNoColumn.
ExprPtr Moved(const ExprPtr& condition, const std::vector<uint32_t>& to) {
  const bool fits = std::ranges::none_of(ColumnsRead({&condition, 1}),
                                         [&](uint32_t column) { return to[column] == kNoColumn; });
  return fits ? RemapColumns(condition, to) : nullptr;
}

// An input whose columns may be padded with nulls cannot be filtered first. Nor can one whose rows compete
// for a partner, since the next row would take the place of one that is dropped.
bool MayFilterFirst(const JoinOptions& join, size_t input) {
  if (join.pair_once || (join.range && join.range->as_of && input == 1)) return false;
  if (join.kind == JoinKind::kInner) return true;
  if (join.kind == JoinKind::kFull) return false;
  return input == (join.kind == JoinKind::kRight ? join.sides.size() - 1 : 0);
}

class FilterPusher {
 public:
  explicit FilterPusher(Catalog& catalog) : catalog_(catalog) {}

  // The rows of `node` that meet all of `conditions`.
  NodePtr Push(const NodePtr& node, const Exprs& conditions) {
    if (const auto* filter = node->As<logical::Filter>()) {
      if (!filter->condition->deterministic()) return Leave(node, conditions);
      Exprs all = Conjuncts(filter->condition);
      all.insert(all.end(), conditions.begin(), conditions.end());
      return Push(node->input(), all);
    }
    if (conditions.empty()) return Leave(node, conditions);
    if (const auto* project = node->As<logical::Project>()) {
      const bool deterministic = std::ranges::all_of(project->exprs, &Expr::deterministic);
      return deterministic ? PushIntoProject(*node, project->exprs, conditions) : Leave(node, conditions);
    }
    if (const auto* join = node->As<logical::Join>()) return PushIntoJoin(node, *join, conditions);
    if (const auto* cogroup = node->As<logical::Cogroup>())
      return PushIntoCogroup(node, cogroup->options, conditions);
    if (node->As<logical::Cross>() != nullptr) {
      Exprs rest = conditions;
      const NodePtr cross = PushToSides(node, rest, [](size_t /*input*/) { return true; });
      const NodePtr range = AsRangeJoin(*cross, rest, catalog_);
      return Filtered(range != nullptr ? range : cross, rest);
    }
    if (node->As<logical::Sort>() == nullptr && node->As<logical::Union>() == nullptr)
      return Leave(node, conditions);
    return RewriteInputs(node, [&](const NodePtr& input) { return Push(input, conditions); });
  }

 private:
  // Leaves `conditions` above `node`, and goes on below it with none.
  NodePtr Leave(const NodePtr& node, const Exprs& conditions) {
    return Filtered(RewriteInputs(node, [&](const NodePtr& input) { return Push(input, {}); }), conditions);
  }

  // Leading conditions on bare columns go through. For the others the projection is split in two, so that
  // rows which fail them pay only for what they read.
  NodePtr PushIntoProject(const Node& node, const Exprs& exprs, std::span<const ExprPtr> conditions) {
    const std::vector<uint32_t> to = BareColumns(exprs);
    Exprs passed;
    for (; !conditions.empty(); conditions = conditions.subspan(1)) {
      ExprPtr moved = Moved(conditions.front(), to);
      if (moved == nullptr) break;
      passed.push_back(std::move(moved));
    }
    const NodePtr input = Push(node.input(), passed);
    if (conditions.empty()) return Project(input, exprs);

    SplitProjection split(input->schema(), exprs, ColumnsRead(conditions));
    Exprs between;
    for (const ExprPtr& condition : conditions) between.push_back(RemapColumns(condition, split.places));
    return Project(Filtered(Project(input, std::move(split.early)), between), std::move(split.late));
  }

  // `node` has the columns of each input in turn. A condition that reads one input alone goes to that input,
  // if `open` allows it; the others stay in `conditions`.
  NodePtr PushToSides(const NodePtr& node, Exprs& conditions, FunctionRef<bool(size_t)> open) {
    std::vector<NodePtr> inputs;
    size_t first = 0;
    for (const NodePtr& input : node->inputs()) {
      Exprs own;
      if (!conditions.empty() && open(inputs.size())) {
        std::vector<uint32_t> to(node->schema().size(), kNoColumn);
        std::ranges::copy(FirstColumns(input->schema().size()), to.data() + first);
        std::erase_if(conditions, [&](const ExprPtr& condition) {
          const ExprPtr moved = Moved(condition, to);
          if (moved != nullptr) own.push_back(moved);
          return moved != nullptr;
        });
      }
      inputs.push_back(Push(input, own));
      first += input->schema().size();
    }
    return WithInputs(node, std::move(inputs));
  }

  // A side output must get all of its input's unmatched rows. Inputs that are all stored in key order are
  // merged as they lie, which a filter would turn into a sort.
  bool NeedsWholeInputs(const Node& node, const JoinOptions& join) {
    bool stored = true;
    for (size_t i = 0; i < join.sides.size(); ++i) {
      if (join.sides[i].unmatched != nullptr) return true;
      const Node& input = *node.inputs()[i];
      stored = stored && StoredOn(input, KeyOn(input.schema(), join.sides[i].key), catalog_) != nullptr;
    }
    return stored;
  }

  NodePtr PushIntoJoin(const NodePtr& node, logical::Join join, Exprs conditions) {
    JoinOptions& options = join.options;
    Exprs trial = conditions;
    if (NeedsWholeInputs(*node, options) && AsRangeJoin(*node, trial, catalog_) == nullptr)
      return Leave(node, conditions);
    const NodePtr pushed =
        PushToSides(node, conditions, [&](size_t input) { return MayFilterFirst(options, input); });
    if (const NodePtr range = AsRangeJoin(*pushed, conditions, catalog_)) return Filtered(range, conditions);
    // A residual condition would change what a join counts as matched.
    if (conditions.empty() || options.range || options.pair_once || options.kind != JoinKind::kInner ||
        options.sides.size() > 2 || options.report)
      return Filtered(pushed, conditions);
    if (options.residual != nullptr) conditions.insert(conditions.begin(), options.residual);
    options.residual = AllOf(conditions);
    return MakeNode(std::move(join), pushed->inputs());
  }

  // A condition on the key goes to every input, unless equal keys can be told apart, as 2.5 and 2.50 can.
  NodePtr PushIntoCogroup(const NodePtr& node, const CogroupOptions& options, const Exprs& conditions) {
    Exprs left;
    std::vector<NodePtr> inputs;
    for (const CogroupSide& side : options.sides) {
      std::vector<uint32_t> to(node->schema().size(), kNoColumn);
      for (size_t part = 0; part < side.key.size(); ++part) {
        const Type type = node->schema()[part].type;
        if (IsString(type) || type == Type::kInt || type == Type::kLong) to[part] = side.key[part];
      }
      Exprs own;
      left.clear();
      for (const ExprPtr& condition : conditions) {
        const ExprPtr moved = left.empty() ? Moved(condition, to) : nullptr;
        (moved != nullptr ? own : left).push_back(moved != nullptr ? moved : condition);
      }
      inputs.push_back(Push(node->inputs()[inputs.size()], own));
    }
    return Filtered(WithInputs(node, std::move(inputs)), left);
  }

  Catalog& catalog_;
};

}  // namespace

NodePtr PushDownFilters(const NodePtr& plan, Catalog& catalog) {
  return FilterPusher(catalog).Push(plan, {});
}

}  // namespace tenon::plan
