#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "exec/sink/file_sink.h"
#include "storage/text/text_buffer.h"

namespace tenon {

// Names the file that a row of a partitioned output goes to. No value can lead outside the output's folder.
// Thread-safe.
class PartitionNames {
 public:
  // `spec` has a folder with a partitioning, and outlives this object.
  explicit PartitionNames(const FileSinkSpec& spec);

  // A row's key is its values, spelt as in the names of folders, each with a slash after it. This appends
  // one.
  void AppendToKey(std::string& key, Value value, TextBuffer& scratch) const;

  // The path, in the output's folder, for the rows of `key`. Throws Error if a name would be too long.
  std::string PathOf(std::string_view key) const;

 private:
  const FileSinkSpec& spec_;
  bool is_hive_;
  std::vector<std::string> prefixes_;  // "month=" for each level
};

// Throws Error unless there is nothing at `path`, or a folder that holds nothing but what a partitioned
// output with Hive's names holds.
void RefuseOtherFolder(const std::string& path);

}  // namespace tenon
