// Takes its input as a zip archive of delimited files, which must give rows or an Error. It must give the
// same whether one thread reads it or several do.

#include "storage/base/error.h"
#include "tests/support/reading.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const tenon::test::ScratchFolder kFolder;
  const tenon::FileTableSpec file{
      .locations = {kFolder.Write("input.zip", {reinterpret_cast<const char*>(data), size})},
      .format = "csv"};
  TENON_CHECK(tenon::test::RowsOrError(file, 1, tenon::kMiB) == tenon::test::RowsOrError(file, 2, 100));
  return 0;
}
