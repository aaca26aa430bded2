#include "storage/fs/spilled_file.h"

#include <utility>

namespace tenon {

SpilledFile::SpilledFile(InputStream& from, std::shared_ptr<SpillFile> file) : file_(std::move(file)) {
  const Buffer block(kBlockBytes);
  for (size_t filled = kBlockBytes; filled == kBlockBytes; size_ += filled) {
    filled = 0;
    for (size_t got = 1; got > 0 && filled < kBlockBytes; filled += got)
      got = from.Read(block.span().subspan(filled));
    if (filled > 0) blocks_.push_back(file_->Append({block.data(), filled}));
  }
}

size_t SpilledFile::ReadAt(uint64_t offset, std::span<char> into) const {
  Buffer scratch;
  size_t done = 0;
  while (done < into.size() && offset + done < size_) {
    const BlockRef& block = blocks_[(offset + done) / kBlockBytes];
    const size_t skipped = (offset + done) % kBlockBytes;
    if (skipped == 0 && block.bytes <= into.size() - done) {
      file_->ReadInto(block, into.data() + done);
      done += block.bytes;
    } else {
      done += file_->Read(block, scratch).copy(into.data() + done, into.size() - done, skipped);
    }
  }
  return done;
}

}  // namespace tenon
