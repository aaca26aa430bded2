#include "storage/formats/columnar/columnar.h"

#include <algorithm>

#include "storage/base/error.h"
#include "storage/base/module.h"

namespace tenon {
namespace {

constexpr size_t kParquetGroupBytes = 32 * kMiB;
constexpr size_t kArrowGroupBytes = 4 * kMiB;

const ColumnarModule& Columnar(std::string_view needed_for) {
  return LoadModule<ColumnarModule>("columnar", needed_for);
}

// A header of delimited text may start with the same letters, as ORCID does, but has no control characters.
bool IsBinaryAfter(std::string_view mark, std::string_view start) {
  return start.starts_with(mark) && std::ranges::any_of(start, [](char c) {
           return static_cast<uint8_t>(c) < ' ' && c != '\t' && c != '\n' && c != '\r';
         });
}

FormatWriter WriterOfGroups(const WriteOptions& options, GroupFormat format) {
  if (options.whole_tuples || format.schema.empty())
    throw Error("this format needs to know the columns of the rows")
        .Help("give the relation a schema with AS");
  return {.groups = std::move(format)};
}

FormatWriter MakeParquetWriter(const WriteOptions& options, const Schema& schema) {
  return WriterOfGroups(
      options, GroupFormat{schema, Columnar("write Parquet").open_parquet_writer, kParquetGroupBytes});
}

FormatWriter MakeArrowWriter(const WriteOptions& options, const Schema& schema) {
  const auto open = [&module = Columnar("write Arrow IPC"), as_stream = options.streamed](
                        const Schema& sized) { return module.open_arrow_writer(sized, as_stream); };
  return WriterOfGroups(options, GroupFormat{schema, open, kArrowGroupBytes});
}

}  // namespace

CellFitter LoadCellFitter() { return Columnar("add rows to a column from a typed file").fit_cell; }

Format ParquetFormat() {
  return {
      .name = "parquet",
      .extensions = {".parquet", ".pq"},
      .open = [](ReadRequest request) { return Columnar("read Parquet").open_parquet(std::move(request)); },
      .make_writer = MakeParquetWriter,
      .writer_bytes = kColumnarLibraryBytes,
      .group_bytes = kParquetGroupBytes,
      .recognizes =
          [](std::string_view start) {
            return IsBinaryAfter("PAR1", start) || IsBinaryAfter("PARE", start);
          }};
}

Format ArrowFormat() {
  return {
      .name = "arrow",
      .extensions = {".arrow", ".arrows", ".feather", ".ipc"},
      .signature = kArrowStreamMark,
      .open = [](ReadRequest request) { return Columnar("read Arrow IPC").open_arrow(std::move(request)); },
      .make_writer = MakeArrowWriter,
      .writer_bytes = kColumnarLibraryBytes,
      .group_bytes = kArrowGroupBytes,
      .recognizes = [](std::string_view start) { return IsBinaryAfter(kArrowFileMark, start); }};
}

Format OrcFormat() {
  return {.name = "orc",
          .extensions = {".orc"},
          .open = [](ReadRequest request) { return Columnar("read ORC").open_orc(std::move(request)); },
          .recognizes = [](std::string_view start) { return IsBinaryAfter("ORC", start); }};
}

}  // namespace tenon
