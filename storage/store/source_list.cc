// The sources of a list lie end to end. Numbers are varints, and the name is a length and bytes.
//
//   source     name loaded_at bytes hash

#include "storage/store/source_list.h"

#include <algorithm>

#include "storage/base/hash.h"
#include "storage/base/wire.h"
#include "storage/data/buffer.h"
#include "storage/fs/file_system.h"

namespace tenon {
namespace {

// The blocks that a fingerprint hashes. Stores keep the result, so these may not change.
constexpr uint64_t kBlockBytes = 64 * kKiB;
constexpr uint64_t kMostBlocks = 1024;

}  // namespace

// Past 64 MiB, evenly spaced blocks stand for the whole.
Fingerprint Fingerprint::Of(const RandomAccessFile& file) {
  Fingerprint fingerprint{.bytes = file.size()};
  const uint64_t blocks = (fingerprint.bytes + kBlockBytes - 1) / kBlockBytes;
  const uint64_t samples = std::min(blocks, kMostBlocks);
  const Buffer buffer(kBlockBytes);
  for (uint64_t i = 0; i < samples; ++i) {
    const uint64_t block = i == 0 ? 0 : i * (blocks - 1) / (samples - 1);
    const size_t size = file.ReadAt(block * kBlockBytes, buffer.span());
    fingerprint.hash = HashBytes({buffer.data(), size}, fingerprint.hash);
  }
  return fingerprint;
}

bool Fingerprint::sampled() const { return bytes > kMostBlocks * kBlockBytes; }

// Each block's hash is hashed again with its offset as the seed, so that blocks cannot trade places.
uint64_t DigestOfPiece(const RandomAccessFile& file, uint64_t piece) {
  constexpr uint64_t kDigestBlockBytes = 512 * kKiB;
  const Buffer buffer(kDigestBlockBytes);
  const uint64_t end = std::min(file.size(), (piece + 1) * kDigestPieceBytes);
  uint64_t digest = 0;
  for (uint64_t offset = piece * kDigestPieceBytes; offset < end; offset += kDigestBlockBytes) {
    const size_t size = file.ReadAt(offset, buffer.span().first(kDigestBlockBytes));
    digest += HashBytes(std::to_string(Checksum({buffer.data(), size})), offset);
  }
  return digest;
}

void SourceListView::ForEach(FunctionRef<void(const StoredSource&)> visit) const {
  WireReader reader(bytes);
  for (size_t i = 0; i < count; ++i) {
    visit({reader.Sized(), static_cast<int64_t>(reader.Varint()), {reader.Varint(), reader.Varint()}});
  }
  Require(reader.empty(), "its catalog entry has bytes left over");
}

void SourceList::Add(const StoredSource& source) {
  ++count_;
  AppendSized(bytes_, source.name);
  AppendVarint(bytes_, static_cast<uint64_t>(source.loaded_at));
  AppendVarint(bytes_, source.fingerprint.bytes);
  AppendVarint(bytes_, source.fingerprint.hash);
}

void SourceList::Add(SourceListView sources) {
  count_ += sources.count;
  bytes_ += sources.bytes;
}

}  // namespace tenon
