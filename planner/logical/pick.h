#pragma once

#include <vector>

#include "planner/logical/node.h"

namespace tenon::plan {

// The given columns of `input`, in that order; `input` itself if that is what it has. It copies nothing.
NodePtr Pick(NodePtr input, std::vector<uint32_t> columns);

// What `node` picks from, with `columns` renumbered to match; or `node`, if it is no Pick.
NodePtr SeeThroughPick(const NodePtr& node, std::vector<uint32_t>& columns);

// The columns of a narrowed input that answer `needs`. An operator that holds rows keeps these alone, and not
// those that it asked for itself, such as its key.
struct Kept {
  std::vector<uint32_t> columns;
  std::vector<Slot> slots;  // as positions in `columns`
};
Kept KeepNeeded(const Narrowed& input, const Needs& needs);

// `node` narrowed to exactly the values of `columns`, in that order.
NodePtr NarrowTo(const NodePtr& node, const std::vector<uint32_t>& columns);

// `node` with its schema as it is, and whatever can be dropped inside it dropped.
NodePtr NarrowWithin(const NodePtr& node);

// `node` narrowed to exactly the columns that print all of it in `ready`, fused where they can be; or to its
// plain values if there is no such dialect.
NodePtr NarrowForOutput(const NodePtr& node, std::optional<Dialect> ready);

}  // namespace tenon::plan
