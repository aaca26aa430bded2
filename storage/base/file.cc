#include "storage/base/file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <utility>

#include "storage/base/bytes.h"
#include "storage/base/error.h"

namespace tenon {
namespace {

// Repeats a read or a write until it is neither interrupted nor refused for want of data or room.
ssize_t Blocking(int descriptor, short event, const auto& transfer) {
  for (;;) {
    const ssize_t result = TEMP_FAILURE_RETRY(transfer());
    if (result >= 0 || errno != EAGAIN) return result;
    pollfd wanted{.fd = descriptor, .events = event, .revents = 0};
    if (TEMP_FAILURE_RETRY(::poll(&wanted, 1, -1)) < 0) return -1;
  }
}

}  // namespace

File File::Open(const std::string& path, int flags, unsigned mode) {
  const auto descriptor = static_cast<int>(TEMP_FAILURE_RETRY(::open(path.c_str(), flags | O_CLOEXEC, mode)));
  if (descriptor < 0) throw SystemError("open", path);
  return {descriptor, path};
}

File File::Anonymous(const std::string& folder) {
  int descriptor = ::open(folder.c_str(), O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor < 0 && errno == EOPNOTSUPP) {  // NFS, among others
    std::string path = folder + "/.tenon-XXXXXX";
    descriptor = ::mkostemp(path.data(), O_CLOEXEC);
    if (descriptor >= 0) ::unlink(path.c_str());
  }
  if (descriptor < 0) throw SystemError("create a file in", folder);
  return {descriptor, folder};
}

File File::Duplicate(int descriptor, const std::string& name, std::string_view action) {
  const int copy = ::fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) throw SystemError(action, name);
  return {copy, name};
}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

std::optional<uint64_t> File::RegularSize() const {
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0) throw SystemError("examine", name_);
  if (!S_ISREG(status.st_mode)) return std::nullopt;
  return static_cast<uint64_t>(status.st_size);
}

size_t File::ReadSome(std::span<char> into) const {
  const ssize_t got =
      Blocking(descriptor_, POLLIN, [&] { return ::read(descriptor_, into.data(), into.size()); });
  if (got < 0) throw SystemError("read", name_);
  return static_cast<size_t>(got);
}

size_t File::ReadAt(uint64_t offset, std::span<char> into) const {
  size_t done = 0;
  while (done < into.size()) {
    const ssize_t got = TEMP_FAILURE_RETRY(
        ::pread(descriptor_, into.data() + done, into.size() - done, static_cast<off_t>(offset + done)));
    if (got < 0) throw SystemError("read", name_);
    if (got == 0) break;
    done += static_cast<size_t>(got);
  }
  return done;
}

void File::Write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t put =
        Blocking(descriptor_, POLLOUT, [&] { return ::write(descriptor_, bytes.data(), bytes.size()); });
    if (put < 0) FailWrite();
    bytes.remove_prefix(static_cast<size_t>(put));
  }
}

void File::WriteAt(uint64_t offset, std::string_view bytes, std::string_view more_bytes) const {
  while (!bytes.empty() || !more_bytes.empty()) {
    const std::array parts = {iovec{const_cast<char*>(bytes.data()), bytes.size()},
                              iovec{const_cast<char*>(more_bytes.data()), more_bytes.size()}};
    const ssize_t put =
        TEMP_FAILURE_RETRY(::pwritev(descriptor_, parts.data(), parts.size(), static_cast<off_t>(offset)));
    if (put < 0) FailWrite();
    const size_t of_first = std::min(static_cast<size_t>(put), bytes.size());
    bytes.remove_prefix(of_first);
    more_bytes.remove_prefix(static_cast<size_t>(put) - of_first);
    offset += static_cast<uint64_t>(put);
  }
}

void File::Evict(uint64_t offset, uint64_t bytes) const {
  ::posix_fadvise(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(bytes), POSIX_FADV_DONTNEED);
}

bool File::Preallocate(uint64_t offset, uint64_t bytes) const {
  return ::fallocate(descriptor_, 0, static_cast<off_t>(offset), static_cast<off_t>(bytes)) == 0;
}

void File::Truncate(uint64_t bytes) const {
  if (TEMP_FAILURE_RETRY(::ftruncate(descriptor_, static_cast<off_t>(bytes))) != 0) FailWrite();
}

void File::Prefetch(uint64_t offset, uint64_t bytes) const {
  ::posix_fadvise(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(bytes), POSIX_FADV_WILLNEED);
}

void File::StartWriteback(uint64_t offset, uint64_t bytes) const {
  ::sync_file_range(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(bytes),
                    SYNC_FILE_RANGE_WRITE);
}

void File::EnlargePipe() const { ::fcntl(descriptor_, F_SETPIPE_SZ, static_cast<int>(kMiB)); }

void File::Sync() const {
  if (::fsync(descriptor_) != 0) FailWrite();
}

void File::FailWrite() const {
  if (errno == EPIPE) throw OutputClosed();
  throw SystemError("write to", name_);
}

}  // namespace tenon
