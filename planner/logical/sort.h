#pragma once

#include "planner/logical/node.h"

namespace tenon::plan {

// The rows of `input` in the order of `key`. Ties keep the input's order.
NodePtr Sort(NodePtr input, KeySpec key);

// The key of a node that Sort made; else null.
const KeySpec* AsSort(const Node& node);

}  // namespace tenon::plan
