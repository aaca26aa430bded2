#include "exec/expr/cast.h"

#include <algorithm>

#include "exec/expr/convert.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/text/timestamp.h"

namespace tenon {
namespace {

bool CanCast(const Field& from, const Field& to) {
  if (IsUntyped(from.type) || IsUntyped(to.type)) return true;
  if (!IsNested(from.type) && !IsNested(to.type))
    return !(from.type == Type::kBool && IsTime(to.type)) && !(IsTime(from.type) && to.type == Type::kBool);
  return from.type == to.type && (from.children.empty() || to.children.empty() ||
                                  std::ranges::equal(from.children, to.children, CanCast));
}

// Whether every value of `from` is already a valid value of `to`. An untyped field may hold anything.
bool AlreadyIs(const Field& from, const Field& to) {
  if (from.type == Type::kNull || IsUntyped(to.type)) return true;
  if (from.type != to.type) return false;
  if (from.children.empty()) return std::ranges::all_of(to.children, IsUntyped, &Field::type);
  return to.children.empty() || std::ranges::equal(from.children, to.children, AlreadyIs);
}

bool NamesItsParts(const Field& field) {
  return field.exact && field.exact.kind != ExactType::Kind::kList &&
         field.exact.kind != ExactType::Kind::kMap;
}

// Pig knows the parts of a nested value by their positions, but a typed file knows them by their names.
bool PartsPairUp(const Field& a, const Field& b) {
  if (!a.exact || !b.exact || !IsNested(a.type)) return true;
  if (a.exact.kind != b.exact.kind || a.children.size() != b.children.size()) return false;
  return !NamesItsParts(a) || std::ranges::equal(a.children, b.children, {}, &Field::name, &Field::name);
}

void Copy(const Batch& arguments, Value* out, Arena& /*arena*/) {
  std::ranges::copy(arguments.column(0), out);
}

// fields: the field to convert to, which has the name of the value.
std::unique_ptr<Kernel> NewCast(const Expr& call, Context& context) {
  return NewConverter(call.spec().fields[0], SubjectOfCast(call), context);
}

const Function kRetype("retype", NewPlain<Copy>);
const Function kCast("cast", NewCast);
const Function kBytesToText("cast bytes to text", NewCast, {.prints_as_argument = true});

}  // namespace

ExprPtr Cast(const ExprPtr& value, const Field& to) {
  const Field& from = value->field();
  if (!CanCast(from, to)) {
    Error error("cannot cast {} to {}", DescribeType(from), DescribeType(to));
    if (from.type != Type::kBag || IsNested(to.type)) throw error;
    throw std::move(error).Help("a bag holds many values: FLATTEN it, or use an aggregate such as MAX");
  }
  Field result = to;
  result.name = from.name;
  result.pass_through = 0;
  if (result == from) return value;

  const std::string name = fmt::format("({}){{}}", TypeName(to.type));
  if (AlreadyIs(from, to)) {
    // A column's type decides how its keys are encoded, so a bare column cannot just be given another.
    if (from.type == to.type || value->constant()) return value->WithField(std::move(result));
    return Expr::Call({&kRetype, name}, {value}, std::move(result));
  }
  const bool prints_alike = from.type == Type::kBytes && to.type == Type::kText;
  return Expr::Call({.function = prints_alike ? &kBytesToText : &kCast, .label = name, .fields = {result}},
                    {value}, result);
}

ExprPtr Cast(const ExprPtr& value, Type to) {
  return value->type() == to ? value : Cast(value, Field{.type = to});
}

std::optional<Field> CommonField(const Field& a, const Field& b) {
  const bool b_wins = a.type == Type::kNull || (a.type == Type::kBytes && b.type != Type::kNull) ||
                      (IsNumber(a.type) && NumberRank(b.type) > NumberRank(a.type)) ||
                      (a.type == Type::kDate && b.type == Type::kDateTime);
  Field common = b_wins ? b : a;
  common.name = a.name;
  if (IsTime(a.type) && IsTime(b.type) && a.type != b.type) {
    common.type = TimestampType(std::max(FractionDigits(a.type), FractionDigits(b.type)),
                                HasZone(a.type) || HasZone(b.type));
  }
  if (a.type != Type::kNull && b.type != Type::kNull) ShareExactType(common, b_wins ? a : b);
  common.was_date =
      (a.was_date || a.type == Type::kNull) && (b.was_date || b.type == Type::kNull) && IsTime(common.type);
  if (b_wins || IsUntyped(b.type) || (IsNumber(a.type) && IsNumber(b.type)) ||
      (IsTime(a.type) && IsTime(b.type)))
    return common;
  if (a.type != b.type || !PartsPairUp(a, b)) return std::nullopt;
  if (a.children.size() != b.children.size()) common.children.clear();
  for (size_t i = 0; i < common.children.size(); ++i) {
    std::optional<Field> child = CommonField(a.children[i], b.children[i]);
    if (!child) return std::nullopt;
    common.children[i] = *std::move(child);
  }
  return common;
}

std::string DescribeType(const Field& field) {
  std::string inner;
  for (const Field& child : field.children) {
    if (!inner.empty()) inner += ',';
    if (NamesItsParts(field)) inner += Printable(child.name) + ':';
    inner += DescribeType(child);
  }
  if (inner.empty()) return std::string(TypeName(field.type));
  if (field.type == Type::kMap) return fmt::format("map[{}]", inner);
  return field.type == Type::kBag ? fmt::format("bag{{({})}}", inner) : fmt::format("tuple({})", inner);
}

}  // namespace tenon
