#pragma once

#include <string>
#include <vector>

#include "storage/data/buffer.h"
#include "storage/formats/reader.h"

namespace tenon {

// The columns that a table takes from folders named `month=1`. They follow the columns of its files. Without
// ReadOptions::hive there are none.
class HiveColumns {
 public:
  // Finds the columns, and changes the request's options so that the files need not have them. Throws Error
  // if the files differ in them.
  explicit HiveColumns(ReadRequest& request);

  // Drops the columns that the files hold themselves. Throws Error if a value does not fit its declared type.
  // Without ReadOptions::hive, it warns of the columns that are left out.
  void FollowColumns(const Schema& of_files);

  const Schema& schema() const { return schema_; }
  uint32_t first_column() const { return first_column_; }

  // A value for each of the columns. The values may view `arena`.
  std::vector<Value> ValuesOf(size_t file, Arena& arena) const;

  // What the files' reader must give for a scan of the table.
  ScanSpec WithoutThese(ScanSpec scan) const;

  // The parts of the scan's split that leave out the files which its bounds rule out.
  std::vector<Split> SplitsToRead(const ScanSpec& scan) const;

 private:
  void FindNames(const ReadRequest& request);

  std::shared_ptr<const FileList> files_;
  Spelling spelling_;
  WarningCallback warn_;
  std::string flag_prefix_;
  Schema left_out_;
  Schema schema_;
  uint32_t first_column_ = 0;
};

// Adds those columns to one worker's batches. Its arguments must outlive it.
class HiveFiller {
 public:
  HiveFiller(const HiveColumns& hive, const ScanSpec& scan) : hive_(hive), scan_(scan) {}

  // `batch` is from the list's file number `file`. The result lasts until the next call.
  Batch Fill(const Batch& batch, size_t file);

 private:
  const HiveColumns& hive_;
  const ScanSpec& scan_;
  size_t file_ = SIZE_MAX;
  Arena arena_;
  std::vector<std::vector<Value>> cells_;  // for each of the hive's columns, its value over and over
  std::vector<const Value*> columns_;
};

}  // namespace tenon
