#pragma once

// Turns conditions on the key of a stored relation into ranges of keys, so that its scan seeks.

#include "exec/scan/key_ranges.h"
#include "planner/optimizer/catalog.h"

namespace tenon::plan {

// A set that has the `key` of every row for which `condition` is true, and perhaps others. It follows from
// comparisons and IN lists against constants, under AND and OR. A later part of the key counts where all the
// parts before it are fixed by equalities. A comparison counts only if it orders values as the key does, so
// one that reads text as a number does not.
KeyRanges KeysWhere(const ExprPtr& condition, const KeySpec& key, Context& context);

// A set that has each of `values` for which all `conditions` may be true when `part`'s column holds it. It is
// found by trying them, so any condition that reads that column alone counts. If a null is among those
// values, the set has all keys.
KeyRanges KeysAmong(std::span<const Value> values, const Exprs& conditions, KeyPart part, Context& context);

// Conditions that a row of the operator's input must meet, if its result is to meet `conditions`.
Exprs ConditionsBelow(const logical::Filter& filter, const Exprs& conditions);
Exprs ConditionsBelow(const logical::Project& project, const Exprs& conditions);

// Restricts each scan of a stored relation to the keys that the filters above it can pass. The filters stay.
// This runs after the other passes, and needs `context` to compute constants.
NodePtr SeekKeys(const NodePtr& plan, Catalog& catalog, Context& context);

}  // namespace tenon::plan
