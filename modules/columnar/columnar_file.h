#pragma once

// What Parquet, Arrow IPC and ORC each implement. columnar_reader.h makes one table of any number of such
// files.

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "modules/columnar/library.h"
#include "storage/data/buffer.h"
#include "storage/formats/reader.h"

namespace tenon::columnar {

struct SelectedColumn {
  uint32_t column = 0;        // the file's
  bool only_printed = false;  // Its cells only go into pass-through text.
};

// What a scan wants of one file.
struct Selection {
  std::vector<SelectedColumn> columns;  // ascending
  Dialect dialect;                      // of pass-through text
  std::vector<ColumnBounds> bounds;     // on the file's columns

  // Only the groups that start in this range of bytes are wanted.
  uint64_t begin = 0;
  uint64_t end = UINT64_MAX;

  size_t buffer_bytes = 0;  // Decoding a group should hold about this much at most, if the format allows.
  size_t block_bytes = 0;   // as in ScanResources
  bool sample = false;      // Only a group's first rows will be decoded.
};

struct DecodedColumn {
  Value* cells = nullptr;
  bool printed = false;  // The cells are as RunPrinter::PrintInPlace leaves them.
};

// Rows that one worker decodes. The file and the selection outlive it.
class RowGroup {
 public:
  virtual ~RowGroup() = default;

  // Decodes the next rows of each selected column, and returns how many: at most `most_rows`, and 0 only at
  // the end. The cells last until the next call, and may view `arena`.
  virtual size_t Decode(size_t most_rows, std::span<DecodedColumn> columns, Arena& arena) = 0;

  uint64_t first_row = 0;     // in the file, from 0
  std::string place;          // If the file does not say which row that is, this does: ", batch 3".
  uint64_t source_bytes = 0;  // its part of the file
  size_t memory_bytes = 0;    // about what Decode holds
};

// What planning needs to know of a file.
struct FileFacts {
  std::optional<Estimate> estimate;
  size_t footer_bytes = 0;       // the memory that the open file holds
  size_t group_bytes = 0;        // the most that decoding all columns of a group can use
  size_t least_group_bytes = 0;  // what that needs in any case
};

// One open file. Its calls never overlap, but groups are decoded while it gives further ones.
class ColumnarFile {
 public:
  virtual ~ColumnarFile() = default;

  // Every field has an exact type.
  virtual const Schema& schema() const = 0;
  virtual FileFacts Facts() = 0;

  // Null for a file that can only be read from its start to its end.
  virtual const RandomAccessFile* seekable() const = 0;

  // How many groups a seekable file has.
  virtual size_t groups() const = 0;

  // The first wanted group from number `next` on, which it then moves past; or null if there is none. All
  // calls have the same selection.
  virtual std::unique_ptr<RowGroup> NextGroup(const Selection& selection, size_t& next) = 0;
};

struct ColumnarFormat {
  std::string_view name;  // for messages
  std::unique_ptr<ColumnarFile> (*open)(const ReadRequest& request, size_t index, Pool& pool);
  bool has_statistics = false;
};

extern const ColumnarFormat kParquet;
extern const ColumnarFormat kArrowIpc;
extern const ColumnarFormat kOrc;

// A guess at the bytes of a value of `field` as text, with its delimiter.
size_t UsualTextBytes(const Field& field);
size_t UsualTextBytes(const Schema& row);

}  // namespace tenon::columnar
