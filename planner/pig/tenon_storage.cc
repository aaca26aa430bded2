#include "planner/pig/tenon_storage.h"

#include <algorithm>

#include "exec/expr/cast.h"
#include "planner/logical/builders.h"
#include "planner/logical/specs.h"
#include "planner/pig/schemas.h"
#include "storage/base/words.h"

namespace tenon::pig {
namespace {

std::vector<uint32_t> KeyNamed(std::string_view list, const Schema& schema, const Location& at) {
  std::vector<uint32_t> key;
  while (list.find_first_not_of(", ") != std::string_view::npos) {
    list.remove_prefix(list.find_first_not_of(", "));
    std::string name(list.substr(0, list.find(',')));
    list.remove_prefix(name.size());
    name.erase(name.find_last_not_of(' ') + 1);
    const auto column = FindField(schema, {name, at});
    if (!column)
      throw Suggest(at.Fail("there is no field '{}' for the key", Printable(name)), name, FieldNames(schema));
    key.push_back(*column);
  }
  return key;
}

LoadSpec SpecFor(const std::string& name, const FunctionSpec& function, const Relation& relation) {
  const Location& at = function.name.at;
  LoadSpec spec{.name = name, .front_end = FrontEnd::kPigLatin};
  const std::vector<std::string> names = FieldNames(relation.schema.value_or(Schema()));
  if (!relation.schema || names.size() < relation.schema->size()) {
    throw at.Fail("TenonStorage needs a name for every field").Help("name them with AS");
  }
  spec.schema = *relation.schema;
  for (size_t i = 0; i < names.size(); ++i) {
    if (IsNested(spec.schema[i].type) && !spec.schema[i].exact) {
      throw at
          .Fail("TenonStorage cannot hold the {} '{}'", TypeName(spec.schema[i].type), Printable(names[i]))
          .Help("FLATTEN it first");
    }
    spec.schema[i].name = names[i];
  }
  const auto given = [&](std::string_view flag) { return std::ranges::count(function.arguments, flag) > 0; };
  if (given("-append") + given("-replace") + given("-upsert") > 1)
    throw at.Fail("TenonStorage takes only one of '-append', '-replace' and '-upsert'");
  for (const std::string& argument : function.arguments) {
    if (argument == "-replace" || argument == "-append") {
      spec.mode = argument == "-append" ? LoadMode::kAppend : LoadMode::kReplace;
    } else if (argument == "-upsert") {
      spec.mode = LoadMode::kUpsert;
    } else if (argument == "-unique") {
      spec.unique = true;
    } else if (argument == "-union-columns") {
      spec.union_columns = true;
    } else {
      for (const uint32_t column : KeyNamed(argument, *relation.schema, at)) spec.key.push_back(column);
    }
  }
  spec.key_is_default = spec.key.empty();
  return spec;
}

}  // namespace

Schema ScriptFields(const Schema& stored, const std::optional<Schema>& as) {
  Schema fields = as.value_or(stored);
  for (size_t i = 0; i < std::min(fields.size(), stored.size()); ++i) {
    if (stored[i].type != Type::kDate || (!IsTime(fields[i].type) && fields[i].type != Type::kBytes))
      continue;
    fields[i].type = Type::kDateTime;
    fields[i].was_date = true;
    fields[i].exact = {};
  }
  return fields;
}

plan::Output StoreRelation(const std::string& name, const FunctionSpec& function, const Relation& relation) {
  LoadSpec spec = SpecFor(name, function, relation);
  Exprs columns = plan::ColumnsOf(spec.schema);
  for (ExprPtr& column : columns) {
    if (column->type() == Type::kDateTime && column->field().was_date) column = Cast(column, Type::kDate);
  }
  spec.schema = plan::FieldsOf(columns);
  const plan::NodePtr rows = plan::Project(relation.node, std::move(columns));
  return {rows, plan::NewLoadSink(rows, std::move(spec))};
}

}  // namespace tenon::pig
