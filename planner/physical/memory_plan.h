#pragma once

#include <map>

#include "planner/optimizer/catalog.h"

namespace tenon::plan {

// How one stage divides the job's budget.
struct StageMemory {
  size_t buffer_bytes = 0;  // what its scans and sinks hold however few the rows, such as compressors
  size_t share_bytes = 0;   // an equal part of the rest, for each operator that holds rows at the same time

  // The joins whose hash tables fit in memory, or nearly. Each gets what it needs, before the shares.
  std::map<const Node*, size_t> lookups = {};

  size_t ShareOf(const Node& node) const {
    const auto own = lookups.find(&node);
    return own == lookups.end() ? share_bytes : own->second;
  }
};

// Throws Error if the buffers leave the operators too little, so that the job is refused before it starts.
StageMemory PlanMemory(const Output& stage, Catalog& catalog, Context& context);

}  // namespace tenon::plan
