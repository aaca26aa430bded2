#pragma once

#include <parquet/column_reader.h>
#include <parquet/encoding.h>

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "modules/columnar/parquet/page_reader.h"
#include "storage/data/buffer.h"
#include "storage/data/value.h"
#include "storage/text/dialect.h"

namespace tenon::columnar {

// Decodes the entries of one leaf of one row group. A small dictionary is turned into cells once, and the
// entries that refer to it cost only a look-up. A large one is kept as it is, which takes a third of the
// memory.
class LeafReader {
 public:
  struct Options {
    size_t page_bytes = 0;  // A larger page is streamed, if its encoding and its compression allow.
    size_t most_cells = 0;  // A dictionary of more entries is large.

    // If it is set, the cells are only for pass-through text, and a small dictionary is printed in advance.
    std::optional<Dialect> printed_in = {};
  };

  // All that is given by reference must outlive the reader.
  LeafReader(const RandomAccessFile& file, const ChunkPlace& chunk, const parquet::ColumnDescriptor& leaf,
             const Field& field, Options options, Pool& pool);

  // How many entries the page has left. At the end of a page it opens the next, and at the chunk's it is 0.
  size_t Available();

  // Decodes an entry for each cell, at most Available(). One that is not defined to the leaf is null. The
  // cells last until the next page is opened, and may view `arena`.
  void Read(std::span<Value> cells, Arena& arena);

  // These describe the latest Read. A leaf whose greatest level of one kind is 0 has none of that kind.
  std::span<const int16_t> definitions() const { return definitions_; }
  std::span<const int16_t> repetitions() const { return repetitions_; }
  bool printed() const { return uses_dictionary_ && !small_dictionary_.empty() && options_.printed_in; }

 private:
  void OpenPage(const PageHeader& header, bool is_plain);
  void ReadDictionary(const PageHeader& header);
  void ReadSmallDictionary();
  void ReadLargeDictionary(size_t bytes);
  void OpenDataPage(const PageHeader& header);
  void OpenLevels(parquet::LevelDecoder& decoder, parquet::Encoding::type encoding, int16_t greatest,
                  std::string& copy);
  void OpenValues();
  void ReadValues(std::span<Value> cells, Arena& arena);
  void ReadIndexes(std::span<Value> cells, Arena& arena);
  void LookUpInLargeDictionary(std::span<const uint32_t> indexes, std::span<Value> cells, Arena& arena) const;
  void ReadPlain(std::span<Value> cells, Arena& arena);
  void ReadEncoded(std::span<Value> cells, Arena& arena);
  void CheckText(std::span<const Value> cells) const;

  template <typename Physical>
  const typename Physical::c_type* DecodeWithArrow(size_t count);

  const parquet::ColumnDescriptor& leaf_;
  const Field& field_;
  Options options_;
  Pool& pool_;
  PageReader pages_;
  int64_t chunk_entries_left_;

  std::optional<size_t> dictionary_entries_;
  std::vector<Value> small_dictionary_;
  Arena small_dictionary_bytes_;
  std::unique_ptr<arrow::Buffer> large_dictionary_;  // in the plain encoding
  std::vector<uint32_t> starts_;                     // of each byte array in it, and one past the last

  // These describe the page.
  size_t entries_ = 0;
  size_t entries_left_ = 0;
  parquet::Encoding::type encoding_ = parquet::Encoding::PLAIN;
  bool uses_dictionary_ = false;
  bool values_open_ = false;
  bool all_utf8_ = false;  // The bytes of the values, taken as one text, are UTF-8.
  parquet::LevelDecoder definition_decoder_;
  parquet::LevelDecoder repetition_decoder_;
  std::string definition_bytes_;
  std::string repetition_bytes_;
  std::unique_ptr<parquet::DictDecoder<parquet::Int32Type>> index_decoder_;
  std::unique_ptr<parquet::Decoder> value_decoder_;  // null for the plain encoding, but for that of truths

  std::vector<int16_t> definitions_;
  std::vector<int16_t> repetitions_;
  Buffer scratch_;
};

}  // namespace tenon::columnar
