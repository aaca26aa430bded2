#include "planner/physical/planner.h"

#include "planner/physical/json_marks.h"
#include "planner/physical/memory_plan.h"
#include "planner/physical/pass_through.h"
#include "planner/physical/scan_bounds.h"
#include "planner/physical/stage_planner.h"

namespace tenon::plan {

physical::Plan PlanPhysical(std::span<const Output> stages, Catalog& catalog, Context& context) {
  physical::Plan plan;
  const auto table_at = [&](uint32_t table) -> const Table& { return catalog.TableOf(plan.tables[table]); };
  for (const Output& output : stages) {
    const StageMemory memory = PlanMemory(output, catalog, context);
    physical::Stage stage{.ordered = output.plan->ordered(),
                          .buffer_bytes = memory.buffer_bytes,
                          .share_bytes = memory.share_bytes};
    StagePlanner planner(catalog, context, plan, stage, memory);
    stage.sink = planner.Place(output.sink);
    stage.root = planner.Plan(*output.plan);
    BoundScans(stage.root, table_at, context);
    plan.stages.push_back(std::move(stage));
  }
  AskForJsonMarks(plan, catalog);
  for (physical::Stage& stage : plan.stages)
    UsePassThrough(stage, catalog.SinkOf(plan.sinks[stage.sink]), table_at);
  return plan;
}

}  // namespace tenon::plan
