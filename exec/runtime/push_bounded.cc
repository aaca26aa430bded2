#include "exec/runtime/push_bounded.h"

#include <vector>

#include "storage/base/bytes.h"
#include "storage/base/cpu.h"

namespace tenon {
namespace {

constexpr size_t kMostBytes = 512 * kKiB;

size_t BytesOf(Value value) { return HoldsBytes(value.type()) ? value.bytes().size() : 0; }

// A datetime's offset passes for a size here, which only sends its batch the careful way.
TENON_VECTORIZED size_t BytesAtMost(const Batch& batch) noexcept {
  size_t bytes = 0;
  for (size_t column = 0; column < batch.columns.size(); ++column) {
    for (const Value& value : batch.column(column)) bytes += value.bytes().size();
  }
  return bytes;
}

}  // namespace

Demand PushBounded(Worker& worker, const Batch& batch, Consumer out) {
  if (BytesAtMost(batch) <= kMostBytes) [[likely]]
    return out(worker, batch);

  std::vector<const Value*> columns;
  for (size_t first = 0, end = 0; first < batch.rows; first = end) {
    for (size_t bytes = 0; end < batch.rows && bytes < kMostBytes; ++end) {
      for (const Value* column : batch.columns) bytes += BytesOf(column[end]);
    }
    if (out(worker, Slice(batch, first, end - first, columns)) == Demand::kEnough) return Demand::kEnough;
  }
  return Demand::kMore;
}

}  // namespace tenon
