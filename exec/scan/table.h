#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "exec/runtime/context.h"
#include "exec/runtime/source.h"
#include "exec/sort/sorted_input.h"
#include "storage/formats/scan_spec.h"

namespace tenon {

// What a stored relation knows of its key.
struct StoredKey {
  struct Heavy {
    std::string key;  // encoded
    uint64_t rows = 0;
  };

  KeySpec spec;                 // on the table's columns
  uint64_t rows = 0;            // exact
  uint64_t null_key_rows = 0;   // exact: those with a null in any part of the key
  std::vector<Heavy> heaviest;  // estimated
};

// Rows that a plan starts from: text files, a stored relation, an earlier result. Its calls come from the
// coordinating thread, and it outlives its scans.
class Table {
 public:
  virtual ~Table() = default;

  // The name that the user gave.
  virtual std::string name() const = 0;
  virtual const Schema& schema() const = 0;

  // The size with all columns. Nothing if there is no telling, as with a pipe.
  virtual std::optional<Estimate> estimate() const = 0;

  // The memory that one scan holds beyond each worker's block of text, such as a decompressor's window. The
  // planner takes this out of the budget before it makes the shares.
  virtual size_t BufferBytes(const Settings& settings) const = 0;

  // Whether it can be scanned more than once.
  virtual bool repeatable() const { return true; }

  // Whether Scan can give `column` as part of pass-through text in `dialect`.
  virtual bool CanPassThrough(uint32_t /*column*/, Dialect /*dialect*/) const { return false; }

  // Whether Scan gains by the bounds of its spec.
  virtual bool heeds_bounds() const { return false; }

  // Whether Scan heeds ScanSpec::json_marks.
  virtual bool gives_json_marks() const { return false; }

  // The rows, in the table's order.
  virtual SourcePtr Scan(Context& context, const ScanSpec& spec) const = 0;

  // A few thousand rows from all over the table, the same each time; null if that is not cheap. It counts
  // nothing and passes over bad rows.
  virtual SourcePtr Sample(Context& /*context*/, const ScanSpec& /*spec*/) const { return nullptr; }

  // Whether Scan heeds the split and the partition of its spec. ScanSorted then heeds the split.
  virtual bool divisible() const { return false; }

  // Whether the scans of all hash partitions, produced in order, cost far less than a full scan each.
  virtual bool sliceable() const { return false; }

  // Set if the rows are kept in key order. Only then may ScanSorted be called; its cursors together hold at
  // most `memory_bytes`.
  virtual const StoredKey* stored_key() const { return nullptr; }
  virtual SortedInputPtr ScanSorted(Context& /*context*/, const ScanSpec& /*spec*/,
                                    size_t /*memory_bytes*/) const {
    return nullptr;
  }
};

using TablePtr = std::shared_ptr<const Table>;

}  // namespace tenon
