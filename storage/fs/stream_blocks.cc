#include "storage/fs/stream_blocks.h"

#include <utility>

#include "storage/base/stop.h"
#include "storage/io/io_pool.h"

namespace tenon {

StreamBlocks::~StreamBlocks() {
  stop_.request_stop();
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !running_; });
}

size_t StreamBlocks::Next(Buffer& text) {
  // A shorter stream would not repay the start of a thread.
  constexpr uint64_t kLongStreamBlocks = 2;
  Block block;
  if (started_) {
    block = TakeReady(std::move(text));
  } else {
    block.text = std::move(text);
    Fill(block);
    given_bytes_ += block.size;
    if (runs_ahead_ && !stream_ended_ && given_bytes_ >= kLongStreamBlocks * block_bytes_) {
      const std::scoped_lock lock(mutex_);
      spares_.resize(kAheadBlocks);
      PostIo([this] { RunAhead(); });
      started_ = running_ = true;
    }
  }
  text = std::move(block.text);
  source_bytes_ = block.source_bytes;
  return block.size;
}

void StreamBlocks::Fill(Block& block) {
  char* const text = block.text.Ensure(block_bytes_);
  for (block.size = 0; !stream_ended_ && block.size < block_bytes_;) {
    const size_t got = from_.Read({text + block.size, block_bytes_ - block.size});
    stream_ended_ = got == 0;
    block.size += got;
  }
  block.source_bytes = from_.source_bytes();
}

void StreamBlocks::RunAhead() {
  const StopScope scope(stop_.get_token());
  std::exception_ptr failure;
  try {
    while (!stream_ended_) {
      std::unique_lock lock(mutex_);
      WaitUnlessStopped(changed_, lock, [&] { return !spares_.empty(); });
      Block block{std::move(spares_.back())};
      spares_.pop_back();
      lock.unlock();
      CheckStop();
      Fill(block);
      lock.lock();
      ready_.push_back(std::move(block));
      changed_.notify_all();
    }
  } catch (...) {
    failure = std::current_exception();
  }
  const std::scoped_lock lock(mutex_);
  failure_ = std::move(failure);
  running_ = false;
  changed_.notify_all();
}

// A failure comes after the blocks that were read before it.
StreamBlocks::Block StreamBlocks::TakeReady(Buffer spare) {
  std::unique_lock lock(mutex_);
  WaitUnlessStopped(changed_, lock, [&] { return !ready_.empty() || !running_; });
  if (ready_.empty()) {
    if (failure_) std::rethrow_exception(failure_);
    return {std::move(spare), 0, source_bytes_};
  }
  Block block = std::move(ready_.front());
  ready_.pop_front();
  spares_.push_back(std::move(spare));
  changed_.notify_all();
  return block;
}

}  // namespace tenon
