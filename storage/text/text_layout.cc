// The header is the first row that holds the key's names under one of the usual delimiters, so the names
// settle both questions at once:
//
//   Stock, by depot        no field is "id", under any delimiter
//   id;price, net          under ';' one is
//   7;1,50
//
// With no names to go by it is the first row, and the delimiter is the one that splits it and the rows below
// alike. Whatever is concluded here from a few rows, the scanner enforces on all of them: a wrong conclusion
// ends in an error, not in lost values.

#include "storage/text/text_layout.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/io/paths.h"
#include "storage/text/ascii.h"
#include "storage/text/column_names.h"
#include "storage/text/text_index.h"
#include "storage/text/utf8.h"

namespace tenon {
namespace {

constexpr std::string_view kUsualDelimiters = ",\t;|";
constexpr size_t kHeaderSearchRows = 50;
constexpr size_t kSampleRows = 50;
constexpr size_t kFirstPeekBytes = 32 * kKiB;
constexpr size_t kLongestHeaderBytes = 16 * kMiB;
constexpr size_t kNowhere = std::string_view::npos;

// Where the line that holds `at` ends, and where the next one starts.
size_t LineEnd(std::string_view text, size_t at) {
  while (at < text.size() && text[at] != '\n' && text[at] != '\r') ++at;
  return at;
}
size_t NextLine(std::string_view text, size_t at) {
  at = LineEnd(text, at);
  return std::min(text.size(), at + (text.substr(at).starts_with("\r\n") ? 2 : 1));
}

// A way to split rows.
struct Style {
  char delimiter = ',';
  bool quotes = true;
  bool spaces = false;  // after a delimiter
};

struct Cell {
  std::string_view raw;  // without the quotes round it
  bool quoted = false;

  bool blank() const { return TrimBlanks(raw).empty(); }
  std::string Text() const {
    std::string text;
    for (size_t i = 0; i < raw.size(); i += quoted && raw[i] == '"' ? 2 : 1) text += raw[i];
    return text;
  }
};

struct Row {
  Style style;
  size_t begin = 0;
  size_t end = 0;           // where the next row starts
  std::vector<Cell> cells;  // stops a little past kMaxColumns
  bool cut_off = false;     // it runs past what has been read
  bool unclosed_quote = false;
  bool stray_quote = false;
  bool always_spaced = true;

  size_t width() const { return cells.size(); }
  size_t filled() const { return width() - static_cast<size_t>(std::ranges::count_if(cells, &Cell::blank)); }
  bool ends_in_separator() const { return width() > 1 && cells.back().raw.empty() && !cells.back().quoted; }
};

// What matters of a row of data.
struct RowShape {
  size_t width;
  bool ends_in_separator;
};

// The start of a file. It notes when it was too short to answer, so that the caller can ask again with more.
class Head {
 public:
  Head(std::string_view text, bool whole) : text_(text), whole_(whole) {}

  std::string_view text() const { return text_; }
  bool starved() const { return starved_; }

  Row Split(size_t at, Style style) {
    Row row = SplitRow(at, style);
    starved_ |= row.cut_off;
    return row;
  }

  // The first line from `at` on that has more than spaces and `delimiters`.
  size_t SkipBlankLines(size_t at, const std::string& delimiters) {
    const size_t content = text_.find_first_not_of(" \t\r\n" + delimiters, at);
    starved_ |= content == kNowhere && !whole_;
    return content == kNowhere ? kNowhere : std::max(at, text_.find_last_of("\r\n", content) + 1);
  }

  // The first rows below `above` that are not blank.
  std::vector<RowShape> Sample(const Row& above, Style style) {
    std::vector<RowShape> shapes;
    for (size_t at = above.end; shapes.size() < kSampleRows && (at < text_.size() || !whole_);) {
      const Row row = SplitRow(at, style);
      starved_ |= row.cut_off && shapes.empty();
      if (row.cut_off || row.unclosed_quote) break;
      if (row.filled() > 0) shapes.push_back({row.width(), row.ends_in_separator()});
      at = row.end;
    }
    return shapes;
  }

 private:
  Row SplitRow(size_t at, Style style) const {
    Row row{.style = style, .begin = at};
    for (;;) {
      row.cells.push_back(TakeCell(at, row));
      if (at == text_.size() || text_[at] != style.delimiter || row.width() > kMaxColumns + 1) break;
      ++at;
      if (!EndsCell(at, '\n') && text_[at] != ' ') row.always_spaced = false;
      while (style.spaces && at < text_.size() && text_[at] == ' ') ++at;
    }
    row.end = NextLine(text_, at);
    row.cut_off = !whole_ && (row.end == text_.size() || row.unclosed_quote);
    return row;
  }

  // A cell that is not wholly and properly quoted is taken as it stands.
  Cell TakeCell(size_t& at, Row& row) const {
    const size_t begin = at;
    if (row.style.quotes && at < text_.size() && text_[at] == '"') {
      size_t close = text_.find('"', at + 1);
      while (close != kNowhere && text_.substr(close).starts_with("\"\"")) close = text_.find('"', close + 2);
      if (close != kNowhere && EndsCell(close + 1, row.style.delimiter)) {
        at = close + 1;
        return {text_.substr(begin + 1, close - begin - 1), true};
      }
      row.unclosed_quote |= close == kNowhere;
    }
    for (; !EndsCell(at, row.style.delimiter); ++at) row.stray_quote |= text_[at] == '"';
    return {text_.substr(begin, at - begin), false};
  }

  bool EndsCell(size_t at, char delimiter) const {
    return at == text_.size() || text_[at] == delimiter || text_[at] == '\n' || text_[at] == '\r';
  }

  std::string_view text_;
  bool whole_;
  bool starved_ = false;
};

// A line as one delimiter would have it.
struct Reading {
  Row row;
  std::vector<RowShape> below;
  std::optional<char> rival;  // a delimiter that reads it just as well

  size_t RowsAlike() const {
    const size_t width = row.width() - (row.ends_in_separator() ? 1 : 0);
    return static_cast<size_t>(std::ranges::count_if(below, [&](RowShape shape) {
      return shape.width == row.width() || shape.width - (shape.ends_in_separator ? 1 : 0) == width;
    }));
  }
  bool IsTable() const { return row.filled() > 1 && 2 * RowsAlike() >= below.size(); }

  // Lines that no delimiter splits are all alike, so that one is not picked to hide a ragged row below.
  std::tuple<bool, double, bool> Merit() const {
    if (row.width() == 1) return {false, 0, !row.stray_quote};
    const double alike =
        below.empty() ? 1 : static_cast<double>(RowsAlike()) / static_cast<double>(below.size());
    return {true, alike, !row.stray_quote};
  }
};

class LayoutReader {
 public:
  LayoutReader(PeekableStream& text, const std::string& path, const TextOptions& options)
      : text_(text), name_(InputName(path)), options_(options), extension_(ContentExtension(path)) {
    for (const std::string& column : options.key) {
      if (options.header && !IsPosition(column)) names_.push_back(LooseName(column));
    }
  }

  TextLayout Read() {
    RefuseOtherFormats();
    ChooseDelimiters();
    const size_t limit =
        options_.header ? std::min(options_.max_row_bytes, kLongestHeaderBytes) : options_.max_row_bytes;
    const size_t most_bytes = limit + kFirstPeekBytes;
    for (size_t bytes = kFirstPeekBytes;; bytes = std::min(4 * bytes, most_bytes)) {
      const std::string_view start = text_.Peek(bytes);
      Head head(start, start.size() < bytes);
      const std::optional<Reading> first = FindFirstRow(head);
      if (head.starved() && bytes < most_bytes) continue;
      if (!first) throw NoRows();
      Check(head, *first, limit);
      return options_.header ? TakeHeader(head, *first) : WithoutHeader(*first);
    }
  }

 private:
  void RefuseOtherFormats() {
    constexpr size_t kLooked = 8;
    const std::string_view start = text_.Peek(kLooked);
    if (start.starts_with("PK\x03\x04") || start.starts_with("\xd0\xcf\x11\xe0") ||
        start.starts_with("PAR1\x15")) {
      throw Error("this is not delimited text, but a spreadsheet, a ZIP archive or a Parquet file")
          .At(name_)
          .Help("save or unpack it as CSV");
    }
    if ((start.starts_with("{\"") || start.starts_with('[')) &&
        (extension_ == ".jsonl" || extension_ == ".ndjson" || extension_ == ".json")) {
      throw Error("this is not delimited text, but JSON").At(name_).Help("write or convert it as CSV");
    }
    if (extension_ == ".tar" || extension_ == ".tgz") {
      throw Error("this is not delimited text, but a tar archive")
          .At(name_)
          .Help("unpack it, and give its folder");
    }
    if (static_cast<size_t>(std::ranges::count(start, '\0')) >= kLooked / 2 - 1) {
      throw Error("this is not UTF-8 text: it starts with NUL bytes")
          .At(Where(0))
          .Help("if it is UTF-16 with no byte-order mark, give --encoding utf-16le or utf-16be");
    }
  }

  // Also passes over Excel's `sep=;` line and over --skip-lines, which counts that line too.
  void ChooseDelimiters() {
    const std::string_view start = text_.Peek(16);
    std::string_view line = start.substr(0, LineEnd(start, 0));
    if (line.starts_with('"') && line.ends_with('"')) line = line.substr(1, line.size() - 2);
    const bool declared = line.size() == 5 && SameIgnoringAsciiCase(line.substr(0, 4), "sep=");
    if (options_.delimiter || declared) {
      delimiters_ = options_.delimiter ? *options_.delimiter : line.back();
    } else {
      delimiters_ = kUsualDelimiters;
      if (extension_ == ".tsv" || extension_ == ".tab") std::swap(delimiters_[0], delimiters_[1]);
    }
    for (; skipped_lines_ < options_.skip_lines.value_or(declared ? 1 : 0); ++skipped_lines_) {
      if (!SkipLine(text_)) throw NoRows();
    }
  }

  // The header, or without one the first row of data.
  std::optional<Reading> FindFirstRow(Head& head) const {
    const size_t first = head.SkipBlankLines(0, delimiters_);
    if (first == kNowhere) return std::nullopt;
    if (names_.empty()) return BestReading(head, first, false);
    for (const bool by_names : {true, false}) {
      size_t at = first;
      for (size_t row = 0; row < kHeaderSearchRows && at != kNowhere; ++row, at = RowAfter(head, at)) {
        std::optional<Reading> reading = BestReading(head, at, by_names);
        if (reading && (by_names || reading->IsTable())) return reading;
      }
    }
    return BestReading(head, first, false);
  }

  // A title may hold a stray quote, so the search goes by lines.
  size_t RowAfter(Head& head, size_t at) const {
    return head.SkipBlankLines(NextLine(head.text(), at), delimiters_);
  }

  std::optional<Reading> BestReading(Head& head, size_t at, bool by_names) const {
    std::optional<Reading> best;
    for (const char delimiter : delimiters_) {
      Reading reading{.row = SplitFirstRow(head, at, delimiter)};
      if (by_names && !HoldsNames(reading.row)) continue;
      Style below = reading.row.style;
      below.quotes = HasQuoting(reading.row);
      reading.below = head.Sample(reading.row, below);
      if (!best || reading.Merit() > best->Merit()) {
        best = std::move(reading);
      } else if (reading.Merit() == best->Merit() && reading.row.width() > 1 &&
                 best->row.style.delimiter != '\t') {
        // Values seldom hold tabs, but any of the other three may be a file's text.
        if (delimiter == '\t' && extension_ != ".csv") {
          best = std::move(reading);
        } else {
          best->rival = delimiter;
        }
      }
    }
    return best;
  }

  Row SplitFirstRow(Head& head, size_t at, char delimiter) const {
    Style style{.delimiter = delimiter,
                .quotes = options_.quote.value_or(delimiter != '\t' || options_.header),
                .spaces = options_.space_after_delimiter};
    if (options_.header && !options_.delimiter) {
      Row spaced = head.Split(at, {delimiter, style.quotes, true});
      if (spaced.always_spaced && spaced.filled() > 1) return spaced;
    }
    return head.Split(at, style);
  }

  bool HasQuoting(const Row& first) const {
    return options_.quote.value_or(first.style.delimiter != '\t' ||
                                   std::ranges::any_of(first.cells, &Cell::quoted));
  }

  bool HoldsNames(const Row& row) const {
    std::vector<std::string> missing = names_;
    for (const Cell& cell : row.cells) {
      if (cell.raw.size() < kFirstPeekBytes) std::erase(missing, LooseName(cell.Text()));
    }
    return missing.empty() || row.width() > kMaxColumns;
  }

  void Check(const Head& head, const Reading& first, size_t limit_bytes) const {
    const Row& row = first.row;
    const std::string where = Where(CountLineEnds(head.text().substr(0, row.begin)));
    const std::string excerpt = Excerpt(head, row.begin);
    if (const size_t bad = FindInvalidUtf8(head.text().substr(0, row.cut_off ? row.begin : row.end));
        bad != kNowhere) {
      throw Error("the text is not valid UTF-8")
          .At(Where(CountLineEnds(head.text().substr(0, bad))),
              Excerpt(head, head.text().find_last_of("\r\n", bad) + 1))
          .Help("give the file's encoding, as in --encoding windows-1252");
    }
    if (row.width() - (row.ends_in_separator() ? 1 : 0) > kMaxColumns) {
      throw Error("this row has more columns than the limit of {}", FormatCount(kMaxColumns))
          .At(where, excerpt);
    }
    if (row.unclosed_quote && HasQuoting(row)) {
      throw Error("unclosed quote: it is still open {}",
                  row.cut_off ? "at the row limit of " + FormatBytes(limit_bytes) : "at the end of the file")
          .At(where, excerpt)
          .Help("close the quote, or give --no-quote if quotes are text in this file");
    }
    if (row.end - row.begin > limit_bytes) {
      throw Error("this row is longer than the limit of {}", FormatBytes(limit_bytes))
          .At(where, excerpt)
          .Help("a row may take a sixteenth of --memory, and a header at most {}",
                FormatBytes(kLongestHeaderBytes));
    }
    if (first.rival && (names_.empty() || HoldsNames(row))) {
      throw Error("the delimiter is ambiguous: both '{}' and '{}' split the rows evenly",
                  Printable({&row.style.delimiter, 1}), Printable({&*first.rival, 1}))
          .At(where, excerpt)
          .Help("give the delimiter with -d");
    }
  }

  TextLayout TakeHeader(Head& head, const Reading& header) {
    const Row& row = header.row;
    TextLayout layout{.rules = RulesOf(row)};
    const auto any_row = [&](size_t width, bool ends_in_separator) {
      return std::ranges::any_of(header.below, [&](RowShape shape) {
        return shape.width == width && shape.ends_in_separator == ends_in_separator;
      });
    };
    if (row.ends_in_separator() && !any_row(row.width(), false)) {
      layout.rules.trailing_separator = true;
      --layout.rules.fields;
    } else {
      layout.rules.trailing_separator =
          any_row(row.width() + 1, true) && !any_row(row.width(), true) && !any_row(row.width(), false);
    }
    if (HoldsNames(row)) {
      RefuseTitleAsHeader(head, row);
      RefuseDataAsTitle(head, row, layout.rules.fields);
    }
    for (size_t i = 0; i < layout.rules.fields; ++i) layout.names.push_back(row.cells[i].Text());
    layout.title_lines = CountLineEnds(head.text().substr(0, row.begin));
    layout.first_line = 1 + skipped_lines_ + CountLineEnds(head.text().substr(0, row.end));
    text_.Skip(row.end);
    return layout;
  }

  void RefuseDataAsTitle(Head& head, const Row& header, size_t columns) const {
    for (size_t at = head.SkipBlankLines(0, delimiters_); at < header.begin; at = RowAfter(head, at)) {
      if (head.Split(at, header.style).filled() < columns) continue;
      const uint64_t above = skipped_lines_ + CountLineEnds(head.text().substr(0, header.begin));
      throw Error("this row fills every column, as data would, but lies above the header on line {}",
                  above + 1)
          .At(Where(CountLineEnds(head.text().substr(0, at))), Excerpt(head, at))
          .Help(
              "give --skip-lines {} if it is a title, or --no-header and positions if the file has no header",
              above);
    }
  }

  // A lone cell above a table could be either, if the key has no name or both of them hold it.
  void RefuseTitleAsHeader(Head& head, const Row& header) const {
    if (options_.skip_lines || header.filled() > 1 || header.cells[0].blank()) return;
    size_t at = RowAfter(head, header.begin);
    for (size_t row = 1; row < kHeaderSearchRows && at != kNowhere; ++row, at = RowAfter(head, at)) {
      const std::optional<Reading> next = BestReading(head, at, !names_.empty());
      if (!next || next->row.filled() <= 1) continue;
      if (!next->IsTable() || next->below.empty()) return;
      const uint64_t above = skipped_lines_ + CountLineEnds(head.text().substr(0, at));
      throw Error("this looks like a title, and line {} like the header", above + 1)
          .At(Where(CountLineEnds(head.text().substr(0, header.begin))), Excerpt(head, header.begin))
          .Help("give --skip-lines {} if so, or --skip-lines {} if this is the header", above,
                skipped_lines_);
    }
  }

  // Rows are as wide as most are, so that an error falls on the odd one; with --pad, as wide as any.
  TextLayout WithoutHeader(const Reading& first) const {
    TextLayout layout{.rules = RulesOf(first.row), .first_line = 1 + skipped_lines_};
    uint32_t& fields = layout.rules.fields;
    std::map<size_t, size_t> rows_of_width = {{fields, 1}};
    for (const RowShape shape : first.below) {
      const bool commoner = ++rows_of_width[shape.width] > rows_of_width[fields];
      if (shape.width <= kMaxColumns && (options_.pad ? shape.width > fields : commoner)) {
        fields = static_cast<uint32_t>(shape.width);
      }
    }
    return layout;
  }

  RowRules RulesOf(const Row& first) const {
    const bool quoting = HasQuoting(first);
    return {.dialect = {first.style.delimiter, quoting ? Quoting::kRfc4180 : Quoting::kNone},
            .fields = static_cast<uint32_t>(first.width()),
            .pad = options_.pad,
            .space_after_separator = first.style.spaces,
            .refuse_quoted_fields = !quoting && !options_.quote};
  }

  Error NoRows() const {
    if (options_.skip_lines.value_or(0) > 0) {
      return Error("the file is empty after --skip-lines {}", *options_.skip_lines).At(name_);
    }
    return Error("the file is empty: it has no {}", options_.header ? "header" : "rows")
        .At(name_)
        .Help("check the step that wrote it");
  }

  std::string Where(uint64_t lines_above) const {
    return fmt::format("{}:{}", name_, skipped_lines_ + lines_above + 1);
  }

  static std::string Excerpt(const Head& head, size_t at) {
    return Printable(head.text().substr(at, LineEnd(head.text(), at) - at));
  }

  PeekableStream& text_;
  std::string name_;
  const TextOptions& options_;
  std::string extension_;
  std::vector<std::string> names_;  // the key's, made loose
  std::string delimiters_;          // those to try, the likeliest first
  uint64_t skipped_lines_ = 0;
};

}  // namespace

TextLayout ReadLayout(PeekableStream& text, const std::string& path, const TextOptions& options) {
  return LayoutReader(text, path, options).Read();
}

}  // namespace tenon
