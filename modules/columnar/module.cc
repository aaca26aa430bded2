#include <arrow/config.h>

#include "storage/base/error.h"
#include "storage/formats/columnar/columnar.h"

namespace tenon {

extern "C" const ColumnarModule kTenonModule = {
    .open_parquet = [](ReadRequest request) -> std::unique_ptr<FormatReader> {
      throw Error("Arrow {} is loaded, but has no reader yet", arrow::GetBuildInfo().version_string)
          .At(request.name);
    }};

}  // namespace tenon
