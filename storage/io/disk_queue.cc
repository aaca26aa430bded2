#include "storage/io/disk_queue.h"

#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/magic.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <ctime>
#include <utility>

namespace tenon {
namespace {

constexpr int kUnderWay = -1;
constexpr size_t kMostUnderWay = 512;
constexpr size_t kMostInOneCall = 32;

iocb ControlBlockOf(DiskTransfer& transfer) {
  iocb block{};
  block.aio_data = std::bit_cast<uintptr_t>(&transfer);
  block.aio_lio_opcode =
      transfer.direction == DiskTransfer::Direction::kRead ? IOCB_CMD_PREAD : IOCB_CMD_PWRITE;
  block.aio_fildes = static_cast<uint32_t>(transfer.descriptor);
  block.aio_buf = std::bit_cast<uintptr_t>(transfer.memory.data());
  block.aio_nbytes = transfer.memory.size();
  block.aio_offset = static_cast<int64_t>(transfer.offset);
  return block;
}

}  // namespace

std::span<char> AlignForDirect(std::span<char> room) {
  room = room.subspan(std::min((0 - std::bit_cast<uintptr_t>(room.data())) % kDirectAlignment, room.size()));
  return room.first(room.size() - room.size() % kDirectAlignment);
}

// Some file systems, such as tmpfs and ZFS, accept the flag and then copy the bytes while the caller waits. A
// container's overlay hands the transfer to the file system beneath it.
bool MakeDirect(const File& file) {
  struct statfs system{};
  return ::fstatfs(file.descriptor(), &system) == 0 &&
         (system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC ||
          system.f_type == OVERLAYFS_SUPER_MAGIC) &&
         ::fcntl(file.descriptor(), F_SETFL, O_DIRECT) == 0;
}

bool DiskTransfer::Absorb(const DiskTransfer& next) {
  if (next.descriptor != descriptor || next.offset != offset + memory.size() ||
      next.memory.data() != memory.data() + memory.size()) {
    return false;
  }
  memory = {memory.data(), memory.size() + next.memory.size()};
  return true;
}

std::unique_ptr<DiskQueue> DiskQueue::Open() {
  aio_context_t context = 0;
  if (::syscall(SYS_io_setup, kMostUnderWay, &context) != 0) return nullptr;
  return std::make_unique<DiskQueue>(context);
}

DiskQueue::~DiskQueue() { ::syscall(SYS_io_destroy, context_); }

void DiskQueue::Start(std::span<DiskTransfer> transfers) noexcept {
  std::array<iocb, kMostInOneCall> blocks;
  std::array<iocb*, kMostInOneCall> list;
  while (!transfers.empty()) {
    const size_t count = std::min(transfers.size(), kMostInOneCall);
    std::unique_lock lock(mutex_);
    for (size_t i = 0; i < count; ++i) {
      list[i] = &(blocks[i] = ControlBlockOf(transfers[i]));
      transfers[i].status = kUnderWay;
    }
    lock.unlock();
    const long started = ::syscall(SYS_io_submit, context_, count, list.data());
    if (started > 0) {
      transfers = transfers.subspan(static_cast<size_t>(started));
      continue;
    }
    const int failure = errno;
    lock.lock();
    if (failure == EAGAIN) {
      Collect(lock, /*wait=*/true);
    } else {
      transfers.front().status = failure;
      transfers = transfers.subspan(1);
    }
  }
}

bool DiskQueue::HasEnded(const DiskTransfer& transfer) noexcept {
  std::unique_lock lock(mutex_);
  if (transfer.status == kUnderWay) Collect(lock, /*wait=*/false);
  return transfer.status != kUnderWay;
}

int DiskQueue::Await(const DiskTransfer& transfer) noexcept {
  std::unique_lock lock(mutex_);
  while (transfer.status == kUnderWay) Collect(lock, /*wait=*/true);
  return transfer.status;
}

// One thread at a time collects the results of all. Its wait has a bound, because a queue that was full when
// Start looked may be empty by now.
void DiskQueue::Collect(std::unique_lock<std::mutex>& lock, bool wait) noexcept {
  constexpr long kMostWaitNanoseconds = 10'000'000;
  if (std::exchange(collecting_, true)) {
    if (wait) collected_.wait(lock);  // NOLINT(bugprone-spuriously-wake-up-functions): every caller loops
    return;
  }
  lock.unlock();
  std::array<io_event, kMostInOneCall> events;
  timespec timeout{.tv_sec = 0, .tv_nsec = wait ? kMostWaitNanoseconds : 0};
  const long count = ::syscall(SYS_io_getevents, context_, 1, events.size(), events.data(), &timeout);
  lock.lock();
  for (const io_event& event : std::span(events).first(static_cast<size_t>(std::max(count, 0L)))) {
    DiskTransfer& transfer = *std::bit_cast<DiskTransfer*>(static_cast<uintptr_t>(event.data));
    const bool whole = event.res == std::ssize(transfer.memory);
    transfer.status = whole ? 0 : event.res < 0 ? static_cast<int>(-event.res) : EIO;
  }
  collecting_ = false;
  collected_.notify_all();
}

}  // namespace tenon
