#include "planner/pig/scope.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "exec/expr/comparison.h"
#include "exec/expr/java_pattern.h"
#include "exec/expr/operators.h"
#include "exec/functions/bag_operators.h"
#include "exec/functions/functions.h"
#include "planner/logical/builders.h"
#include "planner/pig/binder.h"
#include "planner/pig/schemas.h"
#include "storage/base/ascii.h"
#include "storage/base/words.h"

namespace tenon::pig {
namespace {

using Kind = Term::Kind;

template <typename Integer>
std::optional<Integer> ParseWhole(std::string_view digits) {
  Integer number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return error == std::errc() && end == digits.data() + digits.size() ? std::optional(number) : std::nullopt;
}

ExprPtr AsJavaPattern(const ExprPtr& pattern) {
  if (pattern->type() != Type::kText || !pattern->constant() || pattern->constant()->is_null())
    return pattern;
  return Expr::Constant(Value::Text(PatternOfConstantMatch(pattern->constant()->bytes())));
}

std::string Called(const std::string& name) { return name.empty() ? "this" : "'" + Printable(name) + "'"; }

std::optional<Schema> Known(const Schema& children) {
  return children.empty() ? std::nullopt : std::optional(children);
}

// A row, a tuple or a bag, whose fields a term names. `schema` is null if they are unknown.
struct Owner {
  const std::string& name;
  const Schema* schema;
  const FieldIndex* index = nullptr;
};

Owner OwnerOf(const Row& row) { return {row.name(), row.schema() ? &*row.schema() : nullptr, row.index()}; }

Error NoField(const Term& name, const Owner& owner, std::vector<std::string> others = {}) {
  Error error = name.at.Fail("{} has no field '{}'", Called(owner.name), name.text);
  if (owner.schema == nullptr)
    return std::move(error).Help("it has no schema: name its fields with AS, or use $0, $1, ...");
  const bool prefixed = name.text.find("::") != std::string::npos;
  std::vector<std::string> names = prefixed ? std::vector<std::string>() : FieldNames(*owner.schema);
  for (const Field& field : *owner.schema) {
    if (prefixed && !field.name.empty()) names.push_back(field.name);
  }
  names.insert(names.end(), others.begin(), others.end());
  return Suggest(std::move(error), name.text, names);
}

// The place among the fields of `owner` that a name or a position stands for.
uint32_t PositionOf(const Term& column, const Owner& owner) {
  if (column.kind == Kind::kName) {
    const auto found = owner.schema != nullptr
                           ? FindField(*owner.schema, {column.text, column.at}, owner.index)
                           : std::nullopt;
    if (!found) throw NoField(column, owner);
    return *found;
  }
  if (column.kind != Kind::kPosition) throw column.at.Fail("expected a field's name or position");
  const uint32_t position = ParseWhole<uint32_t>(column.text).value_or(UINT32_MAX);
  if (owner.schema != nullptr && position >= owner.schema->size()) {
    throw column.at.Fail("{} has no field ${}", Called(owner.name), Printable(column.text))
        .Note("it has {}, and positions count from $0", FormatCount(owner.schema->size(), "field"));
  }
  if (position >= kMaxFields) throw column.at.Fail("a position must be below {}", FormatCount(kMaxFields));
  return position;
}

// The positions that a column, a range or `*` covers. Without a schema the end may be open: then only the
// first is given.
struct Span {
  std::vector<uint32_t> positions;
  bool open = false;
};

Span SpanOf(const Term& term, const Owner& owner) {
  if (term.kind != Kind::kRange && term.kind != Kind::kStar) return {{PositionOf(term, owner)}};
  const auto end = [&](size_t which) -> std::optional<uint32_t> {
    if (term.kind == Kind::kStar || term.operands[which].kind == Kind::kAbsent) return std::nullopt;
    return PositionOf(term.operands[which], owner);
  };
  const uint32_t first = end(0).value_or(0);
  const std::optional<uint32_t> last = end(1);
  if (!last && owner.schema == nullptr) return {{first}, true};
  if (last && *last < first) throw term.at.Fail("this range ends before it starts");
  return {ColumnRange(first, (last ? *last + 1 : owner.schema->size()) - first)};
}

std::vector<uint32_t> ProjectedPositions(const Term& term, const Owner& owner) {
  std::vector<uint32_t> positions;
  for (const Term& column : std::span(term.operands).subspan(1)) {
    const Span span = SpanOf(column, owner);
    if (span.open) throw column.at.Fail("{} has no schema, so this range needs an end", Called(owner.name));
    positions.insert(positions.end(), span.positions.begin(), span.positions.end());
    if (positions.size() > kMaxFields) throw term.at.Fail("this takes more than {} fields", kMaxFields);
  }
  return positions;
}

}  // namespace

ExprPtr NumberConstant(const std::string& written) {
  constexpr std::array<std::pair<std::string_view, Type>, 4> kSuffixes = {
      {{"l", Type::kLong}, {"f", Type::kFloat}, {"bi", Type::kBigInteger}, {"bd", Type::kBigDecimal}}};
  const std::string text = AsciiLower(written);
  for (const auto& [suffix, type] : kSuffixes) {
    if (text.ends_with(suffix)) return NumberLiteral(type, written.substr(0, text.size() - suffix.size()));
  }
  if (text.find_first_of(".e") != std::string::npos) return NumberLiteral(Type::kDouble, text);
  return NumberLiteral(ParseWhole<int32_t>(text) ? Type::kInt : Type::kLong, text);
}

Row::Row(const Relation& relation)
    : name_(relation.alias), schema_(relation.schema), delimiter_(relation.delimiter) {
  if (delimiter_) lines_ = plan::ColumnsOf(relation.node->schema());
}

Row::Row(const ExprPtr& bag) : name_(bag->field().name), schema_(Known(bag->field().children)), bag_(bag) {}

ExprPtr Row::Whole() const {
  if (delimiter_) return SplitLines(lines_, *delimiter_);
  return bag_ ? WholeElement(bag_) : Expr::Column(0, {.type = Type::kTuple});
}

const FieldIndex* Row::index() const {
  if (schema_ && !index_) index_.emplace(*schema_);
  return index_ ? &*index_ : nullptr;
}

ExprPtr Row::At(uint32_t position) const {
  if (delimiter_) return FieldOfLines(lines_, *delimiter_, position);
  if (!schema_) return bag_ ? Element(bag_, position) : Renamed(Project(Whole(), {position}), "");
  ExprPtr& column = columns_[position];
  if (column == nullptr) column = bag_ ? Element(bag_, position) : Expr::Column(*schema_, position);
  return column;
}

std::vector<Part> Row::All() const {
  if (!schema_) return {{Whole(), true}};
  std::vector<Part> parts;
  for (uint32_t i = 0; i < schema_->size(); ++i) parts.push_back({At(i)});
  return parts;
}

Exprs ValuesOf(const std::vector<Part>& parts) {
  Exprs values;
  for (const Part& part : parts) values.push_back(part.value);
  return values;
}

Scope Scope::Inside(const ExprPtr& bag) const {
  Scope inner(binder_, Row(bag));
  inner.outer_ = this;
  return inner;
}

ExprPtr Scope::FindName(const Term& name) const {
  if (const auto local = locals_.find(name.text); local != locals_.end()) return local->second;
  if (outer_ != nullptr) {
    // In Pig a block's plain values hide the fields of its bags, but its bags do not.
    const auto local = outer_->locals_.find(name.text);
    if (local != outer_->locals_.end() && local->second->type() != Type::kBag) return local->second;
  }
  if (const auto found =
          row_.schema() ? FindField(*row_.schema(), {name.text, name.at}, row_.index()) : std::nullopt) {
    return row_.At(*found);
  }
  return outer_ == nullptr ? nullptr : outer_->FindName(name);
}

Error Scope::UnknownName(const Term& name) const {
  if (binder_.Defines(name.text)) {
    return name.at.Fail("'{}' is a relation, and not a field of {}", name.text, Called(row_.name()))
        .Help("if it has one row, use one of its fields as a value: {}.$0", name.text);
  }
  std::vector<std::string> locals;
  for (const auto& local : (outer_ == nullptr ? this : outer_)->locals_) locals.push_back(local.first);
  return NoField(name, OwnerOf(row_), std::move(locals));
}

ExprPtr Scope::Projection(const Term& term) const {
  const Term& whole = term.operands[0];
  if (whole.kind == Kind::kName && FindName(whole) == nullptr && binder_.Defines(whole.text)) {
    const Relation relation = Tupled(binder_.Find({whole.text, whole.at}));
    const std::vector<uint32_t> positions =
        ProjectedPositions(term, {whole.text, relation.schema ? &*relation.schema : nullptr});
    if (!relation.schema) return Project(binder_.Scalar(relation, 0, whole.text, term.at), positions);
    if (positions.size() > 1) throw term.at.Fail("a relation gives one field at a time as a scalar");
    return binder_.Scalar(relation, positions[0], whole.text, term.at)
        ->WithField((*relation.schema)[positions[0]]);
  }
  const ExprPtr value = Bind(whole);
  if (value->type() != Type::kTuple && value->type() != Type::kBag && value->type() != Type::kBytes) {
    throw term.at.Fail("only a tuple or a bag has fields, and {} is of type {}", Called(value->field().name),
                       TypeName(value->type()));
  }
  const Schema& fields = value->field().children;
  const FieldIndex* index =
      whole.operands.empty() ? &inner_fields_.try_emplace(value, fields).first->second : nullptr;
  return Project(value,
                 ProjectedPositions(term, {value->field().name, fields.empty() ? nullptr : &fields, index}));
}

ExprPtr Scope::Call(const Term& term) const {
  const std::vector<Part> parts = Expand(term.operands);
  if (ExprPtr python = binder_.CallIfPython({term.text, term.at}, parts)) return python;
  const FunctionSpec called = binder_.Function({term.text, term.at});
  if (std::ranges::none_of(parts, &Part::open)) {
    return CallFunction(called.name.text, ValuesOf(parts), called.arguments);
  }
  const std::string name = called.name.text.substr(called.name.text.rfind('.') + 1);
  if (name == "TOTUPLE") return Spliced(parts);
  if (name == "TOBAG") return BagOfFields(Spliced(parts));
  if (name == "SIZE" || name == "ARITY") return CallFunction(name, {Spliced(parts)});
  throw Error("{} has no schema, so {} needs its arguments spelled out", Called(row_.name()), name);
}

ExprPtr Scope::Constructor(const Term& term) const {
  const std::vector<Part> parts = Expand(term.operands);
  const Exprs items = ValuesOf(parts);
  const Type type = term.kind == Kind::kTuple ? Type::kTuple
                    : term.kind == Kind::kBag ? Type::kBag
                                              : Type::kMap;
  const bool literal = std::ranges::all_of(items, [&](const ExprPtr& item) {
    return item->constant() &&
           (type == Type::kTuple || (type == Type::kBag ? item->type() == Type::kTuple : term.text == "#"));
  });
  if (literal) return NestedLiteral(type, items);
  if (std::ranges::any_of(parts, &Part::open)) {
    if (type == Type::kMap)
      throw Error("{} has no schema, so spell out the keys and values", Called(row_.name()));
    return type == Type::kTuple ? Spliced(parts) : BagOfFields(Spliced(parts));
  }
  return type == Type::kTuple ? ToTuple(items) : type == Type::kBag ? ToBag(items) : ToMap(items);
}

ExprPtr Scope::Binary(const Term& term) const {
  const ExprPtr left = Bind(term.operands[0]);
  const ExprPtr right = Bind(term.operands[1]);
  if (const size_t which = kArithmeticSymbols.find(term.text); which != std::string_view::npos) {
    return Calculate(static_cast<Arithmetic>(which), left, right);
  }
  const auto* const comparison = std::ranges::find(kComparisonSymbols, term.text);
  if (comparison == kComparisonSymbols.end()) return Matches(left, AsJavaPattern(right));
  return Compare(static_cast<Comparison>(comparison - kComparisonSymbols.begin()), left, right);
}

ExprPtr Scope::Conditional(const Term& term) const {
  const Exprs parts = BindAll(term.operands);
  if (term.kind == Kind::kBincond) return Bincond(parts[0], parts[1], parts[2]);
  Exprs whens;
  Exprs thens;
  for (size_t i = 2; i < parts.size(); ++i) (i % 2 == 0 ? whens : thens).push_back(parts[i]);
  return Case(parts[0], whens, thens, parts[1]);
}

Exprs Scope::BindAll(const std::vector<Term>& terms) const {
  Exprs exprs;
  for (const Term& term : terms) exprs.push_back(Bind(term));
  return exprs;
}

ExprPtr Scope::Build(const Term& term) const {
  const auto operand = [&] { return Bind(term.operands[0]); };
  switch (term.kind) {
    case Kind::kAbsent:
      return nullptr;
    case Kind::kNull:
      return Expr::Constant({});
    case Kind::kBoolean:
      return Expr::Constant(Value::Bool(term.text == "true"));
    case Kind::kNumber:
      return NumberConstant(term.text);
    case Kind::kString:
      return Expr::Constant(Value::Text(term.text));
    case Kind::kName:
      if (ExprPtr found = FindName(term)) return found;
      throw UnknownName(term);
    case Kind::kPosition:
      return row_.At(PositionOf(term, OwnerOf(row_)));
    case Kind::kCall:
      return Call(term);
    case Kind::kTuple:
    case Kind::kBag:
    case Kind::kMap:
      return Constructor(term);
    case Kind::kProject:
      return Projection(term);
    case Kind::kLookup:
      if (term.operands[1].kind == Kind::kString) return Lookup(operand(), term.operands[1].text);
      return Expr::Constant({}, Lookup(operand(), "")->field());
    case Kind::kCast:
      return Cast(operand(), *term.type);
    case Kind::kNegate:
      return Negate(operand());
    case Kind::kBinary:
      return Binary(term);
    case Kind::kIn: {
      const Exprs all = BindAll(term.operands);
      return In(all[0], {all.begin() + 1, all.end()});
    }
    case Kind::kIsNull:
      return IsNull(operand());
    case Kind::kNot:
      return Not(operand());
    case Kind::kAnd:
      return And(BindAll(term.operands));
    case Kind::kOr:
      return Or(BindAll(term.operands));
    case Kind::kBincond:
    case Kind::kCase:
      return Conditional(term);
    case Kind::kDistinct:
    case Kind::kStar:
    case Kind::kRange:
      break;
  }
  throw Error("this stands for several fields, where one value is needed");
}

ExprPtr Scope::Bind(const Term& term) const {
  return term.at.Blaming([&] {
    ExprPtr expr = Build(term);
    if (expr != nullptr && !expr->column()) CheckSize(expr->field().children, term.at);
    return expr;
  });
}

ExprPtr Scope::BindCondition(const Term& term) const {
  return term.at.Blaming([&] { return Condition(Bind(term)); });
}

std::vector<Part> Scope::Expand(const Term& term) const {
  if (term.kind != Kind::kStar && term.kind != Kind::kRange) return {{Bind(term)}};
  const Span span = SpanOf(term, OwnerOf(row_));
  if (span.open) return {{FieldsFrom(row_.All()[0].value, span.positions[0]), true}};
  std::vector<Part> parts;
  for (const uint32_t position : span.positions) parts.push_back({row_.At(position)});
  return parts;
}

std::vector<Part> Scope::Expand(const std::vector<Term>& terms) const {
  std::vector<Part> parts;
  for (const Term& term : terms) {
    for (Part& part : Expand(term)) parts.push_back(std::move(part));
    if (parts.size() > kMaxFields)
      throw term.at.Fail("this list has more than {} fields", FormatCount(kMaxFields));
  }
  return parts;
}

}  // namespace tenon::pig
