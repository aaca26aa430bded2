#pragma once

#include <span>
#include <string_view>

#include "exec/sort/key_sort.h"
#include "exec/sort/run.h"

namespace tenon {

// The records of one run, before they are sorted. They grow from the front of a buffer, and their sort
// entries from the back. Not thread-safe.
class SortBuffer {
 public:
  // An entry's tag is its record's offset, so a larger buffer would leave its sort fewer bits of each key.
  // Only a buffer for a single record may be larger.
  static constexpr size_t kMostBytes = 256 * kMiB;

  // The space that a record takes. `row_size` is as for Record::Room.
  static constexpr size_t Room(size_t key_size, size_t row_size) {
    return Record::Room(key_size, row_size) + kCopySlack + kEntryBytes;
  }

  size_t capacity() const { return buffer_.size(); }
  size_t record_bytes() const { return used_; }
  size_t filled_bytes() const { return used_ + count_ * kEntryBytes; }
  bool empty() const { return count_ == 0; }
  bool Fits(size_t room) const { return filled_bytes() + room <= buffer_.size(); }

  // Gives it room for at least `bytes`, and keeps its records. It may shrink only while it is empty.
  void Resize(size_t bytes);

  // Adds a record that Fits. The arguments are those of Record::Put.
  template <typename... Row>
  [[gnu::always_inline]] void Add(std::string_view key, std::string_view rank, const Row&... row) {
    *(entries_end() - ++count_) = {KeyWindow::Of(key), used_};
    used_ = static_cast<size_t>(Record::Put(buffer_.data() + used_, key, rank, row...) - buffer_.data());
  }

  // The records' offsets in key order, with ties in the order they were added. Call Clear before adding more.
  std::span<const uint64_t> Sort();
  const char* RecordAt(uint64_t offset) const { return buffer_.data() + offset; }
  void Clear() { used_ = count_ = 0; }

  // Sorts the records, writes them and clears the buffer.
  Run SortInto(RunWriter writer);

 private:
  static constexpr size_t kEntryBytes = sizeof(SortEntry) + sizeof(uint64_t);  // with the sort's result

  SortEntry* entries_end() const { return reinterpret_cast<SortEntry*>(buffer_.data() + buffer_.size()); }

  Buffer buffer_;
  size_t used_ = 0;
  size_t count_ = 0;
};

}  // namespace tenon
