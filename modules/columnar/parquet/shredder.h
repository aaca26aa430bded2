#pragma once

#include <span>
#include <vector>

#include "modules/columnar/parquet/chunk_writer.h"
#include "modules/columnar/parquet/schema.h"

namespace tenon::columnar {

// Takes nested values apart into the entries of their leaves.
class Shredder {
 public:
  // Adds a row for each cell to `leaves`, which are all those of the file.
  void Add(const Field& field, const Levels& levels, std::span<const Value> cells,
           std::span<ChunkWriter> leaves);

 private:
  struct Entries {
    std::vector<Value> cells;
    std::vector<uint16_t> definitions;
    std::vector<uint16_t> repetitions;
  };

  // The levels that the value's first entry has, if the value is null.
  struct Start {
    int16_t defined = 0;
    int16_t repeated = 0;
  };

  void Shred(const Field& field, const Levels& levels, Value cell, Start start);
  void ShredTuple(const Field& field, const Levels& levels, Value tuple, int16_t repeated);
  void ShredElements(const Field& field, const Levels& levels, Value cell, int16_t repeated);
  void AddEntries(const Levels& levels, Value cell, Start start);

  int first_leaf_ = 0;
  std::vector<Entries> entries_;
  size_t count_ = 0;  // of all leaves
  Arena arena_;
};

}  // namespace tenon::columnar
