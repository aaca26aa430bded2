#pragma once

#include <span>
#include <vector>

#include "planner/physical/execute.h"

namespace tenon::plan {

// The steps that write `outputs`, in the order in which to run them. Each is a tree, optimised and narrowed
// for its target.
//
// A node that is used more than once becomes a step of its own, which writes just the columns that its
// readers need to an interim table; only a plain scan that can be repeated is read again instead. So does
// each relation that is used as a scalar. An interim result is freed with the last step that refers to it.
//
// Throws Error if a plan is more than kDeepestPlan operators deep.
std::vector<Output> PlanStages(std::span<const Output> outputs);

inline constexpr size_t kDeepestPlan = 2000;

}  // namespace tenon::plan
