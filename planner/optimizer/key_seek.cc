#include "planner/optimizer/key_seek.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <optional>
#include <utility>
#include <vector>

#include "exec/expr/comparison.h"
#include "exec/expr/evaluator.h"
#include "exec/expr/scalar.h"
#include "exec/functions/functions.h"
#include "planner/logical/columns.h"
#include "planner/logical/specs.h"
#include "storage/base/error.h"

namespace tenon::plan {
namespace {

// A scan below a merge join gives up its order only if it then reads at most this part of the relation.
constexpr uint64_t kLeastGainBelowJoin = 16;

bool ReadsScalar(const ExprPtr& expr) {
  return expr->function() != nullptr &&
         (AsScalarValue(*expr) || std::ranges::any_of(expr->arguments(), ReadsScalar) ||
          std::ranges::any_of(expr->spec().captured, ReadsScalar));
}

bool OrderAlike(Type a, Type b) { return SameEncoding({{.type = a}}, {{.type = b}}); }

bool IsCast(const Expr& expr) {
  return IsCallOf(expr, "cast") || IsCallOf(expr, "retype") || IsCallOf(expr, "cast bytes to text");
}

// Whether `expr` is the column of `part`, perhaps under calls that give it as it is, or else null.
bool IsPart(const Expr& expr, const KeyPart& part) {
  if (!OrderAlike(expr.type(), part.type)) return false;
  if (expr.column()) return expr.column() == part.column;
  const bool keeps_values = IsString(expr.type()) || expr.type() == Type::kLong;
  const bool wraps = expr.function() != nullptr && expr.arguments().size() == 1 &&
                     (expr.function()->gives_an_argument || (keeps_values && IsCast(expr)));
  return wraps && IsPart(*expr.arguments()[0], part);
}

// Finds the ranges among the keys that start with `prefix_`.
class RangeFinder {
 public:
  RangeFinder(const KeySpec& key, Context& context) : key_(key), context_(context) {}

  KeyRanges WhereAll(std::span<const ExprPtr> conditions) {
    KeyRanges ranges = {Prefixed()};
    std::optional<OwnedValue> fixed;
    for (const ExprPtr& condition : conditions) {
      ranges = IntersectionOf(ranges, Where(*condition));
      if (std::optional<Bound> bound = BoundOf(*condition); bound && !bound->below && !bound->above)
        fixed = std::move(bound->value);
    }
    if (!fixed || prefix_.size() + 1 == key_.size()) return ranges;
    prefix_.push_back(fixed->get());
    ranges = IntersectionOf(ranges, WhereAll(conditions));
    prefix_.pop_back();
    return ranges;
  }

 private:
  // Says which values of the next part of the key pass: those below, equal to or above a constant.
  struct Bound {
    OwnedValue value;
    bool below = false;
    bool equal = false;
    bool above = false;
  };

  const KeyPart& part() const { return key_[prefix_.size()]; }
  KeyRange Prefixed() const { return KeysStartingWith(key_, prefix_); }

  KeyRange PrefixedWith(Value next) const {
    std::vector<Value> parts = prefix_;
    parts.push_back(next);
    return KeysStartingWith(key_, parts);
  }

  KeyRanges Where(const Expr& condition) {
    if (condition.function() == nullptr) return {Prefixed()};
    if (condition.function()->form == Function::Form::kAnd) return WhereAll(condition.arguments());
    std::vector<KeyRange> ranges;
    if (condition.function()->form == Function::Form::kOr) {
      for (const ExprPtr& each : condition.arguments())
        std::ranges::move(Where(*each), std::back_inserter(ranges));
    } else if (const std::optional<Bound> bound = BoundOf(condition)) {
      const KeyRange at = PrefixedWith(bound->value.get());
      if (bound->below) ranges.push_back({Prefixed().begin, at.begin});
      if (bound->equal) ranges.push_back(at);
      if (bound->above && at.end) ranges.push_back({*at.end, Prefixed().end});
    } else if (IsCallOf(condition, "IN") && IsPart(*condition.arguments()[0], part())) {
      for (const ExprPtr& member : condition.spec().captured) {
        const std::optional<OwnedValue> value = ValueOf(member);
        ranges.push_back(value ? PrefixedWith(value->get()) : Prefixed());
      }
    } else {
      ranges.push_back(Prefixed());
    }
    return UnionOf(std::move(ranges));
  }

  std::optional<Bound> BoundOf(const Expr& condition) {
    if (!IsCallOf(condition, "compare") &&
        !(IsCallOf(condition, "exact comparison") && IsNumber(part().type)))
      return std::nullopt;
    const auto accepted = static_cast<unsigned>(condition.spec().numbers[0]);
    const bool less = Accepts(accepted, 0, 1);
    const bool greater = Accepts(accepted, 1, 0);
    if (less && greater) return std::nullopt;
    const bool on_left = IsPart(*condition.arguments()[0], part());
    if (!on_left && !IsPart(*condition.arguments()[1], part())) return std::nullopt;
    std::optional<OwnedValue> value = ValueOf(condition.arguments()[on_left ? 1 : 0]);
    if (!value) return std::nullopt;
    return Bound{std::move(*value), on_left ? less : greater, Accepts(accepted, 0, 0),
                 on_left ? greater : less};
  }

  // The value of `expr`, if it is a constant of the next part's kind. The filter itself will report any
  // fault.
  std::optional<OwnedValue> ValueOf(ExprPtr expr) {
    if (expr->reads_columns() || !expr->deterministic() || ReadsScalar(expr)) return std::nullopt;
    if (OrderAlike(part().type, Type::kBigDecimal) && OrderAlike(expr->type(), Type::kLong))
      expr = Cast(expr, Type::kBigDecimal);
    const Warnings::Muted muted(context_.warnings());
    try {
      OwnedValue value = expr->constant() ? OwnedValue(*expr->constant()) : EvaluateConstant(expr, context_);
      if (value.get().is_null() || !OrderAlike(value.get().type(), part().type)) return std::nullopt;
      return value;
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  const KeySpec& key_;
  Context& context_;
  std::vector<Value> prefix_;
};

class Seeker {
 public:
  Seeker(Catalog& catalog, Context& context) : catalog_(catalog), context_(context) {}

  // `node`, perhaps without some rows that fail one of `conditions`.
  NodePtr Restrict(const NodePtr& node, Exprs conditions, bool below_join) {
    if (const auto* scan = node->As<logical::Scan>())
      return RestrictScan(node, *scan, conditions, below_join);
    if (const auto* join = node->As<logical::Join>()) return RestrictJoin(node, *join, conditions);
    Exprs below;
    if (const auto* filter = node->As<logical::Filter>()) below = ConditionsBelow(*filter, conditions);
    if (const auto* project = node->As<logical::Project>()) below = ConditionsBelow(*project, conditions);
    return RewriteInputs(node, [&](const NodePtr& input) { return Restrict(input, below, below_join); });
  }

 private:
  NodePtr RestrictScan(const NodePtr& node, logical::Scan scan, Exprs conditions, bool below_join) {
    if (conditions.empty() || !std::holds_alternative<StoredTableSpec>(scan.table->is)) return node;
    const StoredKey* stored = catalog_.TableOf(scan.table).stored_key();
    if (stored == nullptr) return node;
    for (ExprPtr& condition : conditions) condition = RemapColumns(condition, scan.columns);
    KeyRanges ranges = RangeFinder(stored->spec, context_).WhereAll(conditions);
    if (ranges.size() == 1 && ranges[0].begin.empty() && !ranges[0].end) return node;
    scan.table = NewTable(KeyRangeTableSpec{scan.table, std::move(ranges)});
    if (below_join && kLeastGainBelowJoin * catalog_.TableOf(scan.table).estimate()->rows > stored->rows)
      return node;
    return MakeNode(std::move(scan), {});
  }

  // Filter pushdown leaves the conditions above a join of stored relations. An input of an inner join that is
  // stored on the join's key loses whole keys, which changes no other row's partners.
  NodePtr RestrictJoin(const NodePtr& node, const logical::Join& join, const Exprs& conditions) {
    const JoinOptions& options = join.options;
    const bool open =
        options.kind == JoinKind::kInner &&
        std::ranges::all_of(options.sides, [](const JoinSide& side) { return !side.unmatched; });
    std::vector<NodePtr> inputs;
    size_t first = 0;
    for (const NodePtr& input : node->inputs()) {
      const size_t side = inputs.size();
      Exprs own;
      if (open && StoredOn(*input, KeyOn(input->schema(), options.sides[side].key), catalog_) != nullptr) {
        std::vector<uint32_t> to(node->schema().size(), kNoColumn);
        std::ranges::copy(join.columns[side], to.data() + first);
        const auto is_own = [&](uint32_t column) { return to[column] != kNoColumn; };
        for (const ExprPtr& condition : conditions) {
          if (std::ranges::all_of(ColumnsRead({&condition, 1}), is_own))
            own.push_back(RemapColumns(condition, to));
        }
      }
      inputs.push_back(Restrict(input, own, !own.empty()));
      first += join.columns[side].size();
    }
    return WithInputs(node, std::move(inputs));
  }

  Catalog& catalog_;
  Context& context_;
};

}  // namespace

KeyRanges KeysWhere(const ExprPtr& condition, const KeySpec& key, Context& context) {
  if (key.empty()) return {KeyRange()};
  return RangeFinder(key, context).WhereAll(Conjuncts(condition));
}

KeyRanges KeysAmong(std::span<const Value> values, const Exprs& conditions, KeyPart part, Context& context) {
  const Warnings::Muted muted(context.warnings());
  const std::vector<uint32_t> to_first(part.column + 1, 0);
  std::vector<Evaluator> tests;
  for (const ExprPtr& condition : conditions) {
    if (!ReadsScalar(condition) && std::ranges::equal(ColumnsRead({&condition, 1}), std::array{part.column}))
      tests.emplace_back(Exprs{RemapColumns(condition, to_first)}, context);
  }
  std::vector<KeyRange> ranges;
  std::vector<uint32_t> passed;
  for (const Value& value : values) {
    const Value* const column = &value;
    const auto may_pass = [&](Evaluator& test) {
      test.Filter({1, {&column, 1}}, passed);
      return !passed.empty();
    };
    try {
      if (!std::ranges::all_of(tests, may_pass)) continue;
    } catch (const Error&) {
      return {KeyRange()};  // The filter itself will report the fault, if a row reaches it.
    }
    if (value.is_null()) return {KeyRange()};
    ranges.push_back(KeysStartingWith({part}, {&value, 1}));
  }
  return UnionOf(std::move(ranges));
}

Exprs ConditionsBelow(const logical::Filter& filter, const Exprs& conditions) {
  if (!filter.condition->deterministic()) return {};
  Exprs below = Conjuncts(filter.condition);
  below.insert(below.end(), conditions.begin(), conditions.end());
  return below;
}

Exprs ConditionsBelow(const logical::Project& project, const Exprs& conditions) {
  if (!std::ranges::all_of(project.exprs, &Expr::deterministic)) return {};
  const auto is_simple = [&](uint32_t column) { return project.exprs[column]->size() <= 2; };
  Exprs below;
  for (const ExprPtr& condition : conditions) {
    if (std::ranges::all_of(ColumnsRead({&condition, 1}), is_simple))
      below.push_back(Substitute(condition, project.exprs));
  }
  return below;
}

NodePtr SeekKeys(const NodePtr& plan, Catalog& catalog, Context& context) {
  return Seeker(catalog, context).Restrict(plan, {}, false);
}

}  // namespace tenon::plan
