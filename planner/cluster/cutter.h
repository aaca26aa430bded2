#pragma once

#include <optional>
#include <vector>

#include "planner/cluster/fragment.h"
#include "planner/optimizer/catalog.h"

namespace tenon::plan::cluster {

// Cuts a physical plan at its exchanges, and returns the steps in the order in which to run them. The plan
// must have been made with the `settings` of one task. If `tasks` is set, every table and exchange that can
// be divided is divided by that number, whatever its size.
//
// Throws Error if the plan reads or writes something that tasks cannot.
std::vector<Step> CutIntoSteps(const physical::Plan& plan, Catalog& catalog, const Settings& settings,
                               std::optional<uint32_t> tasks);

}  // namespace tenon::plan::cluster
