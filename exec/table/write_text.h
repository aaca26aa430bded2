#pragma once

#include "exec/runtime/context.h"
#include "exec/runtime/source.h"
#include "storage/io/stream.h"
#include "storage/text/text_buffer.h"

namespace tenon {

// Prints `rows` on all workers and writes them to `out`, never one worker's line inside another's, and in the
// order of their morsels if `ordered`. Returns the number of rows.
uint64_t WriteText(Context& context, Source& rows, const RowFormat& format, OutputStream& out, bool ordered);

}  // namespace tenon
