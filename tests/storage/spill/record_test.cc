#include "storage/spill/record.h"

#include <gtest/gtest.h>

#include "storage/base/hash.h"
#include "tests/support/rows.h"

namespace tenon {
namespace {

using test::Between;

TEST(Record, GivesBackItsKeyPrefixAndRowAndHoldsAViewedKeyOnce) {
  for (uint64_t seed = 0; seed < 3000; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    std::string text(700, '\0');
    for (char& c : text) c = static_cast<char>(random());
    const std::string_view first = std::string_view(text).substr(0, Between(random, 1, 280));
    const std::string_view second = std::string_view(text).substr(300, Between(random, 1, 20));
    const std::array cells = {Value::Bytes(first), Value(), Value::Bytes(second)};
    const std::array columns = {cells.data(), cells.data() + 1, cells.data() + 2};
    const Batch batch{1, columns};
    std::vector<uint32_t> sizes;
    PackedRowSizes(batch, sizes);

    const bool viewed = random() % 2 == 0;
    const std::string_view key =
        viewed ? first.substr(Between(random, 0, first.size() - 1), Between(random, 0, 40))
               : std::string_view(text).substr(300, Between(random, 21, 280));
    const std::string_view prefix = std::string_view(text).substr(600, Between(random, 0, 16));
    const size_t row_size = prefix.size() + sizes[0];
    std::vector<char> room(Record::Room(key.size(), row_size) + kCopySlack, 'x');
    const char* const end = Record::Put(room.data(), key, prefix, batch, 0, row_size);

    const Record record = Record::At(room.data());
    EXPECT_EQ(room[0], 0);
    EXPECT_EQ(record.end(), end);
    EXPECT_EQ(record.key, key);
    EXPECT_EQ(record.body.size(), row_size + (viewed ? 0 : key.size()));
    std::string row(prefix);
    for (const Value cell : cells) AppendPacked(row, cell);
    EXPECT_TRUE(record.body.starts_with(row));
  }
}

// They read past the end of a key, except near the end of a page.
TEST(ShortKeys, HashAndCompareByTheirOwnBytesWhereverTheyLie) {
  alignas(4096) static std::array<char, 8192> pages;
  std::mt19937_64 random(1);
  for (size_t size = 0; size <= 20; ++size) {
    for (size_t at = 4096 - 40; at <= 4096; ++at) {
      for (char& c : std::span(pages).subspan(4000, 200)) c = static_cast<char>(random() % 3);
      const std::string_view key(&pages[at], size);
      const std::string copy = std::string(key) + "other bytes";
      const std::string_view same(copy.data(), size);
      const std::string_view longer(&pages[at], size + 1);
      const std::string_view next(&pages[at + 1], size);
      EXPECT_EQ(HashKey(key, 7), HashKey(same, 7));
      EXPECT_NE(HashKey(key, 7), HashKey(key, 8));
      EXPECT_NE(HashKey(key, 7), HashKey(longer, 7));
      EXPECT_TRUE(SameBytes(key, same));
      EXPECT_FALSE(SameBytes(key, longer) || SameBytes(longer, key));
      EXPECT_EQ(SameBytes(key, next), key == next);
    }
  }
}

}  // namespace
}  // namespace tenon
