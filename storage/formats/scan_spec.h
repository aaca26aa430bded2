#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "storage/key/key.h"
#include "storage/text/dialect.h"

namespace tenon {

// A guess at the size of some rows. `bytes` is about what they take as text.
struct Estimate {
  uint64_t rows = 0;
  uint64_t bytes = 0;
};

// One column of a scan. It is the table's column `first` or, if `pass_through` is not 0, that many columns
// from `first` on as pass-through text.
struct ScanColumn {
  uint32_t first = 0;
  uint32_t pass_through = 0;

  bool operator==(const ScanColumn&) const = default;
};

// One of `count` shares of a table, of about equal size. The splits, in the order of their indexes, give the
// table's rows exactly once and in order. That holds across processes, if they all see the same files.
struct Split {
  uint32_t index = 0;
  uint32_t count = 1;

  // Of a table of files, only those in this range count. The table sets it, to pass over files.
  uint32_t first_file = 0;
  uint32_t end_file = UINT32_MAX;

  auto operator<=>(const Split&) const = default;

  // Where the split begins and ends, among `total` bytes or other units.
  uint64_t Begin(uint64_t total) const { return Boundary(total, index); }
  uint64_t End(uint64_t total) const { return Boundary(total, index + 1); }
  uint64_t Boundary(uint64_t total, uint64_t at) const {
    return total / count * at + total % count * at / count;
  }
};

// The rows whose key hashes to one of `count` partitions. Equal keys go to the same partition in every table.
struct HashPartition {
  KeySpec key;  // on the scan's columns
  uint32_t index = 0;
  uint32_t count = 1;

  bool operator==(const HashPartition&) const = default;
};

// Says that a row is of no use unless its value in `column`, encoded as a key of one part, is in one of
// `ranges`.
struct ColumnBounds {
  uint32_t column = 0;  // the table's
  std::vector<KeyRange> ranges;

  bool operator==(const ColumnBounds&) const = default;
};

struct ScanSpec {
  std::vector<ScanColumn> columns;  // A table's column may appear both alone and in pass-through text.
  Dialect pass_through_dialect;

  // The scan gives only the rows of this split, and of those only the rows of the partition.
  Split split = {};
  std::optional<HashPartition> partition = {};

  // The scan may leave out the rows that these rule out, and those with a null in one of their columns.
  std::vector<ColumnBounds> bounds = {};

  // Whether the cells that are read from JSON get the JSON mark (storage/data/value.h).
  bool json_marks = false;

  bool operator==(const ScanSpec&) const = default;
};

// A scan of every row of a table of `width` columns, with each column by itself.
inline ScanSpec WholeScan(size_t width) {
  ScanSpec spec;
  for (uint32_t column = 0; column < width; ++column) spec.columns.push_back({column});
  return spec;
}

}  // namespace tenon
