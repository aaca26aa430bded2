#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "storage/formats/writer.h"
#include "storage/spill/spill_file.h"

namespace tenon {

// The digits that the values of a field have had, and likewise those of its children. Rows are measured as
// the values of a field whose children are their columns.
class DigitCounts {
 public:
  explicit DigitCounts(const Field& field);

  // Whether the field, or any below it, is a big number of unknown size.
  bool wanted() const { return wanted_; }

  void MeasureRows(const Batch& batch);
  void Absorb(const DigitCounts& other);

  // Makes each such number a decimal of 38 digits, with as many after the point as any value has; or text, if
  // those are not enough.
  void Declare(Field& field) const;

 private:
  void Measure(Value value);

  bool own_;
  bool wanted_;
  int64_t whole_ = 0;
  int64_t scale_ = 0;
  std::vector<DigitCounts> children_;
};

// Opens the writer of `format`, which needs to know the digits of each column of big numbers before its first
// row. Where a column does not say, as after --types or sum(), the rows wait in `spill` until the last has
// been measured, and are then written in groups of `group_bytes`.
std::unique_ptr<GroupWriter> OpenWithSizedDecimals(GroupFormat format, size_t group_bytes, SpillArea& spill);

}  // namespace tenon
