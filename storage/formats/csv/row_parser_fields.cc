// The fields of an unusual row, one at a time: their values, and their text in the output's dialect.

#include <algorithm>
#include <cstring>

#include "storage/formats/csv/field_syntax.h"
#include "storage/formats/csv/row_parser.h"
#include "storage/text/field_text.h"

namespace tenon {
namespace {

// What lies between a field's quotes. Spaces may follow the closing one.
std::string_view Inside(std::string_view raw) {
  return raw.substr(1, (raw.back() == raw.front() ? raw.size() - 1 : raw.rfind(raw.front())) - 1);
}

}  // namespace

void RowParser::SplitInFull(const RowExtent& row) {
  if (std::exchange(split_row_, row.begin) == row.begin) return;
  split_row_end_ = row.end;
  all_cuts_[0] = row.begin - 1;
  CutOneRow(*rows_.index, row, rules_.fields, all_cuts_.data() + 1);
  all_cuts_.back() = all_cuts_[rules_.fields];  // The field of a missing column is empty.
}

std::string_view RowParser::RawField(uint32_t field) const {
  const uint32_t cut = all_cuts_[field + 1];
  const uint32_t end = cut == split_row_end_ ? cut : cut + 1 - delimiter_bytes_;
  const uint32_t begin = std::min(all_cuts_[field] + 1, end);
  std::string_view raw(rows_.text.data() + begin, end - begin);
  if (rules_.space_after_separator) [[unlikely]]
    raw.remove_prefix(std::min(raw.find_first_not_of(rules_.syntax.aligned ? " \t" : " "), raw.size()));
  return raw;
}

bool RowParser::IsQuoted(std::string_view raw) const {
  return raw.starts_with(rules_.syntax.quote) && QuotesCount(rules_);
}

bool RowParser::HasEscape(std::string_view raw) const {
  if (!rows_.index->has_escapes) return false;
  const auto begin = static_cast<size_t>(raw.data() - rows_.text.data());
  return AnyBit(rows_.index->escapes.data(), begin, begin + raw.size());
}

std::string_view RowParser::Unquote(std::string_view raw) {
  if (rules_.quote_rule != QuoteRule::kAtFieldStart) return UnquoteAnywhere(raw);
  const bool quoted = IsQuoted(raw);
  const std::string_view text = quoted ? Inside(raw) : raw;
  if (!HasEscape(text) && (!quoted || text.find(raw.front()) == std::string_view::npos)) return text;
  char* const start = arena_.Allocate(text.size());
  return {start, DecodeField(start, text, quoted, rules_.dialect.delimiter, rules_.syntax)};
}

// A well-formed field means what it does in RFC 4180. In any other, as in piggybank's loaders, two quotes in
// a row are one quote wherever they stand, and a lone quote is text only if it opens quoted text a second
// time. A quoted line break of any kind becomes a line feed.
std::string_view RowParser::UnquoteAnywhere(std::string_view raw) {
  if (!rows_.index->has_quotes || raw.find('"') == std::string_view::npos) return raw;
  const bool starts_with_pair = raw.size() > 2 && raw.starts_with("\"\"") && raw[2] != '"';
  size_t lone_quotes = raw[0] == '"' && !starts_with_pair ? 1 : 0;
  char* const start = arena_.Allocate(raw.size());
  char* to = start;
  for (size_t at = lone_quotes; at < raw.size(); ++at) {
    const char c = raw[at];
    const char next = at + 1 < raw.size() ? raw[at + 1] : '\0';
    if (c == '\r' && rules_.record_delimiter.empty()) {
      if (next != '\n') *to++ = '\n';
    } else if (c != '"') {
      *to++ = c;
    } else if (next == '"') {
      *to++ = raw[++at];
    } else if (++lone_quotes > 1 && lone_quotes % 2 == 1) {
      *to++ = c;
    }
  }
  return {start, to};
}

// Most fields of an unusual row need only be copied. If the row differs from the output in nothing but its
// delimiter, one test tells that of them all.
Value RowParser::Reencode(ScanColumn run, size_t at) {
  const bool in_place = part_.field_of_column.empty() && !rules_.space_after_separator;
  const uint32_t* const cuts = all_cuts_.data();
  const uint32_t end_column = run.first + run.pass_through;
  size_t bytes = in_place ? cuts[end_column] - cuts[run.first] : 0;
  for (uint32_t column = run.first; !in_place && column < end_column; ++column)
    bytes += cuts[FieldOf(column) + 1] - cuts[FieldOf(column)];
  size_t declared = passes_declared_ ? DeclaredFrom(run.first) : declared_.size();
  for (size_t i = declared; i < declared_.size() && declared_[i] < end_column; ++i)
    bytes += PlainRoom(converted_.column(i)[at]);

  // A decoded value is allocated right after this room, and a wide copy must not run on into it.
  char* const start = arena_.Allocate(QuotedRoom(bytes) + 3 * size_t{run.pass_through} + kCopySlack);
  const char* const text = rows_.text.data();
  const char delimiter = spec_.pass_through_dialect.delimiter;
  const char quote = rules_.syntax.quote;
  const uint32_t row_end = split_row_end_;
  const uint32_t more_bytes = delimiter_bytes_ - 1;
  const auto end_of = [=](uint32_t column) {
    return cuts[column + 1] - (cuts[column + 1] == row_end ? 0 : more_bytes);
  };
  const auto field = [=](uint32_t column) {
    const uint32_t begin = std::min(cuts[column] + 1, end_of(column));
    return std::string_view(text + begin, end_of(column) - begin);
  };
  char* to = start;
  bool may_have_allocated = false;
  uint32_t column = run.first;
  if (in_place && !passes_declared_ && (more_bytes > 0 || rules_.dialect.delimiter != delimiter) &&
      (quote == '"' || !rows_.index->has_quotes)) {
    const std::string_view all(field(column).data(), text + end_of(end_column - 1));
    if (fields_are_plain_ || (!HasEscape(all) && CopyIfPlain(to, all, delimiter))) {
      for (; column < end_column; ++column) to = Store(CopyPadded<48>(to, field(column)), delimiter);
    }
  }
  for (; column < end_column; ++column) {
    bool copied = declared < declared_.size() && declared_[declared] == column;
    if (copied) {
      to = PutPlainly(to, converted_.column(declared++)[at]);
    } else if (in_place) {
      const std::string_view raw = field(column);
      copied = *raw.data() != quote && !HasEscape(raw) && CopyIfPlain(to, raw, delimiter);
      to += copied ? raw.size() : 0;
    }
    if (!copied) to = ReencodeField(to, column, may_have_allocated);
    *to++ = delimiter;
  }
  if (!may_have_allocated) arena_.Trim(to);
  return Value::Bytes({start, to - 1});
}

char* RowParser::ReencodeField(char* to, uint32_t column, bool& may_have_allocated) {
  const Dialect output = spec_.pass_through_dialect;
  const std::string_view raw = RawField(FieldOf(column));
  const bool quoted = IsQuoted(raw);
  const bool same_quotes = output.quoting == Quoting::kRfc4180 && rules_.syntax.quote == '"';
  if (HasEscape(raw) || (quoted && !same_quotes)) {
    may_have_allocated = true;
    return PutField(to, Unquote(raw), output, input_.schema[column].name);
  }
  if (!quoted) return PutField(to, raw, output, input_.schema[column].name);
  // It is escaped already, and may only lose its quotes.
  const std::string_view inside = Inside(raw);
  return CopyIfPlain(to, inside, output.delimiter) ? to + inside.size()
                                                   : CopyWide(to, raw.substr(0, inside.size() + 2));
}

}  // namespace tenon
