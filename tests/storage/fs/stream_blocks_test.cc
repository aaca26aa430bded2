#include "storage/fs/stream_blocks.h"

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "storage/base/error.h"
#include "storage/base/stop.h"

namespace tenon {
namespace {

// Gives `bytes` bytes, three at a time, and then does what `at_end` does.
class CountingStream final : public InputStream {
 public:
  CountingStream(uint64_t bytes, void (*at_end)()) : bytes_(bytes), at_end_(at_end) {}

  size_t Read(std::span<char> into) override {
    if (given_ == bytes_) at_end_();
    into = into.first(std::min<uint64_t>({into.size(), 3, bytes_ - given_}));
    for (char& byte : into) byte = static_cast<char>(given_++);
    return into.size();
  }

  uint64_t source_bytes() const override { return given_; }

 private:
  uint64_t bytes_;
  void (*at_end_)();
  std::atomic<uint64_t> given_ = 0;
};

constexpr size_t kTestBlockBytes = 10;

TEST(StreamBlocks, GiveTheStreamInOrder) {
  for (const uint64_t bytes : {0, 9, 20, 21, 1000, 1001}) {
    CountingStream stream(bytes, [] {});
    StreamBlocks blocks(stream, kTestBlockBytes, /*runs_ahead=*/true);
    Buffer text;
    uint64_t seen = 0;
    while (const size_t size = blocks.Next(text)) {
      ASSERT_EQ(size, std::min<uint64_t>(kTestBlockBytes, bytes - seen));
      for (const char byte : text.span().first(size)) ASSERT_EQ(byte, static_cast<char>(seen++));
      EXPECT_EQ(blocks.source_bytes(), seen);
      EXPECT_LE(stream.source_bytes(), seen + StreamBlocks::kAheadBlocks * kTestBlockBytes);
    }
    EXPECT_EQ(seen, bytes);
  }
}

TEST(StreamBlocks, AFailureComesAfterTheBlocksBeforeIt) {
  CountingStream stream(55, [] { throw Error("the archive is damaged"); });
  StreamBlocks blocks(stream, kTestBlockBytes, /*runs_ahead=*/true);
  Buffer text;
  for (int block = 0; block < 5; ++block) EXPECT_EQ(blocks.Next(text), kTestBlockBytes);
  EXPECT_THROW(blocks.Next(text), Error);
}

TEST(StreamBlocks, RunAheadUnaskedAndStopAReadThatWaits) {
  CountingStream stream(45, [] { SleepUnlessStopped(std::chrono::hours(1)); });
  StreamBlocks blocks(stream, kTestBlockBytes, /*runs_ahead=*/true);
  Buffer text;
  for (int block = 0; block < 2; ++block) EXPECT_EQ(blocks.Next(text), kTestBlockBytes);
  while (stream.source_bytes() < 45) std::this_thread::yield();
}

}  // namespace
}  // namespace tenon
