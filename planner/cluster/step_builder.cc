#include "planner/cluster/step_builder.h"

#include <algorithm>

#include "exec/sink/decimal_sizing.h"
#include "exec/sink/file_writers.h"
#include "planner/logical/columns.h"
#include "planner/physical/stage_planner.h"

namespace tenon::plan::cluster {
namespace {

// An exchange has a piece for each pair of tasks, so past this number tasks grow instead.
constexpr uint64_t kMostTasks = 10'000;

// A survey of keys reads about one row in so many.
constexpr uint32_t kSurveyedShare = 16;

// Stops each scan of a table after the first rows of its split.
void ShortenScans(physical::Node& node, const Fragment& fragment) {
  constexpr uint64_t kLeastRows = 10'000;
  for (physical::Node& input : node.inputs) ShortenScans(input, fragment);
  const auto* scan = std::get_if<physical::Scan>(&node.op);
  if (scan == nullptr || !std::holds_alternative<TableInput>(fragment.inputs.at(scan->table))) return;
  const uint64_t rows =
      std::max(scan->estimate.value_or(Estimate()).rows / fragment.tasks / kSurveyedShare, kLeastRows);
  node = Over(std::move(node), physical::Limit{Expr::Constant(Value::Long(static_cast<int64_t>(rows)))});
}

bool NeedsDigits(const Output& output) {
  const auto* parts = std::get_if<Parts>(&output);
  return parts != nullptr && FileWriters(parts->files).sizes_decimals() &&
         DigitCounts({.children = parts->schema}).wanted();
}

}  // namespace

uint64_t BytesOf(const Flow& flow) {
  uint64_t bytes = 0;
  for (const Fragment& fragment : flow) bytes += fragment.bytes;
  return bytes;
}

Flow Apply(Flow flow, const physical::Operator& op, const std::optional<Schema>& schema) {
  for (Fragment& fragment : flow) fragment.stage.root = Over(std::move(fragment.stage.root), op, schema);
  return flow;
}

Flow Combine(std::vector<Flow> inputs, size_t main,
             FunctionRef<physical::Node(std::vector<physical::Node> trees, Fragment& fragment)> build) {
  for (Fragment& fragment : inputs[main]) {
    std::vector<physical::Node> trees;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (i == main) {
        trees.push_back(std::move(fragment.stage.root));
        continue;
      }
      const Fragment& other = inputs[i].front();
      trees.push_back(other.stage.root);
      fragment.inputs.insert(other.inputs.begin(), other.inputs.end());
      fragment.outputs.insert(other.outputs.begin(), other.outputs.end());
      fragment.side_outputs.insert(other.side_outputs.begin(), other.side_outputs.end());
      fragment.bytes += other.bytes / inputs[main].size();
    }
    fragment.stage.root = build(std::move(trees), fragment);
  }
  return std::move(inputs[main]);
}

Flow Combine(std::vector<Flow> inputs, size_t main, const physical::Node& node) {
  return Combine(std::move(inputs), main, [&](std::vector<physical::Node> trees, Fragment& /*fragment*/) {
    return physical::Node{node.op, node.schema, std::move(trees)};
  });
}

// A partition of half the limit leaves room for a hash table of its smaller side.
StepBuilder::StepBuilder(const physical::Plan& plan, const Settings& settings, std::optional<uint32_t> tasks)
    : plan_(plan), task_bytes_(std::min(settings.memory_bytes / 2, 128 * kMiB)), tasks_(tasks) {}

uint32_t StepBuilder::TasksFor(uint64_t bytes) const {
  return tasks_.value_or(static_cast<uint32_t>(std::min(bytes / task_bytes_ + 1, kMostTasks)));
}

Fragment StepBuilder::Start(physical::Node leaf, Input input, uint32_t tasks, uint64_t bytes) {
  const uint32_t number = NewNumber();
  auto* sorted = std::get_if<physical::SortedScan>(&leaf.op);
  (sorted != nullptr ? sorted->scan : std::get<physical::Scan>(leaf.op)).table = number;
  Fragment fragment{.tasks = tasks, .first_id = std::exchange(next_id_, next_id_ + tasks), .bytes = bytes};
  fragment.stage.root = std::move(leaf);
  fragment.inputs.emplace(number, std::move(input));
  return fragment;
}

Step StepBuilder::StepOf(Flow flow, uint32_t number, const Output& output) const {
  for (Fragment& fragment : flow) {
    physical::Stage& own = fragment.stage;
    own.sink = number;
    own.joins = stage().joins;
    own.buffer_bytes = stage().buffer_bytes;
    own.share_bytes = stage().share_bytes;
    for (physical::Join& join : own.joins) {
      // Only the coordinator can use what the store knows of whole relations.
      std::ranges::fill(join.monitor.inputs, std::nullopt);
      for (physical::Join::Input& input : join.inputs) input.unmatched_sink.reset();
    }
    for (const auto& [of, sink] : fragment.side_outputs) {
      physical::Join::Input& input = own.joins[of.join].inputs[of.input];
      input.unmatched_sink = sink;
      if (std::holds_alternative<UnmatchedNumbers>(fragment.outputs.at(sink)))
        input.unmatched_schema = {{"number", Type::kLong}};
    }
    fragment.outputs.emplace(number, output);
  }
  return {stage_, number, std::move(flow)};
}

uint32_t StepBuilder::Add(Step step) {
  steps_.push_back(std::move(step));
  return static_cast<uint32_t>(steps_.size() - 1);
}

uint32_t StepBuilder::End(Flow flow, uint32_t number, const Output& output) {
  Step step = StepOf(std::move(flow), number, output);
  if (CountTasks(step.fragments) == 1) return Add(std::move(step));
  Step survey = step;
  for (Fragment& fragment : survey.fragments) {
    for (auto& [place, own] : fragment.outputs) {
      const bool needs_digits = NeedsDigits(own);
      survey.survey |= needs_digits;
      if (needs_digits) own = Digits();
      if (!needs_digits && place == number)
        own = RankTotal();  // A mere count is the cheapest way to drop them.
    }
  }
  if (survey.survey) step.digits = Add(std::move(survey));
  return Add(std::move(step));
}

// The side outputs of a survey stay, since a join may give its rows in another order without them.
uint32_t StepBuilder::Survey(Flow flow, const Output& output) {
  Step step = StepOf(std::move(flow), NewNumber(), output);
  step.survey = true;
  return Add(std::move(step));
}

uint32_t StepBuilder::SampleKeys(Flow flow, const KeySpec& key, uint32_t partitions) {
  constexpr uint32_t kLeastTasks = 8;
  constexpr size_t kKeysPerPartition = 100;
  constexpr size_t kMostKeys = 100'000;
  for (Fragment& fragment : flow) {
    if (fragment.tasks > 1) ShortenScans(fragment.stage.root, fragment);
    if (fragment.hashed)
      fragment.tasks = std::min(fragment.tasks, std::max(fragment.tasks / kSurveyedShare, kLeastTasks));
  }
  const size_t keys = std::min(kKeysPerPartition * partitions, kMostKeys) / CountTasks(flow) + 1;
  return Survey(std::move(flow), Sample{key, keys});
}

Fragment StepBuilder::Read(uint32_t step, uint32_t first, uint32_t count) {
  const Step& from = steps_[step];
  const auto& spec = std::get<ExchangeSpec>(from.destination());
  const Schema& schema = from.fragments[0].stage.root.schema;
  physical::Scan scan{.name = fmt::format("stage {}", step + 1)};
  scan.spec = WholeScan(schema.size());
  Fragment fragment = Start({std::move(scan), schema}, ExchangeInput{step, from.output, schema, first}, count,
                            BytesOf(from.fragments) / spec.all_partitions() * count);
  fragment.hashed = spec.kind == ExchangeSpec::Kind::kHash;
  return fragment;
}

Flow StepBuilder::Exchange(Flow flow, const ExchangeSpec& spec, std::vector<uint32_t> samples) {
  const uint32_t partitions = spec.partitions;
  if (partitions == 1 && CountTasks(flow) == 1) return flow;
  const uint32_t step = End(std::move(flow), NewNumber(), spec);
  steps_[step].samples = std::move(samples);
  return {Read(step, 0, partitions)};
}

Flow StepBuilder::Broadcast(Flow flow) {
  Fragment fragment = Read(End(std::move(flow), NewNumber(), ExchangeSpec()), 0, 1);
  std::get<ExchangeInput>(fragment.inputs.begin()->second).broadcast = true;
  std::get<physical::Scan>(fragment.stage.root.op).name += ", which is broadcast";
  return {std::move(fragment)};
}

}  // namespace tenon::plan::cluster
