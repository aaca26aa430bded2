#include "planner/query/term_binder.h"

#include <algorithm>
#include <charconv>

#include "exec/expr/comparison.h"
#include "exec/expr/operators.h"
#include "exec/functions/exact_numbers.h"
#include "exec/functions/text_values.h"
#include "planner/pig/scope.h"
#include "planner/pig/term_parser.h"
#include "planner/query/grouping.h"
#include "planner/query/value_rules.h"
#include "storage/base/ascii.h"
#include "storage/base/words.h"
#include "storage/text/column_names.h"

namespace tenon::plan {
namespace {

using pig::Term;

// A number with no suffix is exact, where Pig would take a double.
ExprPtr Number(const std::string& written) {
  if (!NumberIn(written) || ParseJavaLong(written)) return pig::NumberConstant(written);
  return NumberLiteral(Type::kBigDecimal, written);
}

}  // namespace

pig::Location FlagText(std::string flag, std::string text) {
  const auto size = static_cast<uint32_t>(text.size());
  return {std::make_shared<pig::Script>(std::move(flag), std::move(text)), 0, size};
}

Term ParseTerm(const pig::Location& at) {
  const std::vector<pig::Token> tokens = pig::Lexer::TokensOfFlag(at);
  return pig::TermParser(tokens, pig::TermParser::Dialect::kCommandLine).WholeExpression();
}

uint32_t ColumnAt(const Schema& schema, std::string_view name, const pig::Location& at) {
  try {
    return ResolveColumn(schema, name, {});
  } catch (Error& error) {
    throw std::move(error).At(at.Where(), at.Excerpt());
  }
}

ExprPtr TermBinder::Name(const Term& term) const {
  // Digits in double quotes are a name before they are a position.
  if (std::ranges::count(schema_, term.text, &Field::name) == 1)
    return Expr::Column(schema_, static_cast<uint32_t>(std::ranges::find(schema_, term.text, &Field::name) -
                                                       schema_.begin()));
  if (!HasColumn(schema_, term.text)) throw NoColumn(term);
  return Expr::Column(schema_, ColumnAt(schema_, term.text, term.at));
}

Error TermBinder::NoColumn(const Term& term) const {
  Error error =
      Error("no column '{}'", Printable(term.text)).Note("the columns are: {}", ListColumns(schema_));
  const auto item = std::ranges::find_if(selected_, [&](const ListItem& each) {
    return each.alias && LooseName(*each.alias) == LooseName(term.text);
  });
  if (item != selected_.end()) {
    return std::move(error)
        .Note(
            "--select gives that name, but --where runs first, and every expression reads the input's "
            "columns")
        .Help("pipe the result into a second command, `tenon export -`, and use the name there");
  }
  if (term.at.text().starts_with('"'))
    error = std::move(error).Note("double quotes hold a column's name, and text takes single ones");
  std::vector<std::string> names;
  for (const Field& field : schema_) names.push_back(field.name);
  if (const auto nearest = NearestName(term.text, names))
    return std::move(error).Help("did you mean '{}'?", Printable(*nearest));
  return std::move(error).Help("give one of these names, or $0 for the first column");
}

ExprPtr TermBinder::Position(const Term& term) const {
  uint32_t position = UINT32_MAX;
  std::from_chars(term.text.data(), term.text.data() + term.text.size(), position);
  if (position < schema_.size()) return Expr::Column(schema_, position);
  throw Error("no column ${}", Printable(term.text))
      .Help("these positions run from $0 to ${}", schema_.size() - 1);
}

ExprPtr TermBinder::Binary(const Term& term) const {
  const ExprPtr left = Bind(term.operands[0]);
  const ExprPtr right = Bind(term.operands[1]);
  if (const size_t which = kArithmeticSymbols.find(term.text); which != std::string_view::npos)
    return CalculateAny(static_cast<Arithmetic>(which), left, right);
  if (const auto* found = std::ranges::find(kComparisonSymbols, term.text); found != kComparisonSymbols.end())
    return CompareAny(static_cast<Comparison>(found - kComparisonSymbols.begin()), left, right);
  if (term.text == "||") return CallAny("CONCAT", {left, right});
  const ExprPtr text = AsText(left);
  return Matches(text, term.text == "matches" ? right : LikeToRegex(AsText(right), term.text == "ilike"));
}

// As in SQL, a WHEN that is null is passed over. Pig's CASE would give null.
ExprPtr TermBinder::Conditional(const Term& term) const {
  const std::vector<Term>& parts = term.operands;
  if (term.kind == Term::Kind::kBincond) {
    const ExprPtr condition = BindCondition(parts[0]);
    const Exprs results = OfOneType(BindAll(std::span(parts).subspan(1)));
    return Bincond(condition, results[0], results[1]);
  }
  const ExprPtr subject = Bind(parts[0]);
  Exprs whens;
  Exprs results;
  for (size_t i = 2; i < parts.size(); i += 2) {
    whens.push_back(IsTrue(subject == nullptr ? BindCondition(parts[i])
                                              : CompareAny(Comparison::kEqual, subject, Bind(parts[i]))));
    results.push_back(Bind(parts[i + 1]));
  }
  results.push_back(parts[1].kind == Term::Kind::kAbsent ? Expr::Constant({}) : Bind(parts[1]));
  results = OfOneType(std::move(results));
  return Case(nullptr, whens, {results.begin(), results.end() - 1}, results.back());
}

ExprPtr TermBinder::Call(const Term& term) const {
  const std::optional<Aggregate::Kind> kind = AggregateNamed(term.text);
  if (!kind) return CallAny(term.text, BindAll(term.operands));
  if (grouping_ == nullptr) {
    throw Error("{} cannot be used here", term.text)
        .Help("an aggregate goes in --select or --sort-by, and not inside another");
  }
  if (term.operands.size() != 1) throw Error("{} takes one argument", term.text);
  const Term& argument = term.operands[0];
  if (argument.kind == Term::Kind::kStar && kind == Aggregate::Kind::kCount) return grouping_->CountRows();
  const bool distinct = argument.kind == Term::Kind::kDistinct;
  return grouping_->Add(
      *kind, TermBinder(schema_, selected_).Bind(distinct ? argument.operands[0] : argument), distinct);
}

Exprs TermBinder::BindAll(std::span<const Term> terms) const {
  Exprs exprs;
  for (const Term& term : terms) exprs.push_back(Bind(term));
  return exprs;
}

Exprs TermBinder::BindConditions(std::span<const Term> terms) const {
  Exprs exprs;
  for (const Term& term : terms) exprs.push_back(BindCondition(term));
  return exprs;
}

ExprPtr TermBinder::Build(const Term& term) const {
  const auto operand = [&] { return Bind(term.operands[0]); };
  switch (term.kind) {
    case Term::Kind::kAbsent:
      return nullptr;
    case Term::Kind::kNull:
      return Expr::Constant({});
    case Term::Kind::kBoolean:
      return Expr::Constant(Value::Bool(term.text == "true"));
    case Term::Kind::kNumber:
      return Number(term.text);
    case Term::Kind::kString:
      return Expr::Constant(Value::Text(term.text));
    case Term::Kind::kName:
      return Name(term);
    case Term::Kind::kPosition:
      return Position(term);
    case Term::Kind::kCall:
      return Call(term);
    case Term::Kind::kLookup:
      return Lookup(operand(), term.operands[1].text);
    case Term::Kind::kCast:
      return Cast(operand(), *term.type);
    case Term::Kind::kNegate:
      return CalculateAny(Arithmetic::kSubtract, Expr::Constant(Value::Int(0)), operand());
    case Term::Kind::kBinary:
      return Binary(term);
    case Term::Kind::kIn:
      return InAny(operand(), BindAll(std::span(term.operands).subspan(1)));
    case Term::Kind::kIsNull:
      return IsNull(NullIfMissing(operand()));
    case Term::Kind::kNot:
      return Not(BindCondition(term.operands[0]));
    case Term::Kind::kAnd:
      return And(BindConditions(term.operands));
    case Term::Kind::kOr:
      return Or(BindConditions(term.operands));
    case Term::Kind::kBincond:
    case Term::Kind::kCase:
      return Conditional(term);
    case Term::Kind::kProject:
      throw Error("a '.' cannot follow a value here")
          .Help("name a column without its file, and put a name that holds a dot in double quotes");
    case Term::Kind::kDistinct:
      throw Error("DISTINCT goes only in an aggregate, as in count(distinct x)");
    case Term::Kind::kTuple:
    case Term::Kind::kBag:
    case Term::Kind::kMap:
    case Term::Kind::kStar:
    case Term::Kind::kRange:
      break;
  }
  throw Error("this stands for several values, where one is needed");
}

ExprPtr TermBinder::Bind(const Term& term) const {
  return term.at.Blaming([&] { return Build(term); });
}

ExprPtr TermBinder::BindCondition(const Term& term) const {
  return term.at.Blaming([&] { return ConditionAny(Bind(term)); });
}

}  // namespace tenon::plan
