#pragma once

#include <cstdint>
#include <functional>
#include <span>

namespace tenon {

// For a few items.
template <typename T, typename Less = std::less<>>
void SortByInsertion(std::span<T> items, Less less = {}) {
  for (size_t i = 1; i < items.size(); ++i) {
    const T item = items[i];
    size_t at = i;
    for (; at > 0 && less(item, items[at - 1]); --at) items[at] = items[at - 1];
    items[at] = item;
  }
}

// Puts `words` in rising order. `scratch` has room for as many.
void SortWords(std::span<uint64_t> words, uint64_t* scratch);

}  // namespace tenon
