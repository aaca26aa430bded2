#include "exec/join/hash_table.h"

#include <gtest/gtest.h>

#include <map>
#include <string>
#include <vector>

#include "storage/base/hash.h"
#include "tests/support/rows.h"

namespace tenon {
namespace {

using test::Between;

// The number of keys runs from one to one for each row, which takes in both ways of building.
TEST(HashTable, GivesEachKeysRecordsInTheirOrder) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    const size_t rows = Between(random, 0, 1500);
    const size_t keys = Between(random, 1, 4 * rows + 1) >> Between(random, 0, 4) | 1;
    std::vector<char> text(rows * 64 + kCopySlack);
    std::vector<std::span<char>> blocks;
    std::map<std::string, std::vector<char*>> expected;
    char* to = text.data();
    for (size_t row = 0; row < rows; ++row) {
      if (row == 0 || random() % 200 == 0) blocks.emplace_back(to, to);
      const std::string key = std::to_string(random() % keys);
      expected[key].push_back(to);
      to = Record::Put(to, key, {}, "row");
      blocks.back() = {blocks.back().data(), to};
    }

    const size_t misalignment = Between(random, 0, 63);
    std::vector<char> memory(misalignment + HashTable::MemoryBytes(rows));
    HashTable table;
    table.Build(blocks, rows, seed, std::span(memory).subspan(misalignment));
    for (size_t number = 0; number < keys + 20; ++number) {
      const std::string key = std::to_string(number);
      const uint64_t hash = HashKey(key, seed);
      std::vector<char*> found;
      for (HashTable::Entry entry = table.Confirm(table.Guess(hash), hash, key); entry; entry = entry.rest())
        found.push_back(entry.first());
      ASSERT_EQ(found, expected[key]);
    }
  }
}

}  // namespace
}  // namespace tenon
