#include "exec/diff/row_pair.h"

#include <algorithm>

#include "exec/join/matching.h"
#include "storage/base/ascii.h"
#include "storage/base/error.h"
#include "storage/base/hash.h"
#include "storage/base/words.h"
#include "storage/data/packed.h"
#include "storage/text/declared_type.h"

namespace tenon {
namespace {

constexpr size_t kOrderedBytes = 16;

// Takes a field, and the delimiter after it, off the front of pass-through text.
std::string_view TakeField(std::string_view& text, char delimiter, Arena& arena) {
  const auto take = [&](size_t size) {
    const std::string_view taken = text.substr(0, size);
    text.remove_prefix(std::min(taken.size() + 1, text.size()));
    return taken;
  };
  if (!text.starts_with('"')) return take(text.find(delimiter));

  size_t doubled = 0;
  size_t close = text.find('"', 1);
  for (; text.substr(close + 1).starts_with('"'); ++doubled) close = text.find('"', close + 2);
  const std::string_view inside = take(close + 1).substr(1, close - 1);
  if (doubled == 0) return inside;
  const std::span field(arena.Allocate(inside.size() - doubled), inside.size() - doubled);
  size_t from = 0;
  for (char& c : field) {
    c = inside[from];
    from += c == '"' ? 2 : 1;
  }
  return {field.data(), field.size()};
}

// Null if the column has none for values of that kind.
const Distance* ToleranceOf(const DiffSpec::Column& column, OrderedKind kind) {
  const std::optional<Distance>& tolerance = IsTime(kind) ? column.time_tolerance : column.number_tolerance;
  return tolerance && kind != OrderedKind::kAddress ? &*tolerance : nullptr;
}

size_t CellCount(const Schema& layout) {
  size_t count = 0;
  for (const Field& field : layout) count += std::max<size_t>(field.pass_through, 1);
  return count;
}

}  // namespace

RowPair::RowPair(const DiffSpec& spec)
    : spec_(spec), has_tolerance_(std::ranges::any_of(spec.columns, &DiffSpec::Column::has_tolerance)) {
  for (const size_t side : {kOld, kNew}) sides_[side].cells.resize(CellCount(spec.layouts[side]));
}

void RowPair::Split(size_t side, const Batch& batch, size_t row) {
  Arena& arena = sides_[side].arena;
  arena.Reset();
  Value* cell = sides_[side].cells.data();
  const Schema& layout = spec_.layouts[side];
  for (size_t column = 0; column < layout.size(); ++column) {
    const Value value = batch.columns[column][row];
    if (layout[column].pass_through == 0) {
      *cell++ = value;
      continue;
    }
    std::string_view text = value.bytes();
    for (size_t i = 0; i < layout[column].pass_through; ++i) {
      *cell++ = Value::BytesOrNull(TakeField(text, spec_.delimiter, arena));
    }
  }
}

void RowPair::SetPacked(size_t side, std::string_view packed) {
  const char* from = packed.data();
  for (Value& cell : sides_[side].cells) cell = Unpack(from);
}

std::string_view RowPair::Packed(size_t side) {
  return MakeNested(Type::kTuple, sides_[side].cells, sides_[side].arena).bytes();
}

void RowPair::Release() {
  for (Side& side : sides_) side.arena.Reset();
}

bool RowPair::FindChanges() {
  changes_.clear();
  if (has_tolerance_) forms_.Reset();
  for (const uint32_t column : spec_.compared) {
    if (Differs(column)) changes_.push_back(column);
  }
  return !changes_.empty();
}

std::string_view RowPair::Content(size_t side) {
  content_.clear();
  numbers_.clear();
  if (has_tolerance_) forms_.Reset();
  uint64_t hash = 0;
  for (const uint32_t column : spec_.compared) {
    if (const std::optional<OrderedValue> value = Measurable(side, column);
        value && ToleranceOf(spec_.columns[column], value->kind) != nullptr) {
      numbers_.append(value->form) += '\0';
      continue;
    }
    std::string_view text = NonFinite(side, column);
    if (text.empty()) text = Text(side, Cell(side, column));
    const bool typed_null = spec_.columns[column].typed && Cell(side, column).is_null();
    hash = HashBytes(text, hash + (typed_null ? ~column : column));
    if (content_.size() < kOrderedBytes) content_.append(text.substr(0, kOrderedBytes)) += '\0';
  }
  content_.resize(kOrderedBytes + sizeof(hash));
  Store(&content_[kOrderedBytes], hash);
  return content_ += numbers_;
}

std::string_view RowPair::Text(size_t side, Value value) { return PlainText(value, sides_[side].printed); }

// The one spelling of an infinity or a NaN, where numbers are compared by value. No tolerance can measure
// these.
std::string_view RowPair::NonFinite(size_t side, uint32_t column) {
  if (!spec_.columns[column].number_tolerance) return {};
  return AsPrintedNonFinite(Text(side, Cell(side, column)));
}

// Blanks round a value are a difference, as they are with no tolerance.
std::optional<OrderedValue> RowPair::Measurable(size_t side, uint32_t column) {
  if (!spec_.columns[column].has_tolerance()) return std::nullopt;
  const std::string_view text = Text(side, Cell(side, column));
  return TrimBlanks(text) == text ? ToOrdered(Value::Bytes(text), forms_) : std::nullopt;
}

bool RowPair::Differs(uint32_t column) {
  if (spec_.columns[column].typed && Cell(kOld, column).is_null() != Cell(kNew, column).is_null())
    return true;
  if (SameText(Cell(kOld, column), Cell(kNew, column))) return false;
  const std::optional<OrderedValue> a = Measurable(kOld, column);
  const std::optional<OrderedValue> b = Measurable(kNew, column);
  if (const std::string_view spelt = a ? "" : NonFinite(kOld, column); !spelt.empty())
    return spelt != NonFinite(kNew, column);
  if (!a || !b || a->kind != b->kind) return true;
  const DiffSpec::Column& spec = spec_.columns[column];
  if (const Distance* tolerance = ToleranceOf(spec, a->kind)) return !tolerance->Covers(a->form, b->form);
  if (!spec.own_tolerance) return true;
  throw Error("the --tolerance of '{}' cannot measure '{}', which is {}", Printable(spec.name),
              Printable(Text(kOld, Cell(kOld, column))), Described(a->kind))
      .Help("give a plain number for numbers, and a span such as 3d or 90s for dates and times");
}

}  // namespace tenon
