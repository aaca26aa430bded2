#pragma once

#include <span>

#include "planner/logical/computing.h"

namespace tenon::plan {

// A column for each expression, with the expression's field. Bare columns cost nothing, and stay fused.
NodePtr Project(NodePtr input, Exprs exprs);

// Whether `expr` is a column, or a cast of one that changes none of its bytes.
bool IsFree(const ExprPtr& expr);

// A bare reference to each column of `schema`, or to each of `columns`.
Exprs ColumnsOf(const Schema& schema);
Exprs ColumnsOf(const Schema& schema, std::span<const uint32_t> columns);

class ProjectNode final : public ComputingNode {
 public:
  ProjectNode(NodePtr input, const Exprs& exprs);

  NodePtr With(NodePtr input, Exprs exprs) const override;
  std::string Describe() const override;
  Narrowed Narrow(const Needs& needs) const override;
  SourcePtr Lower(Lowering& lowering) const override;
};

}  // namespace tenon::plan
