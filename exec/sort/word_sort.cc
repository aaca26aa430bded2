// A radix sort from the least significant digit, but of the highest bits alone. It takes some more of those
// than would tell random words apart, in two or three passes that have no branch. What is then out of order
// lies within a group that has those bits in common, and such a group is sorted by itself.

#include "exec/sort/word_sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

namespace tenon {
namespace {

constexpr size_t kInsertionWords = 32;
constexpr int kMostDigitBits = 11;

// Orders the words by their kDigits digits below bit `top`, and returns how many bits lie below those.
template <size_t kDigits>
[[gnu::noinline]] int SortByHighBits(std::span<uint64_t> words, uint64_t* scratch, int top) {
  const int digit_bits = std::min(static_cast<int>(std::bit_width(words.size())) - 1, kMostDigitBits);
  const int low_bits = std::max(top - static_cast<int>(kDigits) * digit_bits, 0);
  const size_t values = size_t{1} << digit_bits;
  const auto digit_of = [=](uint64_t word, size_t digit) {
    return word >> (low_bits + static_cast<int>(digit) * digit_bits) & (values - 1);
  };
  std::array<std::array<uint32_t, size_t{1} << kMostDigitBits>, kDigits> places;
  for (auto& counts : places) std::fill_n(counts.begin(), values, 0);
  for (const uint64_t word : words) {
#pragma GCC unroll 3
    for (size_t digit = 0; digit < kDigits; ++digit) ++places[digit][digit_of(word, digit)];
  }
  uint64_t* from = words.data();
  for (size_t digit = 0; digit < kDigits; ++digit, std::swap(from, scratch)) {
    uint32_t* const next = places[digit].data();
    std::exclusive_scan(next, next + values, next, 0U);
    for (const uint64_t word : std::span(from, words.size())) scratch[next[digit_of(word, digit)]++] = word;
  }
  if (from != words.data()) std::copy_n(from, words.size(), words.begin());
  return low_bits;
}

}  // namespace

void SortWords(std::span<uint64_t> words, uint64_t* scratch) {
  constexpr size_t kMostForTwoDigits = 256;
  if (words.size() <= kInsertionWords) return SortByInsertion(words);
  if (std::ranges::is_sorted(words)) return;
  uint64_t varying = 0;
  for (const uint64_t word : words) varying |= word ^ words[0];
  const auto top = static_cast<int>(std::bit_width(varying));
  const int low_bits = words.size() <= kMostForTwoDigits ? SortByHighBits<2>(words, scratch, top)
                                                         : SortByHighBits<3>(words, scratch, top);
  for (auto end = words.begin(); (end = std::is_sorted_until(end, words.end())) != words.end();) {
    const uint64_t group = *end >> low_bits;
    auto begin = end;
    while (begin != words.begin() && begin[-1] >> low_bits == group) --begin;
    while (end != words.end() && *end >> low_bits == group) ++end;
    SortWords({begin, end}, scratch);
  }
}

}  // namespace tenon
