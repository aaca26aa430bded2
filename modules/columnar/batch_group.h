#pragma once

#include <arrow/record_batch.h>

#include <memory>

#include "modules/columnar/columnar_file.h"

namespace tenon::columnar {

// A group whose rows come as Arrow's record batches.
class BatchGroup : public RowGroup {
 public:
  BatchGroup(const Schema& schema, const Selection& selection) : schema_(schema), selection_(selection) {}

  size_t Decode(size_t most_rows, std::span<DecodedColumn> columns, Arena& arena) final;

 protected:
  // Rows of the selected columns, which have been validated in full.
  struct Rows {
    arrow::ArrayVector columns;
    int64_t first = 0;
    int64_t end = 0;
  };

  // Returns false at the end of the group.
  virtual bool NextRows(Rows& rows) = 0;

  // All the rows of `batch`, which has just the selected columns.
  Rows AllOf(const arrow::RecordBatch& batch) const;

  const Selection& selection() const { return selection_; }

 private:
  const Schema& schema_;
  const Selection& selection_;
  Rows rows_;
};

// Arrow's readers are not thread-safe, and slow to open. So a group borrows one that is idle, if there is
// any.
template <typename Reader>
class IdleReaders {
 public:
  std::shared_ptr<Reader> Take() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return nullptr;
    std::shared_ptr<Reader> reader = std::move(idle_.back());
    idle_.pop_back();
    return reader;
  }

  void Give(std::shared_ptr<Reader> reader) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(reader));
  }

 private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<Reader>> idle_;
};

}  // namespace tenon::columnar
