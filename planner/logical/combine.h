#pragma once

// Union and cross product.

#include <vector>

#include "planner/logical/node.h"

namespace tenon::plan {

// The rows of each input in turn, under the first's schema. The inputs agree in width and in types: cast them
// first. An untyped column of the first takes any type.
NodePtr Union(std::vector<NodePtr> inputs);

// Every combination of a row from each input, with the columns of each input in turn.
NodePtr Cross(std::vector<NodePtr> inputs);

class UnionNode final : public Node {
 public:
  explicit UnionNode(const std::vector<NodePtr>& inputs) : Node(inputs.front()->schema(), inputs) {}

  NodePtr WithInputs(std::vector<NodePtr> inputs) const override;
  std::string Describe() const override;
  Narrowed Narrow(const Needs& needs) const override;
  SourcePtr Lower(Lowering& lowering) const override;
};

// Of two inputs.
class CrossNode final : public Node {
 public:
  CrossNode(const NodePtr& left, const NodePtr& right);

  NodePtr WithInputs(std::vector<NodePtr> inputs) const override;
  std::string Describe() const override;
  Narrowed Narrow(const Needs& needs) const override;
  std::optional<Estimate> estimate() const override;
  Holding holding() const override { return Holding::kWhileFlowing; }
  SourcePtr Lower(Lowering& lowering) const override;
};

}  // namespace tenon::plan
