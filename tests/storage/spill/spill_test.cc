#include <fcntl.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "storage/base/error.h"
#include "storage/data/packed.h"
#include "storage/spill/bag.h"
#include "storage/spill/spool.h"
#include "tests/support/rows.h"

namespace tenon {
namespace {

// A spill file has no name, but this process's descriptor for it has.
std::string DescriptorIn(const std::string& folder) {
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code gone;
    if (std::filesystem::read_symlink(entry, gone).string().starts_with(folder)) return entry.path();
  }
  return "";
}

TEST(SpillFile, HasNoNameAndNoticesDamage) {
  for (const auto compression : {SpillOptions::Use::kNever, SpillOptions::Use::kAlways}) {
    const test::ScratchFolder folder;
    SpillArea area(folder.path(), {.compression = compression});
    const std::shared_ptr<SpillFile> file = area.NewFile();
    const std::string text(5000, 'x');
    const BlockRef block = file->Append(text);
    Buffer room;
    EXPECT_EQ(file->Read(block, room), text);
    EXPECT_EQ(block.stored_bytes < 100, compression == SpillOptions::Use::kAlways);
    EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
    File::Open(DescriptorIn(folder.path()), O_WRONLY).WriteAt(block.stored_bytes - 1, "?");
    EXPECT_THROW(file->Read(block, room), Error);
  }
}

TEST(Packed, EveryTypeComesBack) {
  const std::string long_text(300, 'y');
  const std::vector<Value> values = {Value(),
                                     Value::Bytes(""),
                                     Value::Bytes(long_text),
                                     Value::Text("é"),
                                     Value::Bool(true),
                                     Value::Int(-7),
                                     Value::Long(INT64_MIN),
                                     Value::Double(0.1),
                                     Value::DateTime(-5, -3600)};
  Arena arena;
  const PackedValues packed(MakeNested(Type::kTuple, values, arena).bytes());
  ASSERT_EQ(packed.Count(), values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    ASSERT_EQ(packed.At(i).type(), values[i].type());
    if (HoldsBytes(values[i].type())) {
      EXPECT_EQ(packed.At(i).bytes(), values[i].bytes());
    } else {
      EXPECT_EQ(packed.At(i).integer(), values[i].integer());
    }
  }
  EXPECT_EQ(packed.At(values.size() - 1).offset_seconds(), -3600);
}

TEST(SpoolAndBag, GiveBackTheirRowsAtAnySize) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    std::mt19937_64 random(seed);
    const test::ScratchFolder folder;
    SpillArea area(folder.path());
    const size_t memory_bytes = size_t{1} << test::Between(random, 0, 14);
    Spool spool(area, memory_bytes);
    BagBuilder builder(area, memory_bytes);
    std::vector<std::string> rows(test::Between(random, 0, 60));
    BatchBuffer cells(1, 1);
    for (std::string& row : rows) {
      row.assign(test::Between(random, 0, 400), static_cast<char>(random()));
      cells.column(0)[0] = Value::Bytes(row);
      spool.Add(cells.First(1));
      builder.Add(cells.First(1));
    }

    std::vector<std::string> spooled;
    SpoolReader reader(1, 7);
    reader.Open(spool);
    for (Batch batch = reader.Next(); batch.rows > 0; batch = reader.Next()) {
      for (const Value value : batch.column(0)) spooled.emplace_back(value.bytes());
    }
    ASSERT_EQ(spooled, rows) << "seed " << seed;

    Arena arena;
    const Value bag = builder.Finish(arena);
    std::vector<std::string> bagged;
    BagReader tuples(bag);
    for (Value tuple; tuples.Next(tuple);) bagged.emplace_back(PackedValues(tuple.bytes()).At(0).bytes());
    ASSERT_EQ(bagged, rows) << "seed " << seed;
    ASSERT_EQ(BagSize(bag), rows.size());
  }
}

TEST(Spool, AbsorbsOthersInTheOrderOfTheirMorsels) {
  for (uint64_t seed = 0; seed < 50; ++seed) {
    std::mt19937_64 random(seed);
    const test::ScratchFolder folder;
    SpillArea area(folder.path());
    const size_t memory_bytes = size_t{1} << test::Between(random, 0, 14);
    std::vector<Spool> parts;
    for (int i = 0; i < 3; ++i) parts.emplace_back(area, memory_bytes, 200);
    std::vector<std::string> rows;
    for (uint64_t morsel = 0; morsel < 20; ++morsel) {
      Spool& part = parts[random() % parts.size()];
      part.SetMorsel(morsel);
      for (size_t count = test::Between(random, 0, 5); count > 0; --count) {
        part.AddPacked(rows.emplace_back(test::Between(random, 0, 300), static_cast<char>(random())));
      }
    }

    Spool all(area, 0);
    for (Spool& part : parts) all.Absorb(std::move(part));
    EXPECT_LE(all.held_bytes(), parts.size() * memory_bytes);
    std::vector<std::string> found;
    Buffer scratch;
    for (size_t block = 0; block < all.blocks(); ++block) {
      for (std::string_view rest = all.ReadBlock(block, scratch); !rest.empty();)
        found.emplace_back(TakeRow(rest));
    }
    ASSERT_EQ(found, rows) << "seed " << seed;
    ASSERT_EQ(all.rows(), rows.size());
  }
}

}  // namespace
}  // namespace tenon
