#include "planner/cluster/fragment.h"

#include <algorithm>

#include "exec/external/python_function.h"
#include "exec/scan/stored_table.h"
#include "storage/base/hash.h"
#include "storage/base/overloaded.h"

namespace tenon::plan::cluster {
namespace {

bool CallsPython(const ExprPtr& expr) {
  if (expr == nullptr || expr->function() == nullptr) return false;
  return IsPythonCall(*expr) || std::ranges::any_of(expr->arguments(), CallsPython) ||
         std::ranges::any_of(expr->spec().captured, CallsPython);
}

}  // namespace

uint32_t CountTasks(const std::vector<Fragment>& fragments) {
  uint32_t tasks = 0;
  for (const Fragment& fragment : fragments) tasks += fragment.tasks;
  return tasks;
}

bool RunsUsersCode(const physical::Node& node) {
  const bool own = std::visit(
      Overloaded{
          [](const physical::Stream&) { return true; },
          [](const physical::Project& project) { return std::ranges::any_of(project.exprs, CallsPython); },
          [](const physical::Filter& filter) { return CallsPython(filter.condition); },
          [](const physical::Limit& limit) { return CallsPython(limit.count); },
          [](const physical::HashJoin& join) { return CallsPython(join.spec.residual); },
          [](const auto& /*no_expressions*/) { return false; }},
      node.op);
  return own || std::ranges::any_of(node.inputs, RunsUsersCode);
}

uint64_t DigestOfStored(const Table& table) { return HashBytes(RelationOf(table).Encode()); }

}  // namespace tenon::plan::cluster
