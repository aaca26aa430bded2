#pragma once

// Cuts the files of a text input into blocks that threads read and index at the same time.
//
// A block starts at any byte, perhaps inside quotes, so its reader guesses the state there. Each block then
// waits for its turn, and takes three things from the block before: the true state, the line number, and the
// start of the row that the cut ran through. A reader that guessed wrong indexes again before it lets the
// next block go on. Each block thus yields two runs of whole rows: the cut row, joined together again, and
// its body.
//
//   block 1: a,b \n c,"d          block 2: \n e" \n f,g \n h
//            body   cut row                joined   body   cut row

#include <array>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>

#include "storage/base/function_ref.h"
#include "storage/formats/csv/row_parser.h"
#include "storage/formats/csv/text_input.h"
#include "storage/fs/file_system.h"
#include "storage/fs/stream_blocks.h"

namespace tenon {

// A row of more bytes than this waits for memory, and its buffers are freed after it.
inline constexpr size_t kLargeRowBytes = 256 * kKiB;

// Text that grows at its end without being copied.
class PartialRow {
 public:
  void Append(std::string_view text);
  void Clear();
  std::string_view text() const { return {buffer_.data(), size_}; }

 private:
  Buffer buffer_;
  size_t size_ = 0;
};

// One thread's block, reused from claim to claim.
struct TextBlock {
  std::shared_ptr<const TextPart> part;
  uint64_t source_bytes = 0;  // the bytes on disk that the block stands for

  // Set by Read: the joined row, then the body. Either may be empty.
  std::array<TextRows, 2> rows;

  // Forgets the joined row, and frees it if it is large. Must come before the next claim.
  void DropJoinedRow();

  // Lets the page cache forget the text before this block, 16 MiB at a time. Must follow Read.
  void EvictEarlierText() const;

 private:
  friend class BlockReader;

  uint64_t number_ = 0;
  bool first_ = false;                      // of its part
  const RandomAccessFile* file_ = nullptr;  // set if it is still to be read, at `offset_`
  uint64_t offset_ = 0;
  size_t size_ = 0;
  Buffer text_;
  TextIndex index_;
  PartialRow joined_;
  TextIndex joined_index_;
};

class BlockReader {
 public:
  // `input` must outlive it.
  BlockReader(const TextInput& input, FileShare share, size_t block_bytes, size_t max_row_bytes);

  // A stream can be read by only one thread at a time, so several compressed files are best read a file to a
  // thread. If such a file is next, has at most `most_bytes`, and leaves as much for each other of `threads`,
  // this takes it and returns a reader of it alone. Calls must not overlap, with those of Claim either.
  std::unique_ptr<BlockReader> ClaimFile(size_t threads, uint64_t most_bytes);

  // Takes the next block, or returns false at the end. Calls must not overlap.
  bool Claim(TextBlock& block);

  // Must follow each claim, on any thread. It waits for the blocks before, and throws Cancelled if one of
  // them failed. It calls `await_room` with its size before it takes on a row of many blocks, which lets the
  // caller bound how many of those are in memory.
  void Read(TextBlock& block, FunctionRef<void(size_t)> await_room);

 private:
  bool OpenNextPart();
  Error UnclosedQuote(const TextPart& part, Error error) const;
  void EndPart(TextBlock& block, FunctionRef<void(size_t)> await_room);
  void Join(TextBlock& block, ScanState guess, FunctionRef<void(size_t)> await_room);
  void EndCutRow(TextBlock& block, std::string_view head, FunctionRef<void(size_t)> await_room);

  const TextInput& input_;
  FileShare share_;
  size_t block_bytes_;
  size_t max_row_bytes_;

  // How far the claims have come.
  size_t next_part_ = share_.first_file;
  uint64_t unopened_bytes_ = 0;
  uint64_t next_number_ = 0;
  std::shared_ptr<TextPart> part_;
  std::optional<InputStream::Extent> rest_;
  uint64_t source_bytes_ = 0;
  bool at_start_ = false;
  bool runs_ahead_ = true;
  std::optional<StreamBlocks> stream_;  // It is set where `rest_` is not.

  // What each block hands to the next. Only the block whose number is `turn_` may use it.
  std::mutex mutex_;
  std::array<std::condition_variable, 64> passed_;  // by the low bits of the waiting block's number
  uint64_t turn_ = 0;
  uint64_t failed_ = UINT64_MAX;
  ScanState state_;
  uint64_t line_ = 0;  // at the end of the last block
  PartialRow cut_row_;
  uint64_t cut_row_line_ = 0;
  std::string before_cut_row_;  // a few bytes, to explain a bad row
};

}  // namespace tenon
