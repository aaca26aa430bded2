#pragma once

#include "storage/data/type.h"

namespace tenon {

// A writer that sees only nulls, or only empty lists, knows no type for them. This takes it from `known`.
void FillUnknownTypes(Field& field, const Field& known);

}  // namespace tenon
