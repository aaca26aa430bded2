// The header is the first row that holds the key's names under one of the usual delimiters, so the names
// settle both questions at once:
//
//   Stock, by depot        no field is "id", under any delimiter
//   id;price, net          under ';' one is
//   7;1,50
//
// With no names to go by it is the first row, and the delimiter is the one that splits it and the rows below
// alike. The lines at the top that start with '#' are remarks, and one of them is the header only as a last
// resort, as #CHROM is in a VCF file.

#include "storage/formats/csv/header_search.h"

#include <algorithm>
#include <utility>

#include "storage/base/ascii.h"
#include "storage/text/column_names.h"

namespace tenon {
namespace {

constexpr size_t kLongestNameBytes = 32 * kKiB;

using Cell = TextHead::Cell;
using Row = TextHead::Row;

// Whether the row has a word above a number, as a header would.
bool HeadsNumbers(TextHead& head, const Reading& reading) {
  if (reading.below.empty()) return false;
  const Row below = head.Split(reading.below[0].begin, reading.below_style);
  for (size_t i = 0; i < std::min(reading.row.width(), below.width()); ++i) {
    const Cell& cell = reading.row.cells[i];
    if (!cell.blank() && !IsNumeral(cell.raw) && IsNumeral(below.cells[i].raw)) return true;
  }
  return false;
}

enum class Role : uint8_t { kTitle, kHeader, kEither };

// What a remark that reads as prose is to the row below it. To pass over a header would lose that row, so a
// remark such as `# of items,name`, which is split as the row is, is a title only if something speaks for
// that.
Role RoleOfRemark(TextHead& head, const Row& remark, const Reading& below, bool is_only_remark) {
  const std::string_view line = head.Line(remark.begin);
  // Where blanks delimit, every remark splits into words.
  const bool is_words = line.starts_with("# ") && remark.cells[0].raw == "#";
  const bool is_padded = remark.width() > 1 && remark.filled() == 1;
  if (line.starts_with("##") || is_words || is_padded || remark.width() != below.row.width() ||
      remark.style.delimiter != below.row.style.delimiter)
    return Role::kTitle;
  const bool over_header = HeadsNumbers(head, below);
  const bool is_sentence = remark.width() == 1 || (remark.always_spaced && !below.row.always_spaced);
  if (is_sentence) return over_header || !is_only_remark ? Role::kTitle : Role::kEither;
  return over_header ? Role::kEither : Role::kHeader;
}

}  // namespace

size_t Reading::RowsAlike() const {
  const size_t width = row.width() - (row.ends_in_separator() ? 1 : 0);
  return static_cast<size_t>(std::ranges::count_if(below, [&](TextHead::RowShape shape) {
    return shape.width == row.width() || shape.width - (shape.ends_in_separator ? 1 : 0) == width;
  }));
}

std::tuple<bool, double, bool> Reading::Merit() const {
  if (row.width() == 1) return {false, 0, !row.stray_quote};
  const double alike =
      below.empty() ? 1 : static_cast<double>(RowsAlike()) / static_cast<double>(below.size());
  return {true, alike, !row.stray_quote};
}

HeaderSearch::HeaderSearch(const ReadOptions& options, std::string delimiters, std::string extension)
    : options_(options),
      delimiters_(std::move(delimiters)),
      blank_bytes_(options.syntax.long_delimiter.empty() ? delimiters_ : options.syntax.long_delimiter),
      extension_(std::move(extension)) {
  for (const std::string& column : options.key) {
    if (options.header && !IsPosition(column)) names_.push_back(LooseName(column));
  }
}

std::optional<Reading> HeaderSearch::FindFirstRow(TextHead& head) const {
  const size_t first = FirstRow(head);
  if (first == kNowhere) return std::nullopt;
  std::vector<size_t> remarks;
  size_t next = first;
  if (options_.header && options_.skip_lines != 0U) {
    for (; next != kNowhere && head.text()[next] == '#'; next = RowAfter(head, next)) remarks.push_back(next);
  }
  if (remarks.size() > kHeaderSearchRows) remarks.erase(remarks.begin(), remarks.end() - kHeaderSearchRows);
  if (std::optional<Reading> found = by_names() ? FindByNames(head, next, remarks) : std::nullopt)
    return found;
  if (std::optional<Reading> found = HeaderAmongRemarks(head, remarks, next)) return found;
  size_t at = by_names() ? next : kNowhere;
  for (size_t row = 0; row < kHeaderSearchRows && at != kNowhere; ++row, at = RowAfter(head, at)) {
    if (std::optional<Reading> reading = BestReading(head, at, false); reading->IsTable()) return reading;
  }
  return BestReading(head, next == kNowhere ? first : next, false);
}

std::optional<Reading> HeaderSearch::FindByNames(TextHead& head, size_t at,
                                                 const std::vector<size_t>& remarks) const {
  for (size_t row = 0; row < kHeaderSearchRows && at != kNowhere; ++row, at = RowAfter(head, at)) {
    if (std::optional<Reading> reading = BestReading(head, at, true)) return reading;
  }
  for (size_t i = remarks.size(); i-- > 0;) {
    if (std::optional<Reading> reading = BestReading(head, remarks[i], true)) return reading;
  }
  return std::nullopt;
}

// A remark is the header if it is as wide as every line from there to the row at `next`, and either does not
// read as prose or has a row of numbers below it. RoleOfRemark judges the others.
std::optional<Reading> HeaderSearch::HeaderAmongRemarks(TextHead& head, const std::vector<size_t>& remarks,
                                                        size_t next) const {
  std::optional<Reading> header;
  for (size_t i = remarks.size(); i-- > 0;) {
    Reading reading = *BestReading(head, remarks[i], false);
    const Row& row = reading.row;
    if (!reading.below.empty() && reading.below[0].width != row.width()) break;
    const std::string_view line = head.Line(remarks[i]);
    const bool is_prose = line.starts_with("# ") || line.starts_with("##") || row.style.spaces ||
                          (row.width() == 1 && line.find(' ') != kNowhere);
    const bool over_numbers =
        next != kNowhere &&
        std::ranges::any_of(head.Split(next, reading.below_style).cells, IsNumeral, &Cell::raw);
    if (is_prose && (header || !over_numbers)) {
      const size_t at = RowAfter(head, remarks[i]);
      if (at == kNowhere) break;
      const Role role = RoleOfRemark(head, row, *BestReading(head, at, false), remarks.size() == 1);
      if (role == Role::kTitle || (role == Role::kEither && (header || by_names()))) break;
      reading.may_be_remark = role == Role::kEither || header;
      if (reading.may_be_remark) return reading;
    }
    header = std::move(reading);
  }
  return header;
}

size_t HeaderSearch::FirstRow(TextHead& head) const { return head.SkipBlankLines(0, blank_bytes_); }

// A title may hold a stray quote, so the search goes by lines.
size_t HeaderSearch::RowAfter(TextHead& head, size_t at) const {
  return head.SkipBlankLines(head.NextLine(at), blank_bytes_);
}

std::optional<Reading> HeaderSearch::BestReading(TextHead& head, size_t at, bool by_names) const {
  std::optional<Reading> best;
  for (const char delimiter : delimiters_) {
    Reading reading{.row = SplitFirstRow(head, at, delimiter)};
    if (by_names && !HoldsNames(reading.row)) continue;
    reading.below_style = reading.row.style;
    reading.below_style.quotes = HasQuoting(reading.row);
    reading.below = head.Sample(reading.row.end, reading.below_style);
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

Row HeaderSearch::SplitFirstRow(TextHead& head, size_t at, char delimiter) const {
  const Syntax& syntax = options_.syntax;
  const bool quotes = delimiter != '\t' || options_.header || syntax.aligned || syntax.quote != '"';
  const TextHead::Style style{.delimiter = delimiter,
                              .quotes = options_.quote.value_or(quotes),
                              .spaces = options_.space_after_delimiter || syntax.aligned,
                              .syntax = syntax};
  if (options_.header && !options_.delimiter) {
    Row spaced = head.Split(at, {delimiter, style.quotes, true, syntax});
    if (spaced.always_spaced && spaced.filled() > 1) return spaced;
  }
  return head.Split(at, style);
}

bool HeaderSearch::HasQuoting(const Row& first) const {
  const Syntax& syntax = options_.syntax;
  return options_.quote.value_or(first.style.delimiter != '\t' || syntax.aligned || syntax.quote != '"' ||
                                 first.any_quoted());
}

bool HeaderSearch::HoldsNames(const Row& row) const {
  std::vector<std::string> missing = names_;
  for (size_t i = 0; i < row.width() && !missing.empty(); ++i) {
    if (row.cells[i].raw.size() < kLongestNameBytes) std::erase(missing, LooseName(row.Text(i)));
  }
  return missing.empty() || row.width() > kMaxColumns;
}

}  // namespace tenon
