#pragma once

// Piggybank's commonest functions that have no equal among the built-in ones. Their names are given from
// org.apache.pig.piggybank.evaluation on.

#include <span>
#include <string>

#include "exec/functions/builtin.h"

namespace tenon {

// These are parts of PiggybankFunctions.
std::span<const Builtin> IsoFunctions();
std::span<const Builtin> WindowFunctions();

// The row that piggybank's RegExLoader makes of a line: a tuple with a bytearray for each group of the first
// match. It is null if there is none, and the job's warnings count those lines. Throws if the pattern is
// faulty.
ExprPtr GroupsOfLine(ExprPtr line, const std::string& pattern);

}  // namespace tenon
