#include "exec/scan/hive_columns.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "exec/scan/key_ranges.h"
#include "storage/base/error.h"
#include "storage/formats/row_errors.h"
#include "storage/fs/hive_path.h"
#include "storage/text/column_names.h"

namespace tenon {
namespace {

Schema FolderNamesOf(const std::string& path) {
  Schema names;
  for (HiveFolder& folder : HiveFoldersOf(path)) {
    if (std::ranges::count(names, folder.name, &Field::name) == 0) names.push_back({std::move(folder.name)});
  }
  return names;
}

// The columns of the last file's folders, except for the folders that the input's own name spells out.
Schema FolderNamesBelow(const ReadRequest& request) {
  const std::vector<HiveFolder> given = HiveFoldersOf(request.name + '/');
  Schema names;
  for (HiveFolder& folder : HiveFoldersOf(request.files->path(request.files->size() - 1))) {
    const auto is_same = [&](const HiveFolder& other) {
      return other.name == folder.name && other.value == folder.value;
    };
    if (std::ranges::none_of(given, is_same)) names.push_back({std::move(folder.name)});
  }
  return names;
}

bool IsWithin(const ColumnBounds& bounds, Type type, Value value) {
  return !value.is_null() && Contains(bounds.ranges, EncodeKey({{.type = type}}, {&value, 1}));
}

}  // namespace

HiveColumns::HiveColumns(ReadRequest& request)
    : files_(request.files),
      spelling_(request.options.spelling),
      warn_(request.warn),
      flag_prefix_(request.options.flag_prefix) {
  ReadOptions& options = request.options;
  if (!options.hive) {
    if (!options.pig_columns && files_->size() > 0) left_out_ = FolderNamesBelow(request);
    return;
  }
  FindNames(request);
  const auto is_ours = [&](const std::string& column) {
    return !IsPosition(column) && HasColumn(schema_, column);
  };
  std::erase_if(options.key, is_ours);
  // The files may hold these columns too, so their types stay, as types that need not name a column.
  const auto others = std::ranges::stable_partition(options.types, is_ours, &DeclaredColumn::column);
  options.shared_types.insert(options.shared_types.end(), options.types.begin(), others.begin());
  options.types.erase(options.types.begin(), others.begin());
  DeclareTypes({.default_types = options.default_types}, request.name, schema_);
  for (const DeclaredColumn& declared : options.shared_types) {
    if (is_ours(declared.column))
      schema_[ResolveColumn(schema_, declared.column, request.name)].type = declared.type;
  }
}

void HiveColumns::FindNames(const ReadRequest& request) {
  for (size_t file = 0; file < files_->size(); ++file) {
    const Schema names = FolderNamesOf(files_->path(file));
    const size_t known = schema_.size();
    for (const Field& field : names) {
      if (std::ranges::count(schema_, field) == 0) schema_.push_back(field);
    }
    if (file == 0 || request.options.union_columns || (names.size() == known && schema_.size() == known))
      continue;
    throw Error("its folders name other columns than those of '{}'", InputName(files_->path(0)))
        .At(InputName(files_->path(file)))
        .Help("give --union-columns to take all columns, with empty values where a path lacks one");
  }
}

void HiveColumns::FollowColumns(const Schema& of_files) {
  first_column_ = static_cast<uint32_t>(of_files.size());
  std::erase_if(left_out_, [&](const Field& field) { return HasColumn(of_files, field.name); });
  if (!left_out_.empty()) {
    warn_(fmt::format("column(s) in the names of folders left out; give {}hive to read such columns",
                      flag_prefix_),
          left_out_.size(), left_out_[0].name);
  }
  if (schema_.empty()) return;
  const std::vector<std::optional<uint32_t>> twins = PairColumns(schema_, of_files);
  for (size_t i = twins.size(); i-- > 0;) {
    if (twins[i]) schema_.erase(schema_.begin() + static_cast<ptrdiff_t>(i));
  }
  Arena arena;
  for (size_t file = 0; file < files_->size(); ++file, arena.Reset()) ValuesOf(file, arena);
}

// Of two folders with one name, the inner counts.
std::vector<Value> HiveColumns::ValuesOf(size_t file, Arena& arena) const {
  std::vector<Value> values(schema_.size());
  const std::string path = files_->path(file);
  for (const HiveFolder& folder : HiveFoldersOf(path)) {
    const auto column = std::ranges::find(schema_, folder.name, &Field::name);
    if (column == schema_.end()) continue;
    Value& value = values[static_cast<size_t>(column - schema_.begin())];
    value = folder.value ? Value::Bytes(arena.Copy(*folder.value)) : Value();
    if (!folder.value || column->type == Type::kBytes) continue;
    if (const char* const cause = ParseDeclared(column->type, value.bytes(), spelling_, arena, value)) {
      throw Error("{}", BadValueReason(*folder.value, *column, cause))
          .At(InputName(path))
          .Help("rename the folder, or declare another type");
    }
  }
  return values;
}

ScanSpec HiveColumns::WithoutThese(ScanSpec scan) const {
  if (schema_.empty()) return scan;
  std::erase_if(scan.columns, [&](ScanColumn column) { return column.first >= first_column_; });
  std::erase_if(scan.bounds, [&](const ColumnBounds& bounds) { return bounds.column >= first_column_; });
  return scan;
}

std::vector<Split> HiveColumns::SplitsToRead(const ScanSpec& scan) const {
  const auto is_ours = [&](const ColumnBounds& bounds) { return bounds.column >= first_column_; };
  if (schema_.empty() || std::ranges::none_of(scan.bounds, is_ours)) return {scan.split};
  std::vector<Split> splits;
  Arena arena;
  for (uint32_t file = 0; file < files_->size(); ++file, arena.Reset()) {
    const std::vector<Value> values = ValuesOf(file, arena);
    const auto rules_out = [&](const ColumnBounds& bounds) {
      const size_t column = bounds.column - first_column_;
      return is_ours(bounds) && !IsWithin(bounds, schema_[column].type, values[column]);
    };
    if (std::ranges::any_of(scan.bounds, rules_out)) continue;
    if (splits.empty() || splits.back().end_file != file) splits.emplace_back(scan.split).first_file = file;
    splits.back().end_file = file + 1;
  }
  return splits;
}

Batch HiveFiller::Fill(const Batch& batch, size_t file) {
  if (std::exchange(file_, file) != file) {
    arena_.Reset();
    cells_.clear();
    for (const Value value : hive_.ValuesOf(file, arena_)) cells_.push_back({value});
  }
  columns_.clear();
  for (size_t next = 0; const ScanColumn column : scan_.columns) {
    if (column.first < hive_.first_column()) {
      columns_.push_back(batch.columns[next++]);
      continue;
    }
    std::vector<Value>& cells = cells_[column.first - hive_.first_column()];
    if (cells.size() < batch.rows) cells.resize(batch.rows, Value(cells[0]));
    columns_.push_back(cells.data());
  }
  return {batch.rows, columns_};
}

}  // namespace tenon
