#include "planner/job/run_stage.h"

namespace tenon::plan {

JoinMonitors NewMonitors(Context& context, const physical::Stage& stage) {
  JoinMonitors monitors;
  for (const physical::Join& join : stage.joins)
    monitors.push_back(std::make_shared<JoinMonitor>(context, join.monitor));
  return monitors;
}

std::vector<SinkPtr> RunStage(const physical::Stage& stage, const StageBindings& bindings,
                              FunctionRef<SinkPtr(uint32_t)> sink_at) {
  Context& context = bindings.context;
  Reservation buffers(context.budget());
  buffers.Resize(stage.buffer_bytes);
  context.progress().spill_expected += stage.expected_spill_bytes;

  std::vector<SinkPtr> sinks = {sink_at(stage.sink)};
  for (size_t join = 0; join < stage.joins.size(); ++join) {
    for (size_t i = 0; i < stage.joins[join].inputs.size(); ++i) {
      const physical::Join::Input& input = stage.joins[join].inputs[i];
      if (!input.unmatched_sink) continue;
      Sink& side_output = *sinks.emplace_back(sink_at(*input.unmatched_sink));
      side_output.Open(context, {input.unmatched_schema});
      bindings.monitors[join]->input(i).SendUnmatchedTo(side_output, input.unmatched_schema.size());
    }
  }
  Drain(context, BuildOperators(stage.root, bindings), {stage.root.schema, stage.ordered, stage.share_bytes},
        *sinks[0]);
  for (const SinkPtr& side_output : std::span(sinks).subspan(1)) side_output->Finish();
  return sinks;
}

}  // namespace tenon::plan
