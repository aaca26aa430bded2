#pragma once

#include <string>
#include <vector>

#include "planner/logical/node.h"

namespace tenon::plan {

struct CogroupSide {
  std::string name;  // of its bag

  // Columns of this input. A computed key is a projection below. All sides' keys have the same types. With no
  // columns, all rows form one group, as in GROUP ALL; and no rows form none.
  std::vector<uint32_t> key;

  // The columns that make a tuple of its bag.
  std::vector<uint32_t> columns;

  bool inner = false;  // drop the groups in which its bag is empty

  // `columns` is one tuple column, and that is the bag's tuple: for rows that have no schema.
  bool whole_tuple = false;

  bool has_bag = true;  // else it only contributes keys, and the result has no column for it
};

struct CogroupOptions {
  std::vector<CogroupSide> sides;  // one for each input

  // Pig's rule: a key with a null part forms a separate group for each input, and each row whose lone key is
  // NaN forms a group. Otherwise such keys are like any other.
  bool nulls_apart = false;
};

// A row for each key, in key order: a column for each part of the key, with the first input's fields, then a
// bag for each input, with its rows in their order. A bag may be larger than memory.
NodePtr Cogroup(std::vector<NodePtr> inputs, CogroupOptions options);

class CogroupNode final : public Node {
 public:
  CogroupNode(const std::vector<NodePtr>& inputs, CogroupOptions options);

  const CogroupOptions& options() const { return options_; }
  size_t key_parts() const { return options_.sides.front().key.size(); }

  NodePtr WithInputs(std::vector<NodePtr> inputs) const override;
  std::string Describe() const override;
  Narrowed Narrow(const Needs& needs) const override;
  bool ordered() const override { return true; }
  Holding holding() const override { return Holding::kThenEmits; }
  SourcePtr Lower(Lowering& lowering) const override;

 private:
  CogroupOptions options_;
};

}  // namespace tenon::plan
