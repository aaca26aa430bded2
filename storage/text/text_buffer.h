#pragma once

#include <string_view>

#include "storage/base/bytes.h"
#include "storage/data/batch.h"
#include "storage/data/buffer.h"

namespace tenon {

// Where text is printed. When it is full it drains to its destination, or grows, as the subclass decides; so
// a value of any size, such as a spilled bag, can be printed in bounded memory.
class TextBuffer {
 public:
  // The most that Reserve may be asked for.
  static constexpr size_t kMaxReserve = 128 * kKiB;

  virtual ~TextBuffer() = default;

  // Room for `size` bytes and kCopySlack more. Write there, then pass the end to Advance.
  char* Reserve(size_t size) {
    if (size >= buffer_.size() - used_) [[unlikely]]
      MakeRoom(size);
    return buffer_.data() + used_;
  }
  void Advance(const char* end) { used_ = static_cast<size_t>(end - buffer_.data()); }

  void Append(char c) { Advance(Store(Reserve(1), c)); }
  void Append(std::string_view text) {
    for (; text.size() > kMaxReserve; text.remove_prefix(kMaxReserve)) Append(text.substr(0, kMaxReserve));
    Advance(CopyWide(Reserve(text.size()), text));
  }

  // What has been printed since the last Clear or drain.
  std::string_view text() const { return {buffer_.data(), used_}; }
  void Clear() { used_ = 0; }

 protected:
  // Leaves more than `size` bytes free. This one grows, and so keeps all the text.
  virtual void MakeRoom(size_t size) { Grow(2 * (used_ + size) + 1); }

  void Grow(size_t capacity) { buffer_.Resize(capacity); }
  size_t capacity() const { return buffer_.size(); }

 private:
  Buffer buffer_;
  size_t used_ = 0;
};

// Prints a value that is neither null nor a string.
using ValuePrinter = void (*)(Value value, TextBuffer& out);

// Turns rows into lines: delimited text, JSON, Pig's tuples. Thread-safe.
class RowFormat {
 public:
  virtual ~RowFormat() = default;

  // Prints every row, each with its line end.
  virtual void Print(const Batch& batch, TextBuffer& out) const = 0;
};

}  // namespace tenon
