#pragma once

// The rules that turn a plan into a cheaper one with the same rows. They work on trees: a plan that shares a
// node is cut into stages first. Projections need no rule, since narrowing moves them (needs.h).

#include "planner/logical/node.h"

namespace tenon::plan {

// Moves each filter toward the scans, and below any casts and computations that it does not read.
NodePtr PushFilters(const NodePtr& plan);

// Turns a cogroup into an aggregation if only aggregates of its bags are read; failing that, leaves out of
// its tuples the fields that nothing reads.
NodePtr AvoidBags(const NodePtr& plan);

// Thins out the input of a sort that is under a small limit.
NodePtr ShortenSorts(const NodePtr& plan);

// All of the above.
NodePtr Optimize(const NodePtr& plan);

// `node` over what `rule` makes of each of its inputs.
NodePtr RewriteInputs(const NodePtr& node, NodePtr (*rule)(const NodePtr&));

}  // namespace tenon::plan
