#pragma once

// The JSON mark (storage/data/value.h) lets a value go from JSON to JSON as it was written. A marked cell
// takes longer to pack, so only a plan that writes JSON asks its scans for marks.

#include "planner/optimizer/catalog.h"
#include "planner/physical/plan.h"

namespace tenon::plan {

// Sets ScanSpec::json_marks in each scan that can give marks, if any sink of `plan` takes them.
void AskForJsonMarks(physical::Plan& plan, Catalog& catalog);

// Whether a scan at or below `node` has been asked for marks.
bool HasJsonMarks(const physical::Node& node);

}  // namespace tenon::plan
