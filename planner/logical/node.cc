#include "planner/logical/node.h"

#include <algorithm>

#include "planner/logical/narrowing.h"
#include "planner/logical/pick.h"

namespace tenon::plan {

Narrowed Node::Narrow(const Needs& /*needs*/) const {
  std::vector<NodePtr> whole;
  for (const NodePtr& input : inputs_) whole.push_back(NarrowWithin(input));
  return {WithInputs(std::move(whole)), SlotsOfNeeded(Needs::AllValues(schema_.size()))};
}

std::optional<Estimate> Node::estimate() const {
  Estimate sum;
  for (const NodePtr& input : inputs_) {
    const std::optional<Estimate> part = input->estimate();
    if (!part) return std::nullopt;
    sum.rows += part->rows;
    sum.bytes += part->bytes;
  }
  return sum;
}

bool Node::ordered() const {
  return holding() == Holding::kNothing &&
         std::ranges::all_of(inputs_, [](const NodePtr& input) { return input->ordered(); });
}

}  // namespace tenon::plan
