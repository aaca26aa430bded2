#include "tests/support/reading.h"

#include "storage/base/error.h"

namespace tenon::test {

std::optional<Rows> RowsOrError(const FileTableSpec& files, size_t threads, size_t block_bytes) {
  Settings settings = RoomySettings();
  settings.threads = threads;
  settings.text_block_bytes = block_bytes;
  Context context(settings);
  try {
    const TablePtr table = OpenFileTable(context, files);
    return Collect(*table->Scan(context, WholeScan(table->schema().size())));
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace tenon::test
