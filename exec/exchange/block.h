#pragma once

// Rows travel between tasks in blocks, each the payload of one frame. Pass-through text stays as it is, so a
// row of a join is usually a key and one or two strings.
//
//   block := BlockHeader (varint(size) packed_row)*
//
// A row that holds a spilled bag has blocks of its own, with tokens (portable_value.h) in place of rows.
//
// Blocks may arrive in any order, and are read in the order of their tasks and sequence numbers. So a task
// that is run again sees the same rows in the same order, and ranges of a sorted result stay sorted.

#include <cstdint>
#include <span>
#include <vector>

#include "exec/exchange/frame.h"
#include "exec/runtime/context.h"
#include "exec/runtime/source.h"
#include "storage/base/file.h"

namespace tenon {

struct BlockHeader {
  enum class Kind : uint32_t { kRows, kTokens, kLastTokens };  // NOLINT(performance-enum-size): no padding

  uint64_t checksum = 0;  // of all that follows it
  uint32_t channel = 0;   // Which of the task's outputs it is from.
  uint32_t task = 0;
  uint32_t sequence = 0;
  Kind kind = Kind::kRows;
};

// What the block writers of one task share.
struct Sender {
  uint32_t task = 0;  // its place among the tasks of its step
  FrameCallback send;
};

// Gathers rows into a block for each of some destinations. Not thread-safe.
class BlockWriter {
 public:
  // The memory that a writer with many destinations may hold.
  static size_t MemoryBytes(const Settings& settings) { return settings.memory_bytes / 8; }

  // The destinations are `count` numbers from `first` up. `context` and `sender` must outlive the writer.
  BlockWriter(Context& context, const Sender& sender, uint32_t channel, int32_t first, size_t count);

  // Row i goes to the destination at place places[i].
  void Add(const Batch& batch, std::span<const uint32_t> places);

  // Sends what is still held.
  void Finish();

 private:
  struct Open {
    Buffer frame;
    size_t used_bytes = 0;
  };

  char* AddRecord(uint32_t place, size_t size, BlockHeader::Kind kind);
  void AddAsTokens(const Batch& batch, size_t row, uint32_t place);
  void Send(uint32_t place, BlockHeader::Kind kind);

  Context& context_;
  const Sender& sender_;
  uint32_t channel_;
  int32_t first_;
  size_t block_bytes_;
  uint32_t sequence_ = 0;
  std::vector<Open> open_;
  std::vector<uint32_t> sizes_;
};

// The blocks in a file of frames. It holds about 40 bytes for each.
class ReceivedBlocks {
 public:
  // `file` must outlive this object, and this object its scans.
  explicit ReceivedBlocks(const File& file);

  bool empty() const { return places_.empty(); }

  // The rows of one channel, which have `width` columns. Each worker holds one block.
  SourcePtr Scan(Context& context, uint32_t channel, size_t width) const;

 private:
  struct Place {
    BlockHeader header;
    uint64_t offset = 0;
    size_t bytes = 0;
  };
  class Reader;

  const File& file_;
  std::vector<Place> places_;
};

}  // namespace tenon
