#pragma once

// What a join would give, worked out from the number of rows that each key has in each input. It reads keys
// alone and forms no pair, so it is quick however large the result, and can refuse before a row is written.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "exec/compare/matching.h"
#include "exec/join/join.h"
#include "exec/table/target.h"

namespace tenon {

struct CensusRules {
  struct Input {
    std::string name;
    bool unique = false;  // a key that can match may be on one row at most
  };

  std::vector<Input> inputs;
  KeyForm key;
  JoinKind kind = JoinKind::kInner;
  bool nulls_equal = false;
  std::optional<uint64_t> max_rows;
};

// A number of rows that would pass UINT64_MAX stays there.
struct Census {
  struct Key {
    std::string text;  // as KeyForm describes it
    uint64_t rows = 0;
    std::vector<uint64_t> input_rows;
  };

  uint64_t rows = 0;
  std::vector<JoinCounts> inputs;
  std::vector<Key> heaviest;  // a few, by the rows that they give, and then in key order
};

// Takes the cogroup of the inputs, whose bags it only counts. Write throws an Error for the first key in key
// order that breaks a rule of uniqueness, or if there would be too many rows.
class CensusTarget final : public Target {
 public:
  explicit CensusTarget(CensusRules rules) : rules_(std::move(rules)) {}

  const Census& census() const { return census_; }

  std::string name() const override { return "the count of keys"; }
  void Write(Context& context, const Delivery& delivery, SourcePtr groups) override;
  void Commit() override {}
  uint64_t rows_written() const override { return 0; }

 private:
  CensusRules rules_;
  Census census_;
};

}  // namespace tenon
