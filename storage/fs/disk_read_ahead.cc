#include "storage/fs/disk_read_ahead.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "storage/base/bytes.h"
#include "storage/io/io_pool.h"

namespace tenon {
namespace {

constexpr uint64_t kDiskStepBytes = 4 * kMiB;
constexpr uint64_t kDiskAheadBytes = 24 * kMiB;

bool WouldWaitForDisk(const File& file, uint64_t offset) {
  char byte = 0;
  const iovec into{&byte, 1};
  return ::preadv2(file.descriptor(), &into, 1, static_cast<off_t>(offset), RWF_NOWAIT) < 0 &&
         errno == EAGAIN;
}

}  // namespace

bool DiskReadAhead::slow() const { return lag_ > std::chrono::milliseconds(20); }

void DiskReadAhead::Announce(ByteRange range) {
  if (range.bytes < kMiB) return;
  const std::scoped_lock lock(mutex_);
  if (slow()) Step(range);
  unrequested_.push_back(range);
}

size_t DiskReadAhead::ReadAt(uint64_t offset, std::span<char> into) {
  const auto start = std::chrono::steady_clock::now();
  const size_t got = file_->ReadAt(offset, into);
  const std::chrono::nanoseconds taken = std::chrono::steady_clock::now() - start;
  const uint64_t end = offset + got;
  const std::scoped_lock lock(mutex_);
  // A fast disk gives a byte each nanosecond.
  if (!slow()) lag_ = std::max(lag_ + taken - std::chrono::nanoseconds(got), std::chrono::nanoseconds(0));
  for (ByteRange& range : unrequested_) {
    if (end - range.offset <= range.bytes) range = {end, range.offset + range.bytes - end};
    while (slow() && range.bytes > 0 && range.offset - end < kDiskAheadBytes) Step(range);
  }
  std::erase_if(unrequested_, [](ByteRange range) { return range.bytes == 0; });
  return got;
}

// Sending the range nowhere reads it without a copy. POSIX_FADV_WILLNEED would fill the cache with small
// pages, which are slower to make and to read.
void DiskReadAhead::Step(ByteRange& range) const {
  const ByteRange step{range.offset, std::min(range.bytes, kDiskStepBytes)};
  range = {range.offset + step.bytes, range.bytes - step.bytes};
  if (!WouldWaitForDisk(*file_, step.offset + step.bytes / 2)) return;
  PostIo([file = file_, step] {
    const int nowhere = ::open("/dev/null", O_WRONLY | O_CLOEXEC);
    auto offset = static_cast<off_t>(step.offset);
    ::sendfile(nowhere, file->descriptor(), &offset, step.bytes);
    ::close(nowhere);
  });
}

}  // namespace tenon
