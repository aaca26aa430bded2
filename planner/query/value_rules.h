#pragma once

// The typing rules of the command line's expressions. They take operands of any type, decide what text stands
// for, and leave the rest to Pig's operators and functions. Errors have no location: the caller adds it.

#include <string_view>

#include "exec/expr/operators.h"

namespace tenon::plan {

// `value` as an exact decimal. A float or a double gives the digits that are written for it.
ExprPtr NumberAny(const ExprPtr& value);

// Exact, unless an operand is a float or a double.
ExprPtr CalculateAny(Arithmetic operation, const ExprPtr& left, const ExprPtr& right);

// `value`, with a null for an empty string that was computed from delimited text. That has only one empty
// value, so whatever asks whether a value is missing must take `trim(x)` of a blank as it takes an empty
// field.
ExprPtr NullIfMissing(const ExprPtr& value);

// Text takes the type of what it meets. An empty field of delimited text is read as null, so a null equals
// '', except in the text of a typed file.
ExprPtr CompareAny(Comparison comparison, const ExprPtr& left, const ExprPtr& right);
ExprPtr InAny(const ExprPtr& value, const Exprs& candidates);

ExprPtr ConditionAny(const ExprPtr& value);

// False where `condition` is null.
ExprPtr IsTrue(const ExprPtr& condition);

// The branches of a conditional, all of one type. If any is text, all are, so that none is changed.
Exprs OfOneType(Exprs values);

// One of Pig's functions, by its name in any case, or one of the few that SQL users expect beside them.
ExprPtr CallAny(std::string_view name, const Exprs& arguments);

}  // namespace tenon::plan
