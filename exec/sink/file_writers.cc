#include "exec/sink/file_writers.h"

#include <algorithm>
#include <utility>

#include "exec/sink/group_driver.h"
#include "exec/sink/text_writer.h"
#include "storage/base/error.h"
#include "storage/fs/output_file.h"
#include "storage/fs/paths.h"

namespace tenon {
namespace {

bool IsPipeOrDevice(const std::string& path) {
  if (path == "-") return true;
  const std::optional<FileInfo::Kind> kind = FileKindAt(path);
  return kind == FileInfo::Kind::kPipe || kind == FileInfo::Kind::kDevice;
}

}  // namespace

FileWriters::FileWriters(FileSinkSpec spec) : spec_(std::move(spec)), format_(FormatNamed(spec_.format)) {
  if (format_.make_writer == nullptr)
    throw Error("tenon cannot write {} files", format_.name).At(OutputName(spec_.path));
  FileSystemFor(spec_.path);  // A remote one declares its memory now, before the job is planned.
}

std::optional<Dialect> FileWriters::pass_through_dialect() const {
  return format_.pass_through_dialect != nullptr ? format_.pass_through_dialect(spec_.options) : std::nullopt;
}

size_t FileWriters::BufferBytes(const Settings& settings, size_t files) const {
  const size_t text_bytes = spec_.side_output ? settings.threads * TextWriter::kUnorderedBytes : 0;
  const size_t threads_each = (settings.threads + files - 1) / files;
  return text_bytes + GroupDriver::BufferBytes(format_.group_bytes, settings) +
         files * (format_.writer_bytes + OutputFile::BufferBytes(file_name(), threads_each));
}

size_t FileWriters::SharedTextFileBytes(const Settings& settings) const {
  if (format_.writer_bytes > 0 || format_.group_bytes > 0) return 0;
  return settings.threads * TextWriter::kUnorderedBytes +
         OutputFile::BufferBytes(file_name(), settings.threads);
}

FormatWriter FileWriters::Make(Context& context, Schema schema) const {
  WriteOptions options = spec_.options;
  options.temp_folder = context.spill().folder();
  options.streamed =
      ContentExtension(file_name()) == ".arrows" || (!spec_.folder && IsPipeOrDevice(spec_.path));
  if (!options.names.empty()) {
    for (size_t next = 0; Field & field : schema) {
      field.name = options.names.at(next);
      next += std::max<size_t>(field.pass_through, 1);
    }
  }
  return format_.make_writer(options, schema);
}

}  // namespace tenon
