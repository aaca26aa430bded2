#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <vector>

#include "storage/base/file.h"
#include "storage/fs/file_system.h"

namespace tenon {

// Has a slow disk read the announced ranges of a local file into the page cache, well ahead of the workers.
// The kernel's own read-ahead is too short for that. But it keeps up with a fast disk, and leaves the bytes
// in the processor's cache, so this starts only once reads have been seen to wait. Thread-safe.
class DiskReadAhead {
 public:
  explicit DiskReadAhead(std::shared_ptr<const File> file) : file_(std::move(file)) {}

  void Announce(ByteRange range);

  // File::ReadAt.
  size_t ReadAt(uint64_t offset, std::span<char> into);

 private:
  bool slow() const;

  // Asks for the start of `range`, and takes that off it.
  void Step(ByteRange& range) const;

  std::shared_ptr<const File> file_;
  std::mutex mutex_;
  std::vector<ByteRange> unrequested_;
  std::chrono::nanoseconds lag_{0};  // The reads have taken this much longer than a fast disk would.
};

}  // namespace tenon
