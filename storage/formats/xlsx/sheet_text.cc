#include "storage/formats/xlsx/sheet_text.h"

#include <algorithm>
#include <array>
#include <utility>

#include "storage/base/error.h"
#include "storage/base/words.h"

namespace tenon {
namespace {

// For each byte, what follows the backslash that escapes it, or 0 if it needs none.
constexpr auto kSheetEscapes = [] {
  std::array<char, 256> escapes{};
  escapes[','] = ',';
  escapes['\\'] = '\\';
  escapes['\n'] = 'n';
  escapes['\r'] = 'r';
  escapes['\0'] = '0';
  escapes['\x1a'] = 'Z';
  return escapes;
}();

}  // namespace

class SheetText::Stream final : public InputStream {
 public:
  explicit Stream(const SheetText& sheet) : sheet_(sheet) {}

  size_t Read(std::span<char> into) override {
    size_t done = 0;
    while (done < into.size() && (!unread_.empty() || NextLine())) {
      const size_t got = unread_.copy(into.data() + done, into.size() - done);
      unread_.remove_prefix(got);
      done += got;
    }
    return done;
  }

  uint64_t source_bytes() const override { return source_bytes_; }
  size_t buffer_bytes() const override { return 2 * Spool::kBlockBytes; }

 private:
  bool NextLine() {
    while (block_.empty()) {
      if (next_block_ == sheet_.spool_.blocks()) return false;
      block_ = sheet_.spool_.ReadBlock(next_block_++, scratch_);
    }
    const std::string_view record = TakeRow(block_);
    source_bytes_ += record.size();
    const auto place = Load<Place>(record.data());
    line_.assign(place.row - std::exchange(next_row_, place.row + 1), '\n');
    const uint32_t before = place.first_column - std::min(place.first_column, sheet_.first_column_);
    const uint32_t commas = before + place.last_column - place.first_column;
    line_.append(before, ',').append(record.substr(sizeof(Place)));
    line_.append(std::max(sheet_.last_column_ - sheet_.first_column_, commas) - commas, ',') += '\n';
    unread_ = line_;
    return true;
  }

  const SheetText& sheet_;
  size_t next_block_ = 0;
  Buffer scratch_;
  std::string_view block_;
  uint32_t next_row_ = 0;
  std::string line_;  // with the empty lines above it
  std::string_view unread_;
  uint64_t source_bytes_ = 0;
};

void SheetText::SetSyntax(ReadOptions& options) {
  options.delimiter = ',';
  options.space_after_delimiter = false;
  options.syntax = {.escape = '\\', .comment = std::move(options.syntax.comment)};
  options.quote = false;
  options.row_names = false;
  options.encoding.clear();
}

SheetText::SheetText(Spool spool, std::string name, size_t max_row_bytes, uint64_t most_bytes)
    : spool_(std::move(spool)),
      name_(std::move(name)),
      max_row_bytes_(max_row_bytes),
      most_bytes_(most_bytes) {}

void SheetText::Add(uint32_t row, uint32_t column, std::string_view text) {
  if (row != place_.row) Finish();
  if (text_.empty()) place_ = {row, column, column};
  text_.append(column - std::exchange(place_.last_column, column), ',');
  const auto escape_of = [](char c) { return kSheetEscapes[static_cast<uint8_t>(c)]; };
  while (true) {
    const auto* const special = std::ranges::find_if(text, escape_of);
    text_.append(text.begin(), special);
    if (special == text.end()) break;
    text_ += {'\\', escape_of(*special)};
    text = {special + 1, text.end()};
  }
  if (text_.size() > max_row_bytes_) {
    throw Error("this row is larger than the limit of {}", FormatBytes(max_row_bytes_))
        .At(fmt::format("{}:{}", name_, row + 1))
        .Help("raise --memory: a row may take a sixteenth of it");
  }
  if (column >= row_ends_.size()) row_ends_.resize(column + 1);
  row_ends_[column] = row + 1;
}

void SheetText::Finish() {
  if (text_.empty()) return;
  std::ranges::copy(text_, Store(spool_.AddRow(sizeof(Place) + text_.size()), place_));
  text_.clear();
  if (spool_.bytes() > most_bytes_) {
    throw Error("the sheet's text would expand to over {}, far more than a spreadsheet's does",
                FormatBytes(most_bytes_))
        .At(name_)
        .Help("if you trust the workbook, save the sheet as CSV");
  }
}

void SheetText::FitToRowsFrom(uint64_t row) {
  const auto has_value = [row](uint32_t end) { return end > row; };
  const auto first = std::ranges::find_if(row_ends_, has_value);
  if (first == row_ends_.end()) return;
  first_column_ = static_cast<uint32_t>(first - row_ends_.begin());
  last_column_ = static_cast<uint32_t>(row_ends_.rend() -
                                       std::find_if(row_ends_.rbegin(), row_ends_.rend(), has_value) - 1);
}

std::unique_ptr<InputStream> SheetText::Open() const { return std::make_unique<Stream>(*this); }

}  // namespace tenon
