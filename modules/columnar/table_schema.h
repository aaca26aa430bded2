#pragma once

#include <optional>
#include <string>
#include <vector>

#include "storage/data/type.h"
#include "storage/formats/read_options.h"

namespace tenon::columnar {

// Finds the columns of a table from those of its files, which pair by name. Where their types differ, a
// column gets one that holds the values of all: a wider number, or a finer timestamp.
class TableSchema {
 public:
  // `options` must outlive it.
  explicit TableSchema(const ReadOptions& options) : options_(options) {}

  // Throws an Error if the file's columns are not those of the first, unless the options allow that.
  void Add(const std::string& path, const Schema& file);

  // Gives the columns the types that the options declare. Throws an Error for any other column whose types
  // cannot be reconciled. `input` is for messages.
  Schema Finish(const std::string& input) &&;

 private:
  // The first file whose type for a column did not go with those before it.
  struct Clash {
    std::string path;
    std::string type;
  };

  const ReadOptions& options_;
  std::optional<std::string> first_path_;
  Schema schema_;
  std::vector<std::optional<Clash>> clashes_;
};

// For each column of `table`, its place in `file`.
std::vector<std::optional<uint32_t>> PlacesIn(const Schema& file, const Schema& table);

}  // namespace tenon::columnar
