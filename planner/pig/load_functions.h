#pragma once

// Turns the USING clause of a LOAD into a table's spec. The Errors thrown here have no place; the binder
// gives them one.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "exec/scan/file_table.h"
#include "planner/pig/storage_call.h"

namespace tenon::pig {

// Splits what follows LOAD at the commas that are outside a glob's braces.
std::vector<std::string> SplitLocations(std::string_view locations);

struct LoadRequest {
  StorageCall call;
  std::vector<std::string> paths;  // files, folders and globs
  std::optional<Schema> schema;    // the AS clause

  std::string record_delimiter;  // the value of textinputformat.record.delimiter, if it is set
  const Settings& settings;      // for a header that is read now
};

struct BoundLoad {
  FileTableSpec table;

  // The columns that the table will have. If `schema` is set, there is one for each of its fields, and the
  // binder must cast those of another type: most loaders give kBytes. Otherwise there is one kTuple column,
  // which holds each row at its own width.
  Schema columns;

  // The AS clause, else the schema in the call's arguments, else the one that was stored with the data.
  std::optional<Schema> schema;

  // If this is not empty, it has the column of each field of `schema`, or kNoColumn for one that the files
  // lack.
  std::vector<uint32_t> picked = {};

  // If set, the table's one column holds lines, and a row is the groups of this pattern where it is found in
  // one.
  std::optional<std::string> pattern = {};
};

// Whether the function reads the columns from the data, which must then exist. For the others an earlier
// STORE may yet write it.
bool ReadsSchemaOfData(std::string_view function);

// Checks the call, and reads a stored schema if there is one by now.
BoundLoad BindLoad(const LoadRequest& request);

}  // namespace tenon::pig
