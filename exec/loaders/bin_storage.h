#pragma once

// BinStorage: rows that keep their values' types, for one script to hand to another. The format is tenon's
// own.

#include "exec/loaders/folder_target.h"
#include "exec/loaders/line_table.h"

namespace tenon {

// Without its columns, which must be kBytes: each cell has the type that it was stored with.
LineLoader BinStorageLoader();

Storer BinStorageStorer(bool whole_tuples);

}  // namespace tenon
