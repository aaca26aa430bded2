#include "modules/columnar/batch_group.h"

#include <arrow/array/array_base.h>

#include <algorithm>

#include "modules/columnar/arrays.h"
#include "storage/base/wire.h"

namespace tenon::columnar {

size_t BatchGroup::Decode(size_t most_rows, std::span<DecodedColumn> columns, Arena& arena) {
  while (rows_.first == rows_.end) {
    rows_ = {};
    if (!NextRows(rows_)) return 0;
  }
  const size_t rows = std::min(most_rows, static_cast<size_t>(rows_.end - rows_.first));
  for (size_t i = 0; i < columns.size(); ++i)
    ReadArray(*rows_.columns[i], schema_[selection_.columns[i].column], rows_.first, {columns[i].cells, rows},
              arena);
  rows_.first += static_cast<int64_t>(rows);
  return rows;
}

BatchGroup::Rows BatchGroup::AllOf(const arrow::RecordBatch& batch) const {
  Require(batch.num_rows() >= 0 && batch.num_columns() >= std::ssize(selection_.columns),
          "a batch has the wrong shape");
  Check(batch.ValidateFull());
  return {batch.columns(), 0, batch.num_rows()};
}

}  // namespace tenon::columnar
