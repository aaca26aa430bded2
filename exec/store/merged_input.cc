// The inputs are few, and usually one is much the largest, or their keys hardly overlap. So the lanes are
// kept in order by insertion, and the first gives up a whole stretch of rows at a time: all that come before
// the second lane's next. A stretch that is all of its batch is passed on as it is. Others are copied, cells
// only, until some lane runs dry, since refilling it would end the bytes that those cells view.

#include "exec/store/merged_input.h"

#include <algorithm>

namespace tenon {
namespace {

class MergedCursor final : public SortedCursor {
 public:
  MergedCursor(std::span<const SortedInputPtr> inputs, const KeyRange& range, size_t batch_rows)
      : lanes_(inputs.size()), keys_(batch_rows) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      lanes_[i].cursor = inputs[i]->Open(range);
      dry_.push_back(&lanes_[i]);
    }
  }

  KeyedBatch Next() override {
    for (Lane* lane : dry_) Refill(*lane);
    dry_.clear();
    if (order_.empty()) return {};
    if (Lane& first = *order_[0]; first.at == 0 && Leads(first, first.rows.batch.rows - 1)) {
      first.at = first.rows.batch.rows;
      Reorder();
      return first.rows;
    }

    cells_.Reserve(order_[0]->rows.batch.columns.size(), keys_.size());
    const std::span<Value* const> to = cells_.columns();
    size_t rows = 0;
    while (dry_.empty() && rows < keys_.size()) {
      Lane& lane = *order_[0];
      const std::span<const Value* const> from = lane.rows.batch.columns;
      do {
        for (size_t column = 0; column < to.size(); ++column) to[column][rows] = from[column][lane.at];
        keys_[rows++] = lane.rows.keys[lane.at++];
      } while (lane.at < lane.rows.batch.rows && rows < keys_.size() && Leads(lane, lane.at));
      Reorder();
    }
    return {keys_.data(), cells_.First(rows)};
  }

  void SkipTo(std::string_view key) override {
    for (Lane& lane : lanes_) lane.cursor->SkipTo(key);
    for (Lane* lane : order_) {
      const std::string_view* const keys = lane->rows.keys;
      lane->at =
          static_cast<size_t>(std::lower_bound(keys + lane->at, keys + lane->rows.batch.rows, key) - keys);
      if (lane->dry()) dry_.push_back(lane);
    }
    std::erase_if(order_, [](const Lane* lane) { return lane->dry(); });
    std::ranges::sort(order_, [](const Lane* a, const Lane* b) { return Before(*a, a->at, *b); });
  }

 private:
  struct Lane {
    std::unique_ptr<SortedCursor> cursor;
    KeyedBatch rows;
    size_t at = 0;

    bool dry() const { return at == rows.batch.rows; }
  };

  // Whether `row` of `lane` comes before the next row of `other`.
  static bool Before(const Lane& lane, size_t row, const Lane& other) {
    const int order = CompareBytes(lane.rows.keys[row], other.rows.keys[other.at]);
    return order < 0 || (order == 0 && &lane < &other);
  }

  bool Leads(const Lane& first, size_t row) const {
    return order_.size() == 1 || Before(first, row, *order_[1]);
  }

  void Refill(Lane& lane) {
    lane.rows = lane.cursor->Next();
    lane.at = 0;
    if (lane.dry()) return;
    order_.insert(order_.begin(), &lane);
    Reorder();
  }

  // Moves the first lane to its place.
  void Reorder() {
    Lane* const lane = order_[0];
    if (lane->dry()) {
      dry_.push_back(lane);
      order_.erase(order_.begin());
      return;
    }
    size_t place = 0;
    for (; place + 1 < order_.size() && !Before(*lane, lane->at, *order_[place + 1]); ++place) {
      order_[place] = order_[place + 1];
    }
    order_[place] = lane;
  }

  std::vector<Lane> lanes_;
  std::vector<Lane*> order_;  // those with rows at hand, by their next
  std::vector<Lane*> dry_;    // those to refill
  std::vector<std::string_view> keys_;
  BatchBuffer cells_;
};

class MergedInput final : public SortedInput {
 public:
  MergedInput(std::vector<SortedInputPtr> inputs, size_t batch_rows)
      : inputs_(std::move(inputs)), batch_rows_(batch_rows) {}

  void Prepare() override {
    for (const SortedInputPtr& input : inputs_) input->Prepare();
  }

  std::vector<Fence> Fences() const override {
    std::vector<Fence> fences;
    for (const SortedInputPtr& input : inputs_)
      std::ranges::move(input->Fences(), std::back_inserter(fences));
    return fences;
  }

  uint64_t open_cost_bytes() const override {
    uint64_t bytes = 0;
    for (const SortedInputPtr& input : inputs_) bytes += input->open_cost_bytes();
    return bytes;
  }

  std::unique_ptr<SortedCursor> Open(const KeyRange& range) const override {
    return std::make_unique<MergedCursor>(inputs_, range, batch_rows_);
  }

 private:
  std::vector<SortedInputPtr> inputs_;
  size_t batch_rows_;
};

}  // namespace

SortedInputPtr MergeInputs(std::vector<SortedInputPtr> inputs, size_t batch_rows) {
  if (inputs.size() == 1) return std::move(inputs[0]);
  return std::make_unique<MergedInput>(std::move(inputs), batch_rows);
}

}  // namespace tenon
