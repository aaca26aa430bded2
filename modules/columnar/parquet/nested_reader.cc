// A value that is null, or an empty list, has one entry in each leaf below it. So the first of those leaves
// tells by its next definition level whether there is anything to assemble, and by its next repetition level
// whether a list goes on.

#include "modules/columnar/parquet/nested_reader.h"

#include <algorithm>

#include "storage/data/packed.h"

namespace tenon::columnar {

bool NestedReader::Cursor::Fill() {
  if (next_ < end_) return true;
  arena_.Reset();
  next_ = 0;
  end_ = std::min(leaf_.Available(), cells_.size());
  if (end_ > 0) leaf_.Read(std::span(cells_).first(end_), arena_);
  return end_ > 0;
}

int16_t NestedReader::Cursor::definition() {
  Require(Fill(), "a column has too few values");
  return leaf_.definitions().empty() ? int16_t{0} : leaf_.definitions()[next_];
}

Value NestedReader::Cursor::Take() {
  Require(Fill(), "a column has too few values");
  return cells_[next_++];
}

NestedReader::NestedReader(const Field& field, const Levels& levels,
                           std::span<const std::unique_ptr<LeafReader>> leaves)
    : field_(field), levels_(levels) {
  cursors_.reserve(leaves.size());
  for (const std::unique_ptr<LeafReader>& leaf : leaves) cursors_.emplace_back(*leaf);
}

void NestedReader::Read(std::span<Value> cells, Arena& arena) {
  for (Value& cell : cells) {
    for (Cursor& cursor : cursors_)
      Require(cursor.repetition() == 0, "the parts of a nested column do not agree");
    row_arena_.Reset();
    cell = Retain(Assemble(field_, levels_, 0), arena);
  }
}

Value NestedReader::Assemble(const Field& field, const Levels& levels, size_t depth) {
  Cursor& first = CursorOf(levels.first_leaf);
  if (!IsNested(field.type)) return first.Take();
  if (field.type == Type::kTuple) return AssembleTuple(field.children, levels, depth);
  const int16_t defined = first.definition();
  if (defined <= levels.defined) {
    Skip(levels);
    if (defined < levels.defined) return {};
  } else {
    do {
      AddElement(field, levels, depth);
    } while (first.repetition() == levels.repeated);
  }
  return CellAt(depth).Finish(field.type, row_arena_);
}

Value NestedReader::AssembleTuple(const Schema& fields, const Levels& levels, size_t depth) {
  if (CursorOf(levels.first_leaf).definition() < levels.defined) {
    Skip(levels);
    return {};
  }
  NestedCell& tuple = CellAt(depth);
  for (size_t i = 0; i < fields.size(); ++i)
    tuple.AddPart(Assemble(fields[i], levels.children[i], depth + 1));
  return tuple.Finish(Type::kTuple, row_arena_);
}

void NestedReader::AddElement(const Field& field, const Levels& levels, size_t depth) {
  NestedCell& list = CellAt(depth);
  if (field.exact.kind == Kind::kStructList)
    return list.AddStruct(AssembleTuple(field.children, levels.children[0], depth + 1));
  if (field.exact.kind == Kind::kMap) {
    const Value key = Assemble(KeyOf(field), levels.children[0], depth + 1);
    Require(!key.is_null(), "a key of a map is null");
    list.AddPart(key);
  }
  list.AddPart(Assemble(field.children.back(), levels.children.back(), depth + 1));
  if (field.type == Type::kBag) list.EndElement();
}

void NestedReader::Skip(const Levels& levels) {
  for (int leaf = levels.first_leaf; leaf < levels.end_leaf; ++leaf) CursorOf(leaf).Take();
}

NestedCell& NestedReader::CellAt(size_t depth) {
  if (depth >= cells_.size()) cells_.resize(depth + 1);
  return cells_[depth];
}

}  // namespace tenon::columnar
