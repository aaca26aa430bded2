// Reads Arrow IPC. A file with a footer is read by batch, on all workers. A stream is read by whichever
// worker claims next, and each of its batches is cut into groups for the others.

#include <arrow/array/array_base.h>
#include <arrow/buffer.h>
#include <arrow/ipc/reader.h>
#include <fmt/core.h>

#include <algorithm>

#include "modules/columnar/arrow_types.h"
#include "modules/columnar/batch_group.h"
#include "storage/base/wire.h"
#include "storage/formats/columnar/columnar.h"

namespace tenon::columnar {
namespace {

arrow::ipc::IpcReadOptions IpcOptions(Pool& pool) {
  arrow::ipc::IpcReadOptions options;
  options.memory_pool = &pool;
  options.use_threads = false;
  options.ensure_alignment = arrow::ipc::Alignment::kDataTypeSpecificAlignment;
  return options;
}

class StreamForArrow final : public arrow::io::InputStream {
 public:
  StreamForArrow(std::unique_ptr<PeekableStream> bytes, Pool& pool) : bytes_(std::move(bytes)), pool_(pool) {}

  // Whether a read has met the end of the bytes.
  bool ran_out() const { return ran_out_; }
  PeekableStream& bytes() { return *bytes_; }

  arrow::Result<int64_t> Read(int64_t size, void* out) override {
    std::span<char> rest(static_cast<char*>(out), static_cast<size_t>(size));
    while (!rest.empty() && !ran_out_) {
      const size_t read = bytes_->Read(rest);
      ran_out_ = read == 0;
      rest = rest.subspan(read);
    }
    position_ += size - std::ssize(rest);
    return size - std::ssize(rest);
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override {
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> buffer, arrow::AllocateBuffer(size, &pool_));
    ARROW_ASSIGN_OR_RAISE(size, Read(size, buffer->mutable_data()));
    return arrow::SliceBuffer(std::move(buffer), 0, size);
  }

  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  std::unique_ptr<PeekableStream> bytes_;
  Pool& pool_;
  int64_t position_ = 0;
  bool ran_out_ = false;
};

class IpcStream final : public ColumnarFile {
 public:
  IpcStream(std::unique_ptr<PeekableStream> bytes, std::optional<uint64_t> size, Pool& pool)
      : size_(size),
        pool_(pool),
        stream_(std::move(bytes), pool),
        reader_(Checked(arrow::ipc::RecordBatchStreamReader::Open(&stream_, IpcOptions(pool)))),
        arrow_schema_(reader_->schema()),
        schema_(FieldsOf(*arrow_schema_)) {}

  const Schema& schema() const override { return schema_; }
  const RandomAccessFile* seekable() const override { return nullptr; }
  size_t groups() const override { return 0; }

  FileFacts Facts() override {
    constexpr size_t kUsualBatchBytes = 6 * kMiB;
    if (!size_) return {.group_bytes = kUsualBatchBytes};
    return {.estimate = Estimate{*size_ / UsualTextBytes(schema_), *size_},
            .group_bytes = std::min<size_t>(*size_, kUsualBatchBytes)};
  }

  std::unique_ptr<RowGroup> NextGroup(const Selection& selection, size_t& /*next*/) override {
    constexpr int64_t kGroupRows = 16'384;
    const uint64_t bytes_before = counted_bytes_;
    while (!batch_ || next_row_ == batch_->rows) {
      batch_ = nullptr;
      if (!ReadBatch(selection)) return nullptr;
    }
    const int64_t end = std::min(next_row_ + kGroupRows, batch_->rows);
    auto group = std::make_unique<Group>(schema_, selection, batch_, next_row_, end);
    group->first_row = std::exchange(rows_given_, rows_given_ + static_cast<uint64_t>(end - next_row_));
    counted_bytes_ = stream_.bytes().source_bytes();
    group->source_bytes = counted_bytes_ - bytes_before;
    next_row_ = end;
    return group;
  }

 private:
  // The selected columns of a batch. The first worker that needs them validates them.
  struct SharedBatch {
    arrow::ArrayVector columns;
    int64_t rows = 0;
    std::mutex mutex = {};
    bool valid = false;
  };

  class Group final : public BatchGroup {
   public:
    Group(const Schema& schema, const Selection& selection, std::shared_ptr<SharedBatch> batch, int64_t first,
          int64_t end)
        : BatchGroup(schema, selection), batch_(std::move(batch)), first_(first), end_(end) {}

   private:
    bool NextRows(Rows& rows) override {
      const std::shared_ptr<SharedBatch> batch = std::move(batch_);
      if (!batch) return false;
      const std::scoped_lock lock(batch->mutex);
      for (size_t i = 0; !batch->valid && i < batch->columns.size(); ++i)
        Check(batch->columns[i]->ValidateFull());
      batch->valid = true;
      rows = {batch->columns, first_, end_};
      return true;
    }

    std::shared_ptr<SharedBatch> batch_;
    int64_t first_;
    int64_t end_;
  };

  // The format lets a stream end with no marker, but then one whose writer died would pass for whole.
  bool ReadBatch(const Selection& selection) {
    std::shared_ptr<arrow::RecordBatch> batch;
    while (reader_ && !(batch = Checked(reader_->Next()))) {
      Require(!stream_.ran_out(), "the stream ends without its end-of-stream marker");
      reader_ = nullptr;
      const std::string_view next = stream_.bytes().Peek(kArrowStreamMark.size());
      if (next.empty()) break;
      Require(next == kArrowStreamMark, "other bytes follow the end of the stream");
      reader_ = Checked(arrow::ipc::RecordBatchStreamReader::Open(&stream_, IpcOptions(pool_)));
      Require(reader_->schema()->Equals(*arrow_schema_),
              "a second stream with other columns follows the first");
    }
    if (!batch) return false;
    Require(batch->num_rows() >= 0, "a batch has fewer than no rows");
    Check(batch->Validate());
    batch_ = std::make_shared<SharedBatch>();
    batch_->rows = batch->num_rows();
    for (const SelectedColumn& selected : selection.columns)
      batch_->columns.push_back(batch->column(static_cast<int>(selected.column)));
    next_row_ = 0;
    return true;
  }

  std::optional<uint64_t> size_;
  Pool& pool_;
  StreamForArrow stream_;
  std::shared_ptr<arrow::ipc::RecordBatchStreamReader> reader_;  // null at the end
  std::shared_ptr<arrow::Schema> arrow_schema_;
  Schema schema_;
  std::shared_ptr<SharedBatch> batch_;
  int64_t next_row_ = 0;
  uint64_t rows_given_ = 0;
  uint64_t counted_bytes_ = 0;
};

class IpcFile final : public ColumnarFile {
 public:
  IpcFile(std::shared_ptr<const RandomAccessFile> file, Pool& pool)
      : file_(std::move(file)), pool_(pool), whole_(OpenReader({})), schema_(FieldsOf(*whole_->schema())) {}

  const Schema& schema() const override { return schema_; }
  const RandomAccessFile* seekable() const override { return file_.get(); }
  size_t groups() const override { return static_cast<size_t>(whole_->num_record_batches()); }

  FileFacts Facts() override {
    const auto rows = static_cast<uint64_t>(Checked(whole_->CountRows()));
    const uint64_t bytes = std::max(file_->size(), rows * UsualTextBytes(schema_));
    const size_t batch_bytes = bytes / std::max<size_t>(groups(), 1);
    return {
        .estimate = Estimate{rows, bytes}, .group_bytes = 2 * batch_bytes, .least_group_bytes = batch_bytes};
  }

  // The footer's offsets are not at hand, so the batches count as being of one size.
  std::unique_ptr<RowGroup> NextGroup(const Selection& selection, size_t& next) override {
    for (; next < groups(); ++next) {
      const uint64_t bytes = file_->size() / groups();
      if (next * bytes < selection.begin || next * bytes >= selection.end) continue;
      auto group = std::make_unique<Group>(*this, selection, static_cast<int>(next++));
      group->place = fmt::format(", batch {}", next);
      group->source_bytes = bytes;
      group->memory_bytes = bytes * selection.columns.size() / schema_.size();
      return group;
    }
    return nullptr;
  }

 private:
  using Reader = arrow::ipc::RecordBatchFileReader;

  class Group final : public BatchGroup {
   public:
    Group(IpcFile& file, const Selection& selection, int index)
        : BatchGroup(file.schema_, selection), file_(file), index_(index) {}

   private:
    bool NextRows(Rows& rows) override {
      if (std::exchange(read_, true)) return false;
      std::shared_ptr<Reader> reader = file_.idle_.Take();
      if (!reader) {
        std::vector<int> columns;
        for (const SelectedColumn& selected : selection().columns)
          columns.push_back(static_cast<int>(selected.column));
        reader = file_.OpenReader(columns.empty() ? std::vector{0} : columns);
      }
      rows = AllOf(*Checked(reader->ReadRecordBatch(index_)));
      file_.idle_.Give(std::move(reader));
      return true;
    }

    IpcFile& file_;
    int index_;
    bool read_ = false;
  };

  std::shared_ptr<Reader> OpenReader(std::vector<int> columns) const {
    arrow::ipc::IpcReadOptions options = IpcOptions(pool_);
    options.included_fields = std::move(columns);
    return Checked(Reader::Open(ForArrow(file_, pool_), options));
  }

  std::shared_ptr<const RandomAccessFile> file_;
  Pool& pool_;
  std::shared_ptr<Reader> whole_;
  Schema schema_;
  IdleReaders<Reader> idle_;
};

std::unique_ptr<ColumnarFile> OpenIpc(const ReadRequest& request, size_t index, Pool& pool) {
  FileList& files = *request.files;
  const std::string start = files.Peek(index, kArrowFileMark.size());
  if (start == kArrowFileMark) return std::make_unique<IpcFile>(files.OpenSeekable(index), pool);
  Require(!start.starts_with("FEA1"), "it is in the first version of Feather, which is not Arrow's format");
  Require(start.starts_with(kArrowStreamMark), "it starts neither as a file nor as a stream of that format");
  return std::make_unique<IpcStream>(files.Open(index), files.bytes(index), pool);
}

}  // namespace

const ColumnarFormat kArrowIpc = {"Arrow IPC", OpenIpc};

}  // namespace tenon::columnar
