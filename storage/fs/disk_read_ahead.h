#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "storage/base/file.h"
#include "storage/fs/file_system.h"

namespace tenon {

// Has a cold disk read the announced ranges of a local file into the page cache, well ahead of the workers.
// The kernel's own read-ahead is too short for that, and workers that read side by side upset it. A file that
// is cached already costs one probe for every few megabytes. Thread-safe.
class DiskReadAhead {
 public:
  explicit DiskReadAhead(std::shared_ptr<const File> file) : file_(std::move(file)) {}

  void Announce(ByteRange range);

  // Says that a read is about to reach `end`.
  void Reach(uint64_t end);

 private:
  // Asks for the start of `range`, and takes that off it.
  void Step(ByteRange& range) const;

  std::shared_ptr<const File> file_;
  std::mutex mutex_;
  std::vector<ByteRange> unrequested_;
};

}  // namespace tenon
