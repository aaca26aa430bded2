#pragma once

#include "exec/expr/row_kernel.h"

namespace tenon {

// Prints to in.work.text what java.util.Formatter makes of the format in[0] and the arguments after it, none
// of them null. Throws an Error if the format is malformed, or does not suit an argument.
void PrintJavaFormat(Arguments in);

}  // namespace tenon
