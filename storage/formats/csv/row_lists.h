#pragma once

// Where the rows of one hash partition lie, in one run of whole rows of a file.
//
// Usually every cell is a view of the text. Then the list has the cells' places, and whoever reads it parses
// nothing. From the first batch that has any other cell, it has the places of the rows, to be parsed again.
// `ints` are as in storage/base/wire.cc, and other numbers are varints.
//
//   list    := size(views) views rows
//   views   := (count (ints(starts) ints(sizes))*)*    for each batch, and for each column
//   rows    := (gap size)*                             the gap is from the end of the row before
//
// A start in the first column counts from that of the row before, and one in any other from the first column.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/base/wire.h"
#include "storage/data/batch.h"
#include "storage/formats/csv/row_cuts.h"

namespace tenon {

// Whether each cell of `batch` is what Value::BytesOrNull makes of a part of `text`.
bool OnlyViews(const Batch& batch, std::string_view text);

class RowListWriter {
 public:
  // Starts a list of rows that lie in `text`.
  void Start(std::string_view text);

  // Adds the `chosen` rows of a batch that has OnlyViews. No call may follow one of AddRows.
  void AddViews(const Batch& batch, std::span<const uint32_t> chosen);

  // The extents count from `origin`, which is at or before the text.
  void AddRows(std::span<const RowExtent> extents, const char* origin, std::span<const uint32_t> chosen);

  // Appends the list, unless it has no rows.
  void AppendTo(std::string& to) const;

 private:
  const char* last_start_ = nullptr;
  const char* last_end_ = nullptr;
  std::string views_;
  std::string rows_;
  std::vector<int64_t> starts_;
  std::vector<int64_t> sizes_;
};

class RowListReader {
 public:
  // `text` has the bytes that the writer's had, and room for one more. `list` has 8 readable bytes after it.
  void Start(std::string_view list, char* text);

  // The next rows whose cells are listed, or none. `cells` has room for the largest batch that was listed.
  Batch NextViews(BatchBuffer& cells);

  // Moves the other rows to the front of the text, each with a line end, and returns them.
  std::string_view CompactRows();

 private:
  char* text_ = nullptr;
  const char* last_start_ = nullptr;
  WireReader views_{{}};
  std::string_view rows_;
  std::vector<int64_t> starts_;
  std::vector<int64_t> sizes_;
};

}  // namespace tenon
