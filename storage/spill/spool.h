#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "storage/data/batch.h"
#include "storage/data/buffer.h"
#include "storage/spill/spill_file.h"

namespace tenon {

// Any number of rows, kept in the order they came and read back any number of times. It holds at most
// `memory_bytes`, or one row if that is larger; the rest goes to disk. One thread adds; then many may read.
//
//   block := (varint(size) packed_row)*
class Spool {
 public:
  Spool(SpillArea& area, size_t memory_bytes) : area_(&area), memory_bytes_(memory_bytes) {}

  void Add(const Batch& batch);
  void AddPacked(std::string_view row);
  void Clear();

  uint64_t rows() const { return rows_; }
  uint64_t bytes() const { return bytes_; }

  // Blocks are numbered in the order of their rows, and can be read independently.
  size_t blocks() const { return spilled_.size() + held_.size(); }
  std::string_view ReadBlock(size_t index, Buffer& scratch) const;

 private:
  struct HeldBlock {
    Buffer buffer;
    size_t used = 0;
  };

  char* AddRow(size_t size);

  SpillArea* area_;
  size_t memory_bytes_;
  std::shared_ptr<SpillFile> file_;
  std::vector<BlockRef> spilled_;
  std::vector<HeldBlock> held_;
  std::vector<uint32_t> sizes_;
  size_t held_bytes_ = 0;
  uint64_t rows_ = 0;
  uint64_t bytes_ = 0;
};

// Takes the first row off a block of a spool or a bag.
inline std::string_view TakeRow(std::string_view& block) {
  const char* row = block.data();
  const size_t size = TakeVarint(row);
  block.remove_prefix(static_cast<size_t>(row - block.data()) + size);
  return {row, size};
}

// Reads a spool, or a range of its blocks, as batches. Holds one block.
class SpoolReader {
 public:
  // `width` is the number of values in each row.
  SpoolReader(size_t width, size_t batch_rows) : cells_(width, batch_rows) {}

  void Open(const Spool& spool) { Open(spool, 0, spool.blocks()); }
  void Open(const Spool& spool, size_t first_block, size_t end_block);

  // The next rows, or none at the end. They last until the next call.
  Batch Next();

 private:
  const Spool* spool_ = nullptr;
  size_t next_block_ = 0;
  size_t end_block_ = 0;
  std::string_view rest_;
  Buffer scratch_;
  BatchBuffer cells_;
};

}  // namespace tenon
