#pragma once

#include <span>
#include <vector>

#include "planner/logical/node.h"

namespace tenon::plan {

// A projection in two steps, so that the rows which are dropped between them pay only for the first.
struct SplitProjection {
  // `needed` are the positions in `exprs` that must be known between the steps.
  SplitProjection(const Schema& input, const Exprs& exprs, std::span<const uint32_t> needed);

  Exprs early;  // the input's columns, and then those that are needed and must be computed
  Exprs late;   // `exprs`, on the result of `early`

  // For each of `exprs`, its column in the result of `early`, or kNoColumn.
  std::vector<uint32_t> places;
};

}  // namespace tenon::plan
