// Writes Arrow IPC, uncompressed. Each group of rows is a record batch.

#include <arrow/array/builder_base.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/table_builder.h>

#include "modules/columnar/arrays.h"
#include "modules/columnar/arrow_types.h"
#include "modules/columnar/cells.h"
#include "modules/columnar/columnar_file.h"
#include "modules/columnar/writers.h"

namespace tenon::columnar {
namespace {

class IpcWriter final : public GroupWriter {
 public:
  IpcWriter(Schema schema, bool as_stream)
      : schema_(std::move(schema)), arrow_schema_(ArrowSchemaOf(schema_, false)) {
    arrow::ipc::IpcWriteOptions options;
    options.memory_pool = &pool_;
    options.use_threads = false;
    options.max_recursion_depth = 2 * kMaxNesting;
    writer_ = Checked(as_stream ? arrow::ipc::MakeStreamWriter(&output_, arrow_schema_, options)
                                : arrow::ipc::MakeFileWriter(&output_, arrow_schema_, options));
  }

  std::unique_ptr<GroupEncoder> NewEncoder() override {
    return Writing(kArrowIpc.name, [&] { return std::make_unique<Encoder>(*this); });
  }

  void Finish(OutputStream& out) override {
    Writing(kArrowIpc.name, [&] { output_.Divert(out, [&] { Check(writer_->Close()); }); });
  }

 private:
  class Encoder final : public GroupEncoder {
   public:
    explicit Encoder(IpcWriter& writer)
        : writer_(writer),
          builder_(Checked(arrow::RecordBatchBuilder::Make(writer.arrow_schema_, &pool_, 1))) {}

    void Add(const Batch& batch) override {
      Writing(kArrowIpc.name, [&] {
        for (size_t column = 0; column < batch.columns.size(); ++column) {
          arena_.Reset();
          AppendCells(*builder_->GetField(static_cast<int>(column)), writer_.schema_[column],
                      batch.column(column), arena_);
        }
      });
      rows_ += batch.rows;
    }

    // A column of nulls takes no memory, but a batch must still end.
    size_t held_bytes() const override { return static_cast<size_t>(pool_.bytes_allocated()) + rows_; }

    void Seal() override {
      batch_ = Writing(kArrowIpc.name, [&] { return Checked(builder_->Flush()); });
      rows_ = 0;
    }

    void Append(OutputStream& out) override {
      Writing(kArrowIpc.name, [&] {
        writer_.output_.Divert(out, [&] { Check(writer_.writer_->WriteRecordBatch(*batch_)); });
      });
      batch_ = nullptr;
    }

   private:
    IpcWriter& writer_;
    Pool pool_;
    std::unique_ptr<arrow::RecordBatchBuilder> builder_;
    std::shared_ptr<arrow::RecordBatch> batch_;
    size_t rows_ = 0;
    Arena arena_;
  };

  Schema schema_;
  std::shared_ptr<arrow::Schema> arrow_schema_;
  Pool pool_;
  ArrowOutput output_;
  std::shared_ptr<arrow::ipc::RecordBatchWriter> writer_;
};

}  // namespace

std::unique_ptr<GroupWriter> OpenIpcWriter(const Schema& schema, bool as_stream) {
  return Writing(kArrowIpc.name, [&] { return std::make_unique<IpcWriter>(SettleTypes(schema), as_stream); });
}

}  // namespace tenon::columnar
