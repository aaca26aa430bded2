#pragma once

// One join of `tenon join`: that of its operands, or one that --then adds.

#include <optional>
#include <string>
#include <vector>

#include "exec/join/key_counts.h"
#include "exec/join/near_miss.h"
#include "planner/command/keyed_inputs.h"
#include "planner/command/range_request.h"
#include "planner/job/job.h"

namespace tenon::plan {

struct StepRequest {
  // Two or more. In every step but the first, the first input is the result so far.
  std::vector<CommandInput> inputs;

  // Which rows pair.
  JoinKind kind = JoinKind::kInner;
  Matching matching;
  std::optional<RangeRequest> range;
  bool pair_once = false;

  // For each part of the key, whether the result has it once, in the first input's place. Otherwise each
  // input keeps its own column.
  std::vector<bool> key_once;
  std::string suffix;  // for a name already taken; if empty, the input's number
  bool indicator = false;

  JoinStrategy strategy = JoinStrategy::kAuto;
  JoinOrder order = JoinOrder::kAny;

  // These are checked in a pass over the keys, before any row is written.
  bool unique_first = false;
  bool unique_others = false;

  bool diagnose = false;  // look for near misses
};

// Where the unmatched rows of a step's first and second inputs go, if anywhere. They have those inputs'
// columns.
struct UnmatchedSinks {
  SinkRef left;
  SinkRef right;
};

struct StepOutcome {
  JoinReport report;
  std::optional<std::string> repeated_key;  // the report's, as KeyForm describes it
  std::vector<NearMiss> near_misses;
};

class JoinStep {
 public:
  // A column of the result: one of an input's, or the indicator.
  struct Origin {
    size_t input = 0;
    std::optional<uint32_t> column;
  };

  // The job keeps the step's statistics under `number`. `earlier_inputs` is how many of the command's inputs
  // come before the step's second. Throws Error if the request does not fit its inputs.
  JoinStep(StepRequest request, uint32_t number, size_t earlier_inputs);

  const StepRequest& request() const { return request_; }
  const Schema& schema() const { return schema_; }

  const Origin& origin(uint32_t column) const { return origins_[column]; }

  // Where the result has the first input's key.
  const std::vector<uint32_t>& key() const { return keys_.columns(0); }

  // `rows`, which are those of `input`, with the columns to match them on.
  Keyed WithKey(size_t input, NodePtr rows) const;

  // The result, given the rows of each input.
  NodePtr Plan(const std::vector<NodePtr>& rows, const UnmatchedSinks& unmatched) const;

  // How a pass over the keys counts this step, and which inputs it holds to be unique.
  KeyCountRules Rules() const;

  // What the step did, once `job` has run it.
  StepOutcome Outcome(Job& job) const;

 private:
  void NameColumns(size_t earlier_inputs);
  std::optional<size_t> MergedPart(size_t input, uint32_t column) const;
  Field KeyField(size_t part) const;
  ExprPtr KeyColumn(size_t part, Exprs cells) const;
  bool NeedsMarker(size_t input) const;
  std::vector<NearMiss> Diagnose(Context& context, NearMissFinder& finder,
                                 std::span<const JoinCounts> counts) const;

  StepRequest request_;
  uint32_t number_;
  KeyPlan keys_;
  Schema schema_;
  std::vector<Origin> origins_;
};

}  // namespace tenon::plan
