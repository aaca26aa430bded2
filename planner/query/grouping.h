#pragma once

// The groups of --group-by, and the aggregates that expressions ask of them.

#include <optional>
#include <string_view>
#include <vector>

#include "exec/functions/aggregate.h"
#include "planner/logical/node.h"

namespace tenon::plan {

// The aggregate that `name` is in any case, if it is one.
std::optional<Aggregate::Kind> AggregateNamed(std::string_view name);

// Expressions are first bound over the input's columns. There an aggregate stands as a further column, past
// the input's last. OverGroups then moves such an expression to the columns of Plan.
class Grouping {
 public:
  explicit Grouping(size_t input_width) : input_width_(static_cast<uint32_t>(input_width)) {}

  // Whether there is neither a key nor an aggregate, so that the rows stay as they are.
  bool empty() const { return keys_.empty() && measures_.empty(); }

  void AddKey(ExprPtr key) { keys_.push_back(std::move(key)); }

  // An aggregate of the values that are not null. Sums are exact, and text is ordered as --sort-by orders
  // it.
  ExprPtr Add(Aggregate::Kind kind, const ExprPtr& argument, bool distinct = false);
  ExprPtr CountRows();

  // A row for each key; or, if there are no keys, one row, even for no input.
  NodePtr Plan(const NodePtr& input) const;

  // Throws Error if `expr` reads a column other than through a key or an aggregate.
  ExprPtr OverGroups(const ExprPtr& expr) const;

 private:
  struct Wanted {
    Aggregate::Kind kind;
    ExprPtr value;
    bool distinct;
    Field result;
  };

  ExprPtr Measured(Aggregate::Kind kind, const ExprPtr& value, bool distinct);
  NodePtr Branches(const NodePtr& rows) const;

  uint32_t input_width_;
  Exprs keys_;
  std::vector<Wanted> measures_;
};

}  // namespace tenon::plan
