#include "storage/store/load_cursor.h"

#include <algorithm>
#include <utility>

#include "storage/base/words.h"
#include "storage/store/deletion_vectors.h"
#include "storage/store/layout.h"

namespace tenon {

bool ChunkSeeker::Advance(std::string_view key) {
  if (started_ && key.empty()) return chunks_.Next();
  const std::string wanted = ChunkSeekKey(load_, key);
  return std::exchange(started_, true) && chunks_.key() >= wanted ? chunks_.Next() : chunks_.Seek(wanted);
}

// A bound may be cut short, so one that equals the start of `key` proves nothing.
bool ChunkSeeker::HasPassed(std::string_view key) const {
  const std::string wanted = ChunkSeekKey(load_, key);
  return started_ && chunks_.key() > wanted && !chunks_.key().starts_with(wanted);
}

LoadCursor::LoadCursor(const Snapshot& snapshot, const StoredLoad& load, const ScanSpec& spec, KeyRange range,
                       size_t batch_rows)
    : batch_rows_(batch_rows),
      range_(std::move(range)),
      chunks_(snapshot, load),
      reader_(snapshot, load, spec, ChunkReader::Keys::kWanted) {}

void LoadCursor::SkipTo(std::string_view key) {
  if (key <= range_.begin) return;
  range_.begin = key;
  skipping_ = true;
}

KeyedBatch LoadCursor::Next() {
  while (true) {
    if (skipping_) at_ = LowerBound(range_.begin);
    if (at_ < keys_.size()) break;
    if (!NextChunk()) return {};
  }
  skipping_ = false;
  const size_t first = std::exchange(at_, std::min(at_ + batch_rows_, keys_.size()));
  return {&keys_[first], reader_.Rows(first, at_ - first)};
}

size_t LoadCursor::LowerBound(std::string_view key) const {
  const auto rest = keys_.subspan(at_);
  return at_ + static_cast<size_t>(std::ranges::lower_bound(rest, key) - rest.begin());
}

bool LoadCursor::NextChunk() {
  if (last_chunk_ || (range_.end && range_.begin >= *range_.end)) return false;
  last_chunk_ = !chunks_.Advance(skipping_ ? range_.begin : std::string_view());
  if (last_chunk_) return false;

  reader_.Decode(chunks_.id(), chunks_.bytes());
  keys_ = reader_.EncodeKeys();
  at_ = 0;
  last_chunk_ = range_.end && (keys_.empty() ? chunks_.HasPassed(*range_.end) : keys_.back() >= *range_.end);
  if (last_chunk_) keys_ = keys_.first(LowerBound(*range_.end));
  return true;
}

void VerifyLoad(const Snapshot& snapshot, const StoredLoad& load, FunctionRef<void()> after_chunk) {
  const Relation& relation = snapshot.relation();
  const StoredLoad as_written{.columns = load.columns};
  ChunkReader reader(snapshot, as_written, WholeScan(relation.schema.size()), ChunkReader::Keys::kWanted);
  KeyCounter counter(relation.key);
  RemovalCounter removals(relation.key, load.keys, {});
  std::vector<uint32_t> removed;
  std::string last_key;
  uint64_t rows = 0;
  uint64_t chunks = 0;

  Database::Iterator chunk = snapshot.Entries(load.number);
  for (bool more = chunk.Seek(LoadPrefix(load.number)); more; more = chunk.Next()) {
    const ChunkId id = ChunkId::OfChunkKey(chunk.key());
    ReadDeletionVector(snapshot, id, reader.Decode(id, chunk.value()), removed);
    const std::span<const std::string_view> keys = reader.EncodeKeys();
    if (keys.front() < last_key || !std::ranges::is_sorted(keys))
      throw snapshot.Damaged("rows are out of order");
    if (!chunk.key().starts_with(ChunkSeekKey(load.number, keys.back()))) {
      throw snapshot.Damaged("a chunk is filed under the wrong key");
    }
    counter.Add(keys);
    removals.Add(keys, removed);
    last_key = keys.back();
    rows += keys.size();
    ++chunks;
    after_chunk();
  }
  if (rows != load.rows || chunks != load.chunks) {
    throw snapshot.Damaged(fmt::format("a load of {} in {} has {} in {}", FormatCount(load.rows, "row"),
                                       FormatCount(load.chunks, "chunk"), FormatCount(rows),
                                       FormatCount(chunks)));
  }
  if (std::move(counter).Finish() != load.keys)
    throw snapshot.Damaged("its keys are not those that were counted");
  if (std::move(removals).Finish() != load.removed)
    throw snapshot.Damaged("its removed rows are not those that were counted");
}

}  // namespace tenon
