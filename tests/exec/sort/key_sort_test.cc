#include "exec/sort/key_sort.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "exec/sort/word_sort.h"
#include "tests/support/rows.h"

namespace tenon {
namespace {

using test::Between;

TEST(WordSort, AgreesWithTheStandardSort) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    std::mt19937_64 random(seed);
    const uint64_t varying = (seed % 3 == 0 ? random() : UINT64_MAX) >> random() % 64;
    std::vector<uint64_t> words(Between(random, 0, seed % 10 == 0 ? 20'000 : 600));
    // Shifts crowd most words into the groups that the highest bits leave unsorted.
    for (uint64_t& word : words) word = (random() & varying) >> (seed % 2 == 0 ? random() % 64 : 0);
    std::vector<uint64_t> expected = words;
    std::ranges::sort(expected);
    std::vector<uint64_t> scratch(words.size());
    SortWords(words, scratch.data());
    ASSERT_EQ(words, expected) << "seed " << seed;
  }
}

// The keys end on both sides of a window's edge, and hold the zeros with which a window is padded.
TEST(KeySort, OrdersByKeyAndThenByTag) {
  const std::vector<std::string> alphabets = {{'\0'}, {'\0', '\1'}, "0123456789", "\x01\x7f\x80\xfe"};
  for (uint64_t seed = 0; seed < 300; ++seed) {
    std::mt19937_64 random(seed);
    const std::string& alphabet = alphabets[seed % alphabets.size()];
    const std::string start(Between(random, 0, 40), 's');
    const size_t longest = Between(random, 0, 35);
    std::vector<std::string> keys(Between(random, 0, 700));
    for (size_t i = 0; i < keys.size(); ++i) {
      keys[i] = i > 0 && random() % 3 == 0 ? keys[random() % i] : start;
      for (size_t n = random() % 2 * Between(random, 0, longest); n > 0; --n)
        keys[i] += alphabet[random() % alphabet.size()];
    }

    const int shift = seed % 5 == 0 ? SortEntry::kMostTagBits - 10 : 0;
    const auto key_of = [&](uint64_t tag) -> std::string_view { return keys[tag >> shift]; };
    std::vector<uint64_t> expected;
    std::vector<SortEntry> entries;
    for (uint64_t i = 0; i < keys.size(); ++i)
      entries.push_back({KeyWindow::Of(keys[i]), expected.emplace_back(i << shift)});
    std::ranges::stable_sort(expected, {}, key_of);
    std::ranges::shuffle(entries, random);
    std::vector<uint64_t> tags(keys.size());
    SortByKey(entries, tags.data(), key_of);
    ASSERT_EQ(tags, expected) << "seed " << seed;
  }
}

}  // namespace
}  // namespace tenon
