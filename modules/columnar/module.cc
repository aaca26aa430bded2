#include "modules/columnar/columnar_reader.h"
#include "modules/columnar/fit_cell.h"
#include "modules/columnar/writers.h"
#include "storage/formats/columnar/columnar.h"

namespace tenon {

extern "C" const ColumnarModule kTenonModule = {
    .open_parquet = [](ReadRequest request) { return OpenColumnar(columnar::kParquet, std::move(request)); },
    .open_arrow = [](ReadRequest request) { return OpenColumnar(columnar::kArrowIpc, std::move(request)); },
    .open_orc = [](ReadRequest request) { return OpenColumnar(columnar::kOrc, std::move(request)); },
    .open_parquet_writer = columnar::OpenParquetWriter,
    .open_arrow_writer = columnar::OpenIpcWriter,
    .fit_cell = columnar::FitCell};

}  // namespace tenon
