#include <algorithm>

#include "exec/expr/cast.h"
#include "planner/logical/combine.h"
#include "planner/logical/project.h"
#include "planner/pig/binder.h"
#include "planner/pig/schemas.h"
#include "planner/pig/scope.h"
#include "storage/base/words.h"

namespace tenon::pig {
namespace {

// Of two names for one field, the one with fewer prefixes; of unrelated names, the first.
const std::string& MergedName(const std::string& a, const std::string& b) {
  return a.empty() || (!b.empty() && AnswersTo(a, b)) ? b : a;
}

// Where types have nothing in common, each value keeps its own, in an untyped field.
std::optional<Schema> MergedByPosition(const std::vector<Relation>& inputs) {
  for (const Relation& input : inputs) {
    if (!input.schema || input.schema->size() != inputs[0].schema->size()) return std::nullopt;
  }
  Schema merged;
  for (size_t i = 0; i < inputs[0].schema->size(); ++i) {
    std::optional<Field> common = (*inputs[0].schema)[i];
    std::string name;
    for (const Relation& input : inputs) {
      if (common) common = CommonField(*common, (*input.schema)[i]);
      name = MergedName(name, (*input.schema)[i].name);
    }
    merged.push_back(common.value_or(Field{}));
    merged.back().name = std::move(name);
  }
  return merged;
}

// The field of `schema` that is named `name`, but for prefixes on either.
std::optional<uint32_t> Counterpart(const Schema& schema, const std::string& name, const Location& at) {
  if (const auto found = FindField(schema, {name, at})) return found;
  const auto shorter =
      std::ranges::find_if(schema, [&](const Field& field) { return AnswersTo(name, field.name); });
  return shorter == schema.end() ? std::nullopt : std::optional<uint32_t>(shorter - schema.begin());
}

void MergeByName(Schema& merged, const Relation& input, const Location& at) {
  if (!input.schema ||
      std::ranges::any_of(*input.schema, [](const Field& field) { return field.name.empty(); })) {
    throw at.Fail("UNION ONSCHEMA needs a name for every field of '{}'", input.alias)
        .Help("name them with AS");
  }
  std::vector<bool> matched(input.schema->size());
  for (Field& field : merged) {
    const auto found = Counterpart(*input.schema, field.name, at);
    if (!found) continue;
    const Field& other = (*input.schema)[*found];
    std::optional<Field> common = CommonField(field, other);
    if (!common) {
      throw at.Fail("'{}' is of type {} here, but {} in an earlier input of the UNION", Printable(other.name),
                    DescribeType(other), DescribeType(field));
    }
    common->name = MergedName(field.name, other.name);
    field = *std::move(common);
    matched[*found] = true;
  }
  for (size_t i = 0; i < matched.size(); ++i) {
    if (!matched[i]) merged.push_back((*input.schema)[i]);
  }
  CheckSize(merged, at);
}

ExprPtr Widened(const ExprPtr& value, const Field& field) {
  return (field.type == Type::kBytes ? value : Cast(value, field))->WithField(field);
}

}  // namespace

Relation Binder::Apply(const syntax::Union& all) {
  const std::vector<Relation> inputs = BindAll(all.inputs);
  std::optional<Schema> schema = all.on_schema ? Schema() : MergedByPosition(inputs);
  for (size_t i = 0; all.on_schema && i < inputs.size(); ++i) {
    MergeByName(*schema, inputs[i], all.inputs[i].source.at);
  }

  std::vector<plan::NodePtr> nodes;
  for (const Relation& input : inputs) {
    const Row row(input);
    const Location& at = all.inputs[nodes.size()].source.at;
    Exprs columns;
    for (uint32_t i = 0; schema && i < schema->size(); ++i) {
      const Field& field = (*schema)[i];
      const auto position = all.on_schema ? Counterpart(*input.schema, field.name, at) : i;
      columns.push_back(position ? Widened(row.At(*position), field) : Expr::Constant({}, field));
    }
    if (!schema) columns = {input.schema ? Spliced(row.All()) : row.All()[0].value};
    nodes.push_back(plan::Project(input.node, std::move(columns)));
  }
  return {plan::Union(std::move(nodes)), std::move(schema)};
}

}  // namespace tenon::pig
