#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "storage/io/disk_queue.h"
#include "storage/spill/spill_file.h"

namespace tenon {

// Reads a list of spilled blocks in order, and has the disk fetch the next ones meanwhile: one half of its
// room is filled while the other is used. A block that fits in neither is read when it is wanted, into memory
// of the reader's own. That suits the page cache, so a reader needs room only for direct blocks.
class SpillReader {
 public:
  struct Block {
    const SpillFile* file;
    BlockRef ref;
  };

  // The room with which it fetches `bytes` ahead.
  static constexpr size_t RoomFor(size_t bytes) { return 2 * RoundUpForDirect(bytes) + kDirectAlignment; }

  // Starts on the first of `count` blocks. `room`, which is followed by kCopySlack bytes, and the blocks'
  // files must outlive the reader.
  SpillReader(std::span<char> room, size_t count, std::function<Block(size_t)> block_at);
  SpillReader(const SpillReader&) = delete;
  SpillReader& operator=(const SpillReader&) = delete;
  ~SpillReader();

  bool ended() const { return given_ == count_; }

  // The next block, which lasts until the next call. Throws if the bytes are not those written.
  std::string_view Next();

  // The same, into room for the block.
  void NextInto(char* into);

 private:
  struct Fetch {
    Block block;
    char* place;      // in the room, or null
    size_t transfer;  // which brings it there, if it is direct
  };

  struct Half {
    std::span<char> room;
    std::vector<Fetch> fetches;
    std::vector<DiskTransfer> transfers;
  };

  size_t AheadBytes() const;
  void Fill(Half& half, size_t most_bytes);
  const Fetch& Advance();
  bool Arrived(const Fetch& fetch);

  size_t count_;
  std::function<Block(size_t)> block_at_;
  DiskQueue* queue_ = nullptr;
  Half current_;
  Half coming_;
  size_t given_of_current_ = 0;
  size_t given_ = 0;
  size_t fetched_ = 0;
  Buffer scratch_;
};

}  // namespace tenon
