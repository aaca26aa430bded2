#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <stop_token>
#include <vector>

#include "storage/data/buffer.h"
#include "storage/fs/stream.h"

namespace tenon {

// Cuts a stream, such as a pipe or a decompressor, into blocks. Only one thread at a time can read a stream,
// so once it proves long, an I/O task keeps a few blocks ready while the workers parse. Blocks change hands
// without a copy. Not thread-safe.
class StreamBlocks {
 public:
  // The blocks that are held at most, beside the callers'.
  static constexpr size_t kAheadBlocks = 4;

  // `from` must outlive this object, and nothing else may read it. Without `runs_ahead`, Next does the
  // reading.
  StreamBlocks(InputStream& from, size_t block_bytes, bool runs_ahead)
      : from_(from), block_bytes_(block_bytes), runs_ahead_(runs_ahead) {}
  StreamBlocks(const StreamBlocks&) = delete;
  StreamBlocks& operator=(const StreamBlocks&) = delete;
  ~StreamBlocks();

  // Puts the next block in `text`, and returns its size. All but the last are full, and after it comes 0.
  size_t Next(Buffer& text);

  // InputStream::source_bytes, as it was after the latest block that Next has given.
  uint64_t source_bytes() const { return source_bytes_; }

 private:
  struct Block {
    Buffer text;
    size_t size = 0;
    uint64_t source_bytes = 0;
  };

  void Fill(Block& block);
  void RunAhead();
  Block TakeReady(Buffer spare);

  InputStream& from_;
  size_t block_bytes_;
  bool runs_ahead_;
  uint64_t source_bytes_ = 0;
  uint64_t given_bytes_ = 0;
  bool started_ = false;
  bool stream_ended_ = false;  // Only the thread that reads the stream uses this.
  std::stop_source stop_;

  std::mutex mutex_;  // It guards the rest.
  std::condition_variable_any changed_;
  std::deque<Block> ready_;
  std::vector<Buffer> spares_;
  std::exception_ptr failure_;
  bool running_ = false;
};

}  // namespace tenon
