#include "exec/sink/file_sink.h"

#include <algorithm>
#include <memory>

#include "exec/sink/open_writer.h"
#include "storage/base/error.h"
#include "storage/formats/format.h"
#include "storage/fs/output_file.h"
#include "storage/fs/paths.h"

namespace tenon {
namespace {

bool IsStream(const std::string& path) {
  if (path == "-") return true;
  const std::optional<FileInfo::Kind> kind = FileKindAt(path);
  return kind == FileInfo::Kind::kPipe || kind == FileInfo::Kind::kDevice;
}

class FileSink final : public Sink {
 public:
  explicit FileSink(FileSinkSpec spec) : spec_(std::move(spec)), format_(FormatNamed(spec_.format)) {
    if (format_.make_writer == nullptr) throw Error("tenon cannot write {} files", format_.name).At(name());
  }

  std::string name() const override {
    return spec_.folder ? WithoutEndSlashes(spec_.path) : OutputName(spec_.path);
  }

  std::optional<Dialect> pass_through_dialect() const override {
    return format_.pass_through_dialect != nullptr ? format_.pass_through_dialect(spec_.options)
                                                   : std::nullopt;
  }

  size_t BufferBytes(const Settings& settings) const override {
    const size_t text_bytes = spec_.side_output ? settings.threads * TextWriter::kUnorderedBytes : 0;
    return text_bytes + format_.writer_bytes +
           OutputFile::BufferBytes(spec_.folder ? spec_.folder->part : spec_.path, settings.threads);
  }

  void Prepare() override {
    if (folder_ || file_) return;
    if (spec_.folder) {
      folder_ = FileSystemFor(spec_.path).CreateFolder(spec_.path, spec_.folder->overwrite);
    } else {
      file_.emplace(spec_.path);
    }
  }

  void Open(Context& context, const SinkInput& input) override {
    Prepare();
    if (folder_) file_.emplace(*folder_, spec_.folder->part);
    spec_.options.temp_folder = context.spill().folder();
    spec_.options.streamed = IsStream(spec_.path) || ContentExtension(spec_.path) == ".arrows";
    writer_.emplace(context, format_.make_writer(spec_.options, WithNames(input.schema)), *file_,
                    input.ordered);
  }

  void Consume(Worker& worker, const Batch& batch) override { writer_->Write(worker, batch); }

  void Finish() override {
    rows_written_ = writer_->Finish(name());
    writer_.reset();
    file_->Finish();
    if (!folder_) return;
    for (const auto& [side_name, contents] : spec_.folder->side_files) WriteSideFile(side_name, contents);
    WriteSideFile("_SUCCESS", "");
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
  Schema WithNames(Schema schema) const {
    if (spec_.options.names.empty()) return schema;
    size_t next = 0;
    for (Field& field : schema) {
      field.name = spec_.options.names.at(next);
      next += std::max<size_t>(field.pass_through, 1);
    }
    return schema;
  }

  void WriteSideFile(const std::string& side_name, std::string_view contents) {
    OutputFile& file = *side_files_.emplace_back(std::make_unique<OutputFile>(*folder_, side_name));
    file.Write(contents);
    file.Finish();
  }

  FileSinkSpec spec_;
  const Format& format_;
  std::unique_ptr<WritableFolder> folder_;
  std::optional<OutputFile> file_;
  std::vector<std::unique_ptr<OutputFile>> side_files_;
  std::optional<OpenWriter> writer_;
  uint64_t rows_written_ = 0;
};

}  // namespace

SinkPtr MakeFileSink(FileSinkSpec spec) { return std::make_shared<FileSink>(std::move(spec)); }

}  // namespace tenon
