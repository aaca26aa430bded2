#pragma once

// Reads a format that has a row on each line. All workers cut the files into lines, and the format supplies
// only the parser of a line.

#include <algorithm>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "storage/data/buffer.h"
#include "storage/formats/reader.h"
#include "storage/text/run_printer.h"

namespace tenon {

// Takes the fields of one row after another. A row of a fixed width is padded with nulls or cut.
class RowCollector {
 public:
  // Throws an Error at a line, or sets the line aside.
  using Refusal =
      std::function<void(std::string_view line, const std::string& reason, std::string_view help)>;

  // With `whole_tuples`, each row becomes one tuple.
  RowCollector(const Schema& schema, bool whole_tuples, const ScanSpec& spec, size_t capacity,
               ScanObserver& observer, Refusal refuse);

  // A field that the scan does not want may be given any value.
  bool wants(size_t field) const { return whole_tuples_ || std::ranges::count(wanted_, field) > 0; }

  bool wants_json_marks() const { return spec_.json_marks; }

  // Forgets the rows so far.
  void Start();

  // The bytes that `field` views must be the line's or the arena's.
  void Add(Value field) { fields_.push_back(field); }
  void EndRow();

  // The same for all of a row's fields at once.
  void AddRow(std::span<const Value> fields);

  // Takes the place of EndRow for a bad row. It throws an Error at the line, unless the job sets bad rows
  // aside. `line` is the view that the parser was given.
  void RefuseRow(std::string_view line, const std::string& reason, std::string_view help);

  // Counts an event for the closing summary. `event` must be a literal.
  void Warn(std::string_view event, std::string_view example = {});

  // Passes on the events that were counted, and returns the scan's columns of the rows since Start.
  Batch Finish();

  Arena& arena() { return arena_; }

 private:
  struct Warning {
    std::string_view event;
    uint64_t count;
    std::string example;
  };

  const Schema& schema_;
  bool whole_tuples_;
  const ScanSpec& spec_;
  ScanObserver& observer_;
  Refusal refuse_;
  std::vector<uint32_t> wanted_;
  BatchBuffer cells_;
  size_t rows_ = 0;
  std::vector<Value> fields_;
  Arena arena_;
  std::vector<Warning> warnings_;
  std::vector<RunPrinter> runs_;
  std::vector<RunColumn> run_columns_;
  std::vector<const Value*> columns_;
};

// One worker's parser. It ends at most one row for each line. A blank line is null, and no line has been
// checked to be UTF-8. Each line has kCopySlack readable bytes after it.
using LineParser = std::function<void(std::span<const Value> lines, RowCollector& rows)>;

struct LineFormat {
  // With ReadOptions::whole_tuples, this is the one column that holds each row.
  Schema schema;

  // Each worker takes a copy.
  LineParser parse;

  // If set, it is given each file at its start, and returns the lines.
  std::function<std::unique_ptr<PeekableStream>(std::unique_ptr<PeekableStream>, const std::string& name)>
      prepare;

  // Whether each cell has its column's type, so that a scan may print the cells as pass-through text.
  bool passes_through = false;

  // Whether the parser heeds RowCollector::wants_json_marks.
  bool gives_json_marks = false;
};

// Of the options, it heeds `encoding`, `skip_lines`, `record_delimiter` and `whole_tuples`.
std::unique_ptr<FormatReader> OpenLines(const ReadRequest& request, LineFormat format);

}  // namespace tenon
