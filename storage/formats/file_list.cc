#include "storage/formats/file_list.h"

#include <algorithm>

#include "storage/fs/compression.h"
#include "storage/fs/spilled_file.h"

namespace tenon {

FileList::FileList(Listing listing, size_t max_row_bytes, SpillArea& spill, Opener open)
    : files_(std::move(listing)),
      max_row_bytes_(max_row_bytes),
      spill_(spill),
      open_(std::move(open)),
      copies_file_(spill.NewFile()) {}

bool FileList::IsPacked(size_t index) const { return open_ || CompressionOfName(path(index)) != nullptr; }

FileShare FileList::ShareOf(Split split) const {
  uint64_t total = 0;
  for (size_t i = 0; i < size(); ++i) total += bytes(i).value_or(0);
  const uint64_t begin = split.Begin(total);
  const uint64_t end = split.index + 1 == split.count ? UINT64_MAX : split.End(total);
  FileShare share;
  uint64_t start = 0;
  for (size_t i = 0; i < std::min<size_t>(size(), split.end_file) && std::max(start, begin) < end; ++i) {
    const uint64_t next = start + bytes(i).value_or(0);
    if (i >= split.first_file && (start >= begin || next > begin)) {
      if (share.end_file == 0) share = {.first_file = i, .first_offset = begin - std::min(begin, start)};
      share.end_file = i + 1;
      if (end < next) share.last_offset = end - start;
    }
    start = next;
  }
  return share;
}

std::unique_ptr<PeekableStream> FileList::Open(size_t index) {
  if (const auto copy = copies_.find(index); copy != copies_.end())
    return std::make_unique<PeekableStream>(StreamOf(copy->second));
  if (auto pipe = peeked_pipes_.extract(index)) return std::move(pipe.mapped());
  const ListedFile file = files_[index];
  if (!open_) open_ahead_.WillOpen(files_, index);
  std::unique_ptr<PeekableStream> stream =
      Decompressed(open_ ? open_(index, file) : OpenRawFile(file), file.path, max_row_bytes_);
  stream->Peek(1);  // An archive's header declares the size of its decompressor.
  decompressor_bytes_ = std::max<size_t>(decompressor_bytes_, stream->buffer_bytes());
  return stream;
}

std::shared_ptr<const RandomAccessFile> FileList::OpenSeekable(size_t index) {
  if (const auto copy = copies_.find(index); copy != copies_.end()) return copy->second;
  const std::shared_ptr<PeekableStream> stream = Open(index);
  if (const auto rest = stream->Rest(); rest && rest->begin == 0) return {stream, rest->file};
  return copies_[index] = std::make_shared<SpilledFile>(*stream, copies_file_);
}

std::string FileList::Peek(size_t index, size_t bytes) {
  std::unique_ptr<PeekableStream> stream = Open(index);
  std::string start(stream->Peek(bytes));
  if (!files_.entries[index].version) peeked_pipes_.emplace(index, std::move(stream));
  return start;
}

void FileList::MeasureDecompressors() {
  std::map<const Compression*, size_t> measured;
  for (size_t i = 0; i < size(); ++i) {
    if (!bytes(i)) continue;
    const Compression* compression = CompressionOfName(path(i));
    size_t& kept = measured.try_emplace(compression, i).first->second;
    if (compression != nullptr && bytes(i) > bytes(kept)) kept = i;
  }
  for (const auto& [compression, index] : measured) {
    const std::unique_ptr<PeekableStream> text = Open(index);
    // An archive that ends this soon never fills the window that it declares.
    if (!text->Rest()) text->Peek(256 * kKiB);
    decompressor_bytes_ = std::max<size_t>(decompressor_bytes_, text->buffer_bytes());
  }
}

}  // namespace tenon
