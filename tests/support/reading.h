#pragma once

#include <optional>

#include "exec/scan/file_table.h"
#include "tests/support/rows.h"

namespace tenon::test {

// All rows of the files, in order; or nothing if reading them is an Error.
std::optional<Rows> RowsOrError(const FileTableSpec& files, size_t threads, size_t block_bytes);

}  // namespace tenon::test
