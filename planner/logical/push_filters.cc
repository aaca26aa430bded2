// One walk from the root down. It picks up the conditions of each filter that it meets, takes each as far as
// it may go, and leaves it there. Conditions that end up together keep their order, so that one can still
// guard another. One that is not deterministic, such as a sample or an assertion, stays where it is and lets
// none by.

#include <algorithm>

#include "exec/expr/operators.h"
#include "planner/logical/cogroup.h"
#include "planner/logical/combine.h"
#include "planner/logical/filter.h"
#include "planner/logical/join.h"
#include "planner/logical/pick.h"
#include "planner/logical/project.h"
#include "planner/logical/rewrite.h"
#include "planner/logical/scan.h"
#include "planner/logical/sort.h"

namespace tenon::plan {
namespace {

NodePtr Push(const NodePtr& node, const Exprs& conditions);

NodePtr Filtered(const NodePtr& node, const Exprs& conditions) {
  if (conditions.empty()) return node;
  return Filter(node, conditions.size() == 1 ? conditions[0] : And(conditions));
}

NodePtr Leave(const NodePtr& node, const Exprs& conditions) {
  return Filtered(RewriteInputs(node, PushFilters), conditions);
}

// `condition` on the columns that `to` gives for its own; or null if one of those is kNoColumn.
ExprPtr Moved(const ExprPtr& condition, const std::vector<uint32_t>& to) {
  const bool fits = std::ranges::none_of(ColumnsRead({&condition, 1}),
                                         [&](uint32_t column) { return to[column] == kNoColumn; });
  return fits ? RemapColumns(condition, to) : nullptr;
}

// Leading conditions on bare columns go through. For the others the projection is split in two, so that rows
// which fail them pay only for what they read.
NodePtr PushIntoProject(const ProjectNode& project, std::span<const ExprPtr> conditions) {
  std::vector<uint32_t> to;
  for (const ExprPtr& expr : project.exprs()) to.push_back(expr->column().value_or(kNoColumn));
  Exprs passed;
  for (; !conditions.empty(); conditions = conditions.subspan(1)) {
    ExprPtr moved = Moved(conditions.front(), to);
    if (moved == nullptr) break;
    passed.push_back(std::move(moved));
  }
  const NodePtr input = Push(project.input(), passed);
  if (conditions.empty()) return Project(input, project.exprs());

  Exprs early = ColumnsOf(input->schema());
  Exprs late = project.exprs();
  for (const uint32_t column : ColumnsRead(conditions)) {
    if (to[column] != kNoColumn) continue;
    to[column] = static_cast<uint32_t>(early.size());
    early.push_back(late[column]);
    late[column] = Expr::Column(to[column], late[column]->field());
  }
  Exprs between;
  for (const ExprPtr& condition : conditions) between.push_back(RemapColumns(condition, to));
  return Project(Filtered(Project(input, std::move(early)), between), std::move(late));
}

// For a node whose columns are those of each input in turn. A condition that reads one input alone goes to
// it, if `open` allows that.
NodePtr PushToSides(const NodePtr& node, const Exprs& conditions, FunctionRef<bool(size_t)> open) {
  Exprs left = conditions;
  std::vector<NodePtr> inputs;
  size_t first = 0;
  for (const NodePtr& input : node->inputs()) {
    Exprs own;
    if (!left.empty() && open(inputs.size())) {
      std::vector<uint32_t> to(node->schema().size(), kNoColumn);
      std::ranges::copy(FirstColumns(input->schema().size()), to.data() + first);
      std::erase_if(left, [&](const ExprPtr& condition) {
        const ExprPtr moved = Moved(condition, to);
        if (moved != nullptr) own.push_back(moved);
        return moved != nullptr;
      });
    }
    inputs.push_back(Push(input, own));
    first += input->schema().size();
  }
  return Filtered(node->WithInputs(std::move(inputs)), left);
}

// Whether the join would do other work, or more, if its inputs were filtered first: it reports on its inputs'
// rows, or merges them as they are stored.
bool NeedsWholeInputs(const Node& node, const JoinOptions& join) {
  bool stored = true;
  for (size_t i = 0; i < join.sides.size(); ++i) {
    if (join.sides[i].unmatched != nullptr) return true;
    const NodePtr& input = node.inputs()[i];
    stored = stored && WillBeReadAsStored(input, KeyOn(input->schema(), join.sides[i].key));
  }
  return stored || join.report != nullptr || join.observer != nullptr;
}

// An input whose columns may be padded with nulls cannot be filtered first.
bool IsNeverPadded(const JoinOptions& join, size_t input) {
  if (join.kind == JoinKind::kInner) return true;
  if (join.kind == JoinKind::kFull) return false;
  return input == (join.kind == JoinKind::kRight ? join.sides.size() - 1 : 0);
}

// A condition on the key goes to every input, unless equal keys can be told apart, as 2.5 and 2.50 can.
NodePtr PushIntoCogroup(const CogroupNode& cogroup, const Exprs& conditions) {
  Exprs left;
  std::vector<NodePtr> inputs;
  for (const CogroupSide& side : cogroup.options().sides) {
    std::vector<uint32_t> to(cogroup.schema().size(), kNoColumn);
    for (size_t part = 0; part < side.key.size(); ++part) {
      const Type type = cogroup.schema()[part].type;
      if (IsString(type) || type == Type::kInt || type == Type::kLong) to[part] = side.key[part];
    }
    Exprs own;
    left.clear();
    for (const ExprPtr& condition : conditions) {
      const ExprPtr moved = left.empty() ? Moved(condition, to) : nullptr;
      (moved != nullptr ? own : left).push_back(moved != nullptr ? moved : condition);
    }
    inputs.push_back(Push(cogroup.inputs()[inputs.size()], own));
  }
  return Filtered(cogroup.WithInputs(std::move(inputs)), left);
}

// The rows of `node` that meet all of `conditions`.
NodePtr Push(const NodePtr& node, const Exprs& conditions) {
  // A Pick becomes a projection, so that this rule and the later ones know one kind. Narrowing turns it back.
  std::vector<uint32_t> picked = FirstColumns(node->schema().size());
  if (const NodePtr from = SeeThroughPick(node, picked); from != node) {
    return Push(Project(from, ColumnsOf(from->schema(), picked)), conditions);
  }
  if (const auto* filter = dynamic_cast<const FilterNode*>(node.get())) {
    if (!filter->condition()->deterministic()) return Leave(node, conditions);
    Exprs all = Conjuncts(filter->condition());
    all.insert(all.end(), conditions.begin(), conditions.end());
    return Push(node->input(), all);
  }
  if (conditions.empty()) return Leave(node, conditions);

  if (const auto* project = dynamic_cast<const ProjectNode*>(node.get())) {
    const bool deterministic = std::ranges::all_of(project->exprs(), &Expr::deterministic);
    return deterministic ? PushIntoProject(*project, conditions) : Leave(node, conditions);
  }
  if (const JoinOptions* join = AsJoin(*node); join != nullptr && !NeedsWholeInputs(*node, *join))
    return PushToSides(node, conditions, [&](size_t input) { return IsNeverPadded(*join, input); });
  if (dynamic_cast<const CrossNode*>(node.get()) != nullptr)
    return PushToSides(node, conditions, [](size_t /*input*/) { return true; });
  if (const auto* cogroup = dynamic_cast<const CogroupNode*>(node.get()))
    return PushIntoCogroup(*cogroup, conditions);
  if (AsSort(*node) == nullptr && dynamic_cast<const UnionNode*>(node.get()) == nullptr)
    return Leave(node, conditions);

  std::vector<NodePtr> inputs;
  for (const NodePtr& input : node->inputs()) inputs.push_back(Push(input, conditions));
  return node->WithInputs(std::move(inputs));
}

}  // namespace

NodePtr PushFilters(const NodePtr& plan) { return Push(plan, {}); }

}  // namespace tenon::plan
