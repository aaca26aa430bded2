#pragma once

#include <optional>
#include <string_view>

#include "exec/sink/file_sink.h"
#include "storage/formats/format.h"

namespace tenon {

// The empty file that marks a folder as whole.
inline constexpr std::string_view kSuccessMarker = "_SUCCESS";

// Makes the writers for the files of one sink. Thread-safe.
class FileWriters {
 public:
  // Throws Error if the spec's format cannot be written.
  explicit FileWriters(FileSinkSpec spec);

  std::optional<Dialect> pass_through_dialect() const;

  // Whether the format must know how many digits a column of big numbers has.
  bool sizes_decimals() const { return format_.group_bytes > 0; }

  // The memory that `files` open files hold, if the job's workers are divided among them.
  size_t BufferBytes(const Settings& settings, size_t files) const;

  // All the memory of one more open file that every worker prints rows to. It is 0 if the
  // format's rows are not printed each by itself.
  size_t SharedTextFileBytes(const Settings& settings) const;

  // The writer for rows of `schema`, whose columns take the names in the spec.
  FormatWriter Make(Context& context, Schema schema) const;

 private:
  // The name that decides how a file is compressed.
  const std::string& file_name() const { return spec_.folder ? spec_.folder->part : spec_.path; }

  FileSinkSpec spec_;
  const Format& format_;
};

}  // namespace tenon
