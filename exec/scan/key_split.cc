#include "exec/scan/key_split.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace tenon {

// A split starts at the first fence that has the earlier splits' bytes at or below it.
std::vector<std::string> BoundsOfSplits(std::span<const StoredLoad> loads, uint32_t count) {
  std::vector<const LoadFence*> fences;
  uint64_t total_bytes = 0;
  for (const StoredLoad& load : loads) {
    for (const LoadFence& fence : load.fences) {
      fences.push_back(&fence);
      total_bytes += fence.text_bytes;
    }
  }
  std::ranges::sort(fences, {}, &LoadFence::key);
  std::vector<std::string> bounds;
  size_t passed = 0;
  uint64_t passed_bytes = 0;
  for (Split split{1, count}; split.index < count; ++split.index) {
    while (passed_bytes < split.Begin(total_bytes)) passed_bytes += fences[passed++]->text_bytes;
    bounds.push_back(passed == 0 ? "" : fences[passed - 1]->key);
  }
  return bounds;
}

KeyRanges KeysBetween(std::span<const std::string> bounds, uint32_t index) {
  KeyRange range;
  if (index > 0) range.begin = bounds[index - 1];
  if (index < bounds.size()) range.end = bounds[index];
  return UnionOf({std::move(range)});
}

SortedInputPtr RestrictToSplit(SortedInputPtr sorted, std::span<const StoredLoad> loads, Split split) {
  if (split.count == 1) return sorted;
  return RestrictToRanges(std::move(sorted), KeysBetween(BoundsOfSplits(loads, split.count), split.index));
}

}  // namespace tenon
