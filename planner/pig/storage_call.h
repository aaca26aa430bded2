#pragma once

// What Pig's load functions and store functions have in common: their names and their arguments. The Errors
// thrown here have no place; the binder gives them one.

#include <string>
#include <string_view>
#include <vector>

#include "exec/scan/file_table.h"
#include "storage/formats/write_options.h"

namespace tenon::pig {

// What follows USING.
struct StorageCall {
  std::string function = "PigStorage";  // with or without its Java package
  std::vector<std::string> arguments;   // with the script's own escapes undone
};

// The functions' names without packages, for suggestions and completion.
std::vector<std::string> StorageFunctionNames();

// Whether there is such a function, with or without its package.
bool IsStorageFunction(std::string_view name);

// The name of the called function, without its package. Throws Error if there is no such function, or if it
// has too many arguments.
std::string_view StorageFunctionOf(const StorageCall& call);

// The delimiter that the first argument gives, or else `usual`.
char DelimiterOf(const StorageCall& call, char usual);

// TenonFile's argument, split at the spaces that are outside single or double quotes, as a shell would.
std::vector<std::string> FlagWordsOf(const StorageCall& call);

struct PigStorageArguments {
  char delimiter = '\t';
  bool schema = false;
  bool no_schema = false;
  bool overwrite = false;
  FileTag tag = FileTag::kNone;
};

PigStorageArguments ParsePigStorageArguments(const StorageCall& call);

// MultiStorage's first argument repeats the STORE's own folder, and Pig ignores it too.
struct MultiStorageArguments {
  std::vector<uint32_t> fields;  // Their values name the subfolders.
  std::string extension;         // of the compression, if any
  char delimiter = '\t';
  bool remove_fields = false;
};

MultiStorageArguments ParseMultiStorageArguments(const StorageCall& call);

// Those of CSVExcelStorage.
struct ExcelArguments {
  char delimiter = ',';
  bool multiline = false;  // A quoted field may hold line breaks.
  LineEnds line_ends = LineEnds::kUnchanged;
  bool skip_header = false;
  bool write_header = false;
};

ExcelArguments ParseExcelArguments(const StorageCall& call);

}  // namespace tenon::pig
