#include "planner/pig/term_parser.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "storage/base/ascii.h"
#include "storage/base/words.h"

namespace tenon::pig {
namespace {

using Kind = Term::Kind;

constexpr std::array kPlainTypes = {Type::kBool,       Type::kInt,       Type::kLong,  Type::kFloat,
                                    Type::kDouble,     Type::kText,      Type::kBytes, Type::kDateTime,
                                    Type::kBigInteger, Type::kBigDecimal};

// Each comparison's symbol, and its spelling as a word.
constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kComparisons = {
    {{"==", "EQ"},
     {"!=", "NEQ"},
     {"<", "LT"},
     {"<=", "LTE"},
     {">", "GT"},
     {">=", "GTE"},
     {"matches", "MATCHES"}}};

std::optional<Type> PlainType(const Token& token) {
  const auto* found = std::ranges::find_if(kPlainTypes, [&](Type type) { return token.Is(TypeName(type)); });
  return found == kPlainTypes.end() ? std::nullopt : std::optional(*found);
}

bool IsColumn(const Token& token) {
  return token.kind == Token::Kind::kName || token.kind == Token::Kind::kQuotedName ||
         token.kind == Token::Kind::kPosition;
}

// The words that may follow a range with an open end.
bool FollowsRange(const Token& token) {
  constexpr std::array kFollowers = {"AS",    "ASC",  "DESC",  "DENSE", "USING",    "INNER",
                                     "OUTER", "LEFT", "RIGHT", "FULL",  "PARALLEL", "PARTITION"};
  return std::ranges::any_of(kFollowers, [&](const char* word) { return token.Is(word); });
}

// To Pig a minus is an operator, so `(-1)` is a number where `(1)` is a tuple.
bool IsLiteral(const Term& term) {
  if (term.kind == Kind::kNumber) return !term.text.starts_with('-');
  return term.kind >= Kind::kNull && term.kind <= Kind::kString;
}

// To Pig `(1)` is a tuple. Arithmetic takes no tuples, so as an operand it means the number.
Term AsScalar(Term term) {
  const bool wrapped = term.kind == Kind::kTuple && term.operands.size() == 1;
  return std::move(wrapped ? term.operands[0] : term);
}

// Pig calls the fields that have only a type val_0, val_1, tuple_0 and so on, counting each kind in each
// list.
void NameUnnamed(Schema& fields, const Location& at) {
  std::set<std::string> names;
  std::map<std::string_view, size_t> counts;
  for (Field& field : fields) {
    const std::string_view kind = IsNested(field.type) ? TypeName(field.type) : "val";
    if (field.name.empty()) field.name = fmt::format("{}_{}", kind, counts[kind]++);
    if (!names.insert(field.name).second) throw at.Fail("two fields are named '{}'", field.name);
    Field* inner = &field;
    while (inner->type == Type::kMap && !inner->children.empty()) inner = inner->children.data();
    NameUnnamed(inner->children, at);
  }
}

}  // namespace

TermParser::Nesting::Nesting(TermParser& parser) : depth_(parser.depth_) {
  if (depth_ == kMaxNesting)
    throw parser.Peek().at.Fail("this is nested deeper than the limit of {}", depth_);
  ++depth_;
}

const Token& TermParser::Take() {
  tried_.clear();
  return tokens_[at_++];
}

bool TermParser::Accept(std::string_view spelling) {
  const bool found = Peek().Is(spelling);
  if (found) {
    Take();
  } else {
    tried_.push_back(spelling);
  }
  return found;
}

void TermParser::Expect(std::string_view spelling) {
  if (!Accept(spelling)) throw Unexpected(spelling.size() > 2 ? spelling : fmt::format("'{}'", spelling));
}

const Token& TermParser::Expect(Token::Kind kind, std::string_view what) {
  if (Peek().kind != kind) throw Unexpected(what);
  return Take();
}

void TermParser::ExpectEnd() {
  if (Peek().kind != Token::Kind::kEnd) throw Unexpected("';'");
}

Error TermParser::Unexpected(std::string_view what) const {
  const Token& next = Peek();
  if (next.kind == Token::Kind::kEnd)
    return next.at.Fail("expected {}, but the {} ends", what, sql_ ? "text" : "statement");
  Error error = next.at.Fail("expected {}, not '{}'", what, Printable(next.text, 40));
  if (!sql_ && next.Is("=") && std::ranges::count(tried_, "==") > 0)
    return std::move(error).Help("write == to compare");
  if (next.kind != Token::Kind::kName) return error;
  if (!sql_ && Peek(1).Is("=") && at_ > 0) return std::move(error).Help("is a ';' missing before it?");
  std::vector<std::string> keywords;
  for (const std::string_view spelling : tried_) {
    if (spelling.size() > 2) keywords.push_back(AsciiLower(spelling));
  }
  const auto nearest = NearestName(AsciiLower(next.text), keywords);
  if (!nearest && sql_ && at_ > 0 && tokens_[at_ - 1].kind == Token::Kind::kName)
    return std::move(error).Help("a name with a space in it goes in double quotes");
  if (!nearest) return error;
  const auto same = [&](std::string_view spelling) { return SameIgnoringAsciiCase(spelling, *nearest); };
  return std::move(error).Help("did you mean {}?", *std::ranges::find_if(tried_, same));
}

Term TermParser::MakeOf(Kind kind, const Location& first, std::string text,
                        std::vector<Term> operands) const {
  Term term{.kind = kind, .at = Since(first), .text = std::move(text), .operands = std::move(operands)};
  for (const Term& operand : term.operands) term.depth = std::max<uint16_t>(term.depth, operand.depth + 1);
  if (term.depth > kMaxChain) {
    throw first.Fail("this expression chains more operators than the limit of {}", kMaxChain);
  }
  return term;
}

template <typename... Operands>
Term TermParser::Make(Kind kind, const Location& first, std::string text, Operands... operands) const {
  std::vector<Term> all;
  all.reserve(sizeof...(operands));
  (all.push_back(std::move(operands)), ...);
  return MakeOf(kind, first, std::move(text), std::move(all));
}

Term TermParser::Argument() {
  const Location first = Peek().at;
  if (Accept("*")) return Make(Kind::kStar, first, "");
  if (!Peek().Is("..") && !(IsColumn(Peek()) && Peek(1).Is(".."))) return Expression();
  Term from = Peek().Is("..") ? Term{} : Column();
  Take();
  Term to = from.kind == Kind::kAbsent || (IsColumn(Peek()) && !FollowsRange(Peek())) ? Column() : Term{};
  return Make(Kind::kRange, first, "", std::move(from), std::move(to));
}

std::vector<Term> TermParser::Arguments(std::string_view closer) {
  if (Accept(closer)) return {};
  std::vector<Term> arguments = List([&] { return Argument(); });
  Expect(closer);
  return arguments;
}

Term TermParser::Expression() {
  const Nesting nesting(*this);
  const Location first = Peek().at;
  Term condition = Chain(Kind::kOr, "OR", &TermParser::Conjunction);
  if (!Accept("?")) return condition;
  Term if_true = Expression();
  Expect(":");
  Term if_false = Expression();
  return Make(Kind::kBincond, first, "", std::move(condition), std::move(if_true), std::move(if_false));
}

Term TermParser::WholeExpression() {
  Term term = Expression();
  if (Peek().kind != Token::Kind::kEnd) throw Unexpected("an operator or the end");
  return term;
}

Term TermParser::Chain(Kind kind, std::string_view keyword, Term (TermParser::*operand)()) {
  const Location first = Peek().at;
  std::vector<Term> operands;
  do {
    operands.push_back((this->*operand)());
  } while (Accept(keyword));
  return operands.size() == 1 ? std::move(operands[0]) : MakeOf(kind, first, "", std::move(operands));
}

Term TermParser::Conjunction() { return Chain(Kind::kAnd, "AND", &TermParser::Negation); }

Term TermParser::Negation() {
  const Location first = Peek().at;
  if (!Accept("NOT")) return Comparison();
  const Nesting nesting(*this);
  return Make(Kind::kNot, first, "", Negation());
}

// Nothing if none of SQL's own comparisons follows `left`. Otherwise it takes `left`.
std::optional<Term> TermParser::SqlComparison(const Location& first, Term& left) {
  const auto compare = [&](std::string symbol, Term value) {
    Term other = Sum();
    return Make(Kind::kBinary, first, std::move(symbol), std::move(value), std::move(other));
  };
  if (Accept("=")) return compare("==", std::move(left));
  if (Accept("<>")) return compare("!=", std::move(left));
  const bool negated = Peek().Is("NOT") &&
                       (Peek(1).Is("LIKE") || Peek(1).Is("ILIKE") || Peek(1).Is("BETWEEN")) && Accept("NOT");
  Term test;
  if (Accept("BETWEEN")) {
    Term low = compare(">=", left);
    Expect("AND");
    Term high = compare("<=", std::move(left));
    test = Make(Kind::kAnd, first, "", std::move(low), std::move(high));
  } else if (Accept("LIKE") || Accept("ILIKE")) {
    test = compare(AsciiLower(tokens_[at_ - 1].text), std::move(left));
  } else {
    return std::nullopt;
  }
  return negated ? Make(Kind::kNot, first, "", std::move(test)) : std::move(test);
}

Term TermParser::Comparison() {
  const Location first = Peek().at;
  Term left = Sum();
  if (std::optional<Term> test = sql_ ? SqlComparison(first, left) : std::nullopt) return *std::move(test);
  if (Accept("IS")) {
    const bool negated = Accept("NOT");
    Expect("NULL");
    Term test = Make(Kind::kIsNull, first, "", std::move(left));
    return negated ? Make(Kind::kNot, first, "", std::move(test)) : test;
  }
  const bool negated = Peek().Is("NOT") && Peek(1).Is("IN") && Accept("NOT");
  if (Accept("IN")) {
    Expect("(");
    std::vector<Term> operands = List([&] { return Expression(); });
    Expect(")");
    operands.insert(operands.begin(), std::move(left));
    Term test = MakeOf(Kind::kIn, first, "", std::move(operands));
    return negated ? Make(Kind::kNot, first, "", std::move(test)) : test;
  }
  for (const auto& [symbol, word] : kComparisons) {
    if (Accept(word) || Accept(symbol)) {
      return Make(Kind::kBinary, first, std::string(symbol), std::move(left), Sum());
    }
  }
  return left;
}

Term TermParser::Arithmetic(std::string_view symbols, Term (TermParser::*operand)()) {
  const Location first = Peek().at;
  Term left = (this->*operand)();
  while (Peek().kind == Token::Kind::kSymbol && Peek().text.find_first_of(symbols) == 0) {
    std::string symbol = Take().text;
    left = Make(Kind::kBinary, first, std::move(symbol), AsScalar(std::move(left)),
                AsScalar((this->*operand)()));
  }
  return left;
}

Term TermParser::Sum() { return Arithmetic("+-|", &TermParser::Product); }
Term TermParser::Product() { return Arithmetic("*/%", &TermParser::Unary); }

bool TermParser::AtCast() const {
  if (!Peek().Is("(")) return false;
  const Token& type = Peek(1);
  const Token& next = Peek(2);
  if (type.Is("[")) {  // a map's type, and not a map
    const bool operand_follows = IsColumn(Peek(4)) && !FollowsRange(Peek(4));
    return PlainType(next) || (next.Is("]") && Peek(3).Is(")") && operand_follows);
  }
  return (PlainType(type) && next.Is(")")) || (type.Is("TUPLE") && next.Is("(")) ||
         (type.Is("BAG") && next.Is("{")) || (type.Is("MAP") && next.Is("["));
}

Term TermParser::Unary() {
  const Location first = Peek().at;
  if (Peek().Is("-") && Peek(1).kind == Token::Kind::kNumber) {
    Take();
    return Make(Kind::kNumber, first, "-" + Take().text);
  }
  if (Accept("-")) {
    const Nesting nesting(*this);
    return Make(Kind::kNegate, first, "", AsScalar(Unary()));
  }
  if (!AtCast()) return Postfix(Primary());
  const Nesting nesting(*this);
  Take();
  auto type = std::make_shared<const Field>(FieldDefinition());
  Expect(")");
  Term cast = Make(Kind::kCast, first, "", IsNested(type->type) ? Unary() : AsScalar(Unary()));
  cast.type = std::move(type);
  return cast;
}

Term TermParser::Column() {
  if (!IsColumn(Peek())) throw Unexpected("a field's name or position");
  const Token& token = Take();
  return Make(token.kind == Token::Kind::kPosition ? Kind::kPosition : Kind::kName, token.at, token.text);
}

Term TermParser::Postfix(Term term) {
  const Location first = term.at;
  while (true) {
    if (Accept("#")) {
      if (Peek().kind != Token::Kind::kString && !Peek().Is("NULL")) throw Unexpected("a key in quotes");
      term = Make(Kind::kLookup, first, "", std::move(term), Primary());
    } else if (Accept(".")) {
      const bool several = Accept("(");
      std::vector<Term> operands = several ? Arguments(")") : std::vector{Column()};
      if (operands.empty()) throw Since(first).Fail("name at least one field");
      operands.insert(operands.begin(), std::move(term));
      term = MakeOf(Kind::kProject, first, "", std::move(operands));
    } else {
      return term;
    }
  }
}

// `a.b.c(` is a class's name, and `a.b.c` a projection.
bool TermParser::AtCall() const {
  size_t ahead = 1;
  while (Peek(ahead).Is(".") && Peek(ahead + 1).kind == Token::Kind::kName) ahead += 2;
  return Peek(ahead).Is("(");
}

Word TermParser::DottedName() {
  Word name = Expect(Token::Kind::kName, "a function's name");
  while (Accept(".")) name.text += "." + Expect(Token::Kind::kName, "the rest of the name").text;
  name.at = Since(name.at);
  return name;
}

Term TermParser::Named() {
  const Token& token = Peek();
  if (Accept("NULL")) return Make(Kind::kNull, token.at, "");
  if (Accept("TRUE") || Accept("FALSE")) return Make(Kind::kBoolean, token.at, AsciiLower(token.text));
  if (Accept("CASE")) return Case();
  if (token.Is("FLATTEN")) throw token.at.Fail("FLATTEN must be a whole item of a GENERATE");
  if (!AtCall()) return Column();
  std::string name = DottedName().text;
  Expect("(");
  if (sql_ && (token.Is("CAST") || (Peek().Is("DISTINCT") && !Peek(1).Is(")"))))
    return SqlCall(token.at, std::move(name));
  return MakeOf(Kind::kCall, token.at, std::move(name), Arguments(")"));
}

// The rest of `CAST(x AS type)` or of `name(DISTINCT x)`.
Term TermParser::SqlCall(const Location& first, std::string name) {
  const Location inside = Peek().at;
  if (Accept("DISTINCT")) {
    Term values = Make(Kind::kDistinct, inside, "", Expression());
    Expect(")");
    return Make(Kind::kCall, first, std::move(name), std::move(values));
  }
  Term value = Expression();
  Expect("AS");
  constexpr auto kSqlTypes =
      std::to_array<std::pair<std::string_view, Type>>({{"integer", Type::kInt},
                                                        {"bigint", Type::kLong},
                                                        {"decimal", Type::kBigDecimal},
                                                        {"text", Type::kText},
                                                        {"varchar", Type::kText},
                                                        {"date", Type::kDate},
                                                        {"timestamp", Type::kDateTime}});
  std::optional<Type> type = PlainType(Peek());
  for (const auto& [spelling, meaning] : kSqlTypes) {
    if (Peek().Is(spelling)) type = meaning;
  }
  if (!type) throw Unexpected("a type such as long, decimal, double, text or date");
  Take();
  Expect(")");
  Term cast = Make(Kind::kCast, first, "", std::move(value));
  cast.type = std::make_shared<const Field>(Field{.type = *type});
  return cast;
}

Term TermParser::Case() {
  const Location first = tokens_[at_ - 1].at;
  std::vector<Term> operands(2);
  if (!Peek().Is("WHEN")) operands[0] = Expression();
  Expect("WHEN");
  do {
    operands.push_back(Expression());
    Expect("THEN");
    operands.push_back(Expression());
  } while (Accept("WHEN"));
  if (Accept("ELSE")) operands[1] = Expression();
  Expect("END");
  return MakeOf(Kind::kCase, first, "", std::move(operands));
}

// The term for ['key'#value, ...] has the text "#". The term for [key, value, ...] has no text.
Term TermParser::Map() {
  const Location first = Take().at;
  if (Peek().kind != Token::Kind::kString || !Peek(1).Is("#")) {
    return MakeOf(Kind::kMap, first, "", Arguments("]"));
  }
  std::vector<Term> items;
  do {
    if (Peek().kind != Token::Kind::kString) throw Unexpected("a key in quotes");
    items.push_back(Primary());
    Expect("#");
    items.push_back(Expression());
  } while (Accept(","));
  Expect("]");
  return MakeOf(Kind::kMap, first, "#", std::move(items));
}

Term TermParser::Primary() {
  const Token& token = Peek();
  if (token.kind == Token::Kind::kName) return Named();
  if (IsColumn(token)) return Column();
  if (token.kind == Token::Kind::kNumber) return Make(Kind::kNumber, token.at, Take().text);
  if (token.kind == Token::Kind::kString) return Make(Kind::kString, token.at, Take().text);
  if (token.Is("[")) return Map();
  if (Accept("{")) {
    std::vector<Term> items = Arguments("}");
    return MakeOf(Kind::kBag, token.at, "", std::move(items));
  }
  if (!Accept("(")) throw Unexpected("an expression");
  std::vector<Term> items = Arguments(")");
  const bool only_groups = items.size() == 1 && (sql_ || !IsLiteral(items[0])) &&
                           items[0].kind != Kind::kStar && items[0].kind != Kind::kRange;
  return only_groups ? std::move(items[0]) : MakeOf(Kind::kTuple, token.at, "", std::move(items));
}

Schema TermParser::FieldsUntil(std::string_view closer) {
  if (Accept(closer)) return {};
  Schema fields = Fields();
  Expect(closer);
  return fields;
}

std::optional<Field> TermParser::TypeIfAny() {
  const Nesting nesting(*this);
  if (const auto plain = PlainType(Peek())) {
    Take();
    return Field{.type = *plain};
  }
  const auto opens = [&](std::string_view keyword, std::string_view bracket) {
    if (Peek(1).Is(bracket)) Accept(keyword);
    return Accept(bracket);
  };
  if (opens("tuple", "(")) return Field{.type = Type::kTuple, .children = FieldsUntil(")")};
  if (opens("map", "[")) {
    Field map{.type = Type::kMap, .children = FieldsUntil("]")};
    if (map.children.size() > 1) throw tokens_[at_ - 1].at.Fail("a map has one type, that of its values");
    return map;
  }
  if (!opens("bag", "{")) return std::nullopt;
  Field bag{.type = Type::kBag, .children = FieldsUntil("}")};
  if (bag.children.size() == 1 && bag.children[0].type == Type::kTuple) {
    Field tuple = std::move(bag.children[0]);
    if (!SameIgnoringAsciiCase(tuple.name, "null")) bag.tuple_name = tuple.name;
    bag.children = std::move(tuple.children);
  }
  return bag;
}

Field TermParser::FieldDefinition() {
  if (!Peek(1).Is(":")) {
    if (auto nameless = TypeIfAny()) return *std::move(nameless);
  }
  std::string name = Expect(Token::Kind::kName, "a field's name").text;
  if (!Accept(":")) return {.name = std::move(name)};
  std::optional<Field> field = TypeIfAny();
  if (!field) {
    std::vector<std::string> types = {"tuple()", "bag{}", "map[]"};
    for (const Type type : kPlainTypes) types.emplace_back(TypeName(type));
    throw Suggest(Unexpected("a type"), Peek().Is("string") ? "chararray" : Peek().text, types);
  }
  field->name = std::move(name);
  return *std::move(field);
}

Schema TermParser::Fields() {
  std::set<std::string> names;
  return List([&] {
    const Location at = Peek().at;
    Field field = FieldDefinition();
    if (!field.name.empty() && !names.insert(field.name).second) {
      throw at.Fail("two fields are named '{}'", field.name);
    }
    return field;
  });
}

Schema TermParser::AsClause() {
  const Location first = Peek().at;
  Schema fields = Accept("(") ? FieldsUntil(")") : Schema{FieldDefinition()};
  NameUnnamed(fields, Since(first));
  return fields;
}

}  // namespace tenon::pig
