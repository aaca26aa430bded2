#pragma once

// The moves from which cutter.cc and join_cutter.cc make steps.

#include <vector>

#include "planner/cluster/fragment.h"

namespace tenon::plan::cluster {

// The fragments that so far compute an operator's rows. Its order is that of the fragments, then of their
// tasks, and then of each task's rows.
using Flow = std::vector<Fragment>;

uint64_t BytesOf(const Flow& flow);

// Puts `op` on top of each fragment, with the columns `schema` or else with its input's.
Flow Apply(Flow flow, const physical::Operator& op, const std::optional<Schema>& schema = {});

// Puts an operator of several inputs on top of each fragment of inputs[main]. Each other input must be one
// fragment that is a broadcast, or has as many tasks. `build` makes the operator from its inputs' trees.
Flow Combine(std::vector<Flow> inputs, size_t main,
             FunctionRef<physical::Node(std::vector<physical::Node> trees, Fragment& fragment)> build);

// The same for an operator that stays as it is in `node`.
Flow Combine(std::vector<Flow> inputs, size_t main, const physical::Node& node);

class StepBuilder {
 public:
  // If `tasks` is set, it takes the place of every count that would follow from a size.
  StepBuilder(const physical::Plan& plan, const Settings& settings, std::optional<uint32_t> tasks);

  // The steps from now on belong to this stage of the plan.
  void StartStage(uint32_t stage) { stage_ = stage; }
  const physical::Stage& stage() const { return plan_.stages[stage_]; }

  // How many tasks should share so many bytes.
  uint32_t TasksFor(uint64_t bytes) const;

  // A number that no input, output or scalar has yet.
  uint32_t NewNumber() { return next_number_--; }

  // A fragment of `tasks` tasks that scans `input`. `leaf` is a Scan or a SortedScan.
  Fragment Start(physical::Node leaf, Input input, uint32_t tasks, uint64_t bytes);

  // Makes a step that sends the rows of `flow` to `output`, and returns its place.
  uint32_t End(Flow flow, uint32_t number, const Output& output);

  // The same for a step that only learns about those rows, and leaves `flow` to be computed again.
  uint32_t Survey(Flow flow, const Output& output);

  // A survey of the keys, on a part of the rows, for `partitions` ranges.
  uint32_t SampleKeys(Flow flow, const KeySpec& key, uint32_t partitions);

  // A fragment whose tasks read `count` partitions of an exchange, from `first` on.
  Fragment Read(uint32_t step, uint32_t first, uint32_t count);

  // These give the rows of `flow` again, past an exchange. Rows in one task that are wanted in one stay
  // there.
  Flow Exchange(Flow flow, const ExchangeSpec& spec, std::vector<uint32_t> samples = {});
  Flow Gather(Flow flow) { return Exchange(std::move(flow), {}); }
  Flow Broadcast(Flow flow);

  std::vector<Step> Finish() && { return std::move(steps_); }

 private:
  Step StepOf(Flow flow, uint32_t number, const Output& output) const;
  uint32_t Add(Step step);

  const physical::Plan& plan_;
  uint64_t task_bytes_;
  std::optional<uint32_t> tasks_;
  uint32_t stage_ = 0;
  uint32_t next_number_ = UINT32_MAX;  // The plan's own numbers count up.
  uint32_t next_id_ = 0;
  std::vector<Step> steps_;
};

}  // namespace tenon::plan::cluster
