#pragma once

// Steps that the Narrow and Describe of many nodes have in common.

#include <span>
#include <string>
#include <vector>

#include "planner/logical/node.h"

namespace tenon::plan {

// `node` narrowed to `needs` and to the values of `key`, which is renumbered to match.
Narrowed NarrowWithKey(const NodePtr& node, Needs needs, KeySpec& key);

// The columns of which anything is needed, in order; and slots for a node that gives just their values.
std::vector<uint32_t> NeededColumns(const Needs& needs);
std::vector<Slot> SlotsOfNeeded(const Needs& needs);

// "a, b, $2", cut short if it is long.
std::string ListOf(std::span<const std::string> items);
std::string ListColumns(const Schema& schema, std::span<const uint32_t> columns);

}  // namespace tenon::plan
