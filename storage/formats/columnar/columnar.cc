#include "storage/formats/columnar/columnar.h"

#include "storage/base/module.h"

namespace tenon {
namespace {

const ColumnarModule& Columnar(std::string_view needed_for) {
  return LoadModule<ColumnarModule>("columnar", needed_for);
}

}  // namespace

Format ParquetFormat() {
  return {
      .name = "parquet", .extensions = {".parquet"}, .signature = "PAR1", .open = [](ReadRequest request) {
        return Columnar("read Parquet").open_parquet(std::move(request));
      }};
}

Format ArrowFormat() {
  return {.name = "arrow", .extensions = {".arrow", ".feather"}, .signature = "ARROW1"};
}

Format OrcFormat() { return {.name = "orc", .extensions = {".orc"}}; }

}  // namespace tenon
