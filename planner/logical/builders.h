#pragma once

// Builds logical plans. Both front ends call these, and so do the optimizer's passes.

#include <string>
#include <vector>

#include "planner/logical/columns.h"
#include "planner/logical/node.h"

namespace tenon::plan {

// All rows of a table whose columns are `schema`.
NodePtr Scan(TableRef table, Schema schema);

// The rows for which the boolean `condition` is true. A SPLIT is several filters of one input, and a SAMPLE
// is a filter on a random number.
NodePtr Filter(NodePtr input, ExprPtr condition);

// All rows; but the job fails with `message` at one for which `condition` is not true. `where` and `excerpt`
// are Error::At's.
NodePtr Assert(NodePtr input, ExprPtr condition, std::string message, std::string where, std::string excerpt);

// A column for each expression, with the expression's field. A bare column costs nothing.
NodePtr Project(NodePtr input, Exprs exprs);

// The given columns of `input`, in that order; `input` itself if that is what it has.
NodePtr Pick(NodePtr input, std::span<const uint32_t> columns);

// At most `count` rows: the first, if `input` is ordered. It stops its input once it has them.
NodePtr Limit(NodePtr input, uint64_t count);

// The same for an int or a long that reads no column, but may read scalars. Null or below zero is an error.
NodePtr Limit(NodePtr input, ExprPtr count);

// The rows of `input` in the order of `key`. Ties keep the input's order.
NodePtr Sort(NodePtr input, KeySpec key);

// The rows of `input` in the order of `key`, after a first column `name`, a long that counts from 1. Rows
// with equal keys share a rank, and leave a gap after it unless `dense`. With no key, it numbers the rows as
// they come.
NodePtr Rank(NodePtr input, std::string name, KeySpec key, bool dense);

// The rows of each input in turn, under the first's schema. The inputs agree in width and in types: cast them
// first. An untyped column of the first takes any type.
NodePtr Union(std::vector<NodePtr> inputs);

// Every combination of a row from each input, with the columns of each input in turn.
NodePtr Cross(const std::vector<NodePtr>& inputs);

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

// The lines that a command prints when it is sent the rows of `input`, in one column. If the order of those
// rows was asked for, by a sort or a grouping, one child sees them all in that order.
NodePtr Stream(NodePtr input, StreamSpec spec);

// A row for each key, in key order: the key's columns, then one for each measure. It builds no bag. The
// optimizer turns a cogroup into this if only aggregates of its bags are read.
NodePtr AggregateBy(NodePtr input, Aggregation aggregation);

// One of each row, in order. Null equals null.
NodePtr Distinct(NodePtr input);

// A row for each key, in key order: a column for each part of the key, with the first input's fields, then a
// bag for each input, with its rows in their order. A bag may be larger than memory.
NodePtr Cogroup(std::vector<NodePtr> inputs, CogroupOptions options);

// The columns of each input in turn, null where an outer join has no row of it; or, for a semi or anti join,
// the first input's alone.
NodePtr Join(std::vector<NodePtr> inputs, JoinOptions options);

// The rows of `input`, whose expressions may read `relation` through ScalarValue. The job computes the
// relation first, once for all of its uses.
NodePtr WithScalar(NodePtr input, NodePtr relation, ScalarSource source);

}  // namespace tenon::plan
