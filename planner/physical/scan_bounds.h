#pragma once

#include "exec/scan/table.h"
#include "planner/physical/plan.h"

namespace tenon::plan {

// Tells each scan under `root` what the filters right above it demand of single columns, if its table can
// pass over rows by that. The filters stay. It must come before the pass that makes pass-through columns.
// `table_at` gives the table at a place in Plan::tables.
void BoundScans(physical::Node& root, FunctionRef<const Table&(uint32_t)> table_at, Context& context);

}  // namespace tenon::plan
