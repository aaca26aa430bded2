#pragma once

// A relation with no schema is one column of tuples, each as wide as it happens to be. These expressions take
// such tuples apart and put them together.

#include <vector>

#include "exec/expr/expr.h"

namespace tenon::pig {

// One field; or, if `open`, a tuple that stands for however many fields it has.
struct Part {
  ExprPtr value;
  bool open = false;
};

// One tuple of all the parts' fields. An open part that is null counts as one null field.
ExprPtr Spliced(const std::vector<Part>& parts);

// A tuple of the fields of `tuple` from `first` on.
ExprPtr FieldsFrom(const ExprPtr& tuple, uint32_t first);

// TOBAG of the fields of `tuple`.
ExprPtr BagOfFields(const ExprPtr& tuple);

// A bag that flattens as the untyped `value` would, whether that holds a bag, a tuple or neither.
ExprPtr AsBag(const ExprPtr& value);

}  // namespace tenon::pig
