#pragma once

#include "exec/files/file_target.h"
#include "storage/io/stream.h"

namespace tenon {

// Writes `rows` to `out` in aligned columns, and returns their number. The first rows, at most a few MiB of
// them, set the widths; a later cell that is wider pushes the rest of its row aside. No value is cut short,
// and control characters are shown as escapes.
uint64_t WriteAlignedTable(Source& rows, const FileOutput& output, OutputStream& out, bool ordered);

}  // namespace tenon
