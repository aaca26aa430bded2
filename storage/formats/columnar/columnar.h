#pragma once

// Parquet, Arrow IPC and ORC. The work is done by the module in modules/columnar/, which these calls load.

#include <memory>
#include <string_view>

#include "storage/formats/format.h"

namespace tenon {

// How Arrow IPC starts, in its two forms.
inline constexpr std::string_view kArrowFileMark = "ARROW1";
inline constexpr std::string_view kArrowStreamMark = "\xff\xff\xff\xff";

// The pages of the module's libraries that reading makes resident, and likewise writing.
inline constexpr size_t kColumnarLibraryBytes = 6 * kMiB;

struct ColumnarModule {
  std::unique_ptr<FormatReader> (*open_parquet)(ReadRequest request);
  std::unique_ptr<FormatReader> (*open_arrow)(ReadRequest request);
  std::unique_ptr<FormatReader> (*open_orc)(ReadRequest request);
  std::unique_ptr<GroupWriter> (*open_parquet_writer)(const Schema& schema);
  std::unique_ptr<GroupWriter> (*open_arrow_writer)(const Schema& schema, bool as_stream);
};

// The entries of the registry.
Format ParquetFormat();
Format ArrowFormat();
Format OrcFormat();

}  // namespace tenon
