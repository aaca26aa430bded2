#pragma once

// What a join would give, worked out from the number of rows that each key has in each input. It reads keys
// alone and forms no pair, so it is quick however large the result, and can refuse before a row is written.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "exec/join/join.h"
#include "exec/join/matching.h"
#include "exec/sink/sink.h"

namespace tenon {

struct KeyCountRules {
  struct Input {
    std::string name;
    bool unique = false;  // a key that can match may be on one row at most
  };

  std::vector<Input> inputs;
  KeyForm key;
  JoinKind kind = JoinKind::kInner;
  bool nulls_equal = false;
  bool pair_once = false;
  std::optional<uint64_t> max_rows;
};

// A number of rows that would pass UINT64_MAX stays there.
struct KeyCounts {
  struct Key {
    std::string text;  // as KeyForm describes it
    uint64_t rows = 0;
    std::vector<uint64_t> input_rows;
  };

  uint64_t rows = 0;
  std::vector<JoinCounts> inputs;
  std::vector<Key> heaviest;  // a few, by the rows that they give, and then in key order
};

// Takes the cogroup of the inputs, whose bags it only counts. It throws an Error for the first key in key
// order that breaks a rule of uniqueness, or if there would be too many rows.
class KeyCountSink final : public Sink {
 public:
  explicit KeyCountSink(KeyCountRules rules);
  ~KeyCountSink() override;

  const KeyCounts& key_counts() const { return key_counts_; }

  // In place of Consume, takes the counts of other keys. Those of a lower `place` count as earlier keys.
  void Add(const KeyCounts& part, uint64_t place);

  std::string name() const override { return "the count of keys"; }
  size_t BufferBytes(const Settings& /*settings*/) const override { return 0; }
  void Open(Context& context, const SinkInput& input) override;
  void Consume(Worker& worker, const Batch& groups) override;
  void Finish() override;
  void Commit() override {}
  uint64_t rows_written() const override { return 0; }

 private:
  struct Counters;

  KeyCountRules rules_;
  std::unique_ptr<Counters> counters_;
  KeyCounts key_counts_;
};

}  // namespace tenon
