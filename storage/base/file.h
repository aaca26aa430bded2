#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tenon {

// An open file descriptor. Every failure throws an Error that names the file. The positioned calls are
// thread-safe. Reads and writes wait even if the descriptor is non-blocking, as an inherited one may be.
class File {
 public:
  // `flags` and `mode` are open(2)'s; O_CLOEXEC is implied.
  static File Open(const std::string& path, int flags, unsigned mode = 0666);

  // A private file in `folder` that has no name, and so vanishes however the process ends.
  static File Anonymous(const std::string& folder);

  // A copy of an open descriptor. If there is none, the Error says that `action` on `name` failed.
  static File Duplicate(int descriptor, const std::string& name, std::string_view action);

  // Takes ownership of `descriptor`.
  File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  int descriptor() const { return descriptor_; }
  const std::string& name() const { return name_; }

  // Nothing for a pipe, terminal or device.
  std::optional<uint64_t> RegularSize() const;

  // Returns what is at hand, waiting for at least one byte; 0 at the end.
  size_t ReadSome(std::span<char> into) const;

  // Fills `into` unless the file ends first, and returns the bytes read.
  size_t ReadAt(uint64_t offset, std::span<char> into) const;

  // Write all that they are given. A pipe with no reader throws OutputClosed.
  void Write(std::string_view bytes) const;
  void WriteAt(uint64_t offset, std::string_view bytes, std::string_view more_bytes = {}) const;

  // Asks the kernel to start reading a range that will be wanted soon.
  void Prefetch(uint64_t offset, uint64_t bytes) const;

  // Asks the kernel to drop a range from the page cache: all the rest of the file, if `bytes` is 0.
  void Evict(uint64_t offset, uint64_t bytes) const;

  // Asks the file system to set aside a range that will be written soon, which may lengthen the file.
  // Returns whether it has.
  bool Preallocate(uint64_t offset, uint64_t bytes) const;

  void Truncate(uint64_t bytes) const;

  // Asks the kernel to start writing a range to the disk. Sync reports any failure.
  void StartWriteback(uint64_t offset, uint64_t bytes) const;

  // Asks for a larger buffer, and so for fewer wake-ups, if this is a pipe.
  void EnlargePipe() const;

  void Sync() const;

 private:
  [[noreturn]] void FailWrite() const;

  int descriptor_;
  std::string name_;
};

}  // namespace tenon
