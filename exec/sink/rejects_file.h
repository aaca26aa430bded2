#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "storage/formats/reader.h"
#include "storage/fs/output_file.h"
#include "storage/text/text_buffer.h"

namespace tenon {

// The rows that inputs set aside, as CSV with the columns file, line, reason and row. Like any OutputFile it
// appears on Commit, even with no rows. Thread-safe.
class RejectsFile {
 public:
  static constexpr size_t kColumns = 4;

  // `row` with those columns. The batch views both arguments.
  static Batch AsBatch(const RejectedRow& row, BatchBuffer& cells);

  explicit RejectsFile(const std::string& path);

  void Add(const RejectedRow& row);
  void Add(const Batch& rows);
  void Commit();

 private:
  void Flush();

  std::mutex mutex_;
  OutputFile file_;
  std::unique_ptr<RowFormat> format_;
  TextBuffer text_;
};

}  // namespace tenon
