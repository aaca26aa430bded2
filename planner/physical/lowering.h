#pragma once

#include <string>
#include <vector>

#include "exec/runtime/context.h"
#include "exec/sort/sorted_input.h"
#include "planner/logical/node.h"

namespace tenon::plan {

// Turns one narrowed plan into running operators, shares the budget among them, and notes what it chose.
// Lowering may sample tables, but takes no row from a pipe.
class Lowering {
 public:
  Lowering(Context& context, const Node& root, bool target_holds_rows);

  Context& context() { return context_; }

  // What each operator that holds rows may use: the budget, over the most that hold rows at one time.
  size_t share_bytes() const { return share_bytes_; }

  SourcePtr Lower(const NodePtr& node);

  // The `columns` of `node` in the order of `key`, within `memory_bytes`: read as they lie if they are stored
  // that way, else sorted.
  SortedInputPtr LowerSorted(const NodePtr& node, const KeySpec& key, const std::vector<uint32_t>& columns,
                             size_t memory_bytes);

  // The slices of `node`, which must be those of a sliceable table. `key` and `columns` are renumbered to
  // match.
  std::vector<SourcePtr> LowerSlices(const NodePtr& node, KeySpec& key, std::vector<uint32_t>& columns,
                                     size_t count);

  // Tells the progress bar that an operator with `memory_bytes` is to hold about `bytes`.
  void ExpectSpill(uint64_t bytes, size_t memory_bytes);

  // Adds a line to the explanation, under the node being lowered.
  void Remark(std::string_view line);

  // The plan as an indented tree, with estimates and remarks.
  const std::string& explanation() const { return explanation_; }

 private:
  // Adds the node's line, and returns the depth of its inputs.
  size_t Announce(const Node& node);

  Context& context_;
  size_t share_bytes_;
  size_t depth_ = 0;
  std::string explanation_;
};

}  // namespace tenon::plan
