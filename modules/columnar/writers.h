#pragma once

#include <memory>

#include "storage/formats/writer.h"

namespace tenon::columnar {

// In `schema`, each big number has an exact type. A writer writes nothing before its first group or its end,
// and a file that is not finished lacks its footer or its end-of-stream marker.
std::unique_ptr<GroupWriter> OpenParquetWriter(const Schema& schema);
std::unique_ptr<GroupWriter> OpenIpcWriter(const Schema& schema, bool as_stream);

}  // namespace tenon::columnar
