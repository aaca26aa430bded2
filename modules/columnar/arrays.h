#pragma once

// Arrow's arrays as cells, and back.

#include <arrow/type_fwd.h>

#include <span>

#include "storage/data/buffer.h"
#include "storage/data/value.h"

namespace tenon::columnar {

// Fills `cells` from the row `first` on. The array has been validated in full, and `field` is what FieldsOf
// made of its type. The cells view the array or `arena`.
void ReadArray(const arrow::Array& array, const Field& field, int64_t first, std::span<Value> cells,
               Arena& arena);

// `builder` is of the type that ArrowSchemaOf gives `field`. `arena` is scratch space.
void AppendCells(arrow::ArrayBuilder& builder, const Field& field, std::span<const Value> cells,
                 Arena& arena);

}  // namespace tenon::columnar
