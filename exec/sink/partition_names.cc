#include "exec/sink/partition_names.h"

#include <algorithm>
#include <climits>
#include <optional>

#include "exec/sink/file_writers.h"
#include "storage/base/ascii.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/fs/file_system.h"
#include "storage/fs/hive_path.h"
#include "storage/fs/listing_scope.h"
#include "storage/fs/paths.h"
#include "storage/text/declared_type.h"
#include "storage/text/pig_text.h"

namespace tenon {
namespace {

// Pig writes a value as it is. Only what could not be the name of one folder is escaped here.
void AppendMultiStorageValue(std::string& to, std::string_view value) {
  const bool only_dots = value == "." || value == "..";
  for (const char c : value.empty() ? "null" : value) {
    if (c == '/' || c == '\0' || only_dots) {
      AppendPercentEscape(to, c);
    } else {
      to += c;
    }
  }
}

// Spark, DuckDB and Arrow name their files in other ways than part-00000.csv.
bool IsPartName(std::string_view name) {
  constexpr std::string_view kStart = "part-";
  const size_t digits_end = name.find_first_not_of("0123456789", kStart.size());
  return name.starts_with(kStart) && digits_end != kNowhere && digits_end >= kStart.size() + 5 &&
         name[digits_end] == '.';
}

// The first thing below `folder` that a partitioned output would not hold.
std::optional<std::string> FindStranger(FileSystem& system, const std::string& folder, bool is_top) {
  std::vector<std::string> names;
  system.List(folder, [&](std::string_view name) { names.emplace_back(name); });
  std::ranges::sort(names);
  const bool is_marked = std::ranges::count(names, kSuccessMarker) > 0;
  for (const std::string& name : names) {
    std::string path = JoinPath(folder, name);
    const std::optional<FileInfo> info = system.Stat(path);
    if (!info) continue;
    if (info->link || (is_top && !is_marked)) return path;
    if (info->kind == FileInfo::Kind::kFolder && name.find('=') != kNowhere) {
      if (auto stranger = FindStranger(system, path, false)) return stranger;
    } else if (info->kind != FileInfo::Kind::kFile || !(is_top ? name == kSuccessMarker : IsPartName(name))) {
      return path;
    }
  }
  return std::nullopt;
}

}  // namespace

PartitionNames::PartitionNames(const FileSinkSpec& spec)
    : spec_(spec), is_hive_(spec.folder->partitioning->naming == Partitioning::Naming::kHive) {
  for (const uint32_t column : spec.folder->partitioning->columns) {
    std::string& prefix = prefixes_.emplace_back();
    if (!is_hive_) continue;
    AppendHiveName(prefix, spec.options.names.at(column));
    prefix += '=';
  }
}

void PartitionNames::AppendToKey(std::string& key, Value value, TextBuffer& scratch) const {
  std::string_view text = value.bytes();
  if (!IsStringOrNull(value.type())) {
    if (IsNested(value.type()) && is_hive_)
      throw Error("a {} cannot name a partition's folder", TypeName(value.type()))
          .Help("partition by another column");
    scratch.Clear();
    spec_.options.style == WriteStyle::kPig ? PrintPigValue(value, scratch) : PrintDeclared(value, scratch);
    text = scratch.text();
  }
  if (!is_hive_) {
    AppendMultiStorageValue(key, text);
  } else if (value.is_null()) {
    key += kHiveNull;
  } else {
    AppendHiveValue(key, text);
  }
  key += '/';
}

std::string PartitionNames::PathOf(std::string_view key) const {
  const std::string& part = spec_.folder->part;
  std::string path;
  const auto add_name = [&](const std::string& name) {
    if (name.size() > NAME_MAX) {
      throw Error("a partition's name would have {} bytes, and a file system allows {}",
                  FormatCount(name.size()), NAME_MAX)
          .At(OutputName(spec_.path), Printable(name))
          .Help("partition by a column of shorter values");
    }
    path = JoinPath(path, name);
  };
  std::string values;
  for (const std::string& prefix : prefixes_) {
    const std::string_view value = key.substr(0, key.find('/'));
    key.remove_prefix(value.size() + 1);
    add_name(fmt::format("{}{}{}", prefix, value, is_hive_ || !key.empty() ? "" : part));
    values.append(value) += '-';
  }
  add_name(is_hive_ ? part : fmt::format("{}0,000{}", values, part));
  return path;
}

void RefuseOtherFolder(const std::string& path) {
  const ListingScope scope;
  FileSystem& system = FileSystemFor(path);
  const std::optional<FileInfo> info = system.Stat(path);
  if (!info) return;
  if (info->kind != FileInfo::Kind::kFolder || info->link) {
    throw Error("a partitioned output is a folder, and '{}' is {}", InputName(path),
                info->link ? "a link" : "a file")
        .Help("write to another name, or remove it first");
  }
  if (const std::optional<std::string> stranger = FindStranger(system, path, true)) {
    throw Error("the folder '{}' exists, and is not just an earlier output of --partition-by",
                InputName(path))
        .Note("it holds '{}'", InputName(*stranger))
        .Help("write to another name, or remove it first");
  }
}

}  // namespace tenon
