#pragma once

// The differences between an old and a new relation, each read in key order.

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "exec/join/near_miss.h"
#include "exec/join/ordered_value.h"
#include "exec/sort/sorted_input.h"
#include "storage/text/dialect.h"

namespace tenon {

// In each pair of this spec, the old side comes first.
struct DiffSpec {
  struct Column {
    std::string name;
    std::array<std::optional<uint32_t>, 2> cell;  // where each side's rows have it, once they are split

    // Two numbers, or two times, are equal if they differ by no more than this.
    std::optional<Distance> number_tolerance = {};
    std::optional<Distance> time_tolerance = {};
    bool own_tolerance =
        false;  // It was given for this column, so values that it cannot measure are an error.

    bool typed = false;  // Both sides are from typed files, where an empty string is not a null.

    bool has_tolerance() const { return number_tolerance || time_tolerance; }
  };

  // The fields of each side's batches. Pass-through columns have this delimiter and RFC 4180's
  // quotes.
  std::array<Schema, 2> layouts = {};
  char delimiter = ',';

  // Pairs of columns of those batches that together hold all that is compared. If each has the same bytes on
  // both sides, the rows are equal and need no splitting.
  std::vector<std::array<uint32_t, 2>> runs;

  std::vector<Column> columns;
  std::vector<uint32_t> key;       // positions in `columns`
  std::vector<uint32_t> compared;  // likewise; none is part of the key

  KeySpec encoding;          // of the key that the inputs are sorted on
  bool nulls_equal = false;  // else rows with an empty key cancel, but are never a change
  bool by_cell = false;
  bool lone_values = false;  // By cell, a row that is added or removed takes a line for each of its values.

  std::optional<NearMissSearch> near_misses = {};  // among the keys that only one side has
};

struct DiffCounts {
  uint64_t added = 0;
  uint64_t removed = 0;
  uint64_t changed = 0;
  uint64_t unchanged = 0;
  uint64_t unpaired_keys = 0;           // those with both removals and additions
  std::vector<uint64_t> changed_cells;  // for each of DiffSpec::columns

  // If the spec asks for near misses: how many of each side's rows have a key that the other side has too.
  std::array<JoinCounts, 2> by_key;
  std::vector<NearMiss> near_misses;

  // Adds the counts of other keys. It leaves the matched rows and the near misses, which need all keys.
  void Add(const DiffCounts& part);

  uint64_t old_rows() const { return removed + changed + unchanged; }
  uint64_t new_rows() const { return added + changed + unchanged; }
};

// What the workers together hold for the rows of repeated keys, beside the inputs' own memory.
size_t DiffWorkerBytes(const Settings& settings);

// Rows in key order, the same whatever the threads and the memory: the kind of change and then the spec's
// columns; or, by cell, the key, the kind, the column's name, and its old and new values. It fills in
// `counts` as it ends. One key's rows may be larger than memory.
SourcePtr Diff(Context& context, std::vector<SortedInputPtr> inputs, DiffSpec spec,
               std::shared_ptr<DiffCounts> counts);

}  // namespace tenon
