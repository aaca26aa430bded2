#pragma once

#include <array>
#include <deque>
#include <memory>
#include <vector>

#include "modules/columnar/cells.h"
#include "modules/columnar/parquet/leaf_reader.h"
#include "modules/columnar/parquet/schema.h"

namespace tenon::columnar {

// Assembles the values of one nested column from the entries of its leaves.
class NestedReader {
 public:
  // `leaves` are the column's, in order. They, `field` and `levels` must outlive the reader.
  NestedReader(const Field& field, const Levels& levels, std::span<const std::unique_ptr<LeafReader>> leaves);

  // A cell for each of the next rows, in `arena`.
  void Read(std::span<Value> cells, Arena& arena);

 private:
  // Gives one leaf's entries one at a time.
  class Cursor {
   public:
    explicit Cursor(LeafReader& leaf) : leaf_(leaf) {}

    // The levels of the next entry. Past the last entry, the repetition level is 0, as at the start of a row.
    int16_t definition();
    int16_t repetition() {
      return Fill() && !leaf_.repetitions().empty() ? leaf_.repetitions()[next_] : int16_t{0};
    }

    // The cell lasts until the next call of any of these.
    Value Take();

   private:
    bool Fill();

    LeafReader& leaf_;
    std::array<Value, 128> cells_;
    size_t next_ = 0;
    size_t end_ = 0;
    Arena arena_;
  };

  Value Assemble(const Field& field, const Levels& levels, size_t depth);
  Value AssembleTuple(const Schema& fields, const Levels& levels, size_t depth);
  void AddElement(const Field& field, const Levels& levels, size_t depth);
  Cursor& CursorOf(int leaf) { return cursors_[static_cast<size_t>(leaf - levels_.first_leaf)]; }
  void Skip(const Levels& levels);
  NestedCell& CellAt(size_t depth);

  const Field& field_;
  const Levels& levels_;
  std::vector<Cursor> cursors_;
  std::deque<NestedCell> cells_;  // one for each depth
  Arena row_arena_;
};

}  // namespace tenon::columnar
