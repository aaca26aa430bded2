#pragma once

// What a cast does to values. cast.h decides which casts there are.

#include <memory>
#include <string>

#include "exec/expr/expr.h"

namespace tenon {

// Converts its one argument to the type of `to`, going by each cell's own type, since an untyped column may
// hold any. What fails becomes null, and counts in the job's warnings under `subject`. Only a time
// that is outside the range of a timestamp type throws an Error.
std::unique_ptr<Kernel> NewConverter(Field to, std::string subject, Context& context);

// What the warnings of a call of a cast name as their subject.
std::string SubjectOfCast(const Expr& cast);

}  // namespace tenon
