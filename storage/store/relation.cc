// A catalog entry. Numbers are varints, text is a length and bytes, and a list is a count and its items.
//
//   format 1      family  list(name type)  list(key column)  list(load)           list(source)
//   format 2   00 family  list(name type)  list(key column)  list(load)  changes  list(source)
//   format 3   00 00 and then as format 2, with list(field) for its columns
//   field      name type  kind size zigzag(scale) detail layout dictionary_bits required  list(field)
//   load       number rows chunks text_bytes stored_bytes cursor_bytes  keys  list(fence key, text_bytes)
//   keys       null_rows distinct sketch  list(heavy key, rows)
//   changes    unique last_number  list(vector file: number stored_bytes)  for each load: columns disjoint
//              removed
//   removed    rows null_rows distinct  list(rows of a heavy key)
//   source     as in source_list.cc
//
// An entry has the oldest format that can hold it. No family's name is empty, so its first bytes tell which.

#include "storage/store/relation.h"

#include <algorithm>

#include "storage/base/error.h"
#include "storage/base/wire.h"
#include "storage/base/words.h"
#include "storage/store/layout.h"
#include "storage/text/declared_type.h"
#include "storage/text/pig_text.h"

namespace tenon {
namespace {

constexpr size_t kMostFences = 2048;
constexpr size_t kLongestName = 200;

void AppendFields(std::string& to, const Schema& fields, unsigned format) {
  AppendVarint(to, fields.size());
  for (const Field& field : fields) {
    AppendSized(to, field.name);
    AppendVarint(to, static_cast<uint64_t>(field.type));
    if (format < 3) continue;
    const ExactType& exact = field.exact;
    AppendVarint(to, static_cast<uint64_t>(exact.kind));
    AppendVarint(to, static_cast<uint64_t>(exact.size));
    AppendVarint(to, ZigZag(exact.scale));
    AppendSized(to, exact.detail.str());
    AppendVarint(to, static_cast<uint64_t>(exact.layout));
    AppendVarint(to, exact.dictionary_bits);
    AppendVarint(to, exact.required ? 1 : 0);
    AppendFields(to, field.children, format);
  }
}

Schema TakeFields(WireReader& reader, unsigned format, size_t depth = 0) {
  Require(depth <= 2 * kMaxPigTextDepth, "its columns nest too deeply");
  Schema fields;
  for (size_t count = reader.Count(); count > 0; --count) {
    Field& field = fields.emplace_back(
        Field{std::string(reader.Sized()), static_cast<Type>(reader.Varint(kLastTypeNumber))});
    if (format < 3) continue;
    ExactType& exact = field.exact;
    exact.kind = static_cast<ExactType::Kind>(reader.Varint(static_cast<uint64_t>(ExactType::Kind::kMap)));
    exact.size = static_cast<int32_t>(reader.Varint(INT32_MAX));
    exact.scale = static_cast<int32_t>(UnZigZag(reader.Varint(UINT32_MAX)));
    exact.detail = reader.Sized();
    exact.layout =
        static_cast<ExactType::Layout>(reader.Varint(static_cast<uint64_t>(ExactType::Layout::kView)));
    exact.dictionary_bits = static_cast<uint8_t>(reader.Varint(64));
    exact.required = reader.Varint(1) != 0;
    field.children = TakeFields(reader, format, depth + 1);
  }
  return fields;
}

void AppendLoad(std::string& to, const StoredLoad& load) {
  for (const uint64_t count :
       {uint64_t{load.number}, load.rows, load.chunks, load.text_bytes, load.stored_bytes, load.cursor_bytes,
        load.keys.null_rows, load.keys.distinct}) {
    AppendVarint(to, count);
  }
  AppendSized(to, load.keys.sketch);
  AppendVarint(to, load.keys.heaviest.size());
  for (const KeyStatistics::Heavy& heavy : load.keys.heaviest) {
    AppendSized(to, heavy.key);
    AppendVarint(to, heavy.rows);
  }
  AppendVarint(to, load.fences.size());
  for (const LoadFence& fence : load.fences) {
    AppendSized(to, fence.key);
    AppendVarint(to, fence.text_bytes);
  }
}

StoredLoad TakeLoad(WireReader& reader) {
  StoredLoad load;
  load.number = static_cast<uint32_t>(reader.Varint(UINT32_MAX - 1));
  for (uint64_t* count : {&load.rows, &load.chunks, &load.text_bytes, &load.stored_bytes, &load.cursor_bytes,
                          &load.keys.null_rows, &load.keys.distinct}) {
    *count = reader.Varint();
  }
  load.keys.sketch = reader.Sized();
  Require(load.rows > 0 && load.chunks > 0 && load.keys.sketch.size() == KeyStatistics::kSketchBytes,
          "a load has impossible counts");
  for (size_t count = reader.Count(); count > 0; --count) {
    load.keys.heaviest.push_back({std::string(reader.Sized()), reader.Varint()});
  }
  for (size_t count = reader.Count(); count > 0; --count) {
    load.fences.push_back({std::string(reader.Sized()), reader.Varint()});
  }
  return load;
}

void AppendChanges(std::string& to, const Relation& relation) {
  AppendVarint(to, relation.unique ? 1 : 0);
  AppendVarint(to, relation.last_number);
  AppendVarint(to, relation.vector_files.size());
  for (const VectorFile& file : relation.vector_files) {
    AppendVarint(to, file.number);
    AppendVarint(to, file.stored_bytes);
  }
  for (const StoredLoad& load : relation.loads) {
    AppendVarint(to, load.columns);
    AppendVarint(to, load.disjoint ? 1 : 0);
    const RemovedKeys& removed = load.removed;
    for (const uint64_t count : {removed.rows, removed.null_rows, removed.distinct}) AppendVarint(to, count);
    AppendVarint(to, removed.heavy_rows.size());
    for (const uint64_t rows : removed.heavy_rows) AppendVarint(to, rows);
  }
}

void TakeChanges(WireReader& reader, Relation& relation) {
  relation.unique = reader.Varint(1) != 0;
  relation.last_number = static_cast<uint32_t>(reader.Varint(UINT32_MAX - 1));
  for (size_t count = reader.Count(); count > 0; --count) {
    relation.vector_files.push_back(
        {static_cast<uint32_t>(reader.Varint(relation.last_number)), reader.Varint()});
  }
  for (StoredLoad& load : relation.loads) {
    load.columns = reader.Varint(relation.schema.size());
    load.disjoint = reader.Varint(1) != 0;
    load.removed = {reader.Varint(load.rows), reader.Varint(load.keys.null_rows),
                    reader.Varint(load.keys.distinct)};
    load.removed.heavy_rows.resize(reader.Varint(load.keys.heaviest.size()));
    for (uint64_t& rows : load.removed.heavy_rows) rows = reader.Varint(load.rows);
  }
}

uint32_t NewestLoadNumber(const Relation& relation) {
  return relation.loads.empty() ? 0 : relation.loads.back().number;
}

}  // namespace

uint64_t StoredLoad::TextBytesOf(uint64_t count) const {
  if (count == rows) return text_bytes;
  return static_cast<uint64_t>(static_cast<double>(text_bytes) / static_cast<double>(rows) *
                               static_cast<double>(count));
}

void StoredLoad::Extend(const StoredLoad& part) {
  rows += part.rows;
  chunks += part.chunks;
  text_bytes += part.text_bytes;
  stored_bytes += part.stored_bytes;
  cursor_bytes = std::max(cursor_bytes, part.cursor_bytes);
  keys.AddDisjoint(part.keys);
  fences.insert(fences.end(), part.fences.begin(), part.fences.end());
  ThinFences();
}

void StoredLoad::ThinFences() {
  if (fences.size() <= kMostFences) return;
  const uint64_t least_bytes = 2 * text_bytes / kMostFences;
  std::vector<LoadFence> kept;
  for (LoadFence& fence : fences) {
    if (kept.empty() || kept.back().text_bytes >= least_bytes) kept.emplace_back();
    kept.back() = {std::move(fence.key), kept.back().text_bytes + fence.text_bytes};
  }
  fences = std::move(kept);
}

uint64_t Relation::Total(uint64_t StoredLoad::* count) const {
  uint64_t total = 0;
  for (const StoredLoad& load : loads) total += load.*count;
  return total;
}

uint64_t Relation::Rows() const {
  uint64_t rows = 0;
  for (const StoredLoad& load : loads) rows += load.rows - load.removed.rows;
  return rows;
}

uint64_t Relation::TextBytes() const {
  uint64_t bytes = 0;
  for (const StoredLoad& load : loads) bytes += load.RemainingTextBytes();
  return bytes;
}

uint64_t Relation::StoredBytes() const {
  uint64_t bytes = Total(&StoredLoad::stored_bytes);
  for (const VectorFile& file : vector_files) bytes += file.stored_bytes;
  return bytes;
}

KeyStatistics Relation::Keys() const {
  std::vector<KeyStatistics> parts;
  for (const StoredLoad& load : loads) parts.push_back(load.removed.From(load.keys));
  if (!HasExactKeyCounts()) return KeyStatistics::Union(parts);
  KeyStatistics total;
  for (const KeyStatistics& part : parts) total.AddDisjoint(part);
  return total;
}

bool Relation::HasExactKeyCounts() const {
  return loads.empty() || std::ranges::all_of(std::span(loads).subspan(1), &StoredLoad::disjoint);
}

unsigned Relation::Format() const {
  if (std::ranges::any_of(schema, [](const Field& field) { return field.exact || IsTimestamp(field.type); }))
    return 3;
  const auto changed = [&](const StoredLoad& load) { return load.columns != schema.size() || load.disjoint; };
  const bool plain = !unique && vector_files.empty() && last_number == NewestLoadNumber(*this) &&
                     std::ranges::none_of(loads, changed);
  return plain ? 1 : 2;
}

std::vector<Type> Relation::Types() const {
  std::vector<Type> types;
  for (const Field& field : schema) types.push_back(field.type);
  return types;
}

std::vector<std::string> Relation::KeyNames() const {
  std::vector<std::string> names;
  for (const KeyPart& part : key) names.push_back(schema[part.column].name);
  return names;
}

std::string Relation::Encode(SourceListView older, SourceListView newer) const {
  const unsigned format = Format();
  std::string to(format - 1, '\0');
  AppendSized(to, family);
  AppendFields(to, schema, format);
  AppendVarint(to, key.size());
  for (const KeyPart& part : key) AppendVarint(to, part.column);
  AppendVarint(to, loads.size());
  for (const StoredLoad& load : loads) AppendLoad(to, load);
  if (format > 1) AppendChanges(to, *this);
  AppendVarint(to, older.count + newer.count);
  to.reserve(to.size() + older.bytes.size() + newer.bytes.size());
  to.append(older.bytes).append(newer.bytes);
  return to;
}

Relation Relation::Decode(std::string name, std::string_view bytes, SourceListView& sources) {
  const auto format =
      static_cast<unsigned>(std::min<size_t>(bytes.find_first_not_of('\0'), kStoreFormat - 1)) + 1;
  WireReader reader(bytes.substr(std::min<size_t>(format - 1, bytes.size())));
  Relation relation{.name = std::move(name), .family = std::string(reader.Sized())};
  relation.schema = TakeFields(reader, format);
  Require(!relation.schema.empty(), "it has no columns");
  for (size_t count = reader.Count(); count > 0; --count) {
    const auto column = static_cast<uint32_t>(reader.Varint(relation.schema.size() - 1));
    relation.key.push_back({column, relation.schema[column].type});
  }
  for (size_t count = reader.Count(); count > 0; --count) relation.loads.push_back(TakeLoad(reader));
  for (StoredLoad& load : relation.loads) load.columns = relation.schema.size();
  relation.last_number = NewestLoadNumber(relation);
  if (format > 1) TakeChanges(reader, relation);
  sources = {reader.Count(), reader.rest()};
  // This finds any damage now, so that later walks cannot fail.
  sources.ForEach([](const StoredSource& /*source*/) {});
  return relation;
}

std::vector<std::string> KeyText(const Relation& relation, std::string_view key) {
  std::vector<std::string> parts;
  for (const OwnedValue& part : DecodeKey(relation.key, key)) {
    const Value value = part.get();
    TextBuffer text;
    if (!value.is_null() && !IsString(value.type())) PrintDeclared(value, text);
    parts.emplace_back(IsString(value.type()) ? value.bytes() : text.text());
  }
  return parts;
}

std::string_view StoredTypeName(Type type) {
  return type == Type::kBytes ? "untyped" : DeclaredTypeName(type);
}

void CheckRelationName(std::string_view name) {
  if (name.empty() || name.size() > kLongestName || name.starts_with('-') ||
      name.find_first_of(" @/\\") != std::string_view::npos || Printable(name, kLongestName) != name) {
    throw Error("'{}' cannot name a relation", Printable(name))
        .Help("use up to {} bytes with no spaces, slashes or '@', such as orders_2024", kLongestName);
  }
}

}  // namespace tenon
