#include "storage/fs/range_cache.h"

#include <gtest/gtest.h>

#include <atomic>
#include <random>
#include <thread>
#include <vector>

#include "storage/base/bytes.h"
#include "storage/base/error.h"

namespace tenon {
namespace {

// A made-up remote file that counts what is asked of it.
struct CountingServer {
  static char ByteAt(uint64_t offset) { return static_cast<char>(offset * 0x9e3779b97f4a7c15 >> 56); }

  std::atomic<uint64_t> requests = 0;
  std::atomic<uint64_t> bytes = 0;
  std::atomic<bool> broken = false;
};

class RangeCacheTest : public testing::Test {
 protected:
  static constexpr uint64_t kSize = 40 * kMiB + 17;

  std::unique_ptr<RandomAccessFile> Open() {
    return cache_.Open("file", kSize, [server = server_](uint64_t offset, std::span<char> into) {
      if (server->broken) throw Error("the server is down");
      ++server->requests;
      server->bytes += into.size();
      for (char& byte : into) byte = CountingServer::ByteAt(offset++);
    });
  }

  static void ExpectRead(const RandomAccessFile& file, uint64_t offset, uint64_t bytes) {
    std::string text(bytes, '\0');
    ASSERT_EQ(file.ReadAt(offset, text), std::min(bytes, kSize - offset));
    for (uint64_t i = 0; i < std::min(bytes, kSize - offset); i += 61)
      ASSERT_EQ(text[i], CountingServer::ByteAt(offset + i)) << offset + i;
  }

  RangeCache cache_{8 * kMiB};
  std::shared_ptr<CountingServer> server_ = std::make_shared<CountingServer>();
};

TEST_F(RangeCacheTest, AHeaderAndAFooterCostARequestEachHoweverOftenTheyAreRead) {
  for (int pass = 0; pass < 3; ++pass) {
    const auto file = Open();
    ExpectRead(*file, 0, 10);
    ExpectRead(*file, 10, 64 * kKiB);
    ExpectRead(*file, kSize - 8, 100);
    ExpectRead(*file, kSize - 50'000, 49'992);
  }
  EXPECT_EQ(server_->requests, 2);
}

TEST_F(RangeCacheTest, AReaderInOrderIsFoundOut) {
  const auto file = Open();
  for (uint64_t offset = 0; offset < kSize; offset += 64 * kKiB) ExpectRead(*file, offset, 64 * kKiB);
  EXPECT_EQ(server_->bytes, kSize);
  EXPECT_LT(server_->requests, kSize / cache_.extent_bytes() + 8);
}

TEST_F(RangeCacheTest, ColumnsThatAreReadSideBySideAreFetchedOnceAndAlone) {
  constexpr uint64_t kColumnBytes = 2 * kMiB;
  std::vector<ByteRange> columns;
  for (uint64_t i = 0; i < 10; ++i) columns.push_back({2 * i * kColumnBytes, kColumnBytes});
  const auto file = Open();
  file->WillRead(columns);
  for (uint64_t done = 0; done < kColumnBytes; done += 64 * kKiB) {
    for (const ByteRange column : columns) ExpectRead(*file, column.offset + done, 64 * kKiB);
  }
  EXPECT_EQ(server_->bytes, columns.size() * kColumnBytes);
}

TEST_F(RangeCacheTest, NearRangesShareARequest) {
  const auto file = Open();
  const std::vector<ByteRange> ranges = {{9000, 500}, {1000, 500}, {5000, 500}};
  file->WillRead(ranges);
  for (const ByteRange range : ranges) ExpectRead(*file, range.offset, range.bytes);
  EXPECT_EQ(server_->requests, 1);
  EXPECT_EQ(server_->bytes, 8500);
}

TEST_F(RangeCacheTest, AFailureReachesTheReaderAndIsForgottenWhenTheFileIsOpenedAgain) {
  server_->broken = true;
  std::string text(10, '\0');
  EXPECT_THROW(Open()->ReadAt(0, text), Error);
  server_->broken = false;
  ExpectRead(*Open(), 0, 10);
}

TEST_F(RangeCacheTest, RandomReadsAndFalseAnnouncementsOnManyThreadsGiveTheFilesBytes) {
  const auto shared = Open();
  std::vector<std::jthread> threads;
  for (uint64_t seed = 0; seed < 12; ++seed) {
    threads.emplace_back([&, seed] {
      std::mt19937_64 random(seed);
      for (int step = 0; step < 30; ++step) {
        const auto own = Open();
        const RandomAccessFile& file = random() % 2 == 0 ? *own : *shared;
        const uint64_t offset = random() % kSize;
        if (random() % 2 == 0)
          file.WillRead({{{offset, random() % kMiB}, {random() % kSize, random() % kSize}}});
        ExpectRead(file, offset, random() % (random() % 8 == 0 ? 3 * kMiB : 1000));
      }
    });
  }
}

}  // namespace
}  // namespace tenon
