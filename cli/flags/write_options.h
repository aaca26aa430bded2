#pragma once

// The flags that say in what form rows are written, and the sink specs that they stand for.

#include <string>
#include <utility>
#include <vector>

#include "cli/flags/command.h"
#include "exec/sink/file_sink.h"

namespace tenon::cli {

// -o, --format and the like, for a command that also has input flags: it shares their --quote.
FlagGroup OutputFlags();

// -o alone, for a command whose output is always JSON lines.
Flag OutputFileFlag();

// What a command has to write.
struct OutputRows {
  std::vector<std::string> names;  // These name the columns as the user sees them.
  char delimiter = ',';            // This is the left input's. Flags and the file's name override it.
  bool header = true;
  std::vector<std::pair<std::string, Colour>> row_colours;  // $NO_COLOR turns these off.
};

// The value of -o, or "-" for standard output.
std::string OutputPath(const Arguments& arguments);

// Whether the main output goes to a terminal, where a progress bar would be in its way.
bool OutputIsTerminal(const Arguments& call);

// The spec for -o, or for standard output, where a terminal gets an aligned table. If the command has no
// --format, the rows are JSON lines, unless the name asks for a binary format.
FileSinkSpec OutputSpec(const Arguments& call, OutputRows rows);

// The spec for another file of rows, such as --left-unmatched. Its form follows its own name.
FileSinkSpec SideOutputSpec(const Arguments& call, const std::string& path, OutputRows rows);

}  // namespace tenon::cli
