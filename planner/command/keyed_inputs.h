#pragma once

// The first step of a join, a diff or a cogroup: giving its inputs keys that can be compared.

#include <string>
#include <vector>

#include "exec/join/matching.h"
#include "exec/scan/table.h"
#include "planner/logical/node.h"

namespace tenon::plan {

// A table; or, if `table` is null, the result of a join's earlier steps.
struct CommandInput {
  TableRef ref;
  TablePtr table;                // `ref`, as the job has opened it
  std::vector<std::string> key;  // names or positions
  Schema result_so_far = {};     // the columns, where there is no table

  std::string name() const { return table != nullptr ? table->name() : "the result so far"; }
  const Schema& schema() const { return table != nullptr ? table->schema() : result_so_far; }
  const StoredKey* stored_key() const { return table != nullptr ? table->stored_key() : nullptr; }

  // A scan of the table.
  NodePtr Rows() const;
};

// Rows with the columns to match them on.
struct Keyed {
  NodePtr node;
  std::vector<uint32_t> key;
};

// Whether `typed` is a column of a typed file, whose numbers or times are matched by value with those of
// `other`. Nobody wrote such values, so there is no telling how a text would spell them. Only whole numbers
// and dates have one plain spelling, which they are matched with text by.
bool MatchesByValue(const Field& typed, const Field& other);

// Decides, part by part, whether keys can be matched as they are. If so they stay bare columns, which keeps a
// stored relation in order and costs nothing. If not, each input that needs it gets a normalized copy: where
// the types differ that is the text that would be written, or the value if all are numbers.
class KeyPlan {
 public:
  // Throws Error if a column is not found, or if the keys differ in length.
  KeyPlan(const std::vector<CommandInput>& inputs, const Matching& matching);
  KeyPlan(const std::vector<TablePtr>& tables, std::vector<std::vector<uint32_t>> columns,
          const Matching& matching);

  size_t parts() const { return form_.spec.size(); }
  const KeyForm& form() const { return form_; }

  // The key's columns in an input's table.
  const std::vector<uint32_t>& columns(size_t input) const { return columns_[input]; }

  // Whether cells that match in a part are written alike.
  bool exact(size_t part) const { return !normalized_[part]; }

  // `rows`, with any computed parts after its own columns. `columns` is where it has the key's.
  Keyed Apply(NodePtr rows, const std::vector<uint32_t>& columns) const;

  // The same for all rows of `input`, in a diff or a cogroup. They hold more copies of a key than a join
  // does, so rows that have to be sorted are held to the key limit.
  Keyed ApplyWithinLimit(const CommandInput& input, const std::vector<uint32_t>& columns) const;

 private:
  void PlanParts(const std::vector<const Schema*>& schemas, const Matching& matching);

  std::vector<std::vector<uint32_t>> columns_;
  std::vector<std::string> nulls_;
  std::vector<bool> normalized_;
  std::vector<bool> instants_;   // Such a part is normalized as AsInstantText does it.
  std::vector<bool> exponents_;  // In such a part, a text such as 1e-07 is a number.
  KeyForm form_;
};

}  // namespace tenon::plan
