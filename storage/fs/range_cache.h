#pragma once

// Turns the reads of remote files into few, large requests, several of which are under way at a time.
//
// The cache holds extents. An extent is the answer to one request, and comes about in one of two ways:
//
//   - A range is announced (RandomAccessFile::WillRead), or a reader shows that it reads in order. Its
//   extents
//     are fetched ahead, and each is kept until all its announced bytes have been read. These take at most
//     three quarters of the cache, so the cache is the bounded queue between the network and the workers.
//   - A read finds nothing, and fetches a small extent. It stays until its room is needed, even if the file
//   is
//     closed. So the planner may read a header or a footer many times, and the scan once more, in one
//     request.

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "storage/fs/file_system.h"

namespace tenon {

// Fills `into` with the bytes at `offset` of one version of a file, or throws. Several threads call it at
// once, even after the file has been closed.
using RangeFetcher = std::function<void(uint64_t offset, std::span<char> into)>;

// Thread-safe.
class RangeCache {
 public:
  explicit RangeCache(size_t capacity_bytes);

  // Files with equal keys must have equal bytes. The file may outlive the cache.
  std::unique_ptr<RandomAccessFile> Open(std::string key, uint64_t size, RangeFetcher fetch) const;

  // The most that one request asks for.
  size_t extent_bytes() const;

 private:
  class State;
  class Reader;

  std::shared_ptr<State> state_;
};

}  // namespace tenon
