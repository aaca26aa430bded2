#pragma once

#include <array>
#include <string>
#include <vector>

#include "planner/physical/stage_side.h"

namespace tenon::plan {

// Finds the hot keys of both sides, in a sample or the catalog, and tells `stage` of those that are worth
// treating apart. Unless its table `fits` in memory, it also swaps the sides if that spills less. Returns the
// remarks for the explanation.
std::vector<std::string> PlanSkew(Context& context, const std::array<StageSide, 2>& sides, const KeySpec& key,
                                  bool nulls_equal, bool fits, HashPlan& stage);

}  // namespace tenon::plan
