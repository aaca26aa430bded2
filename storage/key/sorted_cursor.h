#pragma once

#include <string_view>

#include "storage/data/batch.h"

namespace tenon {

// Rows with their encoded keys.
struct KeyedBatch {
  const std::string_view* keys = nullptr;
  Batch batch;
};

// Reads rows in key order. Not thread-safe.
class SortedCursor {
 public:
  virtual ~SortedCursor() = default;

  // The next rows, or none at the end. They last until the next call. A key's rows may span many batches.
  virtual KeyedBatch Next() = 0;

  // Says that rows with keys below `key` are of no use, so that Next may leave some of them out.
  virtual void SkipTo(std::string_view /*key*/) {}
};

}  // namespace tenon
