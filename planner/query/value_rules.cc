#include "planner/query/value_rules.h"

#include <algorithm>
#include <array>

#include "exec/expr/unfit_value.h"
#include "exec/functions/exact_numbers.h"
#include "exec/functions/functions.h"
#include "exec/functions/join_columns.h"
#include "exec/functions/text_values.h"
#include "storage/base/ascii.h"
#include "storage/base/words.h"
#include "storage/text/declared_type.h"

namespace tenon::plan {
namespace {

using Rounding = BigDecimal::Rounding;

bool IsText(const ExprPtr& value) { return IsString(value->type()); }
bool IsReal(const ExprPtr& value) { return HoldsReal(value->type()); }
bool IsExact(const ExprPtr& value) { return IsNumber(value->type()) && !IsReal(value); }
ExprPtr Int(int32_t number) { return Expr::Constant(Value::Int(number)); }

std::optional<std::string_view> ConstantText(const ExprPtr& value) {
  const Value constant = value->constant().value_or(Value());
  return IsString(constant.type()) ? std::optional(constant.bytes()) : std::nullopt;
}

// `value`, if exact arithmetic can take it.
const ExprPtr& Operand(const ExprPtr& value) {
  const std::optional<std::string_view> text = ConstantText(value);
  if (text && !text->empty() && !NumberIn(*text))
    throw Error("'{}' is not a number", Printable(*text))
        .Help("a column's name goes in double quotes, or in none");
  if (IsStringOrNull(value->type()) || IsNumber(value->type())) return value;
  throw Error("{} is of type {}, where a number is needed", Printable(value->Describe()),
              DescribeType(value->field()))
      .Help("{}", IsTime(value->type()) ? "for dates there are DaysBetween, AddDuration and the like"
                                        : "write case when ... then 1 else 0 end");
}

// Text as a value of `type`. A constant is converted, or refused, at once.
ExprPtr TextAs(const ExprPtr& text, Type type) {
  const std::optional<std::string_view> constant = ConstantText(text);
  if (!constant) return AsDeclared(text, type);
  Arena arena;
  Value value;
  if (const char* cause = ParseDeclared(type, *constant, {}, arena, value))
    throw Error("'{}' is not a valid {}: {}", Printable(*constant), DeclaredTypeName(type),
                WithoutRemedy(cause));
  return Expr::Constant(value, {.type = type});
}

ExprPtr Real(const ExprPtr& value) {
  return IsReal(value) ? value : Cast(IsText(value) ? NumberAny(value) : Operand(value), Type::kDouble);
}

// The function that SQL users mean by some other names.
constexpr auto kSynonyms =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"ceiling", "ceil"},
                                                                  {"day", "getday"},
                                                                  {"hour", "gethour"},
                                                                  {"ifnull", "coalesce"},
                                                                  {"ln", "log"},
                                                                  {"month", "getmonth"},
                                                                  {"year", "getyear"}});

// Whether `value` is text that reads only columns of typed files, where an empty string is not a null.
bool IsTypedText(const ExprPtr& value) {
  bool typed = IsText(value);
  Rewrite(value, [&](const ExprPtr& part) -> ExprPtr {
    typed = typed && (!part->column() || part->field().exact);
    return nullptr;
  });
  return typed;
}

ExprPtr FirstNotNull(const Exprs& arguments) {
  Exprs values = OfOneType(arguments);
  for (ExprPtr& value : std::span(values).first(values.size() - 1)) value = NullIfMissing(value);
  Field common = Renamed(values[0], "")->field();
  for (const ExprPtr& value : values) ShareExactType(common, value->field());
  // A typed file's text stays typed, so that the store keeps its empty strings.
  if (common.type == Type::kText && !common.exact && values[0]->field().exact)
    common.exact = {ExactType::Kind::kPlain};
  return Coalesce(std::move(values), common.type)->WithField(common);
}

ExprPtr NullIfEqual(const Exprs& arguments) {
  return Bincond(IsTrue(CompareAny(Comparison::kEqual, arguments[0], arguments[1])), Expr::Constant({}),
                 arguments[0]);
}

ExprPtr Whole(const ExprPtr& value) {
  return value->type() == Type::kInt ? value : TextAs(AsText(value), Type::kInt);
}

// substr(text, first, count), where the first character is number 1. An end past the text's is cut to it.
ExprPtr SqlSubstring(const Exprs& arguments) {
  const ExprPtr text = AsText(arguments[0]);
  const ExprPtr size = Cast(CallFunction("SIZE", {text}), Type::kInt);
  const auto within = [&](const ExprPtr& offset) {
    return Bincond(Compare(Comparison::kLess, offset, Int(0)), Int(0),
                   Bincond(Compare(Comparison::kLess, size, offset), size, offset));
  };
  const ExprPtr first = Calculate(Arithmetic::kSubtract, Whole(arguments[1]), Int(1));
  const ExprPtr end =
      arguments.size() == 2 ? size : within(Calculate(Arithmetic::kAdd, first, Whole(arguments[2])));
  return Bincond(Compare(Comparison::kLess, within(first), end),
                 CallFunction("SUBSTRING", {text, within(first), end}),
                 Bincond(IsNull(text), text, Expr::Constant(Value::Text(""))));
}

template <Rounding kRounding>
ExprPtr Round(const Exprs& arguments) {
  return ExactRound(IsText(arguments[0]) ? Operand(arguments[0]) : NumberAny(arguments[0]),
                    arguments.size() == 2 ? Whole(arguments[1]) : Int(0), kRounding);
}

ExprPtr Absolute(const Exprs& arguments) {
  return IsReal(arguments[0]) ? CallFunction("ABS", arguments)
                              : NumberAny(CallFunction("ABS", {NumberAny(arguments[0])}));
}

ExprPtr Length(const Exprs& arguments) { return CallFunction("SIZE", {AsText(arguments[0])}); }

// The functions that Pig lacks, or has only for doubles.
struct OwnFunction {
  std::string_view name;
  size_t least_arguments;
  size_t most_arguments;
  ExprPtr (*build)(const Exprs& arguments);
};

constexpr auto kOwnFunctions = std::to_array<OwnFunction>({{"abs", 1, 1, Absolute},
                                                           {"ceil", 1, 1, Round<Rounding::kCeiling>},
                                                           {"coalesce", 1, SIZE_MAX, FirstNotNull},
                                                           {"floor", 1, 1, Round<Rounding::kFloor>},
                                                           {"length", 1, 1, Length},
                                                           {"nullif", 2, 2, NullIfEqual},
                                                           {"round", 1, 2, Round<Rounding::kHalfUp>},
                                                           {"substr", 2, 3, SqlSubstring}});

std::string PigFunctionNamed(const std::string& lowered, std::string_view written) {
  std::vector<std::string> known = {"avg", "count", "max", "min", "sum"};
  for (const std::string& name : FunctionNames()) {
    if (known.emplace_back(AsciiLower(name)) == lowered) return name;
  }
  if (IsFunction(written)) return std::string(written);
  for (const OwnFunction& function : kOwnFunctions) known.emplace_back(function.name);
  for (const auto& synonym : kSynonyms) known.emplace_back(synonym.first);
  Error error("no function named '{}'", Printable(written));
  if (const auto nearest = NearestName(lowered, known))
    throw std::move(error).Help("did you mean '{}'?", *nearest);
  throw std::move(error).Help(
      "the functions are Pig Latin's, and coalesce, nullif, length, substr, year, month and day");
}

// Pig would turn text that does not fit a parameter into null. Here that is an error.
ExprPtr WithStrictCasts(const ExprPtr& call, const Exprs& given) {
  if (call->function() == nullptr || call->arguments().size() != given.size()) return call;
  Exprs arguments = call->arguments();
  for (size_t i = 0; i < given.size(); ++i) {
    const Type type = arguments[i]->type();
    if (!IsText(given[i]) || !(IsNumber(type) || IsTime(type))) continue;
    arguments[i] = type == Type::kDouble ? Real(given[i]) : TextAs(given[i], type);
  }
  return call->WithArguments(std::move(arguments));
}

// If no overload takes the arguments as they are, they are made untyped, which suits any parameter: first
// the texts and the decimals, and then all of them.
ExprPtr CallPigFunction(const std::string& name, Exprs arguments) {
  const auto loosened = [&](bool all) {
    Exprs loose = arguments;
    for (ExprPtr& argument : loose) {
      const Type type = argument->type();
      if (!IsNested(type) && (all || HoldsBytes(type))) argument = Cast(AsText(argument), Type::kBytes);
    }
    return loose;
  };
  for (const Exprs& attempt : {arguments, loosened(false), loosened(true)}) {
    if (HasOverloadFor(name, attempt)) return WithStrictCasts(CallFunction(name, attempt), attempt);
  }
  return CallFunction(name, std::move(arguments));
}

}  // namespace

ExprPtr NumberAny(const ExprPtr& value) {
  return ExactNumber(IsReal(value) ? AsText(value) : Operand(value));
}

ExprPtr CalculateAny(Arithmetic operation, const ExprPtr& left, const ExprPtr& right) {
  if (IsReal(left) || IsReal(right)) return Calculate(operation, Real(left), Real(right));
  return ExactCalculate(operation, Operand(left), Operand(right));
}

ExprPtr NullIfMissing(const ExprPtr& value) {
  return value->column() || IsTypedText(value) ? value : NullIfEmpty(value);
}

ExprPtr CompareAny(Comparison comparison, const ExprPtr& left, const ExprPtr& right) {
  if (IsNested(left->type()) && IsText(right)) return CompareAny(comparison, AsText(left), right);
  if (IsText(left) && IsNested(right->type())) return CompareAny(comparison, left, AsText(right));
  const bool equality = comparison == Comparison::kEqual || comparison == Comparison::kNotEqual;
  const ExprPtr& tested = ConstantText(left) == "" ? right : left;
  if (equality && (ConstantText(left) == "" || ConstantText(right) == "") && !IsTypedText(tested)) {
    const ExprPtr empty = IsNull(NullIfEmpty(tested));
    return comparison == Comparison::kEqual ? empty : Not(empty);
  }
  if (IsText(left) && IsText(right)) {
    return equality ? Compare(comparison, AsText(left), AsText(right))
                    : CompareInOrder(comparison, left, right);
  }
  if (IsReal(left) || IsReal(right)) {
    // A float is compared as it is written: widened, 0.1 would be another number.
    const auto real = [](const ExprPtr& side) {
      return side->type() == Type::kFloat ? AsDeclared(AsText(side), Type::kDouble) : Real(side);
    };
    return Compare(comparison, real(left), real(right));
  }
  if (IsExact(left) || IsExact(right)) return ExactCompare(comparison, Operand(left), Operand(right));
  const auto met = [](const ExprPtr& side, const ExprPtr& other) {
    const bool converts = IsText(side) && (IsTime(other->type()) || other->type() == Type::kBool);
    return converts ? TextAs(side, other->type()) : side;
  };
  return Compare(comparison, met(left, right), met(right, left));
}

// A list of constants of one kind is searched. Any other is a chain of comparisons.
ExprPtr InAny(const ExprPtr& value, const Exprs& candidates) {
  const auto is_text = [](const ExprPtr& candidate) { return !ConstantText(candidate).value_or("").empty(); };
  const auto is_number = [](const ExprPtr& candidate) { return candidate->constant() && IsExact(candidate); };
  if (IsText(value) && std::ranges::all_of(candidates, is_text)) return In(value, candidates);
  if (!IsReal(value) && std::ranges::all_of(candidates, is_number))
    return In(IsText(value) ? NumberAny(value) : Operand(value), candidates);
  Exprs tests;
  for (const ExprPtr& candidate : candidates)
    tests.push_back(CompareAny(Comparison::kEqual, value, candidate));
  return Or(tests);
}

ExprPtr ConditionAny(const ExprPtr& value) {
  return IsText(value) ? TextAs(value, Type::kBool) : Condition(value);
}

ExprPtr IsTrue(const ExprPtr& condition) {
  return Coalesce({condition, Expr::Constant(Value::Bool(false))}, Type::kBool);
}

Exprs OfOneType(Exprs values) {
  std::optional<Field> common = values[0]->field();
  for (const ExprPtr& value : values) common = common ? CommonField(*common, value->field()) : std::nullopt;
  const bool text = !common || common->type == Type::kNull || std::ranges::any_of(values, IsText);
  for (ExprPtr& value : values) value = text ? AsText(value) : Cast(value, *common);
  return values;
}

ExprPtr CallAny(std::string_view name, const Exprs& arguments) {
  std::string lowered = AsciiLower(name);
  for (const auto& [synonym, meaning] : kSynonyms) {
    if (lowered == synonym) lowered = meaning;
  }
  const auto* own = std::ranges::find(kOwnFunctions, lowered, &OwnFunction::name);
  if (own == kOwnFunctions.end()) return CallPigFunction(PigFunctionNamed(lowered, name), arguments);
  if (arguments.size() < own->least_arguments || arguments.size() > own->most_arguments)
    throw Error("{} cannot take {}", name, FormatCount(arguments.size(), "argument"));
  return own->build(arguments);
}

}  // namespace tenon::plan
