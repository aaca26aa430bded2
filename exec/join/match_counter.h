#pragma once

#include <atomic>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "exec/join/join.h"
#include "exec/sink/sink.h"
#include "storage/key/key.h"
#include "storage/key/sorted_cursor.h"

namespace tenon {

// Tells the encoded keys that can match nothing.
class NullTest {
 public:
  NullTest(KeySpec spec, bool nulls_equal)
      : spec_(std::move(spec)),
        nulls_equal_(nulls_equal),
        longest_null_(nulls_equal ? 0 : LongestNullKey(spec_)) {}

  bool operator()(std::string_view key) const {
    return key.size() <= longest_null_ && !nulls_equal_ && HasNullPart(spec_, key);
  }

 private:
  KeySpec spec_;
  bool nulls_equal_;
  size_t longest_null_;  // spares most keys the full test
};

// Adds the rows of `part` that are settled.
void AddTo(JoinCounts& total, const JoinCounts& part);

class NearMissFinder;

// Counts what becomes of the rows of one input of a join, whatever the strategy. It also shows their keys to
// the search for near misses, and hands those without a partner to a side output. Thread-safe.
class MatchCounter {
 public:
  // `near_misses` may be null.
  MatchCounter(const Executor& executor, NullTest is_null, size_t input, NearMissFinder* near_misses)
      : is_null_(std::move(is_null)), input_(input), near_misses_(near_misses), locals_(executor) {}

  // From now on, `sink` gets the first `columns` columns of each row without a partner.
  void SendUnmatchedTo(Sink& sink, size_t columns) {
    side_output_ = &sink;
    side_columns_ = columns;
  }
  bool has_side_output() const { return side_output_ != nullptr; }

  void Read(Worker& worker, std::span<const std::string_view> keys);
  void Matched(const Worker& worker, uint64_t rows) { locals_[worker].counts.matched += rows; }

  // The `chosen` of `rows` have no partner, or a null key. Their cells are read only for a side output.
  void Unmatched(Worker& worker, const KeyedBatch& rows, std::span<const uint32_t> chosen);

  // The two halves of that, for a join that tells empty keys itself and looks for no near misses.
  void Unmatched(const Worker& worker, uint64_t rows, uint64_t null_key_rows = 0) {
    locals_[worker].counts.unmatched += rows;
    locals_[worker].counts.null_key += null_key_rows;
  }
  void SendToSideOutput(Worker& worker, const Batch& rows, std::span<const uint32_t> chosen);

  // Once no worker is running. Add takes the counts of rows that were joined elsewhere.
  void Add(const JoinCounts& counts);
  JoinCounts Totals() const;

 private:
  struct LocalState {
    uint64_t read = 0;
    JoinCounts counts;
    std::vector<std::string_view> keys;
    BatchBuffer cells;
  };

  NullTest is_null_;
  size_t input_;
  NearMissFinder* near_misses_;
  Sink* side_output_ = nullptr;
  size_t side_columns_ = 0;
  PerWorker<LocalState> locals_;
};

// Keeps the first key offered. Thread-safe.
class FirstKey {
 public:
  void Offer(std::string_view key) {
    if (!taken_.load(std::memory_order_relaxed) && !taken_.exchange(true)) key_ = key;
  }

  // Once no worker is running.
  const std::optional<std::string>& key() const { return key_; }

 private:
  std::atomic<bool> taken_ = false;
  std::optional<std::string> key_;
};

}  // namespace tenon
