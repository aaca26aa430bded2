#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "storage/base/function_ref.h"
#include "storage/chunk/chunk.h"
#include "storage/key/sorted_cursor.h"
#include "storage/store/database.h"
#include "storage/store/relation.h"

namespace tenon {

// A relation with its files open, so that no later commit affects it. It must outlive its readers.
// Thread-safe.
class Snapshot {
 public:
  // Make it inside the gate.
  Snapshot(const std::string& folder, Relation relation);

  const Relation& relation() const { return relation_; }
  Error Damaged(std::string_view cause) const { return database_.subject().Damaged(cause); }

  // Over the chunks of one load. Seek it to LoadPrefix or ChunkSeekKey.
  Database::Iterator Chunks(const StoredLoad& load) const;

 private:
  Relation relation_;
  Database database_;
};

// A ChunkDecoder whose errors name the relation. Not thread-safe.
class StoredDecoder {
 public:
  StoredDecoder(const Snapshot& snapshot, std::span<const uint32_t> columns);

  Batch Decode(std::string_view chunk);

 private:
  const Snapshot& snapshot_;
  ChunkDecoder decoder_;
};

// Reads some columns of a range of one load, in batches of at most `batch_rows`. It decodes no chunk that
// SkipTo passes over, and holds at most the load's cursor_bytes.
class LoadCursor final : public SortedCursor {
 public:
  LoadCursor(const Snapshot& snapshot, const StoredLoad& load, std::span<const uint32_t> columns,
             KeyRange range, size_t batch_rows);

  KeyedBatch Next() override;
  void SkipTo(std::string_view key) override;

 private:
  bool NextChunk();
  size_t LowerBound(std::string_view key) const;

  uint32_t load_;
  size_t width_;
  size_t batch_rows_;
  KeyRange range_;        // its start rises with SkipTo
  bool skipping_ = true;  // rows below the start of the range may still be ahead
  bool started_ = false;
  bool last_chunk_ = false;
  Database::Iterator chunks_;
  StoredDecoder decoder_;
  KeyEncoder key_encoder_;
  Batch rows_;
  std::span<const std::string_view> keys_;  // of the chunk's rows, up to the end of the range
  size_t at_ = 0;
  std::vector<const Value*> slice_;
};

// Reads all of a load, and throws unless its checksums, order and counts are right.
void VerifyLoad(const Snapshot& snapshot, const StoredLoad& load, FunctionRef<void()> after_chunk);

}  // namespace tenon
