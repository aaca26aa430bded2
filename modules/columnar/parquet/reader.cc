// Reads Parquet. Arrow parses the footer, decompresses whole pages, and decodes levels, dictionary indexes
// and the rarer encodings. The pages themselves are read here (page_reader.h), so that none has to fit in
// memory.

#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include <algorithm>

#include "modules/columnar/columnar_file.h"
#include "modules/columnar/parquet/leaf_values.h"
#include "modules/columnar/parquet/nested_reader.h"
#include "modules/columnar/parquet/statistics.h"
#include "storage/base/error.h"

namespace tenon::columnar {
namespace {

// A page up to the first size is always held whole, and one up to the second if there is room.
constexpr size_t kSmallPageBytes = 80 * kKiB;
constexpr size_t kLargePageBytes = 16 * kSmallPageBytes;

LeafReader::Options OptionsFor(size_t page_bytes) { return {page_bytes, page_bytes / 2 / sizeof(Value)}; }

// About what a LeafReader holds: a page as it is stored and decompressed, and the dictionary.
size_t ReaderBytes(const parquet::ColumnChunkMetaData& chunk, size_t page_bytes) {
  constexpr size_t kFixedBytes = 16 * kKiB;
  const auto raw = static_cast<size_t>(chunk.total_uncompressed_size());
  const auto stored = std::max<size_t>(static_cast<size_t>(chunk.total_compressed_size()), 1);
  const int64_t before_data =
      chunk.has_dictionary_page() ? chunk.data_page_offset() - chunk.dictionary_page_offset() : 0;
  const size_t dictionary =
      std::min(raw, static_cast<size_t>(std::max<int64_t>(before_data, 0)) * (raw / stored + 1));
  return kFixedBytes + std::min(raw + stored, 2 * page_bytes) + dictionary +
         std::min(2 * dictionary, page_bytes / 2);
}

std::shared_ptr<parquet::FileMetaData> ReadFooter(const std::shared_ptr<const RandomAccessFile>& file,
                                                  Pool& pool) {
  std::array<char, 4> mark{};
  file->ReadAt(file->size() - std::min<uint64_t>(file->size(), mark.size()), mark);
  if (std::string_view(mark.data(), mark.size()) == "PARE")
    throw Error("the file is encrypted, and tenon cannot decrypt Parquet");
  return parquet::ParquetFileReader::Open(ForArrow(file, pool), parquet::ReaderProperties(&pool))->metadata();
}

class ParquetFile final : public ColumnarFile {
 public:
  ParquetFile(std::shared_ptr<const RandomAccessFile> file, const ReadOptions& options, Pool& pool)
      : file_(std::move(file)),
        pool_(pool),
        footer_(ReadFooter(file_, pool)),
        columns_(ColumnsOf(*footer_->schema(), footer_->key_value_metadata())),
        leaves_(LeavesOf(columns_.fields)) {
    for (size_t i = 0; i < columns_.fields.size(); ++i) {
      Field& field = columns_.fields[i];
      const auto wants_nanos = [&](const DeclaredColumn& declared) {
        return declared.column == field.name && declared.type == Type::kLocalNanos;
      };
      int leaf = columns_.levels[i].first_leaf;
      ChooseInt96Units(field,
                       std::ranges::any_of(options.types, wants_nanos) ||
                           std::ranges::any_of(options.shared_types, wants_nanos),
                       leaf);
    }
  }

  const Schema& schema() const override { return columns_.fields; }
  const RandomAccessFile* seekable() const override { return file_.get(); }
  size_t groups() const override { return static_cast<size_t>(footer_->num_row_groups()); }

  FileFacts Facts() override {
    constexpr size_t kParsedChunkBytes = 768;
    FileFacts facts{.footer_bytes = footer_->size() + groups() * leaves_.size() * kParsedChunkBytes};
    Estimate& estimate = facts.estimate.emplace();
    for (size_t index = 0; index < groups(); ++index) {
      const auto group = GroupAt(index);
      estimate.rows += static_cast<uint64_t>(group->num_rows());
      size_t bytes = 0;
      size_t least_bytes = 0;
      for (int leaf = 0; leaf < group->num_columns(); ++leaf) {
        const auto chunk = group->ColumnChunk(leaf);
        estimate.bytes += TextBytesOf(*chunk, *leaves_[static_cast<size_t>(leaf)]);
        bytes += ReaderBytes(*chunk, kLargePageBytes);
        least_bytes += ReaderBytes(*chunk, kSmallPageBytes);
      }
      facts.least_group_bytes = std::max(facts.least_group_bytes, least_bytes);
      facts.group_bytes = std::max(facts.group_bytes, bytes);
    }
    return facts;
  }

  std::unique_ptr<RowGroup> NextGroup(const Selection& selection, size_t& next) override {
    while (next < groups()) {
      for (; counted_groups_ < next; ++counted_groups_)
        counted_rows_ += static_cast<uint64_t>(GroupAt(counted_groups_)->num_rows());
      const auto group = GroupAt(next++);
      if (group->num_rows() == 0) continue;
      const uint64_t offset = std::min(StartOf(*group->ColumnChunk(0)), file_->size() - 1);
      if (offset < selection.begin || offset >= selection.end || !MayHaveWantedRows(*group, selection))
        continue;
      auto wanted = std::make_unique<Group>(*this, *group, selection);
      wanted->first_row = counted_rows_;
      return wanted;
    }
    return nullptr;
  }

 private:
  class Group final : public RowGroup {
   public:
    Group(const ParquetFile& file, const parquet::RowGroupMetaData& group, const Selection& selection)
        : file_(file), selection_(selection), rows_left_(static_cast<uint64_t>(group.num_rows())) {
      std::vector<std::unique_ptr<parquet::ColumnChunkMetaData>> chunks;
      for (const SelectedColumn& selected : selection.columns) {
        const Levels& levels = file.columns_.levels[selected.column];
        for (int leaf = levels.first_leaf; leaf < levels.end_leaf; ++leaf)
          chunks.push_back(group.ColumnChunk(leaf));
      }
      const auto bytes_with = [&](size_t page_bytes) {
        size_t bytes = 0;
        for (const auto& chunk : chunks) bytes += ReaderBytes(*chunk, page_bytes);
        return bytes;
      };
      page_bytes_ = std::min(selection.sample ? kSmallPageBytes : kLargePageBytes, 4 * selection.block_bytes);
      while (page_bytes_ > kSmallPageBytes && bytes_with(page_bytes_) > selection.buffer_bytes)
        page_bytes_ /= 2;
      memory_bytes = bytes_with(page_bytes_);
      for (const auto& chunk : chunks) chunks_.push_back(file.PlaceOf(*chunk));
      for (int leaf = 0; leaf < group.num_columns(); ++leaf)
        source_bytes += static_cast<uint64_t>(group.ColumnChunk(leaf)->total_compressed_size());
    }

    // A batch ends with the first page to end, since the cells of plain text view their page.
    size_t Decode(size_t most_rows, std::span<DecodedColumn> columns, Arena& arena) override {
      if (columns_.size() < columns.size()) Open();
      size_t rows = std::min<uint64_t>(most_rows, rows_left_);
      if (rows == 0) {
        for (const auto& leaf : leaves_)
          Require(leaf->Available() == 0, "a column has more values than rows");
        return 0;
      }
      for (const Column& column : columns_) {
        if (column.flat != nullptr) rows = std::min(rows, column.flat->Available());
      }
      Require(rows > 0, "a column has too few values");
      for (size_t i = 0; i < columns.size(); ++i) {
        const std::span<Value> cells(columns[i].cells, rows);
        columns_[i].flat != nullptr ? columns_[i].flat->Read(cells, arena)
                                    : columns_[i].nested->Read(cells, arena);
        columns[i].printed = columns_[i].flat != nullptr && columns_[i].flat->printed();
      }
      rows_left_ -= rows;
      return rows;
    }

   private:
    struct Column {
      LeafReader* flat = nullptr;
      std::unique_ptr<NestedReader> nested = nullptr;
    };

    void Open() {
      std::vector<ByteRange> ranges;
      for (const ChunkPlace& chunk : chunks_) ranges.push_back(chunk.range);
      if (!selection_.sample) file_.file_->WillRead(ranges);
      for (const auto [column, only_printed] : selection_.columns) {
        const Field& field = file_.columns_.fields[column];
        const Levels& levels = file_.columns_.levels[column];
        const size_t first = leaves_.size();
        LeafReader::Options options = OptionsFor(page_bytes_);
        if (only_printed) options.printed_in = selection_.dialect;
        for (int leaf = levels.first_leaf; leaf < levels.end_leaf; ++leaf)
          leaves_.push_back(file_.OpenLeaf(leaf, chunks_[leaves_.size()], options));
        if (IsNested(field.type)) {
          columns_.push_back(
              {.nested = std::make_unique<NestedReader>(field, levels, std::span(leaves_).subspan(first))});
        } else {
          columns_.push_back({.flat = leaves_.back().get()});
        }
      }
    }

    const ParquetFile& file_;
    const Selection& selection_;
    uint64_t rows_left_;
    size_t page_bytes_ = 0;
    std::vector<ChunkPlace> chunks_;
    std::vector<std::unique_ptr<LeafReader>> leaves_;
    std::vector<Column> columns_;
  };

  std::unique_ptr<parquet::RowGroupMetaData> GroupAt(size_t index) const {
    auto group = footer_->RowGroup(static_cast<int>(index));
    Require(group->num_rows() >= 0 && group->num_columns() == std::ssize(leaves_),
            "a row group does not fit the schema");
    return group;
  }

  static uint64_t StartOf(const parquet::ColumnChunkMetaData& chunk) {
    const int64_t dictionary = chunk.has_dictionary_page() ? chunk.dictionary_page_offset() : 0;
    return static_cast<uint64_t>(dictionary > 0 ? std::min(dictionary, chunk.data_page_offset())
                                                : chunk.data_page_offset());
  }

  ChunkPlace PlaceOf(const parquet::ColumnChunkMetaData& chunk) const {
    if (chunk.crypto_metadata()) throw Error("a column is encrypted, and tenon cannot decrypt Parquet");
    if (!chunk.file_path().empty())
      throw Error("the file only describes other files").Help("name those files, or their folder");
    const uint64_t offset = StartOf(chunk);
    Require(offset < file_->size() && chunk.total_compressed_size() >= 0, "a column lies past its end");
    return {
        {offset, std::min(static_cast<uint64_t>(chunk.total_compressed_size()), file_->size() - offset)},
        chunk.compression(),
        footer_->writer_version().VersionLt(parquet::ApplicationVersion::PARQUET_CPP_10353_FIXED_VERSION()),
        chunk.num_values()};
  }

  std::unique_ptr<LeafReader> OpenLeaf(int leaf, const ChunkPlace& chunk, LeafReader::Options options) const {
    return std::make_unique<LeafReader>(*file_, chunk, *footer_->schema()->Column(leaf),
                                        *leaves_[static_cast<size_t>(leaf)], options, pool_);
  }

  bool MayHaveWantedRows(const parquet::RowGroupMetaData& group, const Selection& selection) const {
    return std::ranges::all_of(selection.bounds, [&](const ColumnBounds& bounds) {
      const Field& field = columns_.fields[bounds.column];
      const int leaf = columns_.levels[bounds.column].first_leaf;
      return IsNested(field.type) ||
             MayHoldAny(*group.ColumnChunk(leaf), *footer_->schema()->Column(leaf), field, bounds.ranges);
    });
  }

  // No type of 64 bits holds every INT96. Spark's have microseconds and any year, and Hive's may have
  // nanoseconds, so the first values decide. `leaf` is the field's first, and is moved past its last.
  void ChooseInt96Units(Field& field, bool nanos, int& leaf) {
    if (field.type == Type::kMap) ++leaf;
    for (Field& child : field.children) ChooseInt96Units(child, false, leaf);
    if (IsNested(field.type)) return;
    if (field.exact.kind == Kind::kInt96 && (nanos || !StartsWithMicros(leaf))) {
      field.type = Type::kLocalNanos;
      field.exact.scale = 9;
    }
    ++leaf;
  }

  bool StartsWithMicros(int leaf) const {
    constexpr size_t kTriedValues = 4096;
    if (groups() == 0 || GroupAt(0)->num_rows() == 0) return true;
    const auto reader = OpenLeaf(leaf, PlaceOf(*GroupAt(0)->ColumnChunk(leaf)), OptionsFor(kSmallPageBytes));
    try {
      std::vector<Value> cells(std::min(reader->Available(), kTriedValues));
      Arena arena;
      if (!cells.empty()) reader->Read(cells, arena);
      return true;
    } catch (const TooFineForMicros&) {
      return false;
    }
  }

  std::shared_ptr<const RandomAccessFile> file_;
  Pool& pool_;
  std::shared_ptr<parquet::FileMetaData> footer_;
  ParquetColumns columns_;
  std::vector<const Field*> leaves_;
  size_t counted_groups_ = 0;
  uint64_t counted_rows_ = 0;  // in those groups
};

std::unique_ptr<ColumnarFile> OpenParquet(const ReadRequest& request, size_t index, Pool& pool) {
  return std::make_unique<ParquetFile>(request.files->OpenSeekable(index), request.options, pool);
}

}  // namespace

const ColumnarFormat kParquet = {"Parquet", OpenParquet, true};

}  // namespace tenon::columnar
