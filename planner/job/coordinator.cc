#include "planner/job/coordinator.h"

#include <algorithm>
#include <bit>
#include <filesystem>
#include <random>

#include "exec/exchange/portable_value.h"
#include "planner/cluster/cutter.h"
#include "planner/cluster/step_builder.h"
#include "storage/base/words.h"
#include "storage/text/iso_8601.h"

namespace tenon::plan {
namespace {

// The nodes may be in other time zones than this machine.
std::string NameOfZone(const std::string& chosen) {
  const TimeZone zone = TimeZone::NamedOrLocal(chosen);
  if (!zone.name().empty()) return std::string(zone.name());
  std::array<char, kMaxIsoChars> text{};
  return {text.data(), PutOffset(text.data(), zone.At(0).offset_seconds(), ":")};
}

// Each output that any fragment of `step` has. A survey sends nothing to its side outputs.
std::map<uint32_t, const cluster::Output*> OutputsOf(const cluster::Step& step) {
  std::map<uint32_t, const cluster::Output*> outputs;
  for (const cluster::Fragment& fragment : step.fragments) {
    for (const auto& [number, output] : fragment.outputs) {
      if (!step.survey) outputs.emplace(number, &output);
    }
  }
  return outputs;
}

const cluster::Fragment& FragmentOfTask(const cluster::Step& step, uint32_t task) {
  auto fragment = step.fragments.begin();
  while (task >= fragment->tasks) task -= fragment++->tasks;
  return *fragment;
}

void DeclareDecimals(cluster::Fragment& fragment, const std::map<uint32_t, Schema>& declared) {
  physical::Stage& stage = fragment.stage;
  if (declared.contains(stage.sink)) stage.root.schema = declared.at(stage.sink);
  for (const auto& [of, sink] : fragment.side_outputs) {
    if (declared.contains(sink)) stage.joins[of.join].inputs[of.input].unmatched_schema = declared.at(sink);
  }
}

}  // namespace

Coordinator::Coordinator(Owner owner, const physical::Plan& plan)
    : owner_(std::move(owner)),
      plan_(plan),
      steps_(cluster::CutIntoSteps(plan, owner_.catalog, owner_.context.settings(), owner_.cluster.tasks())),
      task_settings_(owner_.context.settings()) {
  task_settings_.time_zone = NameOfZone(task_settings_.time_zone);
  std::random_device device;
  task_settings_.random_seed = std::uniform_int_distribution<uint64_t>()(device);
  for (const cluster::Step& step : steps_) {
    if (!step.survey) owner_.context.progress().input_total += cluster::BytesOf(step.fragments);
    for (const auto& [number, output] : OutputsOf(step)) {
      if (const auto* parts = std::get_if<cluster::Parts>(output))
        owner_.catalog.Provide(plan.sinks[number], std::make_shared<cluster::PartFolder>(parts->files));
    }
  }
}

std::vector<SinkPtr> Coordinator::RunStage(uint32_t stage, const JoinMonitors& monitors) {
  std::vector<SinkPtr> finished;
  for (uint32_t number = 0; number < steps_.size(); ++number) {
    if (steps_[number].stage == stage) RunStep(number, monitors, finished);
  }
  return finished;
}

void Coordinator::RunStep(uint32_t number, const JoinMonitors& monitors, std::vector<SinkPtr>& finished) {
  cluster::Step& step = steps_[number];
  OpenOutputs(step);
  const uint32_t tasks = cluster::CountTasks(step.fragments);
  if (step.survey) surveys_[number] = {std::vector<KeySample>(tasks), std::vector<uint64_t>(tasks)};
  const File collected = File::Anonymous(owner_.context.settings().temp_folder);
  std::vector<uint32_t> reported;
  std::map<uint32_t, std::vector<Warnings::Entry>> warnings;  // The earliest task's example is the first.
  owner_.cluster.Run(RequestFor(number), owner_.stop, [&](std::string_view frame) {
    if (DestinationOf(frame) == kToCoordinator) return collected.Write(frame);
    cluster::TaskReport report = cluster::ReadReport(frame.substr(kFrameHeaderBytes));
    reported.push_back(report.task);
    if (!step.survey) warnings[report.task] = std::move(report.warnings);
    Take(number, std::move(report), monitors);
  });
  std::ranges::sort(reported);
  if (reported != ColumnRange(0, tasks)) {
    throw Error("the cluster gave {} for the {} of stage {}, so rows may be missing",
                FormatCount(reported.size(), "report"), FormatCount(tasks, "task"), number + 1)
        .Help("run the job again");
  }
  for (const auto& [task, entries] : warnings) {
    for (const Warnings::Entry& entry : entries)
      owner_.context.warnings().Add(entry.subject, entry.event, entry.count, entry.example);
  }
  CountBroadcastRows(monitors);
  FinishOutputs(step, ReceivedBlocks(collected), finished);
}

// Opens the sinks that take the tasks' reports, and fills in what the cutter could not know of the outputs.
void Coordinator::OpenOutputs(cluster::Step& step) {
  if (step.digits) {
    for (cluster::Fragment& fragment : step.fragments)
      DeclareDecimals(fragment, surveys_.at(*step.digits).declared);
  }
  for (const auto& [number, output] : OutputsOf(step)) {
    if (const auto* parts = std::get_if<cluster::Parts>(output))
      SinkAt(number)->Open(owner_.context, {parts->schema});
    if (std::holds_alternative<KeyCountRules>(*output)) SinkAt(number)->Open(owner_.context, {});
  }
  if (step.survey) return;

  std::vector<const KeySample*> samples;
  for (const uint32_t survey : step.samples) {
    for (const KeySample& sample : surveys_.at(survey).samples) samples.push_back(&sample);
  }
  for (cluster::Fragment& fragment : step.fragments) {
    for (auto& [number, output] : fragment.outputs) {
      if (auto* parts = std::get_if<cluster::Parts>(&output))
        parts->files = dynamic_cast<cluster::PartFolder&>(*SinkAt(number)).Stage();
      if (auto* exchange = std::get_if<ExchangeSpec>(&output); exchange != nullptr && !samples.empty())
        exchange->bounds = BoundsOf(samples, exchange->partitions);
    }
  }
}

cluster::StepRequest Coordinator::RequestFor(uint32_t number) const {
  const cluster::Step& step = steps_[number];
  cluster::Program program{.survey = step.survey,
                           .settings = task_settings_,
                           .working_folder = std::filesystem::current_path(),
                           .store_folder = owner_.store.folder()};
  for (const auto& [place, value] : owner_.context.scalars()) {
    std::vector<std::string>& tokens = program.scalars[place];
    WriteTokens(value.get(), [&](std::string_view token) { tokens.emplace_back(token); });
  }

  const auto* exchange = std::get_if<ExchangeSpec>(&step.destination());
  cluster::StepRequest request{number, exchange != nullptr ? exchange->all_partitions() : 0};
  for (const cluster::Fragment& fragment : step.fragments) {
    program.fragment = fragment;
    program.offsets.clear();
    for (const cluster::Offset& offset : fragment.offsets)
      program.offsets[offset.scalar] = OffsetsOf(offset, fragment.tasks);
    auto& set = request.sets.emplace_back(cluster::StepRequest::TaskSet{
        WriteProgram(program), fragment.tasks, !cluster::RunsUsersCode(fragment.stage.root)});
    for (const auto& [place, input] : fragment.inputs) {
      if (const auto* read = std::get_if<cluster::ExchangeInput>(&input))
        set.reads.push_back({read->step, read->first_partition, read->broadcast});
    }
    program.first_task += fragment.tasks;
  }
  return request;
}

std::vector<int64_t> Coordinator::OffsetsOf(const cluster::Offset& offset, uint32_t tasks) const {
  std::vector<int64_t> offsets;
  uint64_t total = 0;
  for (uint32_t task = 0; task < offset.first_task + tasks; ++task) {
    if (task >= offset.first_task) offsets.push_back(static_cast<int64_t>(total));
    total += offset.totals ? surveys_.at(*offset.totals).totals[task] : 1;
  }
  return offsets;
}

void Coordinator::Take(uint32_t number, cluster::TaskReport report, const JoinMonitors& monitors) {
  const cluster::Step& step = steps_[number];
  ++owner_.costs.tasks;
  owner_.costs.spilled_bytes += report.spilled_bytes;
  owner_.costs.peak_memory_bytes = std::max(owner_.costs.peak_memory_bytes, report.peak_memory_bytes);
  if (step.survey) {
    cluster::TaskReport::OfOutput& result = report.outputs.at(step.output);
    surveys_[number].samples[report.task] = std::move(result.sample);
    surveys_[number].totals[report.task] = result.rows;
    for (const auto& [output, found] : report.outputs) {
      if (!found.declared.empty()) WidenDecimals(surveys_[number].declared[output], found.declared);
    }
    return;
  }

  const cluster::Fragment& fragment = FragmentOfTask(step, report.task);
  owner_.context.progress().input_done += fragment.bytes / fragment.tasks;
  for (const auto& [output, result] : report.outputs) {
    const cluster::Output& kind = fragment.outputs.at(output);
    if (std::holds_alternative<cluster::Parts>(kind))
      dynamic_cast<cluster::PartFolder&>(*SinkAt(output)).Add(report.task, result.files, result.rows);
    if (std::holds_alternative<KeyCountRules>(kind))
      dynamic_cast<KeyCountSink&>(*SinkAt(output)).Add(result.key_counts, report.task);
    if (const auto* numbers = std::get_if<cluster::UnmatchedNumbers>(&kind)) {
      const JoinCounts counts = std::exchange(report.joins[numbers->of.join].inputs[numbers->of.input], {});
      BroadcastCounts& all = broadcasts_.try_emplace(numbers->of, counts, result.bitmap).first->second;
      // A task that stops at a limit does not get as far as the unmatched rows.
      if (counts.unsettled > 0) all.counts = counts;
      all.unmatched.resize(std::min(all.unmatched.size(), result.bitmap.size()));
      std::ranges::transform(all.unmatched, result.bitmap, all.unmatched.begin(), std::bit_and<char>());
    }
  }
  for (size_t join = 0; join < monitors.size(); ++join) monitors[join]->Add(report.joins[join]);
  owner_.diff_counts.Add(report.diff);
}

void Coordinator::CountBroadcastRows(const JoinMonitors& monitors) {
  for (auto& [of, all] : std::exchange(broadcasts_, {})) {
    if (all.counts.unsettled == 0) {
      uint64_t alone = 0;
      for (const char bits : all.unmatched) alone += std::popcount(static_cast<uint8_t>(bits));
      const uint64_t null_key = std::min(all.counts.null_key, alone);
      all.counts = {all.counts.rows() - alone, alone - null_key, null_key};
    }
    monitors[of.join]->input(of.input).Add(all.counts);
  }
}

void Coordinator::FinishOutputs(const cluster::Step& step, const ReceivedBlocks& blocks,
                                std::vector<SinkPtr>& finished) {
  Context& context = owner_.context;
  for (const auto& [number, output] : OutputsOf(step)) {
    if (const auto* rows = std::get_if<cluster::Collected>(output)) {
      Drain(context, blocks.Scan(context, number, rows->schema.size()), {rows->schema, rows->ordered},
            *finished.emplace_back(SinkAt(number)));
    } else if (const auto* rejects = std::get_if<cluster::Rejects>(output)) {
      RejectsFile& file = owner_.catalog.RejectsAt(rejects->path);
      blocks.Scan(context, number, RejectsFile::kColumns)
          ->Produce([&](Worker& /*worker*/, const Batch& batch) {
            file.Add(batch);
            return Demand::kMore;
          });
    } else if (std::holds_alternative<cluster::Parts>(*output) ||
               std::holds_alternative<KeyCountRules>(*output)) {
      finished.emplace_back(SinkAt(number))->Finish();
    }
  }
}

}  // namespace tenon::plan
