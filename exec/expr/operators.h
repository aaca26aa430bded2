#pragma once

// Pig's operators. Each builder applies Pig's typing rules, adds the implicit casts, and names its result as
// Pig does. It throws an Error with no location if the operands do not suit. Casts are in cast.h.

#include <string_view>

#include "exec/expr/cast.h"
#include "exec/expr/expr.h"

namespace tenon {

// A constant of a number type, from its digits with an optional '-' and no suffix. Throws if it does not fit.
ExprPtr NumberLiteral(Type type, std::string_view digits);

// (1, 'a'), {(1), (2)} and ['k'#1] of constants, as constants. A map's items alternate key and value.
ExprPtr NestedLiteral(Type type, const Exprs& items);

enum class Arithmetic : uint8_t { kAdd, kSubtract, kMultiply, kDivide, kRemainder };
ExprPtr Calculate(Arithmetic operation, const ExprPtr& left, const ExprPtr& right);
ExprPtr Negate(const ExprPtr& value);

enum class Comparison : uint8_t { kEqual, kNotEqual, kLess, kLessOrEqual, kGreater, kGreaterOrEqual };
ExprPtr Compare(Comparison comparison, const ExprPtr& left, const ExprPtr& right);
ExprPtr In(const ExprPtr& value, const Exprs& candidates);
ExprPtr IsNull(const ExprPtr& value);
ExprPtr Matches(const ExprPtr& text, const ExprPtr& pattern);

// `value` as a boolean, for FILTER and the like.
ExprPtr Condition(const ExprPtr& value);

// Three-valued. And and Or take one or more conditions: give a long chain as one list.
ExprPtr And(const Exprs& conditions);
ExprPtr Or(const Exprs& conditions);
ExprPtr Not(const ExprPtr& condition);

// `condition ? if_true : if_false`.
ExprPtr Bincond(const ExprPtr& condition, const ExprPtr& if_true, const ExprPtr& if_false);

// `CASE [subject] WHEN whens[i] THEN thens[i] ... [ELSE otherwise] END`. What is absent is a null pointer.
ExprPtr Case(const ExprPtr& subject, const Exprs& whens, const Exprs& thens, const ExprPtr& otherwise);

// `value.$1` or `value.($1, $0)`. One position of a tuple gives that field, and several give a tuple; a bag
// gives a bag; a bytearray is taken as a tuple. Where the fields are not known they are bytearrays, and
// positions past the end are null.
ExprPtr Project(const ExprPtr& value, std::vector<uint32_t> positions);

// `map#'key'`.
ExprPtr Lookup(const ExprPtr& map, std::string_view key);

// `(a, b)`, `{a, b}` and `[key, value]` of any expressions: TOTUPLE, TOBAG and TOMAP.
ExprPtr ToTuple(Exprs fields);
ExprPtr ToBag(Exprs items);
ExprPtr ToMap(Exprs keys_and_values);

}  // namespace tenon
