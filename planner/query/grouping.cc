#include "planner/query/grouping.h"

#include <algorithm>
#include <array>

#include "exec/expr/order.h"
#include "exec/functions/text_values.h"
#include "planner/logical/builders.h"
#include "planner/logical/specs.h"
#include "planner/query/value_rules.h"
#include "storage/base/ascii.h"
#include "storage/base/error.h"
#include "storage/base/words.h"

namespace tenon::plan {
namespace {

using Kind = Aggregate::Kind;

constexpr auto kNames = std::to_array<std::pair<std::string_view, Kind>>({{"count", Kind::kCount},
                                                                          {"sum", Kind::kSum},
                                                                          {"avg", Kind::kAvg},
                                                                          {"min", Kind::kMin},
                                                                          {"max", Kind::kMax}});

// Whether both compute the same, whatever they are named.
bool Same(const ExprPtr& a, const ExprPtr& b) {
  if (a->type() != b->type() || a->column() != b->column() || a->function() != b->function()) return false;
  if (a->column()) return true;
  if (const std::optional<Value> value = a->constant()) {
    // 1.0 and 1.00 are equal, but give different results.
    const Value other = b->constant().value_or(Value());
    return HoldsBytes(value->type()) ? value->bytes() == other.bytes() : CompareValues(*value, other) == 0;
  }
  const CallSpec& first = a->spec();
  const CallSpec& second = b->spec();
  return a->deterministic() && first.label == second.label && first.options == second.options &&
         first.numbers == second.numbers && std::ranges::equal(first.captured, second.captured, Same) &&
         std::ranges::equal(a->arguments(), b->arguments(), Same);
}

Exprs NullsOf(const Schema& schema) {
  Exprs nulls;
  for (const Field& field : schema) nulls.push_back(Expr::Constant({}, field));
  return nulls;
}

}  // namespace

std::optional<Kind> AggregateNamed(std::string_view name) {
  for (const auto& [known, kind] : kNames) {
    if (SameIgnoringAsciiCase(name, known)) return kind;
  }
  return std::nullopt;
}

ExprPtr Grouping::Measured(Kind kind, const ExprPtr& value, bool distinct) {
  auto found = std::ranges::find_if(measures_, [&](const Wanted& other) {
    return other.kind == kind && other.distinct == distinct && Same(other.value, value);
  });
  if (found == measures_.end()) {
    const bool all = kind == Kind::kCountStar;
    const auto* name =
        std::ranges::find(kNames, all ? Kind::kCount : kind, &std::pair<std::string_view, Kind>::second);
    const Field result{
        fmt::format("{}({}{})", name->first, distinct ? "distinct " : "", all ? "*" : value->Describe()),
        all || kind == Kind::kCount ? Type::kLong : value->type()};
    found = measures_.insert(found, {kind, value, distinct, result});
  }
  return Expr::Column(input_width_ + static_cast<uint32_t>(found - measures_.begin()), found->result);
}

ExprPtr Grouping::CountRows() { return Measured(Kind::kCountStar, Expr::Constant(Value::Bool(true)), false); }

ExprPtr Grouping::Add(Kind kind, const ExprPtr& argument, bool distinct) {
  const ExprPtr value = NullIfMissing(argument);
  const bool text = IsStringOrNull(value->type());
  if (kind == Kind::kCount) return Measured(kind, text ? AsText(value) : value, distinct);
  if (kind == Kind::kMin || kind == Kind::kMax) {
    if (IsNested(value->type())) throw Error("a {} has no least or greatest", TypeName(value->type()));
    return text ? WithoutOrder(Measured(kind, WithOrder(value), false)) : Measured(kind, value, false);
  }
  const bool real = HoldsReal(value->type());
  const ExprPtr number = real ? Cast(value, Type::kDouble) : NumberAny(value);
  const ExprPtr sum = Measured(Kind::kSum, number, distinct);
  if (kind == Kind::kAvg)
    return CalculateAny(Arithmetic::kDivide, sum, Measured(Kind::kCount, number, distinct));
  return real ? sum : NumberAny(sum);
}

// `rows` has the keys, and then a column for each measure. So has the result, which is a union: the rows, for
// the plain measures; and for each distinct one, a row for each of its values in each group. Each branch has
// nulls for the measures of the others. Without a key a row of nulls is added, so that there is a group.
NodePtr Grouping::Branches(const NodePtr& rows) const {
  const Schema& schema = rows->schema();
  std::vector<NodePtr> branches;
  Exprs plain = ColumnsOf(schema);
  const Exprs nulls = NullsOf(schema);
  for (auto column = static_cast<uint32_t>(keys_.size()); column < schema.size(); ++column) {
    if (!measures_[column - keys_.size()].distinct) continue;
    std::vector<uint32_t> picked = FirstColumns(keys_.size());
    picked.push_back(column);
    const NodePtr values = Distinct(Pick(rows, picked));
    Exprs own = nulls;
    for (uint32_t i = 0; i < picked.size(); ++i) own[picked[i]] = Expr::Column(values->schema(), i);
    branches.push_back(Project(values, std::move(own)));
    plain[column] = nulls[column];
  }
  if (branches.empty() || branches.size() < measures_.size())
    branches.push_back(Project(rows, std::move(plain)));
  if (keys_.empty()) branches.push_back(Project(Scan(NewTable(SingleRowSpec()), {}), nulls));
  return Union(std::move(branches));
}

NodePtr Grouping::Plan(const NodePtr& input) const {
  const bool one_branch = !keys_.empty() && std::ranges::none_of(measures_, &Wanted::distinct);
  Exprs columns;
  for (const ExprPtr& key : keys_) columns.push_back(NullIfMissing(key));
  Aggregation aggregation{KeyOn(FieldsOf(columns), FirstColumns(columns.size()))};
  for (const Wanted& measure : measures_) {
    const Kind kind = measure.kind == Kind::kCountStar && !one_branch ? Kind::kCount : measure.kind;
    aggregation.measures.push_back(
        {{kind, measure.value->field()}, static_cast<uint32_t>(columns.size()), measure.result});
    columns.push_back(measure.value);
  }
  return AggregateBy(Branches(Project(input, std::move(columns))), std::move(aggregation));
}

ExprPtr Grouping::OverGroups(const ExprPtr& expr) const {
  return Rewrite(expr, [&](const ExprPtr& part) -> ExprPtr {
    for (uint32_t key = 0; key < keys_.size(); ++key) {
      if (Same(keys_[key], part)) return Expr::Column(key, part->field());
    }
    const std::optional<uint32_t> column = part->column();
    if (!column) return nullptr;
    if (*column >= input_width_)
      return Expr::Column(*column - input_width_ + static_cast<uint32_t>(keys_.size()), part->field());
    const std::string name = Printable(part->field().name);
    throw Error("'{}' has many values in a group", name)
        .Help("add it to --group-by, or use an aggregate such as max({})", name);
  });
}

}  // namespace tenon::plan
