#pragma once

#include "exec/table/table.h"
#include "storage/text/text_input.h"

namespace tenon {

// Delimited text, scanned by all workers. An empty field is null. Skipped and rejected rows are counted in
// the context's tally, under the input's name.
TablePtr MakeTextTable(TextInput input);

}  // namespace tenon
