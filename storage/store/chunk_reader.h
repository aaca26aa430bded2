#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "storage/formats/scan_spec.h"
#include "storage/store/chunk/chunk.h"
#include "storage/store/layout.h"
#include "storage/store/snapshot.h"
#include "storage/text/run_printer.h"

namespace tenon {

// Turns the chunks of one load into the batches of a scan, without their removed rows. Not thread-safe.
class ChunkReader {
 public:
  enum class Keys : uint8_t { kUnwanted, kWanted };

  // Whether `column` may be part of pass-through text in a scan's spec.
  static bool CanPassThrough(const Relation& relation, uint32_t column, Dialect dialect);

  ChunkReader(const Snapshot& snapshot, const StoredLoad& load, ScanSpec spec, Keys keys);

  // Moves to `chunk`, and returns its number of rows, which is 0 if all have been removed. Throws an Error
  // that names the relation if it is malformed.
  size_t Decode(ChunkId id, std::string_view chunk);

  // The chunk's deletion vector.
  std::span<const uint32_t> removed() const { return removed_; }

  // The keys of all the chunk's rows, if keys are wanted. They last until the next Decode.
  std::span<const std::string_view> EncodeKeys() { return key_encoder_.Encode(decoded_); }

  // Some of the chunk's rows. They last until the next call of this or of Decode.
  Batch Rows(size_t first, size_t count);

 private:
  const Snapshot& snapshot_;
  bool has_removed_rows_;
  std::vector<uint32_t> removed_;
  ScanSpec spec_;
  std::vector<uint32_t> wanted_;  // what is decoded: the key's columns, then those of the scan
  ChunkDecoder decoder_;
  KeyEncoder key_encoder_;
  size_t key_width_;
  Batch decoded_;
  // For each wanted column, whether it is pass-through text and no cell of this chunk needs quotes.
  std::vector<bool> plain_;
  std::vector<RunPrinter> runs_;
  std::vector<RunColumn> run_columns_;
  std::vector<const Value*> columns_;
};

}  // namespace tenon
