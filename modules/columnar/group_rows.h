#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "modules/columnar/columnar_file.h"
#include "storage/text/run_printer.h"

namespace tenon::columnar {

// What one scan's workers share, and none changes.
struct ScanPlan {
  const ColumnarFormat& format;
  const ReadRequest& request;
  const Schema& table;
  const ScanSpec& spec;
  ScanResources resources;
};

// How a scan reads one file.
struct FilePlan {
  // Selects what `scan` needs of `open_file`. If a row may be rejected, that is all of it.
  FilePlan(const ScanPlan& scan, size_t file_index, std::unique_ptr<ColumnarFile> open_file,
           bool takes_rejects);

  // A selected column whose values become those of another type.
  struct Conversion {
    uint32_t slot;    // in the selection
    uint32_t column;  // the table's
  };

  size_t index;
  std::string path;
  std::unique_ptr<ColumnarFile> file;
  Selection selection;
  Schema selected;                             // the file's field for each column of the selection
  std::vector<std::optional<uint32_t>> slots;  // For each of the table's columns, its place in the selection.
  std::vector<Conversion> conversions;
};

// Turns groups into the batches that a scan asks for: it converts values, prints pass-through text, and keeps
// each batch to about a block's size. Each worker has one.
class GroupRows {
 public:
  // Both arguments must outlive it.
  GroupRows(const ScanPlan& scan, ScanObserver& observer);

  // Emits the group's rows, or about `most_rows` of them. Returns false if `emit` did.
  bool Emit(const FilePlan& file, RowGroup& group, uint64_t most_rows, BatchCallback emit);

 private:
  size_t Convert(const FilePlan& file, uint64_t first_row, size_t rows);
  void Reject(const FilePlan& file, size_t row, uint64_t number, const std::string& reason);
  bool EmitInSlices(const FilePlan& file, uint64_t first_row, size_t rows, BatchCallback emit);
  size_t BytesOf(size_t first, size_t rows) const;
  Batch Rows(const FilePlan& file, size_t first, size_t rows);

  const ScanPlan& scan_;
  ScanObserver& observer_;
  std::string place_;  // of the group, for messages
  size_t batch_rows_;  // for the next call of Decode
  BatchBuffer cells_;
  BatchBuffer converted_;
  std::vector<DecodedColumn> decoded_;
  std::vector<const Value*> with_bytes_;  // the decoded columns whose cells hold bytes
  std::vector<Value> nulls_;
  Arena arena_;
  std::vector<RunPrinter> runs_;
  std::vector<RunColumn> run_columns_;
  std::vector<const Value*> columns_;
};

}  // namespace tenon::columnar
