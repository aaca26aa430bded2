#pragma once

#include <cstdint>
#include <span>

namespace tenon {

// Puts `words` in rising order. `scratch` has room for as many.
void SortWords(std::span<uint64_t> words, uint64_t* scratch);

}  // namespace tenon
