#include "exec/sort/sort_buffer.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace tenon {

void SortBuffer::Resize(size_t bytes) {
  const size_t size = (bytes / kEntryBytes + 1) * kEntryBytes;
  if (empty()) {
    buffer_ = Buffer();  // first, so that the two never exist together
    buffer_ = Buffer(size);
    return;
  }
  const size_t entry_bytes = count_ * sizeof(SortEntry);
  const size_t entries_at = buffer_.size() - entry_bytes;
  buffer_.Resize(size);
  std::memmove(entries_end() - count_, buffer_.data() + entries_at, entry_bytes);
}

std::span<const uint64_t> SortBuffer::Sort() {
  const std::span<SortEntry> entries(entries_end() - count_, count_);
  uint64_t* const offsets = reinterpret_cast<uint64_t*>(entries.data()) - count_;
  std::ranges::reverse(entries);  // Records that came in order then need no sorting.
  SortByKey(entries, offsets, [&](uint64_t offset) { return Record::At(RecordAt(offset)).key; });
  return {offsets, count_};
}

Run SortBuffer::SortInto(RunWriter writer) {
  constexpr size_t kAhead = 24;
  const std::span<const uint64_t> offsets = Sort();
  for (size_t i = 0; i < offsets.size(); ++i) {
    const char* const later = RecordAt(offsets[std::min(i + kAhead, offsets.size() - 1)]);
    for (size_t line = 0; line < 3; ++line) __builtin_prefetch(later + 64 * line);
    const char* const record = RecordAt(offsets[i]);
    writer.Add({record, Record::At(record).end()});
  }
  Clear();
  return std::move(writer).Finish();
}

}  // namespace tenon
