// A local file has no snapshots, so a reader has to notice when the file changes under it.
//
// The kernel updates a file's times before it changes the data. Each read is therefore followed by an fstat,
// and if the size and the times are as before, the bytes just read are the version's. If they differ, the
// only change that is allowed is an append: the file must be longer than when it was last seen, and its old
// range must still have the version's fingerprint.
//
// The fingerprint hashes a small file whole. Of a large file it hashes the start, the end and evenly spaced
// windows between them. A rewrite that inserts or deletes a byte anywhere moves the end, and so is caught.
// Only a writer that both lengthens the file and overwrites bytes between the windows passes for an appender.

#include "storage/fs/local_reading.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <mutex>
#include <thread>
#include <utility>

#include "storage/base/bytes.h"
#include "storage/base/error.h"
#include "storage/base/file.h"
#include "storage/base/hash.h"
#include "storage/base/stop.h"
#include "storage/fs/disk_read_ahead.h"
#include "storage/fs/local_file_system.h"
#include "storage/fs/paths.h"

namespace tenon {
namespace {

int64_t Nanoseconds(timespec time) {
  constexpr uint64_t kPerSecond = 1'000'000'000;  // Unsigned arithmetic lets a time after 2262 wrap.
  return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * kPerSecond +
                              static_cast<uint64_t>(time.tv_nsec));
}

File OpenForReading(const std::string& path) {
  return path == "-" ? File::Duplicate(STDIN_FILENO, InputName(path), "read") : File::Open(path, O_RDONLY);
}

// A regular file. If it is standard input, it starts at the descriptor's offset. That offset never moves, so
// standard input can be read twice.
class RegularFile {
 public:
  struct State {
    uint64_t bytes = 0;
    int64_t modified_ns = 0;
    int64_t changed_ns = 0;
    uint64_t identity = 0;  // The device is no part of it, since each client of a shared folder has its own.

    bool operator==(const State&) const = default;
  };

  explicit RegularFile(const std::string& path) : file_(std::make_shared<File>(OpenForReading(path))) {
    if (path == "-")
      start_ = static_cast<uint64_t>(std::max<off_t>(::lseek(file_->descriptor(), 0, SEEK_CUR), 0));
  }

  State Examine() const {
    struct stat status{};
    if (::fstat(file_->descriptor(), &status) != 0) throw SystemError("examine", file_->name());
    return {.bytes = std::max(static_cast<uint64_t>(status.st_size), start_) - start_,
            .modified_ns = Nanoseconds(status.st_mtim),
            .changed_ns = Nanoseconds(status.st_ctim),
            .identity = status.st_ino};
  }

  size_t ReadAt(uint64_t offset, std::span<char> into) const { return ahead_.ReadAt(start_ + offset, into); }

  void WillRead(ByteRange range) const { ahead_.Announce({start_ + range.offset, range.bytes}); }
  void Evict(uint64_t offset, uint64_t bytes) const { file_->Evict(start_ + offset, bytes); }

  // The fingerprint of the first `bytes` bytes. Each window may cost a seek, so their number grows slowly.
  uint64_t Fingerprint(uint64_t bytes) const {
    constexpr size_t kWindowBytes = 16 * kKiB;
    const uint64_t windows = bytes <= kWindowBytes ? 1 : std::clamp<uint64_t>(bytes / (2 * kMiB), 4, 32);
    std::array<char, kWindowBytes> buffer;
    const std::span<char> window(buffer.data(), std::min<uint64_t>(bytes, kWindowBytes));
    uint64_t fingerprint = 0;
    for (uint64_t i = 0; i < windows; ++i) {
      const uint64_t offset = i == 0 ? 0 : (bytes - window.size()) * i / (windows - 1);
      fingerprint = std::rotl(fingerprint, 1) + Checksum({window.data(), ReadAt(offset, window)});
    }
    return fingerprint;
  }

 private:
  std::shared_ptr<const File> file_;
  mutable DiskReadAhead ahead_{file_};
  uint64_t start_ = 0;
};

class VersionedFile final : public RandomAccessFile {
 public:
  VersionedFile(std::string path, const FileVersion& version)
      : path_(std::move(path)),
        file_(path_),
        version_(version),
        verified_{.bytes = version.bytes, .modified_ns = version.modified_ns} {
    if (file_.Examine().identity != version.identity) FailFileChanged(path_, "was replaced");
    Verify();
    touched_ = false;
  }

  uint64_t size() const override { return version_.bytes; }

  size_t ReadAt(uint64_t offset, std::span<char> into) const override {
    if (offset >= size()) return 0;
    into = into.first(std::min<uint64_t>(into.size(), size() - offset));
    if (file_.ReadAt(offset, into) != into.size()) FailFileChanged(path_, "became shorter");
    Verify();
    return into.size();
  }

  void WillRead(std::span<const ByteRange> ranges) const override {
    for (const ByteRange range : ranges) file_.WillRead(range);
  }

  bool touched() const override { return touched_; }
  void Evict(uint64_t offset, uint64_t bytes) const override { file_.Evict(offset, bytes); }

 private:
  void Verify() const {
    const std::scoped_lock lock(mutex_);
    RegularFile::State now = file_.Examine();
    if (now == verified_) return;
    touched_ = true;
    // An append sets the time before the size, so for a moment it looks like an overwrite.
    constexpr std::chrono::milliseconds kLongestPause(512);
    for (std::chrono::milliseconds pause(1);; pause *= 2) {
      if (now.bytes < verified_.bytes) FailFileChanged(path_, "became shorter");
      if (file_.Fingerprint(size()) != version_.fingerprint) FailFileChanged(path_, "was rewritten");
      if (now.bytes > verified_.bytes || now.modified_ns == verified_.modified_ns) break;
      if (pause > kLongestPause) FailFileChanged(path_, "was modified in place");
      std::this_thread::sleep_for(pause);
      now = file_.Examine();
    }
    verified_ = now;
  }

  std::string path_;
  RegularFile file_;
  FileVersion version_;
  mutable std::atomic<bool> touched_ = false;  // since it was opened
  mutable std::mutex mutex_;
  mutable RegularFile::State verified_;  // This is the last state in which the file held the version.
};

class PipeStream final : public InputStream {
 public:
  explicit PipeStream(File file) : file_(std::move(file)) { file_.EnlargePipe(); }

  size_t Read(std::span<char> into) override {
    // A job that has ended must not wait for a writer that has nothing more to say yet.
    constexpr int kStopCheckMillis = 50;
    pollfd wanted{.fd = file_.descriptor(), .events = POLLIN};
    while (TEMP_FAILURE_RETRY(::poll(&wanted, 1, kStopCheckMillis)) == 0) CheckStop();
    const size_t got = file_.ReadSome(into);
    read_bytes_ += got;
    return got;
  }

  uint64_t source_bytes() const override { return read_bytes_; }

 private:
  File file_;
  uint64_t read_bytes_ = 0;
};

}  // namespace

std::optional<FileVersion> LocalVersionOf(const std::string& path) {
  // Opening a pipe would wait for its writer, and closing it again could kill the writer.
  const std::optional<FileInfo> info = LocalFileSystem().Stat(path);
  if (info && info->kind != FileInfo::Kind::kFile) return std::nullopt;
  const RegularFile file(path);
  const RegularFile::State state = file.Examine();
  // The files of /proc have contents and no size.
  if (char byte = 0; state.bytes == 0 && file.ReadAt(0, {&byte, 1}) > 0 && file.Examine().bytes == 0) {
    return std::nullopt;
  }
  return FileVersion{state.bytes, state.identity, state.modified_ns, file.Fingerprint(state.bytes)};
}

std::unique_ptr<RandomAccessFile> OpenLocalVersion(const std::string& path, const FileVersion& version) {
  return std::make_unique<VersionedFile>(path, version);
}

std::unique_ptr<InputStream> OpenLocalStream(const std::string& path) {
  return std::make_unique<PipeStream>(OpenForReading(path));
}

}  // namespace tenon
