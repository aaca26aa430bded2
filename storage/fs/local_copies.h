#pragma once

#include <memory>
#include <string>

#include "storage/base/file.h"
#include "storage/fs/listing.h"

namespace tenon {

// Copies of remote files in the temporary folder, for a job that must read them whole several times. While
// this object lives, whoever opens one of those versions gets the copy. Not thread-safe, apart from Open.
class LocalCopies {
 public:
  LocalCopies() = default;
  LocalCopies(const LocalCopies&) = delete;
  LocalCopies& operator=(const LocalCopies&) = delete;
  ~LocalCopies();

  // Fetches those of `files` that have a version.
  void Add(const Listing& files);

  // Returns null if there is no copy of that version.
  static std::unique_ptr<RandomAccessFile> Open(const std::string& path, const FileVersion& version);

 private:
  std::shared_ptr<const File> file_;  // It holds them all, end to end.
  uint64_t bytes_ = 0;
};

}  // namespace tenon
