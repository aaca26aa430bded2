#pragma once

// Converts between the plain encoding of one leaf's values and cells. Every value has a fixed width, or else
// is a BYTE_ARRAY; a truth counts as one byte here.

#include <parquet/schema.h>

#include <span>
#include <string_view>

#include "storage/base/error.h"
#include "storage/data/buffer.h"
#include "storage/data/value.h"

namespace tenon::columnar {

// An INT96 that is read in microseconds has nanoseconds too.
class TooFineForMicros : public Error {
 public:
  explicit TooFineForMicros(Error error) : Error(std::move(error)) {}
};

// 0 for a BYTE_ARRAY.
size_t WidthOf(const parquet::ColumnDescriptor& leaf);

// The cell may view `bytes` or `arena`.
Value CellOfPlain(const parquet::ColumnDescriptor& leaf, const Field& field, std::string_view bytes,
                  Arena& arena);

// The same for values of a fixed width that lie end to end. No cell views them.
void CellsOfPlain(const parquet::ColumnDescriptor& leaf, const Field& field, const char* values,
                  std::span<Value> cells, Arena& arena);

// A BOOLEAN, INT32, INT64, FLOAT or DOUBLE, in the low bytes of a word.
uint64_t PlainWordOf(const Field& field, Value cell);

// A value of any other physical type. It may view `cell` or `arena`.
std::string_view PlainBytesOf(const parquet::ColumnDescriptor& leaf, const Field& field, Value cell,
                              Arena& arena);

}  // namespace tenon::columnar
