#pragma once

// Reads and writes that pass the page cache by (O_DIRECT), and that the disk carries out while the caller
// works on. They go through Linux's own asynchronous calls, which need no thread to wait for them, and which
// containers allow where they forbid io_uring.

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>

#include "storage/base/file.h"

namespace tenon {

// The address, offset and size of a direct transfer are multiples of this.
inline constexpr size_t kDirectAlignment = 4096;

constexpr size_t RoundUpForDirect(size_t bytes) { return bytes + (0 - bytes) % kDirectAlignment; }

// The largest part of `room` that a direct transfer can use.
std::span<char> AlignForDirect(std::span<char> room);

// Switches `file` to direct transfers. Returns false unless its file system carries them out asynchronously.
bool MakeDirect(const File& file);

// It and its memory must stay in place from its start until it has ended. Its file may be closed before.
struct DiskTransfer {
  enum class Direction : uint8_t { kRead, kWrite };

  // Grows by `next`, if that carries on from it both in the file and in memory.
  bool Absorb(const DiskTransfer& next);

  Direction direction = Direction::kRead;
  int descriptor = -1;
  uint64_t offset = 0;
  std::span<char> memory;
  int status = 0;  // Only the queue may touch this.
};

// Thread-safe. Every transfer that was started must have ended before the queue is destroyed.
class DiskQueue {
 public:
  // Null if the kernel has no queue to give.
  static std::unique_ptr<DiskQueue> Open();

  explicit DiskQueue(uint64_t context) : context_(context) {}
  DiskQueue(const DiskQueue&) = delete;
  DiskQueue& operator=(const DiskQueue&) = delete;
  ~DiskQueue();

  // A transfer that cannot start ends at once, with its error.
  void Start(std::span<DiskTransfer> transfers) noexcept;

  bool HasEnded(const DiskTransfer& transfer) noexcept;

  // Returns errno, or 0 if all the bytes were moved.
  int Await(const DiskTransfer& transfer) noexcept;

 private:
  void Collect(std::unique_lock<std::mutex>& lock, bool wait) noexcept;

  uint64_t context_;
  std::mutex mutex_;  // It guards the status of every transfer.
  bool collecting_ = false;
  std::condition_variable collected_;
};

}  // namespace tenon
