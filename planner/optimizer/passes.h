#pragma once

// The optimizer's passes, in the order in which they run. Each turns a plan into a cheaper one with the same
// rows. They work on trees, so a plan that shares a node is first cut into stages (stages.h).

#include <vector>

#include "planner/optimizer/catalog.h"

namespace tenon::plan {

// Moves each filter toward the scans, and below any casts and computations that it does not read. A condition
// on both sides of an inner join becomes the join's residual condition; but comparisons across an inner join
// or a cross product may make it a range join (range_conditions.h).
NodePtr PushDownFilters(const NodePtr& plan, Catalog& catalog);

// Does without the bags that are built only to be flattened: those of TOKENIZE, and those of a cogroup, which
// becomes a sort, after a semi or anti join for each bag that is only tested for being empty.
NodePtr AvoidFlattenedBags(const NodePtr& plan, Catalog& catalog);

// Moves the casts and computations of a semi or anti join's first input past the join, but for its key.
NodePtr ComputeAfterFilteringJoins(const NodePtr& plan);

// Turns a cogroup into an aggregation if only aggregates of its bags are read, perhaps of filtered or
// distinct tuples. Failing that, it leaves out of the bags the fields that nothing reads, and notes where
// only the first tuples of a bag are read.
NodePtr PushDownAggregates(const NodePtr& plan);

// Tells each sort and each ordered join under a constant limit how many of its rows will be read.
NodePtr PushDownLimits(const NodePtr& plan);

// Gives exactly the `columns` of `plan`, in that order, and drops every column and computation that they do
// not need. The result's columns may lose the names that projections gave them.
NodePtr PruneColumns(const NodePtr& plan, const std::vector<uint32_t>& columns);

}  // namespace tenon::plan
