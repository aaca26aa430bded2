#pragma once

// Fits Arrow into tenon: its failures, its memory and its files.

#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>
#include <arrow/result.h>

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "storage/fs/file_system.h"

namespace tenon::columnar {

// These throw what Arrow reports, for Reading or Writing to word.
void Check(const arrow::Status& status);

template <typename T>
T Checked(arrow::Result<T> result) {
  Check(result.status());
  return std::move(result).ValueUnsafe();
}

namespace internal {
[[noreturn]] void RethrowForInput(std::string_view format, const std::string& path);
[[noreturn]] void RethrowForOutput(std::string_view format);
}  // namespace internal

// These return `work()`. Whatever failure it meets, in a library too, becomes an Error that names the file.
template <typename Work>
auto Reading(std::string_view format, const std::string& path, Work work) {
  try {
    return work();
  } catch (...) {
    internal::RethrowForInput(format, path);
  }
}

template <typename Work>
auto Writing(std::string_view format, Work work) {
  try {
    return work();
  } catch (...) {
    internal::RethrowForOutput(format);
  }
}

inline const uint8_t* Unsigned(const char* bytes) { return reinterpret_cast<const uint8_t*>(bytes); }
inline uint8_t* Unsigned(char* bytes) { return reinterpret_cast<uint8_t*>(bytes); }
inline std::string_view ViewOf(const uint8_t* bytes, size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

// Memory that the guard sees, with kCopySlack spare bytes after each block. Freed blocks are used again,
// since fresh pages cost as much as decoding into them, but the pool holds little more than it once needed.
// Thread-safe, and must outlive its blocks.
class Pool final : public arrow::MemoryPool {
 public:
  Pool() = default;
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;
  ~Pool() override;

  arrow::Status Allocate(int64_t size, int64_t alignment, uint8_t** out) override;
  arrow::Status Reallocate(int64_t old_size, int64_t new_size, int64_t alignment, uint8_t** block) override;
  void Free(uint8_t* block, int64_t size, int64_t alignment) override;

  int64_t bytes_allocated() const override;
  int64_t total_bytes_allocated() const override { return -1; }
  int64_t num_allocations() const override { return -1; }
  std::string backend_name() const override { return "tenon"; }

 private:
  mutable std::mutex mutex_;
  std::multimap<size_t, uint8_t*> spare_;  // by size
  size_t spare_bytes_ = 0;
  size_t used_bytes_ = 0;
  size_t peak_bytes_ = 0;
};

// `file` for Arrow, which then reads on the calling thread alone. `pool` must outlive what is read.
std::shared_ptr<arrow::io::RandomAccessFile> ForArrow(std::shared_ptr<const RandomAccessFile> file,
                                                      Pool& pool);

// Takes Arrow's output, whose pieces are often tiny, and passes it on in larger ones.
class ArrowOutput final : public arrow::io::OutputStream {
 public:
  // Runs `write`, and sends all that it gives this object to `out`.
  void Divert(tenon::OutputStream& out, FunctionRef<void()> write);

  void Put(std::string_view bytes);
  uint64_t position() const { return position_; }

  arrow::Status Write(const void* data, int64_t size) override;
  arrow::Result<int64_t> Tell() const override { return static_cast<int64_t>(position_); }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  void PassOnPending();

  tenon::OutputStream* out_ = nullptr;
  std::string pending_;
  uint64_t position_ = 0;
};

}  // namespace tenon::columnar
