// The text is built row by row. Each column first gets one way to put all of its cells, so the loop has no
// branch to mispredict: a usual cell is one wide copy, whose excess the next cell writes over.

#include "storage/text/run_printer.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "storage/base/cpu.h"
#include "storage/base/digits.h"
#include "storage/text/declared_type.h"
#include "storage/text/field_text.h"
#include "storage/text/java_number.h"

namespace tenon {
namespace {

struct TextSizes {
  size_t total = 0;
  size_t longest = 0;
};

TENON_VECTORIZED TextSizes SizesOf(std::span<const Value> cells) noexcept {
  TextSizes sizes;
  for (const Value& cell : cells) {
    sizes.total += cell.bytes().size();
    sizes.longest = std::max(sizes.longest, cell.bytes().size());
  }
  return sizes;
}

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

const Value* RunPrinter::Build(std::span<const RunColumn> columns, size_t rows, Dialect dialect) {
  size_t bytes = rows * columns.size();
  pieces_.clear();
  for (const auto [cells, type, verbatim] : columns) {
    Way way = type == Type::kInt || type == Type::kLong ? Way::kInteger : Way::kDeclared;
    if (verbatim || HoldsBytes(type)) {
      const auto [total, longest] = SizesOf({cells, rows});
      way = !verbatim       ? Way::kField
            : longest <= 16 ? Way::kCopy16
            : longest <= 64 ? Way::kCopy64
                            : Way::kCopy;
      bytes += verbatim ? total : 2 * total + rows * QuotedRoom(0);
    } else {
      bytes += rows * (way == Way::kInteger ? sizeof("-9223372036854775808") : kMaxDeclaredChars);
    }
    pieces_.push_back({cells, way});
  }
  cells_.resize(std::max(cells_.size(), rows));
  PrintRows(pieces_, dialect, text_.Ensure(bytes), {cells_.data(), rows});
  return cells_.data();
}

TENON_TUNED void RunPrinter::PrintRows(std::span<const Piece> pieces, Dialect dialect, char* to,
                                       std::span<Value> lines) noexcept {
  for (size_t row = 0; row < lines.size(); ++row) {
    const char* const start = to;
    for (const auto [cells, way] : pieces) {
      const Value cell = cells[row];
      const std::string_view text = cell.bytes();
      if (cell.is_null()) [[unlikely]] {
      } else if (way == Way::kCopy16) [[likely]] {
        std::memcpy(std::exchange(to, to + text.size()), text.data(), 16);
      } else if (way == Way::kCopy64) {
        std::memcpy(std::exchange(to, to + text.size()), text.data(), 64);
      } else if (way == Way::kField) {
        to = TryPutField(to, text, dialect);
      } else if (way == Way::kInteger) {
        const auto size = static_cast<uint64_t>(cell.integer());
        to = size < kEightDigits ? PutFewDigits(to, size) : PutJavaLong(to, cell.integer());
      } else {
        to = way == Way::kCopy ? CopyWide(to, text) : PutDeclared(to, cell);
      }
      *to++ = dialect.delimiter;
    }
    lines[row] = Value::Bytes({start, to - 1});
  }
}

}  // namespace tenon
