#pragma once

// Chooses how a join runs, from file sizes, samples and the catalog. The choice depends on nothing else, so
// it is the same each time. It need not be right: every strategy survives a wrong estimate.

#include <span>
#include <string>
#include <vector>

#include "exec/join/join_source.h"
#include "planner/logical/join.h"

namespace tenon::plan {

// An input of a join, narrowed.
struct JoinCandidate {
  NodePtr node;
  KeySpec key;
  std::vector<uint32_t> columns;  // what the join keeps of it
};

struct JoinChoice {
  JoinPlan plan;
  std::vector<std::string> remarks;  // the strategy and its reason, then the details
  uint64_t spill_bytes = 0;          // a guess, for a hash join
};

JoinChoice ChooseJoin(Context& context, std::span<const JoinCandidate> inputs, const JoinOptions& options,
                      size_t memory_bytes);

// Whether `input` is stored on its key and so much larger than the others that a merge should seek in it.
bool WorthSeeking(std::span<const JoinCandidate> inputs, size_t input);

std::optional<Estimate> EstimateJoin(JoinKind kind, std::optional<Estimate> left,
                                     std::optional<Estimate> right);

}  // namespace tenon::plan
