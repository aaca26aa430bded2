#pragma once

#include <memory>
#include <vector>

#include "planner/physical/operator_builder.h"

namespace tenon::plan {

using JoinMonitors = std::vector<std::shared_ptr<JoinMonitor>>;

// A monitor for each of the stage's joins.
JoinMonitors NewMonitors(Context& context, const physical::Stage& stage);

// Runs a stage in this process, and returns the sinks that it has finished: its own, and then any side
// outputs.
std::vector<SinkPtr> RunStage(const physical::Stage& stage, const StageBindings& bindings,
                              FunctionRef<SinkPtr(uint32_t)> sink_at);

}  // namespace tenon::plan
