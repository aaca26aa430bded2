#include "modules/columnar/parquet/shredder.h"

#include "modules/columnar/cells.h"
#include "storage/data/packed.h"
#include "storage/spill/bag.h"

namespace tenon::columnar {

void Shredder::Add(const Field& field, const Levels& levels, std::span<const Value> cells,
                   std::span<ChunkWriter> leaves) {
  constexpr size_t kEntriesAtOnce = 8192;
  first_leaf_ = levels.first_leaf;
  leaves = leaves.subspan(static_cast<size_t>(levels.first_leaf),
                          static_cast<size_t>(levels.end_leaf - levels.first_leaf));
  entries_.resize(std::max(entries_.size(), leaves.size()));
  for (const Value& cell : cells) {
    Shred(field, levels, cell, {});
    if (count_ < kEntriesAtOnce && &cell != &cells.back()) continue;
    for (size_t i = 0; i < leaves.size(); ++i) {
      Entries& entries = entries_[i];
      leaves[i].Add(entries.cells, entries.definitions, entries.repetitions);
      entries.cells.clear();
      entries.definitions.clear();
      entries.repetitions.clear();
    }
    count_ = 0;
    arena_.Reset();
  }
}

void Shredder::Shred(const Field& field, const Levels& levels, Value cell, Start start) {
  if (cell.is_null()) {
    if (start.defined == levels.defined) RefuseCell(field, cell);
    return AddEntries(levels, cell, start);
  }
  // The cells of a spilled bag do not last, so all are copied.
  if (!IsNested(field.type))
    return AddEntries(levels, Retain(cell, arena_), {levels.defined, start.repeated});
  if (cell.type() != field.type) RefuseCell(field, cell);
  if (field.type == Type::kTuple) return ShredTuple(field, levels, cell, start.repeated);
  ShredElements(field, levels, cell, start.repeated);
}

// `field` may be that of a list of these tuples, which has the same children.
void Shredder::ShredTuple(const Field& field, const Levels& levels, Value tuple, int16_t repeated) {
  const char* part = tuple.bytes().data();
  const char* const end = tuple.bytes().end();
  for (size_t i = 0; i < field.children.size(); ++i)
    Shred(field.children[i], levels.children[i], part == end ? Value() : Unpack(part),
          {levels.defined, repeated});
  if (part != end) RefuseCell(field, tuple);
}

void Shredder::ShredElements(const Field& field, const Levels& levels, Value cell, int16_t repeated) {
  bool empty = true;
  const auto next_element = [&] {
    return Start{static_cast<int16_t>(levels.defined + 1),
                 std::exchange(empty, false) ? repeated : levels.repeated};
  };
  if (field.exact.kind == Kind::kMap) {
    ForEachEntry(cell, [&](Value key, Value value) {
      const Start start = next_element();
      Shred(KeyOf(field), levels.children[0], key, start);
      Shred(field.children.back(), levels.children[1], value, start);
    });
  } else {
    const Levels& element = levels.children[0];
    BagReader reader(cell);
    for (Value tuple; reader.Next(tuple);) {
      if (field.exact.kind == Kind::kList) {
        Shred(field.children[0], element, PackedValues(tuple.bytes()).At(0), next_element());
      } else if (tuple.bytes().empty()) {
        Shred(field, element, Value(), next_element());
      } else {
        ShredTuple(field, element, tuple, next_element().repeated);
      }
    }
  }
  if (empty) AddEntries(levels, Value(), {levels.defined, repeated});
}

void Shredder::AddEntries(const Levels& levels, Value cell, Start start) {
  for (int leaf = levels.first_leaf; leaf < levels.end_leaf; ++leaf, ++count_) {
    Entries& entries = entries_[static_cast<size_t>(leaf - first_leaf_)];
    entries.cells.push_back(cell);
    entries.definitions.push_back(static_cast<uint16_t>(start.defined));
    entries.repetitions.push_back(static_cast<uint16_t>(start.repeated));
  }
}

}  // namespace tenon::columnar
