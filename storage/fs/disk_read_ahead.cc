#include "storage/fs/disk_read_ahead.h"

#include <sys/uio.h>

#include <algorithm>
#include <cerrno>

#include "storage/base/bytes.h"
#include "storage/fs/io_pool.h"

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

void DiskReadAhead::Announce(ByteRange range) {
  if (range.bytes < kMiB) return;
  const std::scoped_lock lock(mutex_);
  Step(range);
  if (range.bytes > 0) unrequested_.push_back(range);
}

void DiskReadAhead::Reach(uint64_t end) {
  const std::scoped_lock lock(mutex_);
  for (ByteRange& range : unrequested_) {
    while (range.bytes > 0 && end <= range.offset && range.offset - end < kDiskAheadBytes) Step(range);
  }
  std::erase_if(unrequested_, [](ByteRange range) { return range.bytes == 0; });
}

// Asking blocks while the disk's queue is full, so a task does it.
void DiskReadAhead::Step(ByteRange& range) const {
  const ByteRange step{range.offset, std::min(range.bytes, kDiskStepBytes)};
  range = {range.offset + step.bytes, range.bytes - step.bytes};
  if (!WouldWaitForDisk(*file_, step.offset + step.bytes / 2)) return;
  PostIo([file = file_, step] {
    constexpr uint64_t kPieceBytes = 256 * kKiB;  // The kernel cuts a larger request short.
    for (uint64_t done = 0; done < step.bytes; done += kPieceBytes)
      file->Prefetch(step.offset + done, std::min(kPieceBytes, step.bytes - done));
  });
}

}  // namespace tenon
