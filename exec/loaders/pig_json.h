#pragma once

// The JSON that Pig reads: JsonLoader's lines, and the .pig_schema files that lie beside stored data.

#include <optional>
#include <string>
#include <vector>

#include "exec/loaders/line_table.h"

namespace tenon {

// Each line is an object whose values fill `schema` by position, whatever their keys. From a value that does
// not fit on, the row's fields are null.
LineLoader JsonLineLoader(const Schema& schema);

inline constexpr const char* kSchemaFileName = ".pig_schema";

std::string SchemaFileText(const Schema& schema);

// From the first schema file that is in one of the folders at `paths`, or beside one of the files.
std::optional<Schema> ReadStoredSchema(const std::vector<std::string>& paths);

}  // namespace tenon
