#pragma once

// How the command line treats text of no declared type: its order, its empty value, and its conversion.
//
// The order puts the empty string first, then numbers by value, and then all other text by its bytes.

#include "exec/expr/operators.h"

namespace tenon {

// `value`, or null if it is empty text.
ExprPtr NullIfEmpty(const ExprPtr& value);

// Any value as the text that is written for it.
ExprPtr AsText(const ExprPtr& value);

// One text for each instant, whether `value` gives it as a date, a time of any unit, or text in any zone.
// Other values stay as they are.
ExprPtr AsInstantText(const ExprPtr& value);

// `text`, with a number such as 1e-07 spelt out as 0.0000001, and inf or nan spelt as a double is written.
// Other texts stay as they are.
ExprPtr WithoutExponent(const ExprPtr& text);

// `text` read as --types reads a column of `type`. Text that does not fit throws UnfitValue.
ExprPtr AsDeclared(const ExprPtr& text, Type type);

// True if `text` cannot be converted to `type`, would become null, or would lose zeros at its start. Else
// null.
ExprPtr Misfits(const ExprPtr& text, Type type);

// Compares two texts by the order. It is null if either is null.
ExprPtr CompareInOrder(Comparison comparison, const ExprPtr& left, const ExprPtr& right);

// Bytes that sort as `text` does. A null comes last if the key is sorted in the given direction.
ExprPtr OrderKey(const ExprPtr& text, bool descending);

// A chararray that sorts as `text` does, or null if that is null; and the text again, from such a value.
// With MIN or MAX between them, they find the least or the greatest text.
ExprPtr WithOrder(const ExprPtr& text);
ExprPtr WithoutOrder(const ExprPtr& ordered);

// The regular expression for a pattern of SQL's LIKE, in which \ makes the next character plain.
ExprPtr LikeToRegex(const ExprPtr& pattern, bool ignore_case);

}  // namespace tenon
