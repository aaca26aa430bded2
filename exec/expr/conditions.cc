// Comparisons, boolean logic and the conditional operators.

#include <algorithm>
#include <array>

#include "exec/expr/comparison.h"
#include "exec/expr/evaluator.h"
#include "exec/expr/operators.h"
#include "exec/expr/order.h"
#include "exec/expr/regex.h"
#include "exec/expr/row_kernel.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/data/packed.h"
#include "storage/text/timestamp.h"

namespace tenon {
namespace {

Field Boolean() { return {.type = Type::kBool}; }

// Each of these ranks a pair of values: 0, 1 or 2 for less, equal or greater.
unsigned Rank(int64_t a, int64_t b) { return (a >= b ? 1U : 0U) + (a > b ? 1U : 0U); }
unsigned RankIntegers(Value a, Value b) { return Rank(a.integer(), b.integer()); }
unsigned RankInstants(Value a, Value b) {
  const std::strong_ordering order = Instant::Of(a) <=> Instant::Of(b);
  return (std::is_gteq(order) ? 1U : 0U) + (std::is_gt(order) ? 1U : 0U);
}
unsigned RankReals(Value a, Value b) { return Rank(RealOrder(a.real()), RealOrder(b.real())); }
unsigned RankTexts(Value a, Value b) { return Rank(CompareBytes(a.bytes(), b.bytes()), 0); }
unsigned RankTextsForEquality(Value a, Value b) { return SameBytes(a.bytes(), b.bytes()) ? 1 : 0; }
unsigned RankAny(Value a, Value b) { return Rank(CompareValues(a, b), 0); }

// The call's number has a bit for each rank that makes the comparison true.
template <auto kRank>
void CompareColumns(const Batch& arguments, Value* out, Workspace& work) {
  const auto accepted = static_cast<unsigned>(work.spec().numbers[0]);
  const Value* const left = arguments.columns[0];
  const Value* const right = arguments.columns[1];
  for (size_t row = 0, rows = arguments.rows; row < rows; ++row) {
    const bool unknown = left[row].is_null() || right[row].is_null();
    out[row] = unknown ? Value() : Value::Bool(((accepted >> kRank(left[row], right[row])) & 1) != 0);
  }
}

// numbers: the accepted ranks. fields: the type of both operands.
std::unique_ptr<Kernel> NewComparison(const Expr& call, Context& context) {
  const Type type = call.spec().fields[0].type;
  const int64_t accepted = call.spec().numbers[0];
  const bool ordered = (accepted & 1) != (accepted >> 2);
  ColumnKernel compare = CompareColumns<RankAny>;
  if (HoldsInteger(type)) compare = CompareColumns<RankIntegers>;
  if (IsTimestamp(type) && call.arguments()[0]->type() != call.arguments()[1]->type())
    compare = CompareColumns<RankInstants>;
  if (HoldsReal(type)) compare = CompareColumns<RankReals>;
  if (type == Type::kText)
    compare = ordered ? CompareColumns<RankTexts> : CompareColumns<RankTextsForEquality>;
  return NewColumnKernel(compare, call, context);
}

// The type in which two values are compared.
Field Comparable(const Expr& left, const Expr& right, bool ordered) {
  const auto describe = [](const Expr& side) {
    return fmt::format("{} ({})", Printable(side.Describe()), DescribeType(side.field()));
  };
  const std::optional<Field> common = CommonField(left.field(), right.field());
  if (common && common->type != Type::kBag && !(ordered && IsNested(common->type))) return *common;
  const bool bag = left.type() == Type::kBag || right.type() == Type::kBag;
  throw Error("cannot compare {} with {}", describe(left), describe(right))
      .Help("{}", bag      ? "a bag holds many values: FLATTEN it, or use IsEmpty, DIFF or an aggregate"
                  : common ? "tuples and maps have only == and !="
                           : "cast one of them to the type of the other");
}

// Pig widens nothing inside a tuple or map that it compares.
ExprPtr ForComparison(const ExprPtr& value, const Field& common) {
  return value->type() == common.type ? value : Cast(value, common);
}

// value IN (constants), with one search for each row, however long the list.
class ConstantSet final : public Kernel {
 public:
  ConstantSet(const Expr& call, Context& context) {
    Evaluator evaluator(call.spec().captured, context);
    for (const Value* column : evaluator.Evaluate({.rows = 1}, 0).columns) {
      if (column->is_null()) {
        absent_ = Value();
      } else {
        members_.push_back(Retain(*column, arena_));
      }
    }
    std::sort(members_.begin(), members_.end(), Less);
  }

  void Run(const Batch& arguments, Value* out, Arena& /*arena*/) override {
    for (const Value value : arguments.column(0)) {
      const bool found = std::binary_search(members_.begin(), members_.end(), value, Less);
      *out++ = value.is_null() ? Value() : found ? Value::Bool(true) : absent_;
    }
  }

 private:
  static bool Less(Value a, Value b) { return CompareValues(a, b) < 0; }

  Arena arena_;
  std::vector<Value> members_;
  Value absent_ = Value::Bool(false);
};

Value Inverted(Arguments in) { return Value::Bool(in.integer(0) == 0); }
Value Nullness(Arguments in) { return Value::Bool(in[0].is_null()); }
Value MatchesWhole(Arguments in) {
  return Value::Bool(in.work.Compiled<WholeRegex>(in.text(1)).Find(in.text(0)));
}

const Function kCompare("compare", NewComparison);
const Function kIn("IN", New<ConstantSet>);
const Function kIsNull("IS NULL", Running<WithNulls<Nullness>>);
const Function kMatches("MATCHES", Running<Strict<MatchesWhole>>);
const Function kNot("NOT", Running<Strict<Inverted>>);
const Function kAnd("AND", nullptr, {.form = Function::Form::kAnd});
const Function kOr("OR", nullptr, {.form = Function::Form::kOr});
const Function kCase("CASE", nullptr, {.form = Function::Form::kCase});

ExprPtr Logic(const Function& connective, const Exprs& conditions) {
  Exprs operands;
  for (const ExprPtr& condition : conditions) {
    if (condition->function() == &connective) {
      operands.insert(operands.end(), condition->arguments().begin(), condition->arguments().end());
    } else {
      operands.push_back(Condition(condition));
    }
  }
  if (operands.size() == 1) return operands[0];
  return Expr::Call(connective, std::move(operands), Boolean());
}

// `results` has one more than `conditions`: the result when all are false.
ExprPtr Choose(std::string name, const Exprs& conditions, const Exprs& results) {
  Field common = results[0]->field();
  for (const ExprPtr& result : results) {
    std::optional<Field> wider = CommonField(common, result->field());
    if (!wider) {
      throw Error("the branches of a conditional have types {} and {}", DescribeType(common),
                  DescribeType(result->field()))
          .Help("cast one of them to the type of the other");
    }
    common = *std::move(wider);
  }
  Exprs operands;
  for (size_t i = 0; i < results.size(); ++i) {
    if (i < conditions.size()) operands.push_back(Condition(conditions[i]));
    operands.push_back(Cast(results[i], common));
  }
  return Expr::Call({&kCase, std::move(name)}, std::move(operands), std::move(common));
}

}  // namespace

ExprPtr Compare(Comparison comparison, const ExprPtr& left, const ExprPtr& right) {
  const bool ordered = comparison != Comparison::kEqual && comparison != Comparison::kNotEqual;
  const Field common = Comparable(*left, *right, ordered);

  CallSpec spec = ComparisonSpec(kCompare, comparison);
  spec.fields = {{.type = common.type}};
  // A cast to the finer unit could overflow.
  if (IsTimestamp(common.type) && IsTime(left->type()) && IsTime(right->type()))
    return Expr::Call(std::move(spec), {left, right}, Boolean());
  return Expr::Call(std::move(spec), {ForComparison(left, common), ForComparison(right, common)}, Boolean());
}

ExprPtr In(const ExprPtr& value, const Exprs& candidates) {
  // Each candidate is compared in a type of its own, so the constants form a set for each such type.
  std::vector<std::pair<Field, Exprs>> sets;
  Exprs tests;
  for (const ExprPtr& candidate : candidates) {
    if (!candidate->constant()) {
      tests.push_back(Compare(Comparison::kEqual, value, candidate));
      continue;
    }
    const Field common = Comparable(*value, *candidate, false);
    auto set = std::ranges::find(sets, common, &std::pair<Field, Exprs>::first);
    if (set == sets.end()) set = sets.insert(set, {common, {}});
    set->second.push_back(ForComparison(candidate, common));
  }
  for (const auto& [common, members] : sets) {
    std::string list;
    for (const ExprPtr& member : members) list += (list.empty() ? "" : ", ") + member->Describe();
    tests.push_back(Expr::Call(
        {.function = &kIn, .label = fmt::format("({{}} IN ({}))", Printable(list)), .captured = members},
        {ForComparison(value, common)}, Boolean()));
  }
  return Or(tests);
}

ExprPtr IsNull(const ExprPtr& value) { return Expr::Call({&kIsNull, "({} IS NULL)"}, {value}, Boolean()); }

ExprPtr Matches(const ExprPtr& text, const ExprPtr& pattern) {
  for (const ExprPtr& operand : {text, pattern}) {
    if (operand->type() == Type::kText || IsUntyped(operand->type())) continue;
    throw Error("MATCHES needs chararrays, but {} is of type {}", Printable(operand->Describe()),
                DescribeType(operand->field()))
        .Help("cast it, as in (chararray)x");
  }
  CheckConstantRegex(*pattern);
  return Expr::Call({&kMatches, "({} MATCHES {})"}, {Cast(text, Type::kText), Cast(pattern, Type::kText)},
                    Boolean());
}

ExprPtr Condition(const ExprPtr& value) {
  if (value->type() == Type::kBool || IsUntyped(value->type())) return Cast(value, Type::kBool);
  throw Error("a condition must be a boolean, but {} is of type {}", Printable(value->Describe()),
              DescribeType(value->field()))
      .Help("compare it with something, as in x != 0 or x IS NOT NULL");
}

ExprPtr And(const Exprs& conditions) { return Logic(kAnd, conditions); }
ExprPtr Or(const Exprs& conditions) { return Logic(kOr, conditions); }
ExprPtr Not(const ExprPtr& condition) {
  return Expr::Call({&kNot, "(NOT {})"}, {Condition(condition)}, Boolean());
}

ExprPtr Bincond(const ExprPtr& condition, const ExprPtr& if_true, const ExprPtr& if_false) {
  return Choose("({} ? {} : {})", {condition}, {if_true, if_false});
}

ExprPtr Case(const ExprPtr& subject, const Exprs& whens, const Exprs& thens, const ExprPtr& otherwise) {
  std::string name = "(CASE";
  Exprs conditions;
  for (const ExprPtr& when : whens) {
    name += " WHEN {} THEN {}";
    conditions.push_back(subject != nullptr ? Compare(Comparison::kEqual, subject, when) : when);
  }
  Exprs results = thens;
  results.push_back(otherwise != nullptr ? otherwise : Expr::Constant(Value()));
  return Choose(name + " ELSE {} END)", conditions, results);
}

}  // namespace tenon
