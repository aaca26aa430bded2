#pragma once

#include <string>

#include "planner/logical/node.h"

namespace tenon::plan {

// The rows of `input` in the order of `key`, after a first column `name`, a long that counts from 1. Rows
// with equal keys share a rank, and leave a gap after it unless `dense`. With no key, it numbers the rows as
// they come.
NodePtr Rank(NodePtr input, std::string name, KeySpec key, bool dense);

}  // namespace tenon::plan
