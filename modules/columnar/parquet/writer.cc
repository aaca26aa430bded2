// Writes Parquet. Each worker builds a row group of compressed pages in memory, and appending it only copies
// them. Arrow writes the pages' headers and the footer's parts.
//
//   "PAR1"  row group*  footer  size of the footer[4]  "PAR1"

#include <parquet/metadata.h>
#include <parquet/properties.h>

#include <algorithm>
#include <deque>

#include "modules/columnar/cells.h"
#include "modules/columnar/columnar_file.h"
#include "modules/columnar/parquet/shredder.h"
#include "modules/columnar/writers.h"
#include "storage/base/error.h"
#include "storage/base/wire.h"

namespace tenon::columnar {
namespace {

constexpr std::string_view kParquetMark = "PAR1";

// Arrow's description of a row group takes ten times the room of its bytes in the footer, and a large file
// has many thousands. So each is serialized at once, in a footer of its own, and only its part of that is
// kept. In Thrift's compact protocol, a footer is:
//
//   head  zigzag(rows)  19  list  row group*  tail
//   list := nc for n groups, or fc varint(n) for 15 or more
class Footer {
 public:
  Footer(const parquet::SchemaDescriptor& schema, std::shared_ptr<const arrow::KeyValueMetadata> metadata)
      : schema_(schema),
        properties_(parquet::WriterProperties::Builder()
                        .compression(kWrittenCompression)
                        ->created_by("tenon")
                        ->build()),
        metadata_(std::move(metadata)),
        bare_(NewBuilder()->Finish()->SerializeToString()) {}

  // `describe` adds the chunks, and returns their size without compression.
  void AddGroup(size_t rows, FunctionRef<size_t(parquet::RowGroupMetaDataBuilder&)> describe) {
    const std::unique_ptr<parquet::FileMetaDataBuilder> builder = NewBuilder();
    parquet::RowGroupMetaDataBuilder& group = *builder->AppendRowGroup();
    group.set_num_rows(static_cast<int64_t>(rows));
    group.Finish(static_cast<int64_t>(describe(group)));
    const std::string alone = builder->Finish()->SerializeToString();

    // It first differs from a footer with no groups in its number of rows.
    head_bytes_ = static_cast<size_t>(std::ranges::mismatch(alone, bare_).in1 - alone.begin());
    const std::string start = bare_.substr(0, head_bytes_) + Counts(rows, 1);
    const std::string_view tail = TailOf(bare_);
    TENON_CHECK(alone.starts_with(start) && alone.ends_with(tail));
    groups_.emplace_back(alone, start.size(), alone.size() - start.size() - tail.size());
    rows_ += rows;
  }

  void Write(ArrowOutput& out) const {
    const std::string whole = NewBuilder()->Finish(metadata_)->SerializeToString();
    const uint64_t start = out.position();
    if (groups_.empty()) {
      out.Put(whole);
    } else {
      out.Put(whole.substr(0, head_bytes_) + Counts(rows_, groups_.size()));
      for (const std::string& group : groups_) out.Put(group);
      out.Put(TailOf(whole));
    }
    if (out.position() - start > UINT32_MAX) throw Error("the rows are too many for one Parquet file");
    std::array<char, sizeof(uint32_t)> size{};
    out.Put({size.data(), Store(size.data(), static_cast<uint32_t>(out.position() - start))});
    out.Put(kParquetMark);
  }

 private:
  std::unique_ptr<parquet::FileMetaDataBuilder> NewBuilder() const {
    return parquet::FileMetaDataBuilder::Make(&schema_, properties_);
  }

  static std::string Counts(uint64_t rows, size_t groups) {
    constexpr size_t kLongList = 15;
    std::string bytes;
    AppendVarint(bytes, ZigZag(static_cast<int64_t>(rows)));
    bytes += {'\x19', static_cast<char>(std::min(groups, kLongList) << 4 | 0xc)};
    if (groups >= kLongList) AppendVarint(bytes, groups);
    return bytes;
  }

  std::string_view TailOf(std::string_view without_groups) const {
    return without_groups.substr(head_bytes_ + Counts(0, 0).size());
  }

  const parquet::SchemaDescriptor& schema_;
  std::shared_ptr<parquet::WriterProperties> properties_;
  std::shared_ptr<const arrow::KeyValueMetadata> metadata_;
  std::string bare_;  // the footer with no groups and no metadata
  size_t head_bytes_ = 0;
  std::deque<std::string> groups_;
  uint64_t rows_ = 0;
};

Schema ParquetFields(const Schema& schema) {
  Schema fields = SettleTypes(schema);
  for (Field& field : fields) FitToParquet(field);
  return fields;
}

std::unique_ptr<parquet::SchemaDescriptor> DescriptorOf(const Schema& fields) {
  auto descriptor = std::make_unique<parquet::SchemaDescriptor>();
  descriptor->Init(ParquetSchemaOf(fields));
  return descriptor;
}

class ParquetWriter final : public GroupWriter {
 public:
  explicit ParquetWriter(const Schema& schema)
      : fields_(ParquetFields(schema)),
        descriptor_(DescriptorOf(fields_)),
        levels_(ColumnsOf(*descriptor_, nullptr).levels),
        footer_(*descriptor_, ArrowMetadataOf(fields_)) {}

  std::unique_ptr<GroupEncoder> NewEncoder() override {
    return Writing(kParquet.name, [&] { return std::make_unique<Encoder>(*this); });
  }

  void Finish(OutputStream& out) override {
    WriteTo(out, [&] { footer_.Write(output_); });
  }

 private:
  class Encoder final : public GroupEncoder {
   public:
    explicit Encoder(ParquetWriter& writer) : writer_(writer) {
      for (int leaf = 0; const Field* field : LeavesOf(writer.fields_))
        chunks_.emplace_back(*writer.descriptor_->Column(leaf++), *field, pages_);
    }

    void Add(const Batch& batch) override {
      Writing(kParquet.name, [&] {
        for (size_t column = 0; column < batch.columns.size(); ++column) {
          const Field& field = writer_.fields_[column];
          const Levels& levels = writer_.levels_[column];
          if (IsNested(field.type)) {
            shredder_.Add(field, levels, batch.column(column), chunks_);
          } else {
            chunks_[static_cast<size_t>(levels.first_leaf)].Add(batch.column(column));
          }
        }
      });
      rows_ += batch.rows;
    }

    // Rows that compress to almost nothing count too, so that readers get several groups to share.
    size_t held_bytes() const override {
      constexpr size_t kLeastRowBytes = 16;
      size_t bytes = 0;
      for (const ChunkWriter& chunk : chunks_) bytes += chunk.held_bytes();
      return std::max(bytes, rows_ * kLeastRowBytes);
    }

    void Seal() override {
      Writing(kParquet.name, [&] { std::ranges::for_each(chunks_, &ChunkWriter::Seal); });
    }

    void Append(OutputStream& out) override {
      writer_.WriteTo(out, [&] {
        writer_.footer_.AddGroup(std::exchange(rows_, 0), [&](parquet::RowGroupMetaDataBuilder& group) {
          size_t raw_bytes = 0;
          for (ChunkWriter& chunk : chunks_)
            raw_bytes += chunk.Append(writer_.output_, *group.NextColumnChunk());
          return raw_bytes;
        });
      });
    }

   private:
    ParquetWriter& writer_;
    PageWriter pages_;
    std::vector<ChunkWriter> chunks_;
    Shredder shredder_;
    size_t rows_ = 0;
  };

  void WriteTo(OutputStream& out, FunctionRef<void()> write) {
    Writing(kParquet.name, [&] {
      output_.Divert(out, [&] {
        if (output_.position() == 0) output_.Put(kParquetMark);
        write();
      });
    });
  }

  Schema fields_;
  std::unique_ptr<parquet::SchemaDescriptor> descriptor_;
  std::vector<Levels> levels_;
  Footer footer_;
  ArrowOutput output_;
};

}  // namespace

std::unique_ptr<GroupWriter> OpenParquetWriter(const Schema& schema) {
  return Writing(kParquet.name, [&] { return std::make_unique<ParquetWriter>(schema); });
}

}  // namespace tenon::columnar
