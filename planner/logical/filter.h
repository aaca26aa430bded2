#pragma once

#include <string>

#include "planner/logical/computing.h"

namespace tenon::plan {

// The rows for which the boolean `condition` is true. A SPLIT is several filters of one input, and a SAMPLE
// is a filter on a random number.
NodePtr Filter(NodePtr input, ExprPtr condition);

// All rows; but the job fails with `message` at one for which `condition` is not true. `where` and `excerpt`
// are Error::At's.
NodePtr Assert(NodePtr input, ExprPtr condition, std::string message, std::string where, std::string excerpt);

class FilterNode final : public ComputingNode {
 public:
  FilterNode(const NodePtr& input, ExprPtr condition);

  const ExprPtr& condition() const { return exprs().front(); }

  NodePtr With(NodePtr input, Exprs exprs) const override;
  std::string Describe() const override;
  Narrowed Narrow(const Needs& needs) const override;
  SourcePtr Lower(Lowering& lowering) const override;
};

}  // namespace tenon::plan
