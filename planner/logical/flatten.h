#pragma once

#include <vector>

#include "exec/expr/expr.h"
#include "planner/logical/node.h"

namespace tenon::plan {

// Replaces each of `columns`, in its place, by what it holds:
//
//   a tuple   a column for each of its field's children
//   a bag     likewise, in a row for each of its tuples
//   a map     the columns `key` and `value`, in a row for each entry
//
// Several bags or maps give every combination. An empty one drops the row, and a null gives one row of nulls.
// Where a tuple or a bag has no children in the schema, the tuples come whole, as one tuple column. A column
// of any other type stays as it is.
NodePtr Flatten(NodePtr input, const std::vector<uint32_t>& columns);

// One CUBE(...) or ROLLUP(...) of a CUBE statement.
struct CubeClause {
  Exprs dimensions;
  bool rollup = false;
};

// Each row once for every subtotal that it counts in: first the dimensions of all clauses, null where they
// are summed over, then the columns of `input`. A null chararray dimension becomes 'unknown'. Grouping the
// result by the dimensions completes the statement. Throws an Error with no location if there are too many.
NodePtr ExpandSubtotals(NodePtr input, const std::vector<CubeClause>& clauses);

}  // namespace tenon::plan
