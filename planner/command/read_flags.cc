#include "planner/command/read_flags.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <iterator>

#include "storage/base/ascii.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/formats/format.h"
#include "storage/text/column_names.h"
#include "storage/text/utf8.h"

namespace tenon::plan {
namespace {

std::vector<std::string> InputFormats() {
  std::vector<std::string> names;
  for (const Format& format : Formats()) {
    if (format.open != nullptr) names.emplace_back(format.name);
  }
  names.insert(names.begin() + 1, {"tsv", "lines"});
  return names;
}

// "tsv" and "lines" are delimited text with options.
void SetFormat(const GivenFlag& given, FileTableSpec& spec) {
  const std::string& name = given.value();
  spec.format = name == "tsv" || name == "lines" ? "csv" : name;
  spec.options.splitting = name == "lines" ? Splitting::kWholeLine : Splitting::kAtDelimiters;
  spec.options.default_delimiter = name == "tsv" ? std::optional('\t') : std::nullopt;
}

// `text` with each code, such as \t, \x01, \001 or \u00a6, as the character that it stands for.
std::string WithoutCodes(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const bool is_hex = text.starts_with("\\x") || text.starts_with("\\u");
    const std::string_view digits = is_hex            ? text.substr(2, text[1] == 'x' ? 2 : 4)
                                    : text[0] == '\\' ? text.substr(1, 3)
                                                      : std::string_view();
    uint16_t code = 0;
    const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), code, is_hex ? 16 : 8);
    if (failure == std::errc()) {
      std::array<utf8proc_uint8_t, 4> bytes{};
      plain.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data()));
      text = {end, text.end()};
    } else {
      const bool is_tab = text.starts_with("\\t");
      plain += is_tab ? '\t' : text[0];
      text.remove_prefix(is_tab ? 2 : 1);
    }
  }
  return plain;
}

// The bytes that `text`, a name or the delimiter itself, stands for.
std::string DelimiterBytes(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, const char*>, 7> kNames = {{{"tab", "\t"},
                                                                               {"comma", ","},
                                                                               {"semicolon", ";"},
                                                                               {"colon", ":"},
                                                                               {"bar", "|"},
                                                                               {"pipe", "|"},
                                                                               {"space", " "}}};
  for (const auto& [name, delimiter] : kNames) {
    if (SameIgnoringAsciiCase(text, name)) return delimiter;
  }
  return WithoutCodes(text);
}

bool CanBeMark(std::string_view text) {
  return !text.empty() && text.size() <= Syntax::kLongestMark &&
         text.find_first_of(std::string_view("\n\r\0", 3)) == std::string_view::npos &&
         FindInvalidUtf8(text) == std::string_view::npos;
}

// A long delimiter's rows are written with commas, and aligned ones with tabs.
void SetDelimiter(const GivenFlag& given, FileTableSpec& spec) {
  ReadOptions& options = spec.options;
  options.syntax.aligned = SameIgnoringAsciiCase(given.value(), "whitespace") || given.value() == "\\s+";
  std::string text = options.syntax.aligned ? "\t" : DelimiterBytes(given.value());
  options.space_after_delimiter = text.size() == 2 && text.front() != ' ' && text.back() == ' ';
  if (options.space_after_delimiter) text.pop_back();
  const bool is_word =
      text.size() > 1 && std::ranges::all_of(text, [](char c) { return c >= 'a' && c <= 'z'; });
  if (!CanBeMark(text) || is_word) {
    throw Error("{} takes up to {} bytes, other than a word or a line break, not '{}'", given.spelling,
                Syntax::kLongestMark, Printable(given.value()))
        .Help("write it as ';' or '||', as a name such as tab or whitespace, or as a code such as '\\x01'");
  }
  options.delimiter = text.size() == 1 ? text[0] : ',';
  options.syntax.long_delimiter = text.size() == 1 ? "" : text;
}

template <char Syntax::* kMember>
void SetCharacter(const GivenFlag& given, FileTableSpec& spec) {
  const std::string text = given.value() == "\\\\" ? "\\" : WithoutCodes(given.value());
  if (text.size() != 1 || !CanBeMark(text) || std::isalnum(text[0]) != 0 || TrimBlanks(text).empty()) {
    throw Error("{} takes one ASCII character, other than a letter, a digit or a blank, not '{}'",
                given.spelling, Printable(given.value()));
  }
  spec.options.syntax.*kMember = text[0];
}

void SetComment(const GivenFlag& given, FileTableSpec& spec) {
  if (!CanBeMark(given.value())) {
    throw Error("{} takes what a comment starts with, in up to {} bytes, not '{}'", given.spelling,
                Syntax::kLongestMark, Printable(given.value()));
  }
  spec.options.syntax.comment = given.value();
}

void SetKeepCr(const GivenFlag& /*given*/, FileTableSpec& spec) { spec.options.syntax.keep_cr = true; }
void SetHeader(const GivenFlag& /*given*/, FileTableSpec& spec) {
  spec.options.header = spec.options.header_is_given = true;
}

template <auto kMember, auto kValue>
void Set(const GivenFlag& /*given*/, FileTableSpec& spec) {
  spec.options.*kMember = kValue;
}

void SetEncoding(const GivenFlag& given, FileTableSpec& spec) { spec.options.encoding = given.value(); }
void SetSheet(const GivenFlag& given, FileTableSpec& spec) { spec.options.sheet = given.value(); }
void SetRejects(const GivenFlag& given, FileTableSpec& spec) { spec.rejects_path = given.value(); }

void SetJsonKeys(const GivenFlag& given, FileTableSpec& spec) {
  spec.options.json_keys = SplitColumnList(given.value());
}

template <auto kMember>
void SetCount(const GivenFlag& given, FileTableSpec& spec) {
  const std::string_view text = given.value();
  uint64_t count = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), count);
  if (failure != std::errc() || end != text.end())
    throw Error("{} takes a whole number, not '{}'", given.spelling, Printable(text));
  spec.options.*kMember = count;
}

void SetTypes(const GivenFlag& given, FileTableSpec& spec) {
  spec.options.types.clear();
  for (const std::string& list : given.values)
    std::ranges::move(ParseTypeList(list), std::back_inserter(spec.options.types));
}

void SetDecimalMark(const GivenFlag& given, FileTableSpec& spec) {
  using Mark = Spelling::DecimalMark;
  spec.options.spelling.decimal_mark = given.value() == "comma" ? Mark::kComma : Mark::kPoint;
}

void SetDateOrder(const GivenFlag& given, FileTableSpec& spec) {
  using Order = Spelling::DateOrder;
  spec.options.spelling.date_order = given.value() == "dmy" ? Order::kDayFirst : Order::kMonthFirst;
}

void SetNulls(const GivenFlag& given, FileTableSpec& spec) {
  spec.options.spelling.nulls.assign(given.values.begin(), given.values.end());
}

}  // namespace

std::span<const ReadFlag> ReadFlags() {
  static const std::vector<ReadFlag> kFlags = {
      {.name = "--input-format",
       .value = "FORM",
       .help = "The input's form, whatever its name",
       .apply = SetFormat,
       .choices = InputFormats(),
       .in_short_help = false},
      {"--delimiter", "TEXT", "Such as ';', '||', tab or whitespace (default: from the header)", SetDelimiter,
       "-d"},
      {.name = "--no-header",
       .help = "The first row is data; the columns are c1, c2, ...",
       .apply = Set<&ReadOptions::header, false>},
      {.name = "--header",
       .help = "There is a header, as by default",
       .apply = SetHeader,
       .opposite = "--no-header",
       .in_short_help = false},
      {.name = "--quote",
       .help = "Quotes enclose values in tab-separated text too, in and out",
       .apply = Set<&ReadOptions::quote, true>,
       .opposite = "--no-quote"},
      {"--no-quote", "", "Quotes in the input are text", Set<&ReadOptions::quote, false>},
      {"--quote-char", "CHAR", "What encloses values, if not a double quote", SetCharacter<&Syntax::quote>},
      {"--escape", "CHAR", "What escapes a quote, tab or line end, such as '\\'",
       SetCharacter<&Syntax::escape>},
      {"--comment", "PREFIX", "Pass over lines that start with this", SetComment},
      {.name = "--keep-cr",
       .help = "A carriage return with no line feed is text",
       .apply = SetKeepCr,
       .in_short_help = false},
      {.name = "--row-names",
       .help = "The header has no name for the first column, as R writes it",
       .apply = Set<&ReadOptions::row_names, true>,
       .opposite = "--no-row-names",
       .in_short_help = false},
      {.name = "--no-row-names",
       .help = "The header's first name is the first column's",
       .apply = Set<&ReadOptions::row_names, false>,
       .in_short_help = false},
      {"--encoding", "NAME", "The encoding, if not UTF-8, such as windows-1252", SetEncoding},
      {"--skip-lines", ReadFlag::kCount, "Pass over the first N lines of each file",
       SetCount<&ReadOptions::skip_lines>},
      {"--skip-footer", ReadFlag::kCount, "Pass over the last N lines of each file",
       SetCount<&ReadOptions::skip_footer>},
      {"--pad", "", "Fill short rows with empty values", Set<&ReadOptions::pad, true>},
      {"--union-columns", "", "Take files with other columns; missing values are empty",
       Set<&ReadOptions::union_columns, true>},
      {.name = "--json-keys",
       .value = "LIST",
       .help = "Keys of JSON lines that the first rows lack",
       .apply = SetJsonKeys,
       .in_short_help = false},
      {"--sheet", "NAME", "The sheet of a workbook (default: the first with values)", SetSheet},
      {"--hive", "", "Folders named month=1 give columns", Set<&ReadOptions::hive, true>},
      {"--rejects", "FILE", "Set bad rows aside in FILE, and go on", SetRejects},
      {.name = "--types",
       .value = "LIST",
       .help = "Convert columns, as in 'id:long,price:decimal,day:date'",
       .apply = SetTypes,
       .repeats = true},
      {.name = "--decimal-mark",
       .value = "MARK",
       .help = "In numbers that --types converts",
       .apply = SetDecimalMark,
       .choices = {"point", "comma"},
       .in_short_help = false},
      {.name = "--date-order",
       .value = "ORDER",
       .help = "In dates such as 01/02/2024 that --types converts",
       .apply = SetDateOrder,
       .choices = {"dmy", "mdy"},
       .in_short_help = false},
      {.name = "--null",
       .value = "TEXT",
       .help = "Stands for no value in the columns that --types converts",
       .apply = SetNulls,
       .repeats = true},
  };
  return kFlags;
}

void ApplyReadFlags(std::span<const std::string> words, FileTableSpec& spec) {
  ApplyFlags(ReadFlags(), "reading", words, spec);
}

char ParseDelimiter(std::string_view text, std::string_view flag) {
  const std::string bytes = DelimiterBytes(text);
  if (bytes.size() != 1 || !CanBeMark(bytes) || bytes == "\"") {
    throw Error("{} takes one ASCII character, other than a quote or a line break, not '{}'", flag,
                Printable(text))
        .Help("write it as ';', as a name such as tab, or as a code such as '\\x01'");
  }
  return bytes[0];
}

}  // namespace tenon::plan
