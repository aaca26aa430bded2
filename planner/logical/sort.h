#pragma once

#include "planner/logical/node.h"

namespace tenon::plan {

// The rows of `input` in the order of `key`. Ties keep the input's order.
NodePtr Sort(NodePtr input, KeySpec key);

}  // namespace tenon::plan
