#pragma once

#include "exec/expr/expr.h"
#include "planner/logical/node.h"

namespace tenon::plan {

// A node with one input that evaluates expressions.
class ComputingNode : public Node {
 public:
  ComputingNode(Schema schema, NodePtr input, Exprs exprs)
      : Node(std::move(schema), {std::move(input)}), exprs_(std::move(exprs)) {}

  const Exprs& exprs() const { return exprs_; }

  // The same operator with other expressions of the same types.
  virtual NodePtr With(NodePtr input, Exprs exprs) const = 0;

  NodePtr WithInputs(std::vector<NodePtr> inputs) const final { return With(std::move(inputs[0]), exprs_); }

 private:
  Exprs exprs_;
};

}  // namespace tenon::plan
