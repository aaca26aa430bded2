#include "exec/sink/rejects_file.h"

#include <utility>

#include "storage/formats/csv/csv_writer.h"

namespace tenon {

RejectsFile::RejectsFile(const std::string& path) : file_(path) {
  FormatWriter writer = MakeCsvWriter({.names = {"file", "line", "reason", "row"}}, Schema(kColumns));
  text_.Append(writer.header);
  format_ = std::move(writer.rows);
}

Batch RejectsFile::AsBatch(const RejectedRow& row, BatchBuffer& cells) {
  cells.Reserve(kColumns, 1);
  *cells.column(0) = Value::Bytes(row.file);
  *cells.column(1) = Value::Long(static_cast<int64_t>(row.line));
  *cells.column(2) = Value::Bytes(row.reason);
  *cells.column(3) = Value::Bytes(row.text);
  return cells.First(1);
}

void RejectsFile::Add(const RejectedRow& row) {
  BatchBuffer cells;
  Add(AsBatch(row, cells));
}

void RejectsFile::Add(const Batch& rows) {
  const std::scoped_lock lock(mutex_);
  format_->Print(rows, text_);
  if (text_.text().size() >= 64 * kKiB) Flush();
}

void RejectsFile::Flush() {
  file_.Write(text_.text());
  text_.Clear();
}

void RejectsFile::Commit() {
  const std::scoped_lock lock(mutex_);
  Flush();
  file_.Commit();
}

}  // namespace tenon
