#include "storage/formats/csv/row_lists.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "storage/base/cpu.h"

namespace tenon {
namespace {

TENON_VECTORIZED bool AreViews(std::span<const Value> cells, std::string_view text) noexcept {
  uint64_t others = 0;
  for (const Value& cell : cells) {
    const size_t size = cell.bytes().size();
    const uint64_t start = static_cast<uint64_t>(cell.integer()) - std::bit_cast<uint64_t>(text.data());
    others |=
        static_cast<uint64_t>(cell.type()) ^ static_cast<uint64_t>(size == 0 ? Type::kNull : Type::kBytes);
    others |= std::max(start, start + size) > text.size() ? 1 : 0;
  }
  return others == 0;
}

}  // namespace

bool OnlyViews(const Batch& batch, std::string_view text) {
  return !batch.columns.empty() && std::ranges::all_of(batch.columns, [&](const Value* column) {
    return AreViews({column, batch.rows}, text);
  });
}

void RowListWriter::Start(std::string_view text) {
  last_start_ = last_end_ = text.data();
  views_.clear();
  rows_.clear();
}

void RowListWriter::AddViews(const Batch& batch, std::span<const uint32_t> chosen) {
  if (chosen.empty()) return;
  AppendVarint(views_, chosen.size());
  starts_.resize(std::max(starts_.size(), chosen.size()));
  sizes_.resize(starts_.size());
  int64_t* const starts = starts_.data();
  int64_t* const sizes = sizes_.data();
  const Value* const first = batch.columns[0];
  for (size_t column = 0; column < batch.columns.size(); ++column) {
    const Value* const cells = batch.columns[column];
    const char* before = last_start_;
    for (size_t i = 0; i < chosen.size(); ++i) {
      const std::string_view cell = cells[chosen[i]].bytes();
      starts[i] =
          cell.data() - (column == 0 ? std::exchange(before, cell.data()) : first[chosen[i]].bytes().data());
      sizes[i] = std::ssize(cell);
    }
    last_start_ = before;
    AppendIntegers(views_, {starts, chosen.size()});
    AppendIntegers(views_, {sizes, chosen.size()});
  }
}

void RowListWriter::AddRows(std::span<const RowExtent> extents, const char* origin,
                            std::span<const uint32_t> chosen) {
  const size_t size = rows_.size();
  rows_.resize(size + 2 * kMaxVarintBytes * chosen.size());
  char* to = rows_.data() + size;
  const char* end = last_end_;
  for (const uint32_t row : chosen) {
    const RowExtent extent = extents[row];
    const auto gap = static_cast<size_t>(origin + extent.begin - std::exchange(end, origin + extent.end));
    to = PutVarint(PutVarint(to, gap), extent.end - extent.begin);
  }
  last_end_ = end;
  rows_.resize(static_cast<size_t>(to - rows_.data()));
}

void RowListWriter::AppendTo(std::string& to) const {
  if (views_.empty() && rows_.empty()) return;
  AppendSized(to, views_);
  to += rows_;
}

void RowListReader::Start(std::string_view list, char* text) {
  WireReader parts(list);
  views_ = WireReader(parts.Sized());
  rows_ = parts.rest();
  last_start_ = text_ = text;
}

Batch RowListReader::NextViews(BatchBuffer& cells) {
  starts_.resize(cells.capacity());
  sizes_.resize(cells.capacity());
  const int64_t* const starts = starts_.data();
  const int64_t* const sizes = sizes_.data();
  size_t rows = 0;
  for (size_t count = 0; !views_.empty(); rows += count) {
    WireReader batch = views_;
    if (count = batch.Varint(cells.capacity()); rows + count > cells.capacity()) break;
    Value* const first = cells.column(0) + rows;
    for (size_t column = 0; column < cells.width(); ++column) {
      batch.Integers({starts_.data(), count});
      batch.Integers({sizes_.data(), count});
      Value* const to = cells.column(column) + rows;
      const char* before = last_start_;
      for (size_t i = 0; i < count; ++i) {
        const char* const start = column == 0 ? before += starts[i] : first[i].bytes().data() + starts[i];
        to[i] = Value::BytesOrNull({start, static_cast<size_t>(sizes[i])});
      }
      last_start_ = before;
    }
    views_ = batch;
  }
  return cells.First(rows);
}

std::string_view RowListReader::CompactRows() {
  char* to = text_;
  const char* from = text_;
  for (const char* at = rows_.data(); at != rows_.data() + rows_.size();) {
    from += TakeVarint(at);
    const size_t size = TakeVarint(at);
    std::memmove(to, std::exchange(from, from + size), size);
    to = Store(to + size, '\n');
  }
  return {text_, to};
}

}  // namespace tenon
