#pragma once

// Pig's casts, and its rules for where they are implied. Errors have no location: the caller adds it.

#include <optional>

#include "exec/expr/expr.h"

namespace tenon {

// Whether nothing is known of such a value, so that it takes whatever type is needed.
constexpr bool IsUntyped(Type type) { return type == Type::kBytes || type == Type::kNull; }

// `(type)value`, with the type and children of `to`. It keeps the name of `value`, and adds no work where the
// types already agree. A value that cannot be converted becomes null, and counts in the job's warnings under
// the name of its field. Throws if Pig has no such cast.
//
// A date becomes the start of that day in the job's zone, and a datetime the day that it shows in its own.
ExprPtr Cast(const ExprPtr& value, const Field& to);
ExprPtr Cast(const ExprPtr& value, Type to);

// The type that both can be cast to implicitly, named as `a` is: the wider of two numbers, or the other's
// type for a bytearray or a null. Tuples, bags and maps merge field by field, and lose their children if
// they differ in number. Nothing if there is none, as for int and chararray, or for nested values of typed
// files whose parts have other names.
std::optional<Field> CommonField(const Field& a, const Field& b);

// A field's type as a script would write it, for messages: "int", "bag{(int,chararray)}".
std::string DescribeType(const Field& field);

}  // namespace tenon
