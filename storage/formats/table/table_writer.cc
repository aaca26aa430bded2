#include "storage/formats/table/table_writer.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "storage/base/ascii.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/text/declared_type.h"
#include "storage/text/json_text.h"
#include "storage/text/utf16.h"

namespace tenon {
namespace {

constexpr size_t kMeasuredRows = 1000;
constexpr size_t kMeasuredBytes = kTableWriterBytes * 3 / 4;
constexpr size_t kWriteBytes = 64 * kKiB;
constexpr size_t kWidestColumn = 60;  // One long value should not spread every row.
constexpr size_t kGap = 2;

// The number of terminal cells that `text`, which is printable UTF-8, takes.
size_t DisplayWidth(std::string_view text) {
  size_t width = 0;
  while (!text.empty())
    width += static_cast<size_t>(utf8proc_charwidth(static_cast<int32_t>(TakeCharacter(text))));
  return width;
}

// Removes a few KiB of whole characters from the start of `text`, and returns them with their escapes.
std::string TakeShownPiece(std::string_view& text) {
  constexpr size_t kPieceBytes = 4 * kKiB;
  size_t end = std::min(kPieceBytes, text.size());
  while (end < std::min(kPieceBytes + 3, text.size()) && (text[end] & 0xc0) == 0x80) ++end;
  return Printable(std::exchange(text, text.substr(end)).substr(0, end), SIZE_MAX);
}

bool LooksNumeric(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return std::ranges::all_of(text, [](char c) { return IsAsciiDigit(c) || c == '.'; }) &&
         std::ranges::count(text, '.') <= 1;
}

class TableWriter final : public SerialWriter {
 public:
  TableWriter(WriteOptions options, const Schema& schema)
      : options_(std::move(options)), json_(schema, PrintDeclared) {
    for (const Field& field : schema) {
      Column& column = columns_.emplace_back(Column{field.name});
      if (options_.header) column.Fit(field.name);
    }
  }

  void Write(const Batch& batch, OutputStream& out) override {
    for (size_t row = 0; row < batch.rows; ++row) {
      const auto cell = [&](size_t column) { return TextOf(batch.columns[column][row], column); };
      if (!measured_ && MeasureAndHold(cell)) continue;
      EndMeasuring(out);
      PrintRow(cell, out);
    }
    Flush(out);
  }

  void Finish(OutputStream& out) override {
    EndMeasuring(out);
    Flush(out);
  }

 private:
  // Gives the text of a row's cell, which lasts until the next call.
  using Cells = FunctionRef<std::string_view(size_t column)>;

  struct Column {
    std::string name;
    size_t width = 0;
    bool numeric = true;

    void Fit(std::string_view text) {
      width = std::max(width, std::min(DisplayWidth(TakeShownPiece(text)), kWidestColumn));
    }
  };

  std::string_view TextOf(Value value, size_t column) {
    if (IsStringOrNull(value.type())) return value.bytes();
    scratch_.Clear();
    IsNested(value.type()) ? json_.PrintCell(value, column, scratch_) : PrintDeclared(value, scratch_);
    return scratch_.text();
  }

  // Lets a row widen the columns. Returns false if the row cannot be held until the widths are settled.
  bool MeasureAndHold(Cells cell) {
    for (size_t i = 0; i < columns_.size(); ++i) {
      const std::string_view text = cell(i);
      columns_[i].Fit(text);
      columns_[i].numeric &= LooksNumeric(text);
      held_bytes_ += 2 * sizeof(std::string) + text.size();  // This allows for the allocator's overhead.
    }
    if (held_.size() + 1 == kMeasuredRows || held_bytes_ > kMeasuredBytes) return false;
    std::vector<std::string>& row = held_.emplace_back(columns_.size());
    for (size_t i = 0; i < row.size(); ++i) row[i] = cell(i);
    return true;
  }

  void EndMeasuring(OutputStream& out) {
    if (std::exchange(measured_, true)) return;
    if (options_.header) {
      const std::string dashes(kWidestColumn, '-');
      PrintCells([&](size_t i) { return std::string_view(columns_[i].name); }, out);
      text_ += '\n';
      PrintCells([&](size_t i) { return std::string_view(dashes).substr(0, columns_[i].width); }, out);
      text_ += '\n';
    }
    for (const std::vector<std::string>& row : std::exchange(held_, {})) {
      PrintRow([&](size_t i) { return std::string_view(row[i]); }, out);
    }
  }

  void PrintRow(Cells cell, OutputStream& out) {
    const auto colour =
        std::ranges::find_if(options_.row_colours, [&](const auto& entry) { return entry.first == cell(0); });
    const bool has_colour = colour != options_.row_colours.end();
    if (has_colour) text_ += fmt::format("\x1b[{}m", static_cast<int>(colour->second));
    PrintCells(cell, out);
    text_ += has_colour ? "\x1b[0m\n" : "\n";
  }

  void PrintCells(Cells cell, OutputStream& out) {
    size_t reached = 0;
    size_t column_start = 0;
    for (size_t i = 0; i < columns_.size(); column_start += columns_[i++].width + kGap) {
      std::string_view rest = cell(i);
      for (bool first = true; !rest.empty(); first = false) {
        const std::string piece = TakeShownPiece(rest);
        const size_t width = DisplayWidth(piece);
        if (first) {
          const size_t indent =
              columns_[i].numeric ? columns_[i].width - std::min(width, columns_[i].width) : 0;
          const size_t start = std::max(column_start + indent, reached == 0 ? 0 : reached + kGap);
          text_.append(start - reached, ' ');
          reached = start;
        }
        text_ += piece;
        reached += width;
        if (text_.size() >= kWriteBytes) Flush(out);
      }
    }
  }

  void Flush(OutputStream& out) {
    if (!text_.empty()) out.Write(text_);
    text_.clear();
  }

  WriteOptions options_;
  JsonFormat json_;
  std::vector<Column> columns_;
  bool measured_ = false;
  std::vector<std::vector<std::string>> held_;
  size_t held_bytes_ = 0;
  std::string text_;
  TextBuffer scratch_;
};

}  // namespace

FormatWriter MakeTableWriter(const WriteOptions& options, const Schema& schema) {
  return {.serial = std::make_unique<TableWriter>(options, schema)};
}

}  // namespace tenon
