#include "planner/physical/scan_bounds.h"

#include <algorithm>

#include "exec/expr/operators.h"
#include "exec/scan/file_table.h"
#include "planner/optimizer/key_seek.h"

namespace tenon::plan {
namespace {

void Bound(physical::Node& node, const Exprs& conditions, FunctionRef<const Table&(uint32_t)> table_at,
           Context& context) {
  if (auto* scan = std::get_if<physical::Scan>(&node.op)) {
    if (conditions.empty() || !table_at(scan->table).heeds_bounds()) return;
    const auto* const files = dynamic_cast<const FileTable*>(&table_at(scan->table));
    const ExprPtr condition = And(conditions);
    for (const uint32_t column : ColumnsRead(conditions)) {
      const KeySpec key = KeyOn(node.schema, {&column, 1});
      Arena arena;
      const std::vector<Value> values = files != nullptr
                                            ? files->FolderValues(scan->spec.columns[column].first, arena)
                                            : std::vector<Value>();
      KeyRanges ranges = values.empty() ? KeysWhere(condition, key, context)
                                        : KeysAmong(values, conditions, key[0], context);
      if (ranges != KeyRanges{KeyRange()})
        scan->spec.bounds.push_back({scan->spec.columns[column].first, std::move(ranges)});
    }
    return;
  }
  Exprs below;
  if (const auto* filter = std::get_if<physical::Filter>(&node.op)) {
    below = ConditionsBelow(*filter, conditions);
  } else if (const auto* project = std::get_if<physical::Project>(&node.op)) {
    below = ConditionsBelow(*project, conditions);
  }
  for (physical::Node& input : node.inputs) Bound(input, below, table_at, context);
}

}  // namespace

void BoundScans(physical::Node& root, FunctionRef<const Table&(uint32_t)> table_at, Context& context) {
  Bound(root, {}, table_at, context);
}

}  // namespace tenon::plan
