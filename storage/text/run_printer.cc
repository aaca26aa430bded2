// The text is built column by column, in loops with no branch to mispredict: each row has its own room with
// slack after it, so a cell is one wide copy whose excess the next cell writes over.

#include "storage/text/run_printer.h"

#include <algorithm>
#include <cstring>

#include "storage/text/declared_type.h"
#include "storage/text/field_text.h"
#include "storage/text/java_number.h"

namespace tenon {
namespace {

constexpr size_t kRowsPerStripe = 64;  // Their text stays in the nearest cache from one column to the next.

// Adds each cell and a delimiter to its row. `put` writes one that is not null.
template <typename Put>
void AppendToRows(std::span<const Value> cells, char delimiter, char** ends, Put put) {
  for (const Value cell : cells) {
    *ends = Store(cell.is_null() ? *ends : put(*ends, cell), delimiter);
    ++ends;
  }
}

char* PutVerbatim(char* to, Value cell) {
  constexpr size_t kStride = 16;
  const std::string_view text = cell.bytes();
  std::memcpy(to, text.data(), kStride);
  if (text.size() > kStride) {
    if (text.size() <= 3 * kStride) {
      std::memcpy(to + kStride, text.data() + kStride, 2 * kStride);
    } else {
      std::memcpy(to, text.data(), text.size());
    }
  }
  return to + text.size();
}

bool IsWhole(Type type) { return type == Type::kInt || type == Type::kLong; }

}  // namespace

bool RunPrinter::Takes(Type type, Dialect dialect) {
  if (dialect.quoting == Quoting::kNone || IsNested(type)) return false;
  if (IsString(type)) return dialect.quoting == Quoting::kRfc4180;
  return PrintsPlainly(type, dialect.delimiter) || (dialect.declared && DeclaredArePlain(dialect.delimiter));
}

void RunPrinter::PrintInPlace(std::span<Value> cells, Dialect dialect, Arena& arena) {
  for (Value& cell : cells) {
    if (cell.is_null()) continue;
    const bool text = HoldsBytes(cell.type());
    char* const start = arena.Allocate(text ? QuotedRoom(cell.bytes().size()) : kMaxDeclaredChars);
    char* const end = text ? TryPutField(start, cell.bytes(), dialect) : PutDeclared(start, cell);
    arena.Trim(end);
    cell = Value::Bytes({start, end});
  }
}

[[gnu::flatten]] const Value* RunPrinter::Build(std::span<const RunColumn> columns, size_t rows,
                                                Dialect dialect) {
  size_t fixed_bytes = columns.size() + kCopySlack;
  starts_.assign(rows, 0);
  size_t* const starts = starts_.data();
  for (const auto [cells, type, verbatim] : columns) {
    if (verbatim) {
      for (size_t row = 0; row < rows; ++row) starts[row] += cells[row].bytes().size();
    } else if (HoldsBytes(type)) {
      for (size_t row = 0; row < rows; ++row) starts[row] += QuotedRoom(cells[row].bytes().size());
    } else {
      fixed_bytes += IsWhole(type) ? sizeof("-9223372036854775808") : kMaxDeclaredChars;
    }
  }
  size_t bytes = 0;
  for (size_t row = 0; row < rows; ++row) bytes += std::exchange(starts[row], bytes) + fixed_bytes;
  char* const text = text_.Ensure(bytes);
  ends_.resize(rows);
  char** const ends = ends_.data();
  for (size_t row = 0; row < rows; ++row) ends[row] = text + starts[row];

  for (size_t done = 0; done < rows; done += kRowsPerStripe) {
    for (const RunColumn& column : columns) {
      const auto append = [&](auto put) {
        AppendToRows({column.cells + done, std::min(kRowsPerStripe, rows - done)}, dialect.delimiter,
                     ends + done, put);
      };
      if (column.verbatim) {
        append([](char* to, Value cell) { return PutVerbatim(to, cell); });
      } else if (HoldsBytes(column.type)) {
        append([=](char* to, Value cell) { return TryPutField(to, cell.bytes(), dialect); });
      } else if (IsWhole(column.type)) {
        append([](char* to, Value cell) { return PutJavaLong(to, cell.integer()); });
      } else {
        append([](char* to, Value cell) { return PutDeclared(to, cell); });
      }
    }
  }
  cells_.resize(std::max(cells_.size(), rows));
  for (size_t row = 0; row < rows; ++row) cells_[row] = Value::Bytes({text + starts[row], ends[row] - 1});
  return cells_.data();
}

}  // namespace tenon
