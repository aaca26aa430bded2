#pragma once

// Most columns of a join go untouched from a text scan to a text output. A scan can give each run of such
// columns as one pass-through column: a string that is already delimited and quoted for the output. The
// operators in between then see fewer, wider strings, and nothing is split or printed.
//
// This pass finds those runs in a physical plan. From the root down, each node tells its inputs how it uses
// each of their columns: it reads the value, or only has it printed, or both. For `a,id,b,c` joined on id:
//
//   uses    a: printed   id: value, printed   b: printed   c: printed
//   gives   column 0 = "a,id,b,c"             column 1 = id

#include "exec/scan/table.h"
#include "exec/sink/sink.h"
#include "planner/physical/plan.h"

namespace tenon::plan {

// Rewrites `stage` to use pass-through columns: those that `sink` takes, if it takes any, and those that a
// diff compares. `table_at` gives the table at a place in Plan::tables.
void UsePassThrough(physical::Stage& stage, const Sink& sink, FunctionRef<const Table&(uint32_t)> table_at);

}  // namespace tenon::plan
