#include "exec/sink/storable_rows.h"

#include <algorithm>
#include <utility>

#include "storage/base/cpu.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/data/packed.h"
#include "storage/spill/bag.h"
#include "storage/text/pig_text.h"

namespace tenon {
namespace {

bool IsPlainText(const Field& field) { return IsString(field.type) && !field.exact; }

// Whether each cell is null, or a string of `type` that is not empty.
TENON_VECTORIZED bool AreStorable(std::span<const Value> cells, Type type) noexcept {
  uint64_t others = 0;
  for (const Value& cell : cells)
    others |=
        static_cast<uint64_t>(cell.type()) ^ static_cast<uint64_t>(cell.bytes().empty() ? Type::kNull : type);
  return others == 0;
}

bool HoldsSpilledBag(Value value) {
  if (value.type() == Type::kBag) return !IsList(value) && BagReader(value).spilled();
  if (!IsNested(value.type())) return false;
  for (const Value field : PackedValues(value.bytes())) {
    if (HoldsSpilledBag(field)) return true;
  }
  return false;
}

}  // namespace

StorableRows::StorableRows(const Executor& executor, const Schema& stored, std::vector<uint32_t> columns,
                           std::vector<uint32_t> fitted)
    : stored_(stored),
      columns_(std::move(columns)),
      fitted_(std::move(fitted)),
      fit_(fitted_.empty() ? nullptr : LoadCellFitter()),
      locals_(executor) {}

Batch StorableRows::Of(const Worker& worker, const Batch& batch) {
  LocalState& local = locals_[worker];
  local.nulls.resize(std::max(local.nulls.size(), batch.rows));
  local.columns.clear();
  for (const uint32_t column : columns_)
    local.columns.push_back(column == kMissing ? local.nulls.data() : batch.columns[column]);
  const Batch rows{batch.rows, local.columns};
  for (size_t column = 0; column < stored_.size(); ++column) {
    if (!IsNested(stored_[column].type) || std::ranges::none_of(rows.column(column), HoldsSpilledBag))
      continue;
    throw Error("a bag in column '{}' is too large to store", Printable(stored_[column].name))
        .Help("FLATTEN it first");
  }
  return fitted_.empty() && Storable(rows) ? rows : Mend(rows, local);
}

bool StorableRows::Storable(const Batch& batch) const {
  for (size_t column = 0; column < stored_.size(); ++column) {
    if (IsPlainText(stored_[column]) && !AreStorable(batch.column(column), stored_[column].type))
      return false;
  }
  return true;
}

Batch StorableRows::Mend(const Batch& batch, LocalState& local) const {
  local.cells.Reserve(stored_.size(), batch.rows);
  local.text.Reset();
  for (size_t column = 0; column < stored_.size(); ++column) {
    Value* to = local.cells.column(column);
    for (Value cell : batch.column(column)) {
      if (IsPlainText(stored_[column]) && !cell.is_null()) {
        const std::string_view text = IsString(cell.type()) ? cell.bytes() : local.text.Copy(PigText(cell));
        cell = text.empty() ? Value() : Value::OfBytes(stored_[column].type, text);
      }
      *to++ = cell;
    }
  }
  for (const uint32_t column : fitted_) {
    for (Value& cell : std::span(local.cells.column(column), batch.rows))
      cell = Fitted(stored_[column], cell, local.text);
  }
  return local.cells.First(batch.rows);
}

Value StorableRows::Fitted(const Field& field, Value cell, Arena& arena) const {
  if (cell.is_null() || (IsString(cell.type()) && cell.bytes().empty())) return {};
  const Value fitted = fit_(field, cell, arena);
  if (!fitted.is_null()) return fitted;
  throw Error("cannot add '{}' to column '{}', which keeps the type that a typed file gave it",
              Printable(PigText(cell)), Printable(field.name))
      .Help(
          "bring the new rows in a Parquet or Arrow file with that type, or load all rows anew with --types");
}

}  // namespace tenon
