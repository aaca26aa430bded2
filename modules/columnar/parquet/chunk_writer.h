#pragma once

#include <parquet/metadata.h>

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "modules/columnar/parquet/page_writer.h"
#include "modules/columnar/parquet/value_encoder.h"

namespace tenon::columnar {

// Builds the chunks of one leaf, one after another, as compressed pages in memory.
class ChunkWriter {
 public:
  // All three must outlive the writer.
  ChunkWriter(const parquet::ColumnDescriptor& leaf, const Field& field, PageWriter& pages);

  // Adds whole rows, with an entry for each cell. A leaf that is a column by itself is given no levels.
  void Add(std::span<const Value> cells, std::span<const uint16_t> definitions = {},
           std::span<const uint16_t> repetitions = {});

  size_t held_bytes() const;

  void Seal();

  // Writes the sealed chunk and describes it in `metadata`. Returns its size without compression.
  size_t Append(ArrowOutput& out, parquet::ColumnChunkMetaDataBuilder& metadata);

 private:
  void EndPage();
  void AppendLevels(std::span<const uint16_t> levels, int16_t greatest);

  const parquet::ColumnDescriptor& leaf_;
  PageWriter& page_writer_;
  std::unique_ptr<ValueEncoder> values_;

  // These describe the open page. A column by itself has no definition levels until it meets a null.
  size_t entries_ = 0;
  std::vector<uint16_t> definitions_;
  std::vector<uint16_t> repetitions_;

  // These describe the chunk.
  EncodedPage dictionary_;
  std::vector<EncodedPage> pages_;
  std::map<parquet::Encoding::type, int32_t> pages_by_encoding_;
  size_t page_bytes_ = 0;
  size_t chunk_entries_ = 0;
  size_t nulls_ = 0;
  parquet::EncodedStatistics statistics_;
};

}  // namespace tenon::columnar
