#include "exec/exchange/summaries.h"

#include <algorithm>
#include <climits>
#include <optional>

#include "exec/exchange/task_sink.h"
#include "exec/sink/decimal_sizing.h"

namespace tenon {
namespace {

class SampleSink final : public TaskSink {
 public:
  SampleSink(KeySpec key, size_t least_keys, KeySample& sample)
      : encoder_(std::move(key)), least_keys_(least_keys), sample_(sample) {}

  void Consume(Worker& /*worker*/, const Batch& batch) override {
    constexpr size_t kLongestKeyBytes = 256;
    for (const std::string_view key : encoder_.Encode(batch)) {
      if (++rows_ % sample_.rows_per_key != 0) continue;
      sample_.keys.emplace_back(key.substr(0, kLongestKeyBytes));
      if (sample_.keys.size() < 2 * least_keys_) continue;
      for (size_t i = 0; i < least_keys_; ++i) sample_.keys[i] = std::move(sample_.keys[2 * i + 1]);
      sample_.keys.resize(least_keys_);
      sample_.rows_per_key *= 2;
    }
  }

 private:
  KeyEncoder encoder_;
  size_t least_keys_;
  KeySample& sample_;
};

class RankTotalSink final : public TaskSink {
 public:
  explicit RankTotalSink(bool dense) : dense_(dense) {}

  void Consume(Worker& /*worker*/, const Batch& batch) override {
    rows_ = dense_ ? static_cast<uint64_t>(batch.column(0).back().integer()) : rows_ + batch.rows;
  }

 private:
  bool dense_;
};

class DigitsSink final : public TaskSink {
 public:
  explicit DigitsSink(Schema& declared) : declared_(declared) {}

  void Open(Context& /*context*/, const SinkInput& input) override {
    row_.children = input.schema;
    digits_.emplace(row_);
  }

  void Consume(Worker& /*worker*/, const Batch& batch) override { digits_->MeasureRows(batch); }

  void Finish() override {
    digits_->Declare(row_);
    declared_ = row_.children;
  }

 private:
  Schema& declared_;
  Field row_;
  std::optional<DigitCounts> digits_;
};

class BitmapSink final : public TaskSink {
 public:
  explicit BitmapSink(std::string& bitmap) : bitmap_(bitmap) {}

  void Consume(Worker& /*worker*/, const Batch& batch) override {
    for (const Value number : batch.column(0)) {
      const auto bit = static_cast<size_t>(number.integer());
      if (bit / CHAR_BIT >= bitmap_.size()) bitmap_.resize(bit / CHAR_BIT + 1);
      bitmap_[bit / CHAR_BIT] = static_cast<char>(bitmap_[bit / CHAR_BIT] | 1 << bit % CHAR_BIT);
    }
  }

 private:
  std::string& bitmap_;
};

}  // namespace

SinkPtr MakeSampleSink(KeySpec key, size_t least_keys, KeySample& sample) {
  return std::make_shared<SampleSink>(std::move(key), least_keys, sample);
}

std::vector<std::string> BoundsOf(std::span<const KeySample* const> samples, uint32_t partitions) {
  std::vector<std::pair<std::string_view, uint64_t>> keys;
  uint64_t total_rows = 0;
  for (const KeySample* sample : samples) {
    for (const std::string& key : sample->keys) keys.emplace_back(key, sample->rows_per_key);
    total_rows += sample->keys.size() * sample->rows_per_key;
  }
  std::ranges::sort(keys);

  // Each range takes an equal part of the rows that are left, so a hot key does not cost the others theirs.
  std::vector<std::string> bounds;
  uint64_t range_rows = 0;
  for (size_t i = 0; i < keys.size() && bounds.size() + 1 < partitions; ++i) {
    if (range_rows * (partitions - bounds.size()) >= total_rows && keys[i].first != keys[i - 1].first) {
      bounds.emplace_back(keys[i].first);
      total_rows -= std::exchange(range_rows, 0);
    }
    range_rows += keys[i].second;
  }
  return bounds;
}

void WidenDecimals(Schema& declared, const Schema& other) {
  if (declared.empty()) declared = other;
  for (size_t i = 0; i < other.size(); ++i) {
    Field& field = declared[i];
    if (field.type != Type::kText &&
        (other[i].type == Type::kText || other[i].exact.scale > field.exact.scale))
      field = other[i];
    WidenDecimals(field.children, other[i].children);
  }
}

SinkPtr MakeDigitsSink(Schema& declared) { return std::make_shared<DigitsSink>(declared); }
SinkPtr MakeRankTotalSink(bool dense) { return std::make_shared<RankTotalSink>(dense); }
SinkPtr MakeBitmapSink(std::string& bitmap) { return std::make_shared<BitmapSink>(bitmap); }

}  // namespace tenon
