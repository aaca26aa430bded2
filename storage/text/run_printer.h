#pragma once

// Prints neighbouring columns as one column of pass-through text, for the scans that decode by column.

#include <span>
#include <string_view>
#include <vector>

#include "storage/data/buffer.h"
#include "storage/data/value.h"
#include "storage/text/dialect.h"

namespace tenon {

// One of the columns of a run.
struct RunColumn {
  const Value* cells = nullptr;
  Type type = Type::kBytes;

  // Its cells hold bytes that are printed as they are, and that have kCopySlack readable bytes after them.
  bool verbatim = false;
};

// Not thread-safe.
class RunPrinter {
 public:
  // Whether a column of `type` can be in a run. In a dialect without quoting, printing a value can fail, and
  // a row that is never written must not cause that error.
  static bool Takes(Type type, Dialect dialect);

  // Replaces each cell that is not null by its text in a run, which is verbatim.
  static void PrintInPlace(std::span<Value> cells, Dialect dialect, Arena& arena);

  // A cell for each row, which lasts until the next call.
  const Value* Build(std::span<const RunColumn> columns, size_t rows, Dialect dialect);

 private:
  enum class Way : uint8_t { kCopy16, kCopy64, kCopy, kField, kInteger, kDeclared };

  struct Piece {
    const Value* cells;
    Way way;
  };

  static void PrintRows(std::span<const Piece> pieces, Dialect dialect, char* to,
                        std::span<Value> lines) noexcept;

  std::vector<Piece> pieces_;
  std::vector<Value> cells_;
  Buffer text_;
};

}  // namespace tenon
