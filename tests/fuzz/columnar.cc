// Takes its input as a file of Parquet, ORC or Arrow IPC, which must give rows or an Error. It is read twice:
// whole, and in several splits with its pages streamed. Where both give rows, those must be the same.

#include <algorithm>
#include <optional>

#include "exec/scan/file_table.h"
#include "storage/base/error.h"
#include "tests/support/rows.h"

namespace tenon {
namespace {

std::optional<test::Rows> ReadColumnar(const FileTableSpec& file, size_t block_bytes, uint32_t splits) {
  constexpr uint64_t kMostRows = 100'000;  // A few bytes can stand for any number.
  Settings settings = test::RoomySettings();
  settings.threads = 1;
  settings.text_block_bytes = block_bytes;
  Context context(settings);
  try {
    const TablePtr table = OpenFileTable(context, file);
    if (table->estimate().value_or(Estimate()).rows > kMostRows) return std::nullopt;
    ScanSpec spec = WholeScan(table->schema().size());
    test::Rows rows;
    for (uint32_t split = 0; split < splits; ++split) {
      spec.split = {split, splits};
      std::ranges::move(test::Collect(*table->Scan(context, spec)), std::back_inserter(rows));
    }
    std::ranges::sort(rows);  // A footer may list its groups in any order.
    return rows;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace
}  // namespace tenon

// The program's memory guard refuses a part that claims a huge size. Here a sanitizer's allocator does.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const char* __asan_default_options() {
  return "allocator_may_return_null=1:max_allocation_size_mb=256";
}
extern "C" const char* __tsan_default_options() { return "allocator_may_return_null=1"; }
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const tenon::test::ScratchFolder kFolder;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const tenon::FileTableSpec file{.locations = {kFolder.Write("input", bytes)},
                                  .format = bytes.starts_with('P')   ? "parquet"
                                            : bytes.starts_with('O') ? "orc"
                                                                     : "arrow"};
  const auto whole = tenon::ReadColumnar(file, tenon::kMiB, 1);
  const auto in_pieces = tenon::ReadColumnar(file, 1, 5);
  TENON_CHECK(!whole || !in_pieces || whole == in_pieces);
  return 0;
}
