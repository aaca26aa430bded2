#pragma once

#include <cstdint>
#include <vector>

#include "exec/runtime/executor.h"
#include "storage/data/batch.h"
#include "storage/data/buffer.h"
#include "storage/data/type.h"
#include "storage/formats/columnar/columnar.h"

namespace tenon {

// Gives rows as the store keeps them, which is as a delimited file would: an empty string is a null, and
// whatever Pig has put in an untyped column is text. So keys match alike, wherever they came from. A
// column from a typed file stays as it is.
class StorableRows {
 public:
  // In `columns`, this stands for a column that the rows lack, and which is null.
  static constexpr uint32_t kMissing = UINT32_MAX;

  // The results have the columns `stored`. `columns` says where each of those is in the rows. Those of
  // `stored` that `fitted` lists have an exact type that the rows do not vouch for. Their cells are given the
  // form that it has, and one that it cannot hold throws an Error.
  StorableRows(const Executor& executor, const Schema& stored, std::vector<uint32_t> columns,
               std::vector<uint32_t> fitted = {});

  // The result lasts until the worker's next call.
  Batch Of(const Worker& worker, const Batch& batch);

 private:
  struct LocalState {
    std::vector<const Value*> columns;
    std::vector<Value> nulls;
    BatchBuffer cells;
    Arena text;
  };

  bool Storable(const Batch& batch) const;
  Batch Mend(const Batch& batch, LocalState& local) const;
  Value Fitted(const Field& field, Value cell, Arena& arena) const;

  Schema stored_;
  std::vector<uint32_t> columns_;
  std::vector<uint32_t> fitted_;
  CellFitter fit_;
  PerWorker<LocalState> locals_;
};

}  // namespace tenon
