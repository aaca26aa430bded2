#include "storage/fs/open_ahead.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "storage/base/bytes.h"
#include "storage/fs/paths.h"
#include "storage/fs/transfers.h"

namespace tenon {

void OpenAhead::WillOpen(const Listing& files, size_t index) {
  constexpr size_t kMostFiles = 16;
  constexpr uint64_t kEndBytes = 256 * kKiB;
  if (index + 1 == expected_index_) return;
  const bool in_order = std::exchange(expected_index_, index + 1) == index;
  while (!announced_.empty() && (!in_order || announced_.front().index < index)) {
    announced_bytes_ -= announced_.front().bytes;
    announced_.pop_front();
  }
  if (!in_order) return;
  size_t next = std::max(index, announced_.empty() ? 0 : announced_.back().index + 1);
  for (; next < std::min(files.size(), index + kMostFiles); ++next) {
    const ListedFile listed = files[next];
    if (SchemeOf(listed.path).empty() || !listed.version) return;
    const uint64_t extent_bytes = TransferCache().extent_bytes();
    const uint64_t size = listed.version->bytes;
    const bool whole = size <= 2 * extent_bytes;
    const uint64_t bytes = whole ? size : 2 * kEndBytes;
    if (announced_bytes_ + bytes > 4 * extent_bytes) return;
    auto file = FileSystemFor(listed.path).OpenVersion(listed.path, *listed.version);
    file->WillRead(whole ? std::vector<ByteRange>{{0, size}}
                         : std::vector<ByteRange>{{0, kEndBytes}, {size - kEndBytes, kEndBytes}});
    announced_.push_back({next, bytes, std::move(file)});
    announced_bytes_ += bytes;
  }
}

}  // namespace tenon
