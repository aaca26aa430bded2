#include "modules/columnar/library.h"

#include <arrow/buffer.h>
#include <arrow/util/future.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

#include "storage/base/bytes.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/data/memory_guard.h"

namespace tenon::columnar {
namespace {

constexpr size_t kBlockAlignment = 64;
constexpr size_t kLeastSpareBytes = 32 * kKiB;  // The allocator itself reuses smaller blocks well.

// A refusal unwinds through the libraries, whose tables for that are not resident yet.
constexpr size_t kUnwindingBytes = 3 * kMiB;

// Sizes are rounded up by at most an eighth, so that blocks of about the same size can stand for each other.
size_t BlockBytes(int64_t size) {
  const size_t bytes = static_cast<size_t>(size) + kCopySlack;
  const size_t step = std::max(std::bit_floor(bytes) / 8, kBlockAlignment);
  return (bytes + step - 1) / step * step;
}

// Some of Arrow's messages go on to list places in its source.
std::string FirstLine(std::string_view message) {
  constexpr size_t kLongest = 300;
  return Printable(message.substr(0, message.find('\n')), kLongest);
}

class FileForArrow final : public arrow::io::RandomAccessFile {
 public:
  using SharedBuffer = std::shared_ptr<arrow::Buffer>;

  FileForArrow(std::shared_ptr<const tenon::RandomAccessFile> file, Pool& pool)
      : file_(std::move(file)), pool_(pool) {}

  arrow::Result<int64_t> GetSize() override { return static_cast<int64_t>(file_->size()); }

  arrow::Result<int64_t> ReadAt(int64_t position, int64_t size, bool may_end, void* out) override {
    ARROW_ASSIGN_OR_RAISE(size, Fit(position, size, may_end));
    return static_cast<int64_t>(
        file_->ReadAt(static_cast<uint64_t>(position), {static_cast<char*>(out), static_cast<size_t>(size)}));
  }

  arrow::Result<SharedBuffer> ReadAt(int64_t position, int64_t size, bool may_end) override {
    ARROW_ASSIGN_OR_RAISE(size, Fit(position, size, may_end));
    ARROW_ASSIGN_OR_RAISE(SharedBuffer buffer, arrow::AllocateBuffer(size, &pool_));
    ARROW_RETURN_NOT_OK(ReadAt(position, size, false, buffer->mutable_data()));
    return buffer;
  }

  arrow::Result<int64_t> ReadAt(int64_t position, int64_t size, void* out) override {
    return ReadAt(position, size, true, out);
  }
  arrow::Result<SharedBuffer> ReadAt(int64_t position, int64_t size) override {
    return ReadAt(position, size, true);
  }

  arrow::Future<SharedBuffer> ReadAsync(const arrow::io::IOContext& /*context*/, int64_t position,
                                        int64_t size, bool may_end) override {
    return arrow::Future<SharedBuffer>::MakeFinished(ReadAt(position, size, may_end));
  }
  arrow::Future<SharedBuffer> ReadAsync(const arrow::io::IOContext& context, int64_t position,
                                        int64_t size) override {
    return ReadAsync(context, position, size, true);
  }

  // The readers of whole files always say where they read.
  arrow::Result<int64_t> Read(int64_t /*size*/, void* /*out*/) override { return NoPosition(); }
  arrow::Result<SharedBuffer> Read(int64_t /*size*/) override { return NoPosition(); }
  arrow::Status Seek(int64_t /*position*/) override { return NoPosition(); }
  arrow::Result<int64_t> Tell() const override { return NoPosition(); }

  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  static arrow::Status NoPosition() { return arrow::Status::NotImplemented("the file has no position"); }

  arrow::Result<int64_t> Fit(int64_t position, int64_t size, bool may_end) const {
    const auto end = static_cast<int64_t>(file_->size());
    if (position < 0 || size < 0 || position > end || (!may_end && size > end - position))
      return arrow::Status::Invalid("a part of it lies past its end");
    return std::min(size, end - position);
  }

  std::shared_ptr<const tenon::RandomAccessFile> file_;
  Pool& pool_;
};

}  // namespace

void Check(const arrow::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.message());
}

void internal::RethrowForInput(std::string_view format, const std::string& path) {
  try {
    throw;
  } catch (Error& error) {
    if (error.where().empty()) throw std::move(error).At(path);
    throw;
  } catch (const Cancelled&) {
    throw;
  } catch (const std::exception& fault) {
    // The ORC library words a refusal of memory as a failure of its own.
    if (dynamic_cast<const std::bad_alloc*>(&fault) != nullptr || AllocationWasRefused()) {
      throw Error("a part of this {} file that must be read whole does not fit in memory", format)
          .At(path)
          .Help("raise --memory, read fewer columns, or write the file with smaller batches or pages");
    }
    throw Error("cannot read it as {}: {}", format, FirstLine(fault.what()))
        .At(path)
        .Note("the file may be damaged or cut off");
  }
}

void internal::RethrowForOutput(std::string_view format) {
  try {
    throw;
  } catch (const Error&) {
    throw;
  } catch (const Cancelled&) {
    throw;
  } catch (const OutputClosed&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& fault) {
    throw Error("cannot write these rows as {}: {}", format, FirstLine(fault.what()));
  }
}

Pool::~Pool() {
  for (const auto& [bytes, block] : spare_) std::free(block);
}

arrow::Status Pool::Allocate(int64_t size, int64_t /*alignment*/, uint8_t** out) {
  constexpr size_t kExtraBytes = kMiB;
  constexpr int64_t kImpossibleBytes = int64_t{1} << 48;
  if (size < 0 || size > kImpossibleBytes)
    return arrow::Status::Invalid("a part of it has an impossible size");
  const size_t bytes = BlockBytes(size);
  {
    const std::scoped_lock lock(mutex_);
    used_bytes_ += bytes;
    if (const auto spare = spare_.find(bytes); spare != spare_.end()) {
      *out = spare->second;
      spare_.erase(spare);
      spare_bytes_ -= bytes;
      return arrow::Status::OK();
    }
    peak_bytes_ = std::max(peak_bytes_, used_bytes_);
    while (used_bytes_ + spare_bytes_ > peak_bytes_ + kExtraBytes) {
      const auto largest = spare_.extract(std::prev(spare_.end()));
      spare_bytes_ -= largest.key();
      std::free(largest.mapped());
    }
  }
  bytes < kLeastSpareBytes ? CountAllocation(bytes) : RequireMemory(bytes + kUnwindingBytes);
  *out = static_cast<uint8_t*>(std::aligned_alloc(kBlockAlignment, bytes));
  if (*out == nullptr) throw std::bad_alloc();
  return arrow::Status::OK();
}

arrow::Status Pool::Reallocate(int64_t old_size, int64_t new_size, int64_t alignment, uint8_t** block) {
  if (BlockBytes(old_size) == BlockBytes(new_size)) return arrow::Status::OK();
  uint8_t* moved = nullptr;
  ARROW_RETURN_NOT_OK(Allocate(new_size, alignment, &moved));
  std::memcpy(moved, *block, static_cast<size_t>(std::min(old_size, new_size)));
  Free(std::exchange(*block, moved), old_size, alignment);
  return arrow::Status::OK();
}

void Pool::Free(uint8_t* block, int64_t size, int64_t /*alignment*/) {
  constexpr size_t kMostSpareBytes = 16 * kMiB;
  const size_t bytes = BlockBytes(size);
  const RefusalPause pause;  // Destructors call this.
  const std::scoped_lock lock(mutex_);
  used_bytes_ -= bytes;
  if (bytes < kLeastSpareBytes || bytes > kMostSpareBytes) return std::free(block);
  spare_.emplace(bytes, block);
  spare_bytes_ += bytes;
}

int64_t Pool::bytes_allocated() const {
  const std::scoped_lock lock(mutex_);
  return static_cast<int64_t>(used_bytes_);
}

std::shared_ptr<arrow::io::RandomAccessFile> ForArrow(std::shared_ptr<const RandomAccessFile> file,
                                                      Pool& pool) {
  return std::make_shared<FileForArrow>(std::move(file), pool);
}

void ArrowOutput::Divert(tenon::OutputStream& out, FunctionRef<void()> write) {
  out_ = &out;
  write();
  PassOnPending();
}

void ArrowOutput::Put(std::string_view bytes) {
  constexpr size_t kLargeBytes = 32 * kKiB;
  position_ += bytes.size();
  if (bytes.size() < kLargeBytes) pending_ += bytes;
  if (std::max(bytes.size(), pending_.size()) >= kLargeBytes) PassOnPending();
  if (bytes.size() >= kLargeBytes) out_->Write(bytes);
}

arrow::Status ArrowOutput::Write(const void* data, int64_t size) {
  Put({static_cast<const char*>(data), static_cast<size_t>(size)});
  return arrow::Status::OK();
}

void ArrowOutput::PassOnPending() {
  if (!pending_.empty()) out_->Write(pending_);
  pending_.clear();
}

}  // namespace tenon::columnar
