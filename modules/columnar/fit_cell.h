#pragma once

#include "storage/formats/columnar/columnar.h"

namespace tenon::columnar {

// The module's CellFitter.
Value FitCell(const Field& field, Value cell, Arena& arena);

}  // namespace tenon::columnar
