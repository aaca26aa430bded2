#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "exec/scan/table.h"
#include "storage/formats/reader.h"

namespace tenon {

// What a table shows of the file that each row is from.
enum class FileTag : uint8_t { kNone, kFileName, kPath };

// Describes files that are one table. It is plain data, and names no state of any process.
struct FileTableSpec {
  std::string name;                    // for messages
  std::vector<std::string> locations;  // files, globs, folders, pipes, or "-" for standard input
  std::string format;                  // a name in the registry; if empty, the first file decides
  ReadOptions options;

  // A tag is a kBytes column before those of the files, or the first field of each whole tuple.
  FileTag tag = FileTag::kNone;

  // If set, bad rows are set aside and the scan goes on. Whoever opens the table writes this file.
  std::optional<std::string> rejects_path;

  // The columns that an earlier look at the files found, if a plan relies on them. Opening fails on others.
  std::optional<Schema> expected_schema;

  // If set, these files are read, and the locations are not listed again.
  std::optional<Listing> listing = {};
};

// The table's columns, for a caller that has no job yet. With ReadOptions::pig_columns it touches no file.
// Otherwise it reads the start of the first file, which a pipe does not give back.
Schema SchemaOfFiles(const FileTableSpec& spec, const Settings& settings);

// Files of one format as a table. However often it is sampled and scanned, it gives each file as it was when
// the table was opened, or throws Error. A file that has only grown is read to its size at that time.
class FileTable : public Table {
 public:
  // The files, as they were listed when the table was opened. A zip archive is one file here.
  virtual const FileList& files() const = 0;

  // The delimiter of the first file, if its format has one.
  virtual std::optional<char> delimiter() const = 0;

  // If `column` comes from the names of folders, its value in each file. They may view `arena`. A scan passes
  // over the files that its bounds on such a column rule out. For any other column there are no values.
  virtual std::vector<Value> FolderValues(uint32_t column, Arena& arena) const = 0;
};

// Takes the bad rows of the first scan of each split, in their order. The calls never overlap.
using RejectCallback = std::function<void(const RejectedRow&)>;

// Lists the files, and reads as much as it takes to know their columns. `context` must outlive the table,
// and counts its warnings. If the spec sets bad rows aside and `reject` is null, those rows are dropped.
std::shared_ptr<const FileTable> OpenFileTable(Context& context, const FileTableSpec& spec,
                                               RejectCallback reject = nullptr);

}  // namespace tenon
