#pragma once

// Parquet, Arrow IPC and ORC. The work is done by the module in modules/columnar/, which these calls load.

#include <memory>

#include "storage/formats/format.h"

namespace tenon {

struct ColumnarModule {
  std::unique_ptr<FormatReader> (*open_parquet)(ReadRequest request);
  FormatWriter (*make_parquet_writer)(const WriteOptions& options, const Schema& schema);
};

// The entries of the registry.
Format ParquetFormat();
Format ArrowFormat();
Format OrcFormat();

}  // namespace tenon
