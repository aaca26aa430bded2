#include "exec/sink/file_sink.h"

#include <memory>

#include "exec/sink/file_writers.h"
#include "exec/sink/open_writer.h"
#include "exec/sink/partitioned_sink.h"
#include "storage/fs/output_file.h"
#include "storage/fs/output_folder.h"
#include "storage/fs/paths.h"

namespace tenon {
namespace {

class FileSink final : public Sink {
 public:
  explicit FileSink(FileSinkSpec spec) : spec_(std::move(spec)), writers_(spec_) {}

  std::string name() const override {
    return spec_.folder ? WithoutEndSlashes(spec_.path) : OutputName(spec_.path);
  }

  std::optional<Dialect> pass_through_dialect() const override { return writers_.pass_through_dialect(); }
  size_t BufferBytes(const Settings& settings) const override { return writers_.BufferBytes(settings, 1); }

  void Prepare() override {
    if (folder_ || file_) return;
    if (spec_.folder) {
      folder_ = std::make_unique<OutputFolder>(spec_.path, spec_.folder->overwrite);
    } else {
      file_.emplace(spec_.path);
    }
  }

  void Open(Context& context, const SinkInput& input) override {
    Prepare();
    if (folder_) file_.emplace(*folder_, spec_.folder->part);
    writer_.emplace(context, writers_.Make(context, input.schema), *file_, input.ordered);
  }

  void Consume(Worker& worker, const Batch& batch) override { writer_->Write(worker, batch); }

  void Finish() override {
    rows_written_ = writer_->Finish(name());
    writer_.reset();
    file_->Finish();
    if (!folder_) return;
    for (const auto& [side_name, contents] : spec_.folder->side_files) WriteSideFile(side_name, contents);
    WriteSideFile(std::string(kSuccessMarker), "");
  }

  void Commit() override {
    if (!file_) return;
    file_->Commit();
    for (const std::unique_ptr<OutputFile>& side_file : side_files_) side_file->Commit();
    if (folder_) folder_->Commit();
    side_files_.clear();
    file_.reset();
  }

  uint64_t rows_written() const override { return rows_written_; }

 private:
  void WriteSideFile(const std::string& side_name, std::string_view contents) {
    OutputFile& file = *side_files_.emplace_back(std::make_unique<OutputFile>(*folder_, side_name));
    file.Write(contents);
    file.Finish();
  }

  FileSinkSpec spec_;
  FileWriters writers_;
  std::unique_ptr<WritableFolder> folder_;
  std::optional<OutputFile> file_;
  std::vector<std::unique_ptr<OutputFile>> side_files_;
  std::optional<OpenWriter> writer_;
  uint64_t rows_written_ = 0;
};

}  // namespace

SinkPtr MakeFileSink(FileSinkSpec spec) {
  if (spec.folder && spec.folder->partitioning) return MakePartitionedSink(std::move(spec));
  return std::make_shared<FileSink>(std::move(spec));
}

}  // namespace tenon
