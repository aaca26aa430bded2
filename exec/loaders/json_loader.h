#pragma once

#include "exec/loaders/line_table.h"

namespace tenon {

// Pig's JsonLoader. Each line is an object whose values fill `schema` by position, whatever their keys. From
// a value that does not fit on, the row's fields are null.
LineLoader JsonLineLoader(const Schema& schema);

}  // namespace tenon
