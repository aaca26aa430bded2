#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "exec/sink/sink.h"
#include "storage/formats/write_options.h"

namespace tenon {

// Divides the rows among subfolders, one level for each of some columns.
struct Partitioning {
  enum class Naming : uint8_t {
    kHive,          // month=1/city=Oslo/PART
    kMultiStorage,  // 1/Oslo/1-Oslo-0,000, as Pig's piggybank writes. Each name ends in PART, such as ".gz".
  };

  std::vector<uint32_t> columns;  // Under WriteOptions::whole_tuples, these are fields of the tuple.
  Naming naming = Naming::kHive;
  bool keep_columns = false;  // Whether the files hold those columns too.
};

// A folder as Hadoop writes one: a part file, the side files and _SUCCESS.
struct FolderLayout {
  std::string part;  // It is compressed if it ends in .gz or the like.
  std::vector<std::pair<std::string, std::string>> side_files;  // Each has a name and its contents.
  bool overwrite = false;

  // If set, each subfolder has a part file, and `overwrite` replaces only a folder that was written this way.
  std::optional<Partitioning> partitioning = {};
};

// Describes rows that are written to a file, to standard output or to a folder. It is plain data.
struct FileSinkSpec {
  std::string path = "-";      // "-" is standard output.
  std::string format = "csv";  // This is a name in the registry of formats.
  WriteOptions options;

  // If set, `path` is a folder.
  std::optional<FolderLayout> folder;

  // Whether it is written at the same time as a main output, so that its workers need buffers of their own.
  bool side_output = false;
};

// Touches no file. The sink holds buffers only from Open to Finish. Its Prepare throws if a folder exists and
// may not be overwritten.
SinkPtr MakeFileSink(FileSinkSpec spec);

}  // namespace tenon
