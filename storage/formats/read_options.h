#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/data/type.h"
#include "storage/text/declared_type.h"

namespace tenon {

// How a line of delimited text is cut into fields. Only kWholeLine also has a meaning without Pig's rules,
// where it gives one column named `line`.
enum class Splitting : uint8_t {
  kAtDelimiters,    // Quotes are text, and an empty field is null.
  kWholeLine,       // The line is one field, and a blank line is empty text.
  kExcel,           // Any quote opens or closes quoted text, and an empty field is empty text.
  kExcelMultiline,  // The same, and quoted text may hold line breaks.
};

// The ways in which delimited text may depart from RFC 4180 with a delimiter of one byte.
struct Syntax {
  static constexpr size_t kLongestMark = 16;  // in bytes, of a delimiter or a comment's prefix

  // With either of these, the text's delimiter of one byte only says how to write the rows.
  std::string long_delimiter = {};
  bool aligned = false;  // A run of spaces and tabs is one delimiter, and none at either end of a row.

  char quote = '"';
  char escape = 0;           // If not 0, it makes text of the byte after it.
  std::string comment = {};  // If not empty, a line that starts with it is no row.
  bool keep_cr = false;      // A carriage return is text, unless a line feed follows it.
};

// How to read the files of one input. A format heeds the options that have a meaning in it.
struct ReadOptions {
  // Delimited text. What is not set is read from each file's header.
  std::optional<char> delimiter;
  std::optional<char> default_delimiter;  // It stands in for `delimiter`, as --input-format tsv asks.
  bool space_after_delimiter = false;     // with `delimiter`
  Syntax syntax;
  std::optional<bool> quote;
  bool header = true;             // Without a header, the columns are named c1, c2, ...
  bool header_is_given = false;   // The user has said so, and the first row is not doubted.
  std::optional<bool> row_names;  // Whether the header lacks a name for the first column, as R writes it.
  std::string encoding;
  std::optional<uint64_t> skip_lines;
  uint64_t skip_footer = 0;
  bool pad = false;

  // The files, or the relation that they are appended to, may have other columns. Missing values are null.
  bool union_columns = false;

  // What the flags for this input alone start with, such as "--left-".
  std::string flag_prefix = "--";

  // Each folder named `month=1` in a file's path gives its rows a column. The table does that for any format.
  bool hive = false;

  // Workbooks. This is a sheet's name, or its position from 1. If it is empty, the first with values is read.
  std::string sheet;

  // JSON lines. These keys are columns even if the first rows lack them.
  std::vector<std::string> json_keys;

  // The key's names or positions. The header is the first row that holds these names, and all must resolve.
  std::vector<std::string> key;

  // Declared types, of which a later list overrides an earlier one. Only `types` must all name a column.
  std::vector<DeclaredColumn> default_types;  // of the relation that the rows are appended to
  std::vector<DeclaredColumn> shared_types;   // given for several inputs at once
  std::vector<DeclaredColumn> types;
  Spelling spelling;

  // If set, Pig's rules apply, which refuse no row. These are the columns, whatever the files hold: a short
  // row is padded with nulls, and a long one is cut. No file is opened before a scan or an estimate.
  std::optional<Schema> pig_columns;
  bool whole_tuples = false;  // `pig_columns` is one kTuple column, which holds each row at its own width.
  Splitting splitting = Splitting::kAtDelimiters;
  bool drop_empty_last_field = false;  // as CSVLoader does
  std::string record_delimiter;        // If not empty, this ends a row in the place of a line break.
};

// `advice` with each flag that describes an input in its form for one input, which starts with `flag_prefix`.
std::string ForInput(std::string_view flag_prefix, std::string_view advice);

// Gives the columns of `schema` the types that `options` declare. An error is placed at `input`.
void DeclareTypes(const ReadOptions& options, std::string_view input, Schema& schema);

}  // namespace tenon
