#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "exec/functions/aggregate.h"

namespace tenon {

// An aggregate of a queue of values. Each call takes constant time on average. It holds the values in the
// queue, unless none is ever to leave it. Not thread-safe.
class SlidingAggregate {
 public:
  SlidingAggregate(const Aggregate& aggregate, bool will_pop, Context& context);

  void Push(Value value);
  void Pop();
  void Clear();

  // It lasts until the next call.
  Value Result();

 private:
  Value PartialOf(const Accumulator& accumulator);

  bool will_pop_;
  std::vector<OwnedValue>
      older_;  // Each is the partial aggregate of one value and those before it in this list.
  std::deque<OwnedValue> newer_;
  std::unique_ptr<Accumulator> of_newer_;
  std::unique_ptr<Accumulator> of_all_;
  Arena arena_;
};

}  // namespace tenon
