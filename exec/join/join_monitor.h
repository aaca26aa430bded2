#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "exec/join/match_counter.h"
#include "exec/join/near_miss.h"

namespace tenon {

struct JoinMonitorSpec {
  // The catalog's counts for a stored relation in which a merge seeks, and so passes over rows unread.
  struct KnownRows {
    uint64_t rows = 0;
    uint64_t null_key_rows = 0;
  };

  KeySpec key;  // Only its types matter.
  bool nulls_equal = false;
  JoinStrategy strategy = JoinStrategy::kMerge;
  std::vector<std::optional<KnownRows>> inputs;
  std::optional<NearMissSearch> near_misses;
};

// Gathers the match statistics of one join, from all the operators that make it up: the steps of a join of
// several inputs, or the runs over each partition of the keys. It must outlive them.
class JoinMonitor {
 public:
  JoinMonitor(Context& context, JoinMonitorSpec spec);

  const NullTest& is_null() const { return is_null_; }
  MatchCounter& input(size_t number) { return inputs_[number]; }

  // Takes the counts that are not reported: those of the result so far, on the left of a later step.
  MatchCounter& intermediate() { return intermediate_; }

  FirstKey& repeated_key() { return repeated_key_; }

  // Null unless the spec asks for one.
  NearMissFinder* near_misses() { return near_misses_.get(); }

  // An operator says how it ended, on the coordinating thread. A hash join may have had to spill.
  void Ended(JoinStrategy strategy, Demand demand);

  // Takes the report of a task that has run part of the join elsewhere.
  void Add(const JoinReport& part);

  // Valid once the operators have ended.
  JoinReport Report() const;

 private:
  JoinMonitorSpec spec_;
  NullTest is_null_;
  std::unique_ptr<NearMissFinder> near_misses_;
  std::deque<MatchCounter> inputs_;
  MatchCounter intermediate_;
  FirstKey repeated_key_;
  bool complete_ = true;
};

}  // namespace tenon
