#pragma once

#include <algorithm>
#include <bit>
#include <string_view>

#include "storage/base/lanes.h"

namespace tenon {

// How many bytes `a` and `b` start with in common.
inline size_t SharedBytes(std::string_view a, std::string_view b) {
  const size_t most = std::min(a.size(), b.size());
  for (size_t at = 0; at < most; at += sizeof(ByteLanes)) {
    const size_t size = std::min(most - at, sizeof(ByteLanes));
    const auto same = static_cast<size_t>(
        std::countr_one(BitsOfLanes(LoadLanes({a.data() + at, size}) == LoadLanes({b.data() + at, size}))));
    if (size < sizeof(ByteLanes) || same < size) return at + std::min(same, size);
  }
  return most;
}

}  // namespace tenon
