// Whatever is concluded here from a few rows, the parser enforces on all of them, so a wrong conclusion ends
// in an error and not in lost values. Where the first rows have two readings that the parser would both
// accept, the file is refused, and the help names the flag for each, the likelier first.

#include "storage/formats/csv/text_layout.h"

#include <algorithm>
#include <charconv>
#include <functional>
#include <map>
#include <set>

#include "storage/base/ascii.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/formats/csv/field_syntax.h"
#include "storage/formats/csv/header_search.h"
#include "storage/formats/csv/other_syntax.h"
#include "storage/formats/foreign_formats.h"
#include "storage/formats/zip_input.h"
#include "storage/fs/paths.h"
#include "storage/text/column_names.h"
#include "storage/text/utf8.h"

namespace tenon {
namespace {

constexpr size_t kFirstPeekBytes = 32 * kKiB;
constexpr size_t kLongestHeaderBytes = 16 * kMiB;

using Cell = TextHead::Cell;
using Row = TextHead::Row;
using RowShape = TextHead::RowShape;
using Style = TextHead::Style;

// Whether `line` underlines a header, as SQL clients and Markdown do.
bool IsRule(std::string_view line, const Style& style) {
  const std::string marks = "-=+:| \t" + std::string(DelimiterText(style.delimiter, style.syntax));
  if (line.find_first_not_of(marks) != kNowhere ||
      (line.find("--") == kNowhere && line.find("==") == kNowhere))
    return false;
  const Row row = TextHead(line, true).Split(0, style);
  return row.width() < 3 ||
         std::none_of(row.cells.begin() + 1, row.cells.end() - 1, std::mem_fn(&Cell::blank));
}

// The layout of a file, from text at its start that is long enough.
class LayoutOfHead {
 public:
  LayoutOfHead(const TextHead& head, const HeaderSearch& search, const Reading& first,
               const std::string& name, const ReadOptions& options, uint64_t skipped_lines)
      : head_(head),
        search_(search),
        first_(first),
        row_(first.row),
        name_(name),
        options_(options),
        skipped_lines_(skipped_lines) {}

  TextLayout Read(size_t limit_bytes) {
    CheckFirstRow(limit_bytes);
    CheckDelimiter();
    const bool quoting = search_.HasQuoting(row_);
    TextLayout layout{
        .rules = {.dialect = {row_.style.delimiter, quoting ? Quoting::kRfc4180 : Quoting::kNone},
                  .syntax = options_.syntax,
                  .fields = static_cast<uint32_t>(row_.width()),
                  .pad = options_.pad,
                  .space_after_separator = row_.style.spaces,
                  .refuse_quoted_fields = !quoting && !options_.quote}};
    if (options_.header) {
      TakeHeader(layout);
    } else {
      TakeFirstRows(layout);
    }
    layout.advice = AdviceForKey(layout.rules.fields);
    NoteLandmarks(layout);
    return layout;
  }

 private:
  uint64_t LinesAbove(size_t at) const { return skipped_lines_ + head_.LinesAbove(at); }

  Error Refusal(size_t at, Error error, std::string_view help) const {
    return std::move(error)
        .At(fmt::format("{}:{}", name_, LinesAbove(at) + 1), Printable(head_.Line(at)))
        .Help("{}", ForInput(options_.flag_prefix, help));
  }

  // Whether `test` holds for each of the first rows below the first, of which there are some.
  template <typename Test>
  bool AllBelow(Test test) {
    return !below_.empty() && std::ranges::all_of(below_, [&](const RowShape& shape) {
      return test(head_.Split(shape.begin, first_.below_style));
    });
  }

  void CheckFirstRow(size_t limit_bytes) const {
    const std::string_view text = head_.text();
    if (const size_t bad = FindInvalidUtf8(text.substr(0, row_.cut_off ? row_.begin : row_.end));
        bad != kNowhere) {
      throw Refusal(
          text.find_last_of("\r\n", bad) + 1,
          Error("this line is not UTF-8: it has the byte 0x{:02x}", static_cast<uint8_t>(text[bad])),
          "give the file's encoding, as in --encoding windows-1252");
    }
    if (row_.width() - (row_.ends_in_separator() ? 1 : 0) > kMaxColumns) {
      throw Refusal(row_.begin,
                    Error("this row has more columns than the limit of {}", FormatCount(kMaxColumns)),
                    "check that the file has line ends between its rows");
    }
    if (row_.unclosed_quote && search_.HasQuoting(row_)) {
      const bool escapes = options_.syntax.escape == 0 && head_.Line(row_.begin).find("\\\"") != kNowhere;
      throw Refusal(
          row_.begin,
          Error("unclosed quote: it is still open {}",
                row_.cut_off ? "at the row limit of " + FormatBytes(limit_bytes) : "at the end of the file"),
          escapes ? "give --escape '\\' if a backslash escapes a quote in this file"
                  : "close the quote, or give --no-quote if quotes are text in this file");
    }
    if (row_.cut_off || row_.end - row_.begin > limit_bytes) {
      throw Refusal(row_.begin, Error("this row ends past the limit of {}", FormatBytes(limit_bytes)),
                    fmt::format("a row may take a sixteenth of --memory, and a header at most {}",
                                FormatBytes(kLongestHeaderBytes)));
    }
  }

  void CheckDelimiter() {
    if (first_.rival && search_.HoldsNames(row_)) {
      // The later of the usual delimiters is the rarer in values.
      const std::string likelier = ShellWord({&*first_.rival, 1});
      const std::string other = ShellWord({&row_.style.delimiter, 1});
      throw Refusal(
          row_.begin,
          Error("the delimiter is ambiguous: both {} and {} split the rows evenly", other, likelier),
          fmt::format("give --delimiter {}, or --delimiter {}", likelier, other));
    }
    const auto has_pairs = [](const Row& row) {
      bool paired = row.width() >= 3 && row.width() % 2 == 1;
      for (size_t i = 1; paired && i < row.width(); i += 2)
        paired = row.cells[i].raw.empty() && !row.cells[i].quoted;
      return paired;
    };
    if (!options_.delimiter && row_.style.delimiter == '|' && has_pairs(row_) && AllBelow(has_pairs)) {
      throw Refusal(row_.begin, Error("the delimiter is ambiguous: the bars come in pairs"),
                    "give --delimiter '||', or --delimiter '|' if every other column is empty");
    }
  }

  void TakeHeader(TextLayout& layout) {
    RowRules& rules = layout.rules;
    if (row_.filled() > 1 && !below_.empty() && IsRule(head_.Line(below_[0].begin), first_.below_style)) {
      layout.landmarks.rule = head_.Line(below_[0].begin);
      below_.erase(below_.begin());
    }
    const auto any_row = [&](size_t width, bool ends_in_separator) {
      return std::ranges::any_of(below_, [&](RowShape shape) {
        return shape.width == width && shape.ends_in_separator == ends_in_separator;
      });
    };
    layout.has_row_names = options_.row_names ? *options_.row_names : HasRowNames(layout.landmarks);
    if (layout.has_row_names) {
      layout.names.emplace_back();
      ++rules.fields;
    } else if (row_.ends_in_separator() && !any_row(row_.width(), false)) {
      rules.trailing_separator = layout.may_have_unnamed_last = true;
      --rules.fields;
    } else {
      rules.optional_last_field = row_.ends_in_separator();
      rules.trailing_separator =
          any_row(row_.width() + 1, true) && !any_row(row_.width(), true) && !any_row(row_.width(), false);
    }
    if (search_.HoldsNames(row_)) {
      RefuseRemarkAsHeader();
      if (!layout.has_row_names) RefuseTitleAsHeader();
      RefuseSummaryAsHeader();
      RefuseDataAsTitle(rules.fields);
      if (!layout.has_row_names) RefuseDataAsHeader();
      if (rules.fields == 1 && !search_.by_names()) RefuseHiddenColumns();
    }
    while (layout.names.size() < rules.fields) {
      layout.landmarks.header.push_back(row_.Text(layout.landmarks.header.size()));
      layout.names.push_back(layout.landmarks.header.back());
    }
    layout.landmarks.header_quotes_first_only =
        row_.cells[0].quoted && std::ranges::count_if(row_.cells, &Cell::quoted) == 1;
    layout.title_lines = head_.LinesAbove(row_.begin);
    layout.first_line = 1 + LinesAbove(row_.end);
  }

  // R leaves out the name of the column of row names, which are all different. A delimiter in a value of each
  // row, or one at each row's end, also makes the rows one wider than the header.
  bool HasRowNames(Landmarks& landmarks) {
    if (row_.ends_in_separator() ||
        !AllBelow([&](const Row& row) { return row.width() == row_.width() + 1; }))
      return false;
    landmarks.may_have_row_names = true;
    std::set<std::string_view> seen;
    if (!AllBelow(
            [&](const Row& row) { return !row.cells[0].blank() && seen.insert(row.cells[0].raw).second; }))
      return false;
    const bool quoted = row_.cells[0].quoted && AllBelow([](const Row& row) { return row.cells[0].quoted; });
    const bool tabs = row_.style.delimiter == '\t' || row_.style.delimiter == ' ';
    if (AllBelow(std::mem_fn(&Row::ends_in_separator))) {
      size_t number = 0;
      const bool both_may_be_ids = AllBelow([&](const Row& row) {
        return row.cells[0].raw == std::to_string(++number) && IsNumeral(row.cells[1].raw);
      });
      if (!both_may_be_ids || !(quoted || tabs)) return false;
      throw Refusal(
          row_.begin, Error("the header is one name short, or else each row ends in a separator"),
          "give --row-names if each row starts with its number, as R writes it, or else --no-row-names");
    }
    if (row_.width() == 1) return quoted;
    return quoted || tabs || (below_.size() > 1 && !AllBelow([](const Row& row) {
                                return std::ranges::any_of(
                                    row.cells, [](const Cell& cell) { return cell.raw.starts_with(' '); });
                              }));
  }

  void RefuseDataAsTitle(size_t columns) {
    for (size_t at = search_.FirstRow(head_); at < row_.begin; at = search_.RowAfter(head_, at)) {
      if (head_.text()[at] == '#' || head_.Split(at, row_.style).filled() < columns) continue;
      const uint64_t above = LinesAbove(row_.begin);
      throw Refusal(
          at,
          Error("this row fills every column, as data would, but lies above the header on line {}",
                above + 1),
          fmt::format(
              "give --skip-lines {} if it is a title, or --no-header and positions if the file has no header",
              above));
    }
  }

  // The first line below the first row that has several values, if it starts a table; else npos.
  size_t TableBelow() {
    size_t at = search_.RowAfter(head_, row_.begin);
    for (size_t row = 1; row < kHeaderSearchRows && at != kNowhere; at = search_.RowAfter(head_, at)) {
      if (!options_.header && head_.text()[at] == '#') continue;
      ++row;
      const std::optional<Reading> next = search_.BestReading(head_, at, search_.by_names());
      if (!next || next->row.filled() <= 1) continue;
      if (next->IsTable() && (!next->below.empty() || !options_.header)) return at;
      if (options_.header) break;
    }
    return kNowhere;
  }

  Error TitleAsHeader(size_t header) const {
    return Refusal(row_.begin,
                   Error("this looks like a title, and line {} like the header", LinesAbove(header) + 1),
                   fmt::format("give --skip-lines {} if so, or --skip-lines {} if this is the header",
                               LinesAbove(header), LinesAbove(row_.begin)));
  }

  // A lone cell above a table may be a title or a header, if the key has no name or both lines hold that
  // name.
  void RefuseTitleAsHeader() {
    if (options_.skip_lines || row_.cells[0].blank()) return;
    if (row_.filled() > 1 && (search_.by_names() || first_.IsTable())) return;
    const size_t table = TableBelow();
    if (table == kNowhere) return;
    // A title may also hold a comma, above rows that have another delimiter or many more of them.
    const Row next = search_.BestReading(head_, table, false)->row;
    const bool is_prose = row_.style.spaces || next.style.delimiter != row_.style.delimiter;
    if (row_.filled() <= 1 || is_prose) throw TitleAsHeader(table);
  }

  void RefuseRemarkAsHeader() {
    if (!first_.may_be_remark || (options_.skip_lines && row_.begin == search_.FirstRow(head_))) return;
    const uint64_t above = LinesAbove(row_.begin);
    throw Refusal(
        row_.begin, Error("this line starts with '#', and could be a comment or the header"),
        fmt::format("give --skip-lines {} if it is a comment, or --skip-lines {} if it is the header",
                    above + 1, above));
  }

  // A summary above a table may hold the key's name too. It has gaps, or a blank line sets it off.
  void RefuseSummaryAsHeader() {
    if (options_.skip_lines || !search_.by_names()) return;
    for (const RowShape& shape : below_) {
      const Row later = head_.Split(shape.begin, row_.style);
      if (later.filled() <= row_.filled() || later.filled() < later.width() || !search_.HoldsNames(later))
        continue;
      const bool has_gaps = row_.filled() + (row_.cells[0].blank() ? 1 : 0) < row_.width();
      const bool set_off = head_.LinesAbove(shape.begin) - head_.LinesAbove(row_.begin) >
                           static_cast<size_t>(&shape - below_.data()) + 1;
      if ((has_gaps || set_off) && std::ranges::none_of(later.cells, IsNumeral, &Cell::raw))
        throw TitleAsHeader(shape.begin);
    }
  }

  // The key's positions, from 0. They may lie past the last column.
  std::vector<size_t> KeyPositions() const {
    std::vector<size_t> positions;
    for (const std::string& column : options_.key) {
      const std::string_view digits = TrimBlanks(column);
      size_t position = 0;
      if (IsPosition(digits)) std::from_chars(digits.begin(), digits.end(), position);
      if (position > 0) positions.push_back(position - 1);
    }
    return positions;
  }

  void RefuseDataAsHeader() {
    if (options_.header_is_given || search_.by_names()) return;
    for (const size_t position : KeyPositions()) {
      const auto has_number = [&](const Row& row) {
        return position < row.width() && IsNumeral(row.cells[position].raw);
      };
      const auto numbers = std::ranges::count_if(below_, [&](const RowShape& shape) {
        return has_number(head_.Split(shape.begin, first_.below_style));
      });
      if (!has_number(row_) || 2 * numbers <= std::ssize(below_)) continue;
      throw Refusal(
          row_.begin,
          Error("this row looks like data and not a header: column {} holds a number, as it does below",
                position + 1),
          "give --no-header if it is data, or --header if it is the header");
    }
  }

  // The number of columns is the commonest width of the first rows, so that an error falls on the odd row.
  // With `pad` it is their greatest width.
  void TakeFirstRows(TextLayout& layout) {
    layout.first_line = 1 + skipped_lines_;
    uint32_t& fields = layout.rules.fields;
    std::map<size_t, size_t> rows_of_width = {{fields, 1}};
    for (const RowShape shape : below_) {
      const bool commoner = ++rows_of_width[shape.width] > rows_of_width[fields];
      if (shape.width <= kMaxColumns && (options_.pad ? shape.width > fields : commoner))
        fields = static_cast<uint32_t>(shape.width);
    }
    if (fields == 1 || !first_.IsTable()) {
      const size_t table = options_.skip_lines ? kNowhere : TableBelow();
      const bool other_delimiter =
          table != kNowhere &&
          search_.BestReading(head_, table, false)->row.style.delimiter != row_.style.delimiter;
      if (table != kNowhere && (fields == 1 || other_delimiter)) throw TitleAboveRows(table);
      if (table != kNowhere && (row_.width() == 1 || !IsNumeral(row_.cells[0].raw)) &&
          2 * row_.filled() <= fields)
        layout.landmarks.lines_above_table = LinesAbove(table);
    }
    if (fields == 1) RefuseHiddenColumns();
  }

  Error TitleAboveRows(size_t table) {
    bool all_comments = true;
    for (size_t at = row_.begin; at < table; at = search_.RowAfter(head_, at))
      all_comments &= head_.text()[at] == '#';
    return Refusal(
        row_.begin,
        Error("this looks like a {}, above rows of several columns from line {} on",
              all_comments ? "comment" : "title", LinesAbove(table) + 1),
        fmt::format("give {} if so, or --skip-lines {} if it is a row",
                    all_comments ? "--comment '#'" : fmt::format("--skip-lines {}", LinesAbove(table)),
                    skipped_lines_));
  }

  void RefuseHiddenColumns() const {
    if (options_.delimiter) return;
    const std::optional<Style> other = FindOtherDelimiter(head_, row_.begin, row_.style, nullptr);
    if (!other || !IsSurelyTable(head_, row_.begin, *other)) return;
    const std::string flag = DelimiterFlag(*other);
    throw Refusal(
        row_.begin,
        Error("this would be one column, but {} splits every row evenly", flag.substr(flag.find(' ') + 1)),
        fmt::format("give {}, or --delimiter , if the file has one column", flag));
  }

  std::string AdviceForKey(size_t columns) {
    const std::vector<size_t> positions = KeyPositions();
    const auto fits = [&](const Row& row) {
      return search_.HoldsNames(row) &&
             std::ranges::all_of(positions, [&](size_t position) { return position < row.width(); });
    };
    if (search_.HoldsNames(row_) && (columns > 1 || fits(row_))) return "";
    Style single_quotes = row_.style;
    single_quotes.syntax.quote = '\'';
    size_t row = 0;
    for (size_t at = search_.FirstRow(head_); at != kNowhere; at = search_.RowAfter(head_, at), ++row) {
      if (row >= kHeaderSearchRows) {
        if (!search_.by_names()) break;
        if (search_.BestReading(head_, at, true))
          return fmt::format("line {} holds the key; give --skip-lines {}", LinesAbove(at) + 1,
                             LinesAbove(at));
      } else if (search_.by_names() && fits(head_.Split(at, single_quotes))) {
        return "the names are in single quotes; give --quote-char \"'\"";
      } else if (const std::optional<Style> other = FindOtherDelimiter(head_, at, row_.style, fits)) {
        return "the columns have another delimiter; give " + DelimiterFlag(*other);
      }
    }
    return "";
  }

  void NoteLandmarks(TextLayout& layout) {
    Landmarks& landmarks = layout.landmarks;
    const size_t line_end = row_.begin + head_.Line(row_.begin).size();
    landmarks.line_end = head_.text().substr(line_end, head_.NextLine(line_end) - line_end);
    landmarks.footer_lines = options_.skip_footer;
    landmarks.quotes_values = row_.any_quoted();
    if (!options_.header && row_.width() == layout.rules.fields)
      landmarks.first_row = head_.Line(row_.begin).substr(0, kKiB);
    for (const RowShape& shape : below_) {
      const std::string_view line = head_.Line(shape.begin);
      if (landmarks.first_row.empty() && shape.width >= layout.rules.fields &&
          shape.width <= layout.rules.fields + 1 &&
          (shape.width == layout.rules.fields || layout.rules.trailing_separator)) {
        landmarks.first_row = line.substr(0, kKiB);
      }
      if (!landmarks.quotes_values && line.find('"') != kNowhere)
        landmarks.quotes_values = head_.Split(shape.begin, first_.below_style).any_quoted();
    }
  }

  TextHead head_;
  const HeaderSearch& search_;
  const Reading& first_;
  const Row& row_;
  std::vector<RowShape> below_ = first_.below;  // without a rule under the header
  const std::string& name_;
  const ReadOptions& options_;
  uint64_t skipped_lines_;
};

// Whether the first two lines start as JSON objects do. One alone may be a title above a table.
bool LooksLikeJsonLines(PeekableStream& text) {
  const auto is_object = [](std::string_view line) {
    return line.starts_with('{') && TrimBlanks(line.substr(1)).starts_with('"');
  };
  TextHead head(text.Peek(kFirstPeekBytes), true);
  const size_t second = head.SkipBlankLines(head.NextLine(0), "");
  return is_object(head.Line(0)) && (second == kNowhere || is_object(head.Line(second)));
}

void RefuseOtherFormats(PeekableStream& text, const std::string& path, const ReadOptions& options) {
  constexpr size_t kLooked = 8;
  const std::string& flag_prefix = options.flag_prefix;
  RefuseForeignFormat(path, text.Peek(kSignatureRoom));
  const std::string name = InputName(path);
  const std::string extension = ContentExtension(path);
  const bool has_json_lines =
      options.header && !options.delimiter && !options.skip_lines && LooksLikeJsonLines(text);
  const std::string_view start = text.Peek(kLooked);
  if (start.starts_with(kZipSignature) || start.starts_with("PAR1\x15")) {
    throw Error("this is not delimited text, but {}",
                start[1] == 'K' ? "a workbook or a zip archive" : "a Parquet file")
        .At(name)
        .Help("all files of an input have one format: give it as an input of its own, without {}input-format",
              flag_prefix);
  }
  const bool named_json = extension == ".jsonl" || extension == ".ndjson" || extension == ".json";
  if (has_json_lines || (named_json && (start.starts_with("{\"") || start.starts_with('[')))) {
    throw Error("this is not delimited text, but JSON")
        .At(name)
        .Help("read it with {}input-format jsonl, as an input of its own", flag_prefix);
  }
  if (extension == ".tar" || extension == ".tgz")
    throw Error("this is not delimited text, but a tar archive")
        .At(name)
        .Help("unpack it, and give its folder");
  if (static_cast<size_t>(std::ranges::count(start, '\0')) >= kLooked / 2 - 1) {
    const bool big_endian = start[0] == '\0';
    throw Error("this is not UTF-8 text: it starts with NUL bytes (\\x00)")
        .At(name + ":1", Printable(start))
        .Help("if it has no byte-order mark, give {}encoding utf-{}{}", flag_prefix,
              std::ranges::count(start, '\0') > 4 ? 32 : 16, big_endian ? "be" : "le");
  }
}

// The delimiter that Excel's first line `sep=;` declares.
std::optional<char> DeclaredDelimiter(PeekableStream& text) {
  const std::string_view start = text.Peek(16);
  std::string_view line = start.substr(0, start.find_first_of("\r\n"));
  if (line.starts_with('"') && line.ends_with('"')) line = line.substr(1, line.size() - 2);
  const bool declared =
      line.size() == 5 && SameIgnoringAsciiCase(line.substr(0, 4), "sep=") && line.back() != '"';
  return declared ? std::optional(line.back()) : std::nullopt;
}

}  // namespace

std::optional<TextLayout> ReadLayout(PeekableStream& text, const std::string& path,
                                     const ReadOptions& options, size_t max_row_bytes) {
  const std::string name = InputName(path);
  const std::string extension = ContentExtension(path);
  RefuseOtherFormats(text, path, options);

  const std::optional<char> declared = DeclaredDelimiter(text);
  std::string delimiters(kUsualDelimiters);
  if (extension == ".tsv" || extension == ".tab") std::swap(delimiters[0], delimiters[1]);
  if (options.delimiter || declared) delimiters = options.delimiter ? *options.delimiter : *declared;
  const HeaderSearch search(options, delimiters, extension);

  // The lines to skip count the line that declares the delimiter too.
  const uint64_t skipped_lines = options.skip_lines.value_or(declared ? 1 : 0);
  for (uint64_t line = 0; line < skipped_lines; ++line) {
    if (!SkipLine(text)) return std::nullopt;
  }

  const size_t limit = options.header ? std::min(max_row_bytes, kLongestHeaderBytes) : max_row_bytes;
  const size_t most_bytes = limit + kFirstPeekBytes;
  for (size_t bytes = kFirstPeekBytes;; bytes = std::min(4 * bytes, most_bytes)) {
    const std::string_view start = text.Peek(bytes);
    TextHead head(start, start.size() < bytes, options.syntax.comment);
    const std::optional<Reading> first = search.FindFirstRow(head);
    if (head.starved() && bytes < most_bytes) continue;
    if (!first && head.starved()) {
      throw Error("there is no row in the first {}", FormatBytes(limit))
          .At(name)
          .Help("give {}skip-lines {} to look further", options.flag_prefix,
                skipped_lines + head.LinesAbove(start.size()));
    }
    if (!first) {
      text.Skip(start.size());
      return std::nullopt;
    }
    TextLayout layout = LayoutOfHead(head, search, *first, name, options, skipped_lines).Read(limit);
    if (options.header) text.Skip(first->row.end);
    return layout;
  }
}

}  // namespace tenon
