#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "storage/data/batch.h"
#include "storage/data/packed.h"
#include "storage/text/dialect.h"

namespace tenon {

// Whose rules a text format follows where the two front ends differ.
enum class WriteStyle : uint8_t {
  // Typed values are spelt as --types reads them, and nested values as JSON. Delimited text gets the quotes
  // that tenon needs to read it back, and has its header even if there are no rows.
  kCommandLine,
  // Values are spelt as Pig prints them, and a header is written only above rows.
  kPig,
};

// The line ends between rows and inside values. With kUnchanged, rows end in LF.
enum class LineEnds : uint8_t { kUnchanged, kUnix, kWindows };

// The numbers are those of ANSI's escape codes.
enum class Colour : uint8_t { kRed = 31, kGreen = 32, kYellow = 33, kCyan = 36 };

// How to write rows. A format heeds the options that have a meaning in it.
struct WriteOptions {
  WriteStyle style = WriteStyle::kCommandLine;
  Dialect dialect;

  // A name for each column as the user sees them. A pass-through column stands for several of these.
  std::vector<std::string> names;
  bool header = true;

  // In delimited text, an apostrophe goes before each value that a spreadsheet would take for a formula.
  bool escape_formulas = false;

  bool byte_order_mark = false;  // Delimited text starts with one.

  // The sink sets these two.
  std::string temp_folder;  // It is the job's spill folder.
  bool streamed = false;    // The output is a pipe or a device, or its name asks for a format's stream form.

  bool whole_tuples = false;         // Each row arrives as one kTuple column.
  std::optional<Schema> pig_schema;  // This is for JsonStorage, which also names the nested fields.
  bool parentheses = false;          // Each row stands in parentheses, as DUMP shows it.
  bool quote_line_breaks = true;     // Under Quoting::kRfc4180, a line break alone is a reason for quotes.
  LineEnds line_ends = LineEnds::kUnchanged;

  // Under Quoting::kRaw, whether the summary counts the values that hold the delimiter or a line break.
  bool count_unescaped = true;

  // In an aligned table, a row whose first cell is one of these has that colour.
  std::vector<std::pair<std::string, Colour>> row_colours;
};

// Calls `take` with each field of a row, which has a column for each or else is one whole tuple.
template <typename Take>
void ForEachField(const Batch& batch, size_t row, bool whole_tuples, Take take) {
  if (whole_tuples) {
    for (const Value field : PackedValues(batch.columns[0][row].bytes())) take(field);
  } else {
    for (const Value* column : batch.columns) take(column[row]);
  }
}

}  // namespace tenon
