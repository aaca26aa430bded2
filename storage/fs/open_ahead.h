#pragma once

#include <deque>
#include <memory>

#include "storage/fs/listing.h"

namespace tenon {

// Hides the wait for the first bytes of each file, where the remote files of a list are read one after
// another. It announces the next few: a small file whole, and of a large one the two ends, which a reader
// looks at first. Local files are left alone. Not thread-safe.
class OpenAhead {
 public:
  // Call it before each opening of a file of `files`, which must be the same list each time.
  void WillOpen(const Listing& files, size_t index);

 private:
  struct Announced {
    size_t index;
    uint64_t bytes;
    std::unique_ptr<RandomAccessFile> file;
  };

  std::deque<Announced> announced_;
  uint64_t announced_bytes_ = 0;
  size_t expected_index_ = SIZE_MAX;
};

}  // namespace tenon
