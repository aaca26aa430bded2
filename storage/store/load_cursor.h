#pragma once

#include <span>

#include "storage/base/function_ref.h"
#include "storage/key/sorted_cursor.h"
#include "storage/store/chunk_reader.h"

namespace tenon {

// Reads some columns of a range of one load, in batches of at most `batch_rows`. It decodes no chunk that
// SkipTo passes over.
class LoadCursor final : public SortedCursor {
 public:
  LoadCursor(const Snapshot& snapshot, const StoredLoad& load, const ScanSpec& spec, KeyRange range,
             size_t batch_rows);

  KeyedBatch Next() override;
  void SkipTo(std::string_view key) override;

 private:
  bool NextChunk();
  size_t LowerBound(std::string_view key) const;

  uint32_t load_;
  size_t batch_rows_;
  KeyRange range_;        // its start rises with SkipTo
  bool skipping_ = true;  // rows below the start of the range may still be ahead
  bool started_ = false;
  bool last_chunk_ = false;
  Database::Iterator chunks_;
  ChunkReader reader_;
  std::span<const std::string_view> keys_;  // of the chunk's rows, up to the end of the range
  size_t at_ = 0;
};

// Reads all of a load, and throws unless its checksums, order and counts are right.
void VerifyLoad(const Snapshot& snapshot, const StoredLoad& load, FunctionRef<void()> after_chunk);

}  // namespace tenon
