// Takes its input as JSON lines, after a byte that chooses how to read them. They must give rows or an Error,
// and the same whether one thread reads them whole or several read them in tiny blocks. Each thread learns
// the layout of other lines, so this also compares the parser with the shortcut that a layout allows.

#include "storage/base/error.h"
#include "tests/support/reading.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using tenon::Type;
  static const tenon::test::ScratchFolder kFolder;
  if (size == 0) return 0;
  const std::string path = kFolder.Write("input", {reinterpret_cast<const char*>(data) + 1, size - 1});
  tenon::FileTableSpec file{.locations = {path}, .format = "jsonl"};
  if ((data[0] & 1) != 0) file.rejects_path = "";
  if ((data[0] & 2) != 0) file.options.pig_columns = {{"id", Type::kLong}, {"name", Type::kText}, {"rest"}};
  const size_t tiny_bytes = 3 + 9 * static_cast<size_t>(data[0] >> 5);
  TENON_CHECK(tenon::test::RowsOrError(file, 1, tenon::kMiB) ==
              tenon::test::RowsOrError(file, 2, tiny_bytes));
  return 0;
}
