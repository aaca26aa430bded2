// A diff is a multiset difference for each key, and nearly all of its rows are equal. So a row travels as a
// few columns of pass-through text, and is split into cells only once its bytes are seen to differ.
//
// A key's rows first cancel in the order in which they came, for as long as they are equal; that settles
// every key that has not changed, however often it repeats. If rows remain on both sides, and more than one
// on either, each side's are sorted by content, spilling if need be, and cancel in a merge. For a key k:
//
//   old   a b c d      a cancels at once;       b and d cancel in the merge;
//   new   a d x b      b c d meet b d x         c and x, one on each side, are a change

#include "exec/diff/diff.h"

#include <algorithm>

#include "exec/diff/row_pair.h"
#include "exec/join/matching.h"
#include "exec/sort/bag_sort.h"
#include "exec/sort/key_merge.h"
#include "storage/data/packed.h"
#include "storage/spill/spool.h"

namespace tenon {
namespace {

constexpr size_t kOld = RowPair::kOld;
constexpr size_t kNew = RowPair::kNew;
constexpr size_t kHeldBytes = 256 * kKiB;
constexpr size_t kCellColumns = 4;  // change, column, old, new
constexpr uint64_t kStepsBetweenChecks = 4096;

// One side's rows of the current key, one at a time.
class KeyRows {
 public:
  KeyRows(KeyMerge& merge, size_t side) : merge_(merge), side_(side), rows_(merge.Take(side)) {}

  bool done() const { return rows_.empty(); }
  bool surely_last() const { return rows_.last && rows_.size() == 1; }
  const Batch& batch() const { return *rows_.batch; }
  size_t row() const { return rows_.begin; }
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
  Differ(Context& context, const DiffSpec& spec, NearMissFinder* near_misses, Consumer out)
      : spec_(spec), near_misses_(near_misses), out_(out), pair_(spec), sides_{Side(context), Side(context)} {
    const size_t width = spec.by_cell ? spec.key.size() + kCellColumns : 1 + spec.columns.size();
    output_.Reserve(width, context.settings().BatchRows(width));
    counts_.changed_cells.resize(spec.columns.size());
    for (uint32_t column = 0; spec.lone_values && column < spec.columns.size(); ++column) {
      for (const size_t side : {kOld, kNew}) {
        if (spec.columns[column].cell[side] && std::ranges::count(spec.key, column) == 0)
          sides_[side].lone_columns.push_back(column);
      }
    }
  }

  const DiffCounts& counts() const { return counts_; }

  Demand Run(Worker& worker, KeyMerge merge) {
    worker_ = &worker;
    while (demand_ == Demand::kMore && merge.NextKey()) DiffKey(merge);
    Flush();
    pair_.Release();
    return demand_;
  }

 private:
  struct Side {
    explicit Side(Context& context) : sorter(context), unequal(context.spill(), kHeldBytes) {}

    BagSorter sorter;
    Spool unequal;  // what is left of a repeated key's rows
    Buffer block;
    std::vector<uint32_t> lone_columns;  // those that take a line when a row is added or removed
  };

  void DiffKey(KeyMerge& merge) {
    KeyRows old_rows(merge, kOld);
    KeyRows new_rows(merge, kNew);
    if (near_misses_ != nullptr && (old_rows.done() || new_rows.done()))
      return old_rows.done() ? WriteUnmatched(kNew, new_rows, merge.key())
                             : WriteUnmatched(kOld, old_rows, merge.key());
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

  bool SameRuns(const KeyRows& old_rows, const KeyRows& new_rows) {
    return std::ranges::all_of(spec_.runs, [&](const std::array<uint32_t, 2>& run) {
      const Value before = old_rows[run[kOld]];
      const Value after = new_rows[run[kNew]];
      return before.is_null() == after.is_null() && pair_.SameText(before, after);
    });
  }

  void Split(size_t side, const KeyRows& rows) {
    // A row is copied a few times on its way, and the budget has room for that in only one worker if it is
    // huge.
    if (RowBytes(rows.batch(), rows.row()) > kHeldBytes) worker_->AwaitTurn();
    pair_.Split(side, rows.batch(), rows.row());
  }

  void SortRest(size_t index, KeyRows& rows) {
    Side& side = sides_[index];
    for (; !rows.done(); rows.Next(), Step()) {
      Split(index, rows);
      side.sorter.Add(pair_.Content(index), pair_.Packed(index));
    }
    pair_.Release();
    side.sorter.Sort();
  }

  bool SortedRowsAreEqual() {
    for (const size_t side : {kOld, kNew}) pair_.SetPacked(side, sides_[side].sorter.tuple().bytes());
    return !pair_.FindChanges();
  }

  void CancelSorted() {
    std::array more = {sides_[kOld].sorter.Next(), sides_[kNew].sorter.Next()};
    for (; more[kOld] || more[kNew]; Step()) {
      const bool both = more[kOld] && more[kNew];
      const int order = both         ? sides_[kOld].sorter.key().compare(sides_[kNew].sorter.key())
                        : more[kOld] ? -1
                                     : 1;
      if (both && (order == 0 || pair_.has_tolerance()) && SortedRowsAreEqual()) {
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
          pair_.SetPacked(index, TakeRow(rows));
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

  void WriteRest(size_t side, KeyRows& rows) {
    for (; !rows.done(); rows.Next()) {
      Split(side, rows);
      WriteLone(side);
    }
  }

  void WriteUnmatched(size_t side, KeyRows& rows, std::string_view key) {
    const bool has_key = spec_.nulls_equal || !HasNullPart(spec_.encoding, key);
    for (; !rows.done(); rows.Next()) {
      ++(has_key ? counts_.by_key[side].unmatched : counts_.by_key[side].null_key);
      if (has_key) near_misses_->SeeUnmatched(*worker_, side, {&key, 1});
      Split(side, rows);
      WriteLone(side);
    }
  }

  void WriteLone(size_t side) {
    ++(side == kOld ? counts_.removed : counts_.added);
    const std::string_view change = side == kOld ? "removed" : "added";
    if (!spec_.by_cell) return WriteRow(side, change);
    for (const uint32_t column : sides_[side].lone_columns) {
      std::array<Value, kCellColumns> line = {Value::Bytes(change), Value::Bytes(spec_.columns[column].name)};
      line[side == kOld ? 2 : 3] = pair_.Cell(side, column);
      WriteCell(side, line);
    }
    if (sides_[side].lone_columns.empty()) WriteCell(side, {Value::Bytes(change)});
  }

  void WritePair(std::string_view key) {
    if (!pair_.FindChanges()) {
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
    for (const uint32_t column : pair_.changes()) {
      ++counts_.changed_cells[column];
      if (!spec_.by_cell) continue;
      WriteCell(kNew, {Value::Bytes("changed"), Value::Bytes(spec_.columns[column].name),
                       pair_.Cell(kOld, column), pair_.Cell(kNew, column)});
    }
    if (spec_.by_cell) return;
    WriteRow(kOld, "before");
    WriteRow(kNew, "after");
  }

  void WriteRow(size_t side, std::string_view change) {
    output_.column(0)[rows_] = Value::Bytes(change);
    for (uint32_t i = 0; i < spec_.columns.size(); ++i) output_.column(1 + i)[rows_] = pair_.Cell(side, i);
    EndRow();
  }

  void WriteCell(size_t side, const std::array<Value, kCellColumns>& values) {
    size_t column = 0;
    for (const uint32_t part : spec_.key) output_.column(column++)[rows_] = pair_.Cell(side, part);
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
  NearMissFinder* near_misses_;
  Consumer out_;
  Worker* worker_ = nullptr;
  Demand demand_ = Demand::kMore;
  uint64_t steps_ = 0;
  DiffCounts counts_;

  RowPair pair_;
  std::array<Side, 2> sides_;

  BatchBuffer output_;
  size_t rows_ = 0;
  Arena held_;
};

class DiffSource final : public Source {
 public:
  DiffSource(Context& context, std::vector<SortedInputPtr> inputs, DiffSpec spec,
             std::shared_ptr<DiffCounts> counts)
      : context_(context), inputs_(std::move(inputs)), spec_(std::move(spec)), counts_(std::move(counts)) {}

  Demand Produce(Consumer out) override {
    const std::vector<SortedInputPtr> inputs = std::move(inputs_);
    for (const SortedInputPtr& input : inputs) input->Prepare();
    const std::vector<KeyRange> ranges = SplitKeys(inputs, context_.settings());
    const auto finder =
        spec_.near_misses ? std::make_unique<NearMissFinder>(context_, *spec_.near_misses, 2) : nullptr;
    PerWorker<Differ> differs(context_.executor(), context_, spec_, finder.get(), out);
    const Demand demand = context_.executor().ForEach(ranges.size(), [&](Worker& worker, size_t range) {
      return differs[worker].Run(worker, KeyMerge(inputs, ranges[range]));
    });

    for (size_t worker = 0; worker < differs.size(); ++worker) counts_->Add(differs[worker].counts());
    if (finder) {
      counts_->by_key[kOld].matched = counts_->old_rows() - counts_->by_key[kOld].rows();
      counts_->by_key[kNew].matched = counts_->new_rows() - counts_->by_key[kNew].rows();
      counts_->near_misses = finder->Findings(counts_->by_key);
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

void DiffCounts::Add(const DiffCounts& part) {
  added += part.added;
  removed += part.removed;
  changed += part.changed;
  unchanged += part.unchanged;
  unpaired_keys += part.unpaired_keys;
  changed_cells.resize(std::max(changed_cells.size(), part.changed_cells.size()));
  for (size_t i = 0; i < part.changed_cells.size(); ++i) changed_cells[i] += part.changed_cells[i];
  for (const size_t side : {kOld, kNew}) {
    by_key[side].unmatched += part.by_key[side].unmatched;
    by_key[side].null_key += part.by_key[side].null_key;
  }
}

// Each worker has two sorters, two spools and its output. One worker at a time also has copies of a huge row.
size_t DiffWorkerBytes(const Settings& settings) {
  return settings.operator_bytes / 16 + settings.threads * 3 * kMiB + 4 * settings.max_row_bytes;
}

SourcePtr Diff(Context& context, std::vector<SortedInputPtr> inputs, DiffSpec spec,
               std::shared_ptr<DiffCounts> counts) {
  return std::make_unique<DiffSource>(context, std::move(inputs), std::move(spec), std::move(counts));
}

}  // namespace tenon
