#pragma once

#include <parquet/metadata.h>

#include <span>

#include "storage/key/key.h"

namespace tenon::columnar {

// Whether, by its statistics, a chunk of a column that is not nested may have a value whose key is in one of
// `ranges`. A null is in none.
bool MayHoldAny(const parquet::ColumnChunkMetaData& chunk, const parquet::ColumnDescriptor& leaf,
                const Field& field, std::span<const KeyRange> ranges);

// About what the chunk's values take as text.
uint64_t TextBytesOf(const parquet::ColumnChunkMetaData& chunk, const Field& field);

}  // namespace tenon::columnar
