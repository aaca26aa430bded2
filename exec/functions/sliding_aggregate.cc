// The queue is two stacks. New values join one running aggregate. When the oldest must leave and the other
// stack is empty, all move there, newest first, each as the aggregate of itself and all that are newer. So no
// value is ever subtracted, which MIN and MAX could not do, and which would make a sum of reals drift.

#include "exec/functions/sliding_aggregate.h"

#include <ranges>

namespace tenon {
namespace {

// A queue this short is summed anew from its oldest value, which rounds just as Pig does.
constexpr size_t kShortQueue = 32;

constexpr std::array<uint32_t, 1> kOnlyGroup = {0};

void Restart(Accumulator& accumulator) {
  accumulator.Resize(0);
  accumulator.Resize(1);
}

void Accumulate(Accumulator& accumulator, Value value) { accumulator.Update(kOnlyGroup, &value); }

}  // namespace

SlidingAggregate::SlidingAggregate(const Aggregate& aggregate, bool will_pop, Context& context)
    : will_pop_(will_pop),
      of_newer_(Accumulator::For(aggregate, context)),
      of_all_(Accumulator::For(aggregate, context)) {
  Clear();
}

void SlidingAggregate::Clear() {
  older_.clear();
  newer_.clear();
  Restart(*of_newer_);
}

void SlidingAggregate::Push(Value value) {
  if (will_pop_) newer_.emplace_back(value);
  Accumulate(*of_newer_, value);
}

void SlidingAggregate::Pop() {
  if (!older_.empty()) return older_.pop_back();
  newer_.pop_front();
  Restart(*of_newer_);
  if (newer_.size() <= kShortQueue) {
    for (const OwnedValue& value : newer_) Accumulate(*of_newer_, value.get());
    return;
  }
  for (const OwnedValue& value : std::views::reverse(newer_)) {
    Accumulate(*of_newer_, value.get());
    older_.emplace_back(PartialOf(*of_newer_));
  }
  newer_.clear();
  Restart(*of_newer_);
}

Value SlidingAggregate::PartialOf(const Accumulator& accumulator) {
  Value partial;
  arena_.Reset();
  accumulator.Partials(kOnlyGroup, &partial, arena_);
  return partial;
}

Value SlidingAggregate::Result() {
  if (!older_.empty()) {
    Restart(*of_all_);
    for (const Value partial : {older_.back().get(), PartialOf(*of_newer_)})
      of_all_->Merge(kOnlyGroup, &partial);
  }
  Value result;
  arena_.Reset();
  (older_.empty() ? of_newer_ : of_all_)->Results(kOnlyGroup, &result, arena_);
  return result;
}

}  // namespace tenon
