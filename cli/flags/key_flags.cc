#include "cli/flags/key_flags.h"

#include <string>
#include <utility>
#include <vector>

#include "cli/flags/input_flags.h"
#include "cli/flags/store_operands.h"
#include "exec/scan/look_up.h"
#include "exec/scan/stored_table.h"
#include "planner/logical/builders.h"
#include "planner/logical/specs.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/text/column_names.h"

namespace tenon::cli {

plan::NodePtr ListedKeys(const Invocation& call, plan::Job& job, const Relation& relation) {
  RequireKey(relation);
  const std::string operand = *call.Text("--keys");
  const bool named = IsStored(operand) || HasHeader(call, InputSide::kOnly);
  std::vector<std::string> names = relation.KeyNames();
  std::vector<DeclaredColumn> types;
  for (size_t i = 0; i < names.size(); ++i) {
    if (!named) names[i] = fmt::format("c{}", i + 1);
    if (relation.key[i].type != Type::kBytes) types.push_back({names[i], relation.key[i].type});
  }
  const Input input = Inputs(call, job).OpenAsOne({operand}, names, types);
  const Schema& schema = input.table->schema();
  if (!named && schema.size() != names.size()) {
    throw Error("the key of @{} has {}, and this file has {}", relation.name,
                FormatCount(names.size(), "column"), FormatCount(schema.size()))
        .At(input.table->name())
        .Help("with no header, the file must have just the columns of the key, in its order");
  }
  const std::vector<uint32_t> columns = ResolveColumns(schema, names, input.table->name());
  for (size_t i = 0; i < columns.size(); ++i) {
    const Type type = schema[columns[i]].type;
    if (SameEncoding({{.type = type}}, {relation.key[i]})) continue;
    throw Error("column '{}' is {} in @{}, and {} in the keys", Printable(names[i]),
                StoredTypeName(relation.key[i].type), relation.name, StoredTypeName(type))
        .At(input.table->name())
        .Help("give the keys the relation's types, or write them to a delimited file first");
  }
  return plan::Pick(plan::Scan(input.ref, schema), columns);
}

FlagGroup KeyChoiceFlags() {
  return {"Keys",
          {{"--keys", "FILE", "Find the keys in this file, which has the key's columns"},
           {"--from", "KEY", "Find this key and those after it"},
           {"--to", "KEY", "Find this key and those before it"}}};
}

void CheckKeyChoice(const Invocation& call) {
  const bool ranged = call.Has("--from") || call.Has("--to");
  const int ways = (call.operands().size() > 1 ? 1 : 0) + (ranged ? 1 : 0) + (call.Has("--keys") ? 1 : 0);
  if (ways == 1) return;
  throw Error("{}", ways == 0 ? "get needs KEY" : "the keys are given in more than one way")
      .Help("give the keys as arguments, or --keys FILE, or --from KEY and --to KEY");
}

plan::NodePtr ChosenRows(const Invocation& call, plan::Job& job, const plan::TableRef& ref) {
  const TablePtr table = job.Open(ref);
  const bool ranged = call.Has("--from") || call.Has("--to");
  if (!ranged && !call.Has("--keys")) return plan::Scan(ref, table->schema());
  const Relation& relation = RelationOf(*table);
  if (ranged) {
    KeyRanges ranges = UnionOf({KeysBetween(relation, call.Text("--from"), call.Text("--to"))});
    return plan::Scan(plan::NewTable(plan::KeyRangeTableSpec{ref, std::move(ranges)}), table->schema());
  }
  const plan::NodePtr keys = ListedKeys(call, job, relation);
  return plan::Join({plan::Scan(ref, table->schema()), keys},
                    {.sides = {{table->name(), plan::KeyColumns(relation.key)},
                               {*call.Text("--keys"), FirstColumns(relation.key.size())}},
                     .kind = JoinKind::kSemi,
                     .strategy = JoinStrategy::kMerge,
                     .order = JoinOrder::kByKey,
                     .nulls_equal = true});
}

}  // namespace tenon::cli
