#pragma once

#include <vector>

#include "planner/cluster/step_builder.h"

namespace tenon::plan::cluster {

// The inputs of the join that `node` completes: a RangeJoin, or the last HashJoin of a chain.
std::vector<const physical::Node*> InputsOfJoin(const physical::Node& node);

struct JoinedFlow {
  Flow flow;
  bool in_left_order = false;  // Each task has the partners of its own share of the first input, and no more.
};

// Distributes that join, given a flow for each of those inputs.
JoinedFlow CutJoin(StepBuilder& steps, const physical::Node& node, std::vector<Flow> inputs);

}  // namespace tenon::plan::cluster
