#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "storage/formats/read_options.h"
#include "storage/fs/stream.h"
#include "storage/spill/spool.h"

namespace tenon {

// The cells of a sheet, kept in a spool, and given back as delimited text with a line for each row. Commas
// and line ends in values are escaped, so that the number of a line is the number of its row.
class SheetText {
 public:
  // Makes `options` describe such text, whatever they said of delimiters, quotes and encodings.
  static void SetSyntax(ReadOptions& options);

  // `name` is for messages. The text may come to `most_bytes`.
  SheetText(Spool spool, std::string name, size_t max_row_bytes, uint64_t most_bytes);

  // The cells must come in order, and Finish after them.
  void Add(uint32_t row, uint32_t column, std::string_view text);
  void Finish();

  // Leaves out the columns at either side that have no value from `row` on. Earlier rows keep their values.
  void FitToRowsFrom(uint64_t row);

  // Not counting the commas that fill out its rows.
  uint64_t bytes() const { return spool_.bytes(); }

  // Any number of streams may be open at once. This object must outlive them.
  std::unique_ptr<InputStream> Open() const;

 private:
  class Stream;

  Spool spool_;  // record := row[4] first_column[4] last_column[4] text
  std::string name_;
  size_t max_row_bytes_;
  uint64_t most_bytes_;

  std::vector<uint32_t> row_ends_;  // for each column, the row after its last value, or 0
  uint32_t first_column_ = 0;       // The lines have the columns from this one
  uint32_t last_column_ = 0;        // to this one.

  // The row that is being added.
  struct Place {
    uint32_t row = 0;
    uint32_t first_column = 0;
    uint32_t last_column = 0;
  } place_;
  std::string text_;
};

}  // namespace tenon
