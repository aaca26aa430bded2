#pragma once

#include <span>
#include <string>
#include <vector>

#include "exec/scan/key_ranges.h"
#include "storage/formats/scan_spec.h"
#include "storage/store/relation.h"

namespace tenon {

// The rows of `sorted`, which merges `loads`, in the range of keys that belongs to `split`. The ranges follow
// from the catalog alone, so every process that reads the same commit finds the same ones.
SortedInputPtr RestrictToSplit(SortedInputPtr sorted, std::span<const StoredLoad> loads, Split split);

// The first key of each of `count` splits but the first.
std::vector<std::string> BoundsOfSplits(std::span<const StoredLoad> loads, uint32_t count);

// The keys of the split `index`, given those bounds.
KeyRanges KeysBetween(std::span<const std::string> bounds, uint32_t index);

}  // namespace tenon
