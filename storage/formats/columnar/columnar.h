#pragma once

// Parquet, Arrow IPC and ORC. The work is done by the module in modules/columnar/, which these calls load.

#include <memory>
#include <string_view>

#include "storage/data/buffer.h"
#include "storage/data/value.h"
#include "storage/formats/format.h"

namespace tenon {

// How Arrow IPC starts, in its two forms.
inline constexpr std::string_view kArrowFileMark = "ARROW1";
inline constexpr std::string_view kArrowStreamMark = "\xff\xff\xff\xff";

// The pages of the module's libraries that reading makes resident, and likewise writing.
inline constexpr size_t kColumnarLibraryBytes = 6 * kMiB;

// Gives `cell`, which is not null, as it would come back from a typed file that has it in the column `field`.
// The result is null if that column cannot hold the cell as it is, or if there is no telling.
using CellFitter = Value (*)(const Field& field, Value cell, Arena& arena);

struct ColumnarModule {
  std::unique_ptr<FormatReader> (*open_parquet)(ReadRequest request);
  std::unique_ptr<FormatReader> (*open_arrow)(ReadRequest request);
  std::unique_ptr<FormatReader> (*open_orc)(ReadRequest request);
  std::unique_ptr<GroupWriter> (*open_parquet_writer)(const Schema& schema);
  std::unique_ptr<GroupWriter> (*open_arrow_writer)(const Schema& schema, bool as_stream);
  CellFitter fit_cell;
};

CellFitter LoadCellFitter();

// The entries of the registry.
Format ParquetFormat();
Format ArrowFormat();
Format OrcFormat();

}  // namespace tenon
