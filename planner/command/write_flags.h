#pragma once

// The flags that say how to write a file, and the rules that turn them and the file's name into a sink's
// spec. The command line and Pig Latin's TenonFile share both.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "exec/sink/file_sink.h"
#include "planner/command/flag_table.h"

namespace tenon::plan {

// What the user asked for.
struct WriteChoices {
  std::string format;  // This is a value of --format. If it is empty, the file's name decides.
  std::optional<char> delimiter;
  bool header = true;
  bool quote = false;
  bool escape_formulas = false;
  bool byte_order_mark = false;
  std::vector<std::string> partition_by;
};

using WriteFlag = FlagFor<WriteChoices>;

std::span<const WriteFlag> WriteFlags();

// The values of --format.
std::vector<std::string> OutputFormats();

// The value of --format that the extension of `path` stands for; empty for .csv and for unknown extensions.
// Throws Error if it stands for a format that tenon cannot write.
std::string OutputFormatOfName(const std::string& path);

// The spec for rows with the column names `names`. Delimited text has `usual_delimiter`, unless the choices
// or the file's name say otherwise.
FileSinkSpec FileSinkSpecFor(const std::string& destination, const WriteChoices& choices,
                             std::vector<std::string> names, char usual_delimiter);

}  // namespace tenon::plan
