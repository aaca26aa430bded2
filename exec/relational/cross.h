#pragma once

#include "exec/runtime/context.h"
#include "exec/runtime/source.h"

namespace tenon {

struct CrossInput {
  SourcePtr rows;
  size_t width = 0;
};

// Every pair of a row of `left` and a row of `right`. One of them streams past the other, which is kept in
// `memory_bytes` and on disk: the left if `keep_left`.
SourcePtr CrossRows(Context& context, CrossInput left, CrossInput right, bool keep_left, size_t memory_bytes);

}  // namespace tenon
