#include "modules/columnar/parquet/chunk_writer.h"

#include <bit>

namespace tenon::columnar {

ChunkWriter::ChunkWriter(const parquet::ColumnDescriptor& leaf, const Field& field, PageWriter& pages)
    : leaf_(leaf), page_writer_(pages), values_(ValueEncoder::For(leaf, field, pages.scratch())) {}

void ChunkWriter::Add(std::span<const Value> cells, std::span<const uint16_t> definitions,
                      std::span<const uint16_t> repetitions) {
  constexpr size_t kPageEntries = 32'768;
  const size_t nulls = cells.size() - values_->Add(cells);
  if (!definitions.empty()) {
    definitions_.insert(definitions_.end(), definitions.begin(), definitions.end());
    repetitions_.insert(repetitions_.end(), repetitions.begin(), repetitions.end());
  } else if (nulls > 0 || !definitions_.empty()) {
    definitions_.resize(entries_ + cells.size(), 1);
    for (size_t i = 0; i < cells.size(); ++i) definitions_[entries_ + i] = cells[i].is_null() ? 0 : 1;
  }
  entries_ += cells.size();
  nulls_ += nulls;
  if (entries_ >= kPageEntries || values_->page_is_full()) EndPage();
}

size_t ChunkWriter::held_bytes() const {
  return page_bytes_ + values_->held_bytes() + (definitions_.size() + repetitions_.size()) * sizeof(uint16_t);
}

void ChunkWriter::EndPage() {
  AppendLevels(repetitions_, leaf_.max_repetition_level());
  AppendLevels(definitions_, leaf_.max_definition_level());
  const parquet::Encoding::type encoding = values_->EndPage(page_writer_.body());
  page_bytes_ += pages_.emplace_back(page_writer_.DataPage(entries_, encoding)).bytes.size();
  ++pages_by_encoding_[encoding];
  chunk_entries_ += std::exchange(entries_, 0);
  definitions_.clear();
  repetitions_.clear();
}

void ChunkWriter::AppendLevels(std::span<const uint16_t> levels, int16_t greatest) {
  if (greatest == 0) return;
  const auto width = static_cast<int>(std::bit_width(static_cast<unsigned>(greatest)));
  TextBuffer encoded;
  levels.empty() ? AppendRun(static_cast<uint16_t>(greatest), entries_, width, encoded)
                 : AppendHybrid(levels, width, encoded);
  TextBuffer& body = page_writer_.body();
  body.Advance(Store(body.Reserve(sizeof(uint32_t)), static_cast<uint32_t>(encoded.text().size())));
  body.Append(encoded.text());
}

void ChunkWriter::Seal() {
  if (entries_ > 0) EndPage();
  statistics_ = {};
  statistics_.set_null_count(static_cast<int64_t>(std::exchange(nulls_, 0)));
  statistics_.set_is_signed(leaf_.sort_order() == parquet::SortOrder::SIGNED);
  const size_t entries = values_->EndChunk(page_writer_.body(), statistics_);
  if (entries > 0) dictionary_ = page_writer_.DictionaryPage(entries);
}

size_t ChunkWriter::Append(ArrowOutput& out, parquet::ColumnChunkMetaDataBuilder& metadata) {
  const auto position = [&] { return static_cast<int64_t>(out.position()); };
  const int64_t start = position();
  out.Put(dictionary_.bytes);
  const int64_t data_start = position();
  size_t raw_bytes = dictionary_.raw_bytes;
  for (const EncodedPage& page : pages_) {
    out.Put(page.bytes);
    raw_bytes += page.raw_bytes;
  }

  const bool has_dictionary = data_start > start;
  std::map<parquet::Encoding::type, int32_t> dictionary_pages;
  if (has_dictionary) dictionary_pages[parquet::Encoding::PLAIN] = 1;
  metadata.SetStatistics(statistics_);
  metadata.Finish(static_cast<int64_t>(chunk_entries_), has_dictionary ? start : 0, -1, data_start,
                  position() - start, static_cast<int64_t>(raw_bytes), has_dictionary,
                  has_dictionary && pages_by_encoding_.contains(parquet::Encoding::PLAIN), dictionary_pages,
                  pages_by_encoding_);
  dictionary_ = {};
  pages_.clear();
  pages_by_encoding_.clear();
  page_bytes_ = chunk_entries_ = 0;
  return raw_bytes;
}

}  // namespace tenon::columnar
