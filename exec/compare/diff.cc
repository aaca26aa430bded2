// A diff is a multiset difference for each key, and nearly all of its rows are equal. So a row travels as a
// few columns of ready text, and is split into cells only once its bytes are seen to differ.
//
// A key's rows first cancel in the order in which they came, for as long as they are equal; that settles
// every key that has not changed, however often it repeats. If rows remain on both sides, and more than one
// on either, each side's are sorted by content, spilling if need be, and cancel in a merge. For a key k:
//
//   old   a b c d      a cancels at once;       b and d cancel in the merge;
//   new   a d x b      b c d meet b d x         c and x, one on each side, are a change

#include "exec/compare/diff.h"

#include <algorithm>

#include "exec/compare/decimal.h"
#include "exec/compare/matching.h"
#include "exec/group/bag_sort.h"
#include "exec/sort/key_merge.h"
#include "storage/base/hash.h"
#include "storage/data/packed.h"
#include "storage/spill/spool.h"

namespace tenon {
namespace {

constexpr size_t kOld = 0;
constexpr size_t kNew = 1;
constexpr size_t kHeldBytes = 256 * kKiB;
constexpr size_t kOrderedBytes = 16;
constexpr size_t kCellColumns = 4;  // change, column, old, new
constexpr uint64_t kStepsBetweenChecks = 4096;

// Takes a field, and the delimiter after it, off the front of ready text.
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

size_t CellCount(const Schema& layout) {
  size_t count = 0;
  for (const Field& field : layout) count += std::max<size_t>(field.fused, 1);
  return count;
}

// One side's rows of the current key, one at a time.
class Lane {
 public:
  Lane(KeyMerge& merge, size_t side) : merge_(merge), side_(side), rows_(merge.Take(side)) {}

  bool done() const { return rows_.empty(); }
  bool surely_last() const { return rows_.last && rows_.size() == 1; }
  size_t bytes() const { return RowBytes(*rows_.batch, rows_.begin); }
  Value operator[](size_t column) const { return rows_.batch->columns[column][rows_.begin]; }

  void Next() {
    if (++rows_.begin == rows_.end && !rows_.last) rows_ = merge_.Take(side_);
  }

 private:
  KeyMerge& merge_;
  size_t side_;
  KeyMerge::Rows rows_;
};

// One worker's diff.
class Differ {
 public:
  Differ(Context& context, const DiffSpec& spec, Sink out)
      : spec_(spec), out_(out), sides_{Side(context, spec.layouts[kOld]), Side(context, spec.layouts[kNew])} {
    if (spec.tolerance) tolerance_ = Decimal::Parse(*spec.tolerance, Decimal::Exponent::kAllowed);
    const size_t width = spec.by_cell ? spec.key.size() + kCellColumns : 1 + spec.columns.size();
    output_.Reserve(width, context.settings().BatchRows(width));
    counts_.changed_cells.resize(spec.columns.size());
  }

  const DiffCounts& counts() const { return counts_; }

  Demand Run(Worker& worker, KeyMerge merge) {
    worker_ = &worker;
    while (demand_ == Demand::kMore && merge.NextKey()) DiffKey(merge);
    Flush();
    for (Side& side : sides_) side.unquoted.Reset();
    return demand_;
  }

 private:
  struct Side {
    Side(Context& context, const Schema& layout)
        : cells(CellCount(layout)), sorter(context), unequal(context.spill(), kHeldBytes) {}

    std::vector<Value> cells;  // the row at hand
    Arena unquoted;
    TextBuffer printed;
    BagSorter sorter;
    Spool unequal;  // what is left of a repeated key's rows
    Buffer block;
  };

  void DiffKey(KeyMerge& merge) {
    Lane old_rows(merge, kOld);
    Lane new_rows(merge, kNew);
    for (; !old_rows.done() && !new_rows.done() && SameRuns(old_rows, new_rows); Step()) {
      ++counts_.unchanged;
      old_rows.Next();
      new_rows.Next();
    }
    if (old_rows.done() || new_rows.done()) {
      WriteRest(kOld, old_rows);
      WriteRest(kNew, new_rows);
    } else if (old_rows.surely_last() && new_rows.surely_last()) {
      Split(kOld, old_rows);
      Split(kNew, new_rows);
      WritePair(merge.key());
    } else {
      SortRest(kOld, old_rows);
      SortRest(kNew, new_rows);
      CancelSorted();
      WriteUnequal(merge.key());
    }
  }

  // Equal inputs give no output, and so would never notice Ctrl-C.
  void Step() {
    if (++steps_ % kStepsBetweenChecks == 0) worker_->CheckCancelled();
  }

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

  bool SameRuns(const Lane& old_rows, const Lane& new_rows) {
    return std::ranges::all_of(spec_.runs, [&](const std::array<uint32_t, 2>& run) {
      return SameText(old_rows[run[kOld]], new_rows[run[kNew]]);
    });
  }

  std::string_view Text(size_t side, Value value) { return PlainText(value, sides_[side].printed); }

  Value Cell(size_t side, uint32_t column) const {
    const std::optional<uint32_t> cell = spec_.columns[column].cell[side];
    return cell ? sides_[side].cells[*cell] : Value();
  }

  std::optional<Decimal> TolerantNumber(std::string_view text) const {
    return tolerance_ ? Decimal::Parse(text, Decimal::Exponent::kAllowed) : std::nullopt;
  }

  bool Differs(uint32_t column) {
    if (SameText(Cell(kOld, column), Cell(kNew, column))) return false;
    const std::optional<Decimal> a = TolerantNumber(Text(kOld, Cell(kOld, column)));
    const std::optional<Decimal> b = TolerantNumber(Text(kNew, Cell(kNew, column)));
    return !a || !b || !Within(*a, *b, *tolerance_);
  }

  // Lists in changes_ the columns in which the two rows at hand differ.
  bool FindChanges() {
    changes_.clear();
    for (const uint32_t column : spec_.compared) {
      if (Differs(column)) changes_.push_back(column);
    }
    return !changes_.empty();
  }

  void Split(size_t index, const Lane& lane) {
    Side& side = sides_[index];
    side.unquoted.Reset();
    Value* cell = side.cells.data();
    const Schema& layout = spec_.layouts[index];
    // A row is copied a few times on its way, and the budget has room for that in only one worker if it is
    // huge.
    if (lane.bytes() > kHeldBytes) worker_->AwaitTurn();
    for (size_t column = 0; column < layout.size(); ++column) {
      if (layout[column].fused == 0) {
        *cell++ = lane[column];
        continue;
      }
      std::string_view text = lane[column].bytes();
      for (size_t i = 0; i < layout[column].fused; ++i) {
        *cell++ = Value::BytesOrNull(TakeField(text, spec_.delimiter, side.unquoted));
      }
    }
  }

  void UnpackCells(size_t side, std::string_view packed) {
    const char* from = packed.data();
    for (Value& cell : sides_[side].cells) cell = Unpack(from);
  }

  // A short key that is equal for equal rows: how their text starts, for a natural order, and a hash of it
  // all. Under a tolerance the numbers come last and by value, so that rows which are close sort close.
  std::string_view Content(size_t side) {
    content_.clear();
    numbers_.clear();
    uint64_t hash = 0;
    for (const uint32_t column : spec_.compared) {
      const std::string_view text = Text(side, Cell(side, column));
      if (const std::optional<Decimal> number = TolerantNumber(text)) {
        AppendOrdered(numbers_, *number);
        numbers_ += '\0';
        continue;
      }
      hash = HashBytes(text, hash + column);
      if (content_.size() < kOrderedBytes) content_.append(text.substr(0, kOrderedBytes)) += '\0';
    }
    content_.resize(kOrderedBytes + sizeof(hash));
    Store(&content_[kOrderedBytes], hash);
    return content_ += numbers_;
  }

  void SortRest(size_t index, Lane& lane) {
    Side& side = sides_[index];
    for (; !lane.done(); lane.Next(), Step()) {
      Split(index, lane);
      side.sorter.Add(Content(index), MakeNested(Type::kTuple, side.cells, side.unquoted).bytes());
    }
    side.unquoted.Reset();
    side.sorter.Sort();
  }

  bool SortedRowsAreEqual() {
    for (const size_t side : {kOld, kNew}) UnpackCells(side, sides_[side].sorter.tuple().bytes());
    return !FindChanges();
  }

  void CancelSorted() {
    std::array more = {sides_[kOld].sorter.Next(), sides_[kNew].sorter.Next()};
    for (; more[kOld] || more[kNew]; Step()) {
      const bool both = more[kOld] && more[kNew];
      const int order = both         ? sides_[kOld].sorter.key().compare(sides_[kNew].sorter.key())
                        : more[kOld] ? -1
                                     : 1;
      if (both && (order == 0 || tolerance_) && SortedRowsAreEqual()) {
        ++counts_.unchanged;
        more = {sides_[kOld].sorter.Next(), sides_[kNew].sorter.Next()};
      } else {
        const size_t lesser = order < 0 ? kOld : kNew;
        sides_[lesser].unequal.AddPacked(sides_[lesser].sorter.tuple().bytes());
        more[lesser] = sides_[lesser].sorter.Next();
      }
    }
    for (Side& side : sides_) side.sorter.Clear();
  }

  void WriteUnequal(std::string_view key) {
    const bool pair = sides_[kOld].unequal.rows() == 1 && sides_[kNew].unequal.rows() == 1;
    if (!pair && sides_[kOld].unequal.rows() > 0 && sides_[kNew].unequal.rows() > 0) ++counts_.unpaired_keys;
    for (const size_t index : {kOld, kNew}) {
      Side& side = sides_[index];
      for (size_t block = 0; block < side.unequal.blocks(); ++block) {
        for (std::string_view rows = side.unequal.ReadBlock(block, side.block); !rows.empty();) {
          UnpackCells(index, TakeRow(rows));
          if (!pair) WriteLone(index);
        }
      }
    }
    if (pair) WritePair(key);
    for (Side& side : sides_) {
      side.unequal.Clear();
      side.block = Buffer();
    }
  }

  void WriteRest(size_t side, Lane& lane) {
    for (; !lane.done(); lane.Next()) {
      Split(side, lane);
      WriteLone(side);
    }
  }

  void WriteLone(size_t side) {
    ++(side == kOld ? counts_.removed : counts_.added);
    const std::string_view change = side == kOld ? "removed" : "added";
    if (spec_.by_cell) {
      WriteCell(side, {Value::Bytes(change)});
    } else {
      WriteRow(side, change);
    }
  }

  void WritePair(std::string_view key) {
    if (!FindChanges()) {
      ++counts_.unchanged;
    } else if (!spec_.nulls_equal && HasNullPart(spec_.encoding, key)) {
      ++counts_.unpaired_keys;
      WriteLone(kOld);
      WriteLone(kNew);
    } else {
      WriteChange();
    }
  }

  void WriteChange() {
    ++counts_.changed;
    for (const uint32_t column : changes_) {
      ++counts_.changed_cells[column];
      if (!spec_.by_cell) continue;
      WriteCell(kNew, {Value::Bytes("changed"), Value::Bytes(spec_.columns[column].name), Cell(kOld, column),
                       Cell(kNew, column)});
    }
    if (spec_.by_cell) return;
    WriteRow(kOld, "before");
    WriteRow(kNew, "after");
  }

  void WriteRow(size_t side, std::string_view change) {
    output_.column(0)[rows_] = Value::Bytes(change);
    for (uint32_t i = 0; i < spec_.columns.size(); ++i) output_.column(1 + i)[rows_] = Cell(side, i);
    EndRow();
  }

  void WriteCell(size_t side, const std::array<Value, kCellColumns>& values) {
    size_t column = 0;
    for (const uint32_t part : spec_.key) output_.column(column++)[rows_] = Cell(side, part);
    for (const Value value : values) output_.column(column++)[rows_] = value;
    EndRow();
  }

  // The row's cells view bytes that are about to go. It is copied, or if it is large, sent on at once.
  void EndRow() {
    const size_t row = rows_++;
    const size_t bytes = held_.held_bytes() + RowBytes(output_.First(rows_), row);
    if (rows_ == output_.capacity() || bytes > kHeldBytes) return Flush();
    for (Value* column : output_.columns()) column[row] = Retain(column[row], held_);
  }

  void Flush() {
    worker_->CheckCancelled();
    if (rows_ > 0 && demand_ == Demand::kMore) demand_ = out_(*worker_, output_.First(rows_));
    rows_ = 0;
    held_.Reset();
  }

  const DiffSpec& spec_;
  std::optional<Decimal> tolerance_;
  Sink out_;
  Worker* worker_ = nullptr;
  Demand demand_ = Demand::kMore;
  uint64_t steps_ = 0;
  DiffCounts counts_;

  std::array<Side, 2> sides_;
  std::vector<uint32_t> changes_;
  std::string content_;
  std::string numbers_;

  BatchBuffer output_;
  size_t rows_ = 0;
  Arena held_;
};

class DiffSource final : public Source {
 public:
  DiffSource(Context& context, std::vector<SortedInputPtr> inputs, DiffSpec spec,
             std::shared_ptr<DiffCounts> counts)
      : context_(context), inputs_(std::move(inputs)), spec_(std::move(spec)), counts_(std::move(counts)) {}

  Demand Produce(Sink out) override {
    const std::vector<SortedInputPtr> inputs = std::move(inputs_);
    for (const SortedInputPtr& input : inputs) input->Prepare();
    const std::vector<KeyRange> ranges = SplitKeys(inputs, context_.settings());
    PerWorker<Differ> differs(context_.executor(), context_, spec_, out);
    const Demand demand = context_.executor().ForEach(ranges.size(), [&](Worker& worker, size_t range) {
      return differs[worker].Run(worker, KeyMerge(inputs, ranges[range]));
    });

    counts_->changed_cells.resize(spec_.columns.size());
    for (size_t worker = 0; worker < differs.size(); ++worker) {
      const DiffCounts& part = differs[worker].counts();
      counts_->added += part.added;
      counts_->removed += part.removed;
      counts_->changed += part.changed;
      counts_->unchanged += part.unchanged;
      counts_->unpaired_keys += part.unpaired_keys;
      for (size_t i = 0; i < part.changed_cells.size(); ++i)
        counts_->changed_cells[i] += part.changed_cells[i];
    }
    return demand;
  }

 private:
  Context& context_;
  std::vector<SortedInputPtr> inputs_;
  DiffSpec spec_;
  std::shared_ptr<DiffCounts> counts_;
};

}  // namespace

// Each has two sorters, two spools and its output; and one of them has copies of a huge row.
size_t DiffWorkerBytes(const Settings& settings) {
  return settings.operator_bytes / 16 + settings.threads * 3 * kMiB + 4 * settings.max_row_bytes;
}

SourcePtr Diff(Context& context, std::vector<SortedInputPtr> inputs, DiffSpec spec,
               std::shared_ptr<DiffCounts> counts) {
  return std::make_unique<DiffSource>(context, std::move(inputs), std::move(spec), std::move(counts));
}

}  // namespace tenon
