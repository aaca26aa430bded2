#include "storage/store/snapshot.h"

#include <algorithm>
#include <numeric>

#include "storage/base/words.h"
#include "storage/store/layout.h"

namespace tenon {
namespace {

ChunkDecoder DecoderOf(const Relation& relation, std::span<const uint32_t> columns) {
  std::vector<Type> types;
  for (const Field& field : relation.schema) types.push_back(field.type);
  uint64_t most_bytes = 0;
  for (const StoredLoad& load : relation.loads) most_bytes = std::max(most_bytes, load.cursor_bytes);
  return {types, columns, most_bytes};
}

std::vector<uint32_t> WithKey(std::span<const uint32_t> columns, const KeySpec& key) {
  std::vector<uint32_t> all(columns.begin(), columns.end());
  for (const KeyPart& part : key) all.push_back(part.column);
  return all;
}

KeySpec KeyAfter(size_t columns, KeySpec key) {
  for (KeyPart& part : key) part.column = static_cast<uint32_t>(columns++);
  return key;
}

}  // namespace

Snapshot::Snapshot(const std::string& folder, Relation relation)
    : relation_(std::move(relation)),
      database_(DataPath(folder), Database::Access::kRead, {folder, relation_.name}, relation_.family) {
  // To a reader of a range, a lost file would look like keys that no row has.
  const std::vector<Database::FileInfo> files = database_.Files(relation_.family);
  for (const StoredLoad& load : relation_.loads) {
    uint64_t bytes = 0;
    for (const Database::FileInfo& file : files) {
      if (file.first_key.starts_with(LoadPrefix(load.number))) bytes += file.bytes;
    }
    if (bytes != load.stored_bytes) throw Damaged("its files are not those that were committed");
  }
}

Database::Iterator Snapshot::Chunks(const StoredLoad& load) const {
  return {database_, relation_.family, LoadPrefix(load.number + 1)};
}

StoredDecoder::StoredDecoder(const Snapshot& snapshot, std::span<const uint32_t> columns)
    : snapshot_(snapshot), decoder_(DecoderOf(snapshot.relation(), columns)) {}

Batch StoredDecoder::Decode(std::string_view chunk) {
  try {
    return decoder_.Decode(chunk);
  } catch (const Malformed& fault) {
    throw snapshot_.Damaged(fault.what());
  }
}

LoadCursor::LoadCursor(const Snapshot& snapshot, const StoredLoad& load, std::span<const uint32_t> columns,
                       KeyRange range, size_t batch_rows)
    : load_(load.number),
      width_(columns.size()),
      batch_rows_(batch_rows),
      range_(std::move(range)),
      chunks_(snapshot.Chunks(load)),
      decoder_(snapshot, WithKey(columns, snapshot.relation().key)),
      key_encoder_(KeyAfter(columns.size(), snapshot.relation().key)) {}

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
  return {&keys_[first], Slice({rows_.rows, rows_.columns.first(width_)}, first, at_ - first, slice_)};
}

size_t LoadCursor::LowerBound(std::string_view key) const {
  const auto rest = keys_.subspan(at_);
  return at_ + static_cast<size_t>(std::ranges::lower_bound(rest, key) - rest.begin());
}

bool LoadCursor::NextChunk() {
  if (last_chunk_ || (range_.end && range_.begin >= *range_.end)) return false;
  const std::string wanted = skipping_ ? ChunkSeekKey(load_, range_.begin) : std::string();
  bool found = std::exchange(started_, true) ? chunks_.Next() : chunks_.Seek(wanted);
  if (found && chunks_.key() < wanted) found = chunks_.Seek(wanted);
  last_chunk_ = !found;
  if (!found) return false;

  rows_ = decoder_.Decode(chunks_.value());
  keys_ = key_encoder_.Encode(rows_);
  at_ = 0;
  last_chunk_ = range_.end && keys_.back() >= *range_.end;
  if (last_chunk_) keys_ = keys_.first(LowerBound(*range_.end));
  return true;
}

void VerifyLoad(const Snapshot& snapshot, const StoredLoad& load, FunctionRef<void()> after_chunk) {
  const Relation& relation = snapshot.relation();
  std::vector<uint32_t> columns(relation.schema.size());
  std::iota(columns.begin(), columns.end(), 0);
  StoredDecoder decoder(snapshot, columns);
  KeyEncoder encoder(relation.key);
  KeyCounter counter(relation.key);
  std::string last_key;
  uint64_t rows = 0;
  uint64_t chunks = 0;

  Database::Iterator chunk = snapshot.Chunks(load);
  for (bool more = chunk.Seek(LoadPrefix(load.number)); more; more = chunk.Next()) {
    const std::span<const std::string_view> keys = encoder.Encode(decoder.Decode(chunk.value()));
    if (keys.front() < last_key || !std::ranges::is_sorted(keys))
      throw snapshot.Damaged("rows are out of order");
    if (!chunk.key().starts_with(ChunkSeekKey(load.number, keys.back()))) {
      throw snapshot.Damaged("a chunk is filed under the wrong key");
    }
    counter.Add(keys);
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
}

}  // namespace tenon
