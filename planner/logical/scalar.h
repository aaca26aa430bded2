#pragma once

#include <string>

#include "exec/expr/expr.h"
#include "planner/logical/node.h"

namespace tenon::plan {

// A relation of at most one row, used as a value.
struct ScalarSource {
  NodePtr relation;
  std::string name;

  // Error::At's arguments, for when it has several rows.
  std::string where = {};
  std::string excerpt = {};
};

// `column` of the one row of a relation, or null if it has none. It may stand anywhere in the expressions of
// a projection, a filter or a limit: Execute computes the relation first, once for all of its uses.
ExprPtr Scalar(ScalarSource source, uint32_t column);

struct ScalarUse {
  ScalarSource source;
  uint32_t column = 0;
};

// What `expr` was made from, if Scalar made it.
const ScalarUse* AsScalar(const Expr& expr);

}  // namespace tenon::plan
