#pragma once

#include <span>
#include <string>

#include "planner/cluster/fragment.h"
#include "planner/optimizer/catalog.h"

namespace tenon::plan::cluster {

// Words the steps of `plan` for EXPLAIN. It calls them stages, as Spark does.
std::string ExplainSteps(std::span<const Step> steps, const physical::Plan& plan, Catalog& catalog);

}  // namespace tenon::plan::cluster
