#include "planner/physical/json_marks.h"

#include <algorithm>

#include "planner/logical/specs.h"
#include "storage/formats/format.h"

namespace tenon::plan {
namespace {

bool TakesJsonMarks(const SinkRef& sink) {
  const auto* file = std::get_if<FileSinkSpec>(&sink->is);
  return file != nullptr && FormatNamed(file->format).takes_json_marks;
}

void AskScans(physical::Node& node, const std::vector<TableRef>& tables, Catalog& catalog) {
  if (auto* scan = std::get_if<physical::Scan>(&node.op))
    scan->spec.json_marks = catalog.TableOf(tables[scan->table]).gives_json_marks();
  for (physical::Node& input : node.inputs) AskScans(input, tables, catalog);
}

}  // namespace

// The rows of one stage may reach the sink of a later one, so the stages are not told apart.
void AskForJsonMarks(physical::Plan& plan, Catalog& catalog) {
  if (std::ranges::none_of(plan.sinks, TakesJsonMarks)) return;
  for (physical::Stage& stage : plan.stages) AskScans(stage.root, plan.tables, catalog);
}

bool HasJsonMarks(const physical::Node& node) {
  const auto* scan = std::get_if<physical::Scan>(&node.op);
  return scan != nullptr ? scan->spec.json_marks : std::ranges::any_of(node.inputs, HasJsonMarks);
}

}  // namespace tenon::plan
