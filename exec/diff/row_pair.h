#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "exec/diff/diff.h"
#include "storage/text/text_buffer.h"

namespace tenon {

// An old row and a new one of a diff, as cells, and what counts as a difference between them. A side's cells
// view what it was set from. `spec` must outlive it. Not thread-safe.
class RowPair {
 public:
  static constexpr size_t kOld = 0;
  static constexpr size_t kNew = 1;

  explicit RowPair(const DiffSpec& spec);

  bool has_tolerance() const { return has_tolerance_; }

  // These set one side: from a batch in its layout, or from what Packed gave.
  void Split(size_t side, const Batch& batch, size_t row);
  void SetPacked(size_t side, std::string_view packed);

  // Lasts until that side's next Split.
  std::string_view Packed(size_t side);

  // Frees the room that large rows took. Both sides must then be set anew.
  void Release();

  // `column` is a position in the spec's columns. Null if that side lacks it.
  Value Cell(size_t side, uint32_t column) const {
    const std::optional<uint32_t> cell = spec_.columns[column].cell[side];
    return cell ? sides_[side].cells[*cell] : Value();
  }

  // Whether two values would be written alike.
  bool SameText(Value a, Value b) {
    if (!IsString(a.type()) || !IsString(b.type())) [[unlikely]] {
      if (a.type() == b.type() && !HoldsBytes(a.type()) && a.integer() == b.integer() &&
          a.offset_seconds() == b.offset_seconds()) {
        return true;
      }
      return Text(kOld, a) == Text(kNew, b);
    }
    return SameBytes(a.bytes(), b.bytes());
  }

  // Whether any compared column differs. changes() then lists those that do.
  bool FindChanges();
  std::span<const uint32_t> changes() const { return changes_; }

  // A short key that is equal for equal rows: how their text starts, for a natural order, and a hash of it
  // all. The values that have a tolerance come last and by value, so that rows which are close sort close.
  // Lasts until the next call.
  std::string_view Content(size_t side);

 private:
  struct Side {
    std::vector<Value> cells;
    Arena arena;
    TextBuffer printed;
  };

  std::string_view Text(size_t side, Value value);
  std::string_view NonFinite(size_t side, uint32_t column);
  std::optional<OrderedValue> Measurable(size_t side, uint32_t column);
  bool Differs(uint32_t column);

  const DiffSpec& spec_;
  bool has_tolerance_;
  Arena forms_;
  std::array<Side, 2> sides_;
  std::vector<uint32_t> changes_;
  std::string content_;
  std::string numbers_;
};

}  // namespace tenon
