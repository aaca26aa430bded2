#pragma once

// Folders named `month=1`, in which Hive, Spark, DuckDB and Arrow keep the rows that have that value.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tenon {

// It stands in a folder's name for a null.
inline constexpr std::string_view kHiveNull = "__HIVE_DEFAULT_PARTITION__";

struct HiveFolder {
  std::string name;
  std::optional<std::string> value;
};

// The folders of that form above the file at `path`, from the outermost, with their escapes decoded.
std::vector<HiveFolder> HiveFoldersOf(std::string_view path);

// These append a column's name and a value that is not null, with escapes such as %2F. The result has no
// slash and no other punctuation that a file system, a glob or another reader gives a meaning to, and does
// not make a folder hidden.
void AppendHiveName(std::string& to, std::string_view name);
void AppendHiveValue(std::string& to, std::string_view value);

// Appends `byte` in the form %2F.
void AppendPercentEscape(std::string& to, char byte);

}  // namespace tenon
