#include "exec/scan/file_tags.h"

#include <utility>

#include "storage/data/packed.h"
#include "storage/fs/file_system.h"
#include "storage/fs/paths.h"

namespace tenon {
namespace {

bool HasTagColumn(const FileTableSpec& table) {
  return table.tag != FileTag::kNone && !table.options.whole_tuples;
}

// A path is spelt as Hadoop spells it.
std::string TagOf(const std::string& path, FileTag tag) {
  if (tag == FileTag::kFileName) return std::string(BaseName(path));
  const std::string whole = JoinPath(FileSystemFor(path).RealPath(FolderOf(path)), BaseName(path));
  return SchemeOf(whole).empty() ? "file:" + whole : whole;
}

}  // namespace

Schema WithTag(const FileTableSpec& table, Schema schema) {
  if (HasTagColumn(table)) schema.insert(schema.begin(), Field());
  return schema;
}

ScanSpec WithoutTag(const FileTableSpec& table, ScanSpec scan) {
  if (!HasTagColumn(table)) return scan;
  std::erase_if(scan.columns, [](ScanColumn column) { return column.first == 0; });
  for (ScanColumn& column : scan.columns) --column.first;
  scan.bounds.clear();
  return scan;
}

Batch Tagger::Tag(const Batch& batch, size_t file) {
  if (std::exchange(file_, file) != file) {
    tag_arena_.Reset();
    tag_ = Value::Bytes(tag_arena_.Copy(TagOf(files_.path(file), table_.tag)));
  }
  cells_.assign(batch.rows, tag_);
  if (table_.options.whole_tuples && !batch.columns.empty()) PrependToTuples(batch.column(0));
  columns_.clear();
  for (size_t next = 0; const ScanColumn column : scan_.columns)
    columns_.push_back(column.first == 0 ? cells_.data() : batch.columns[next++]);
  return {batch.rows, columns_};
}

void Tagger::PrependToTuples(std::span<const Value> tuples) {
  tuple_arena_.Reset();
  for (size_t row = 0; row < tuples.size(); ++row) {
    const std::string_view fields = tuples[row].bytes();
    char* const start = tuple_arena_.Allocate(PackedSize(tag_) + fields.size());
    cells_[row] = Value::OfBytes(Type::kTuple, {start, CopyWide(Pack(start, tag_), fields)});
  }
}

}  // namespace tenon
