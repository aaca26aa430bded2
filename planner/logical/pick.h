#pragma once

#include <vector>

#include "planner/logical/node.h"

namespace tenon::plan {

// The given columns of `input`, in that order; `input` itself if that is what it has. It copies nothing.
NodePtr Pick(NodePtr input, std::vector<uint32_t> columns);

// `node` narrowed to exactly the values of `columns`, in that order.
NodePtr NarrowTo(const NodePtr& node, const std::vector<uint32_t>& columns);

// `node` with its schema as it is, and whatever can be dropped inside it dropped.
NodePtr NarrowWithin(const NodePtr& node);

// `node` narrowed to exactly the columns that print all of it in `ready`, fused where they can be; or to its
// plain values if there is no such dialect.
NodePtr NarrowForOutput(const NodePtr& node, std::optional<Dialect> ready);

}  // namespace tenon::plan
