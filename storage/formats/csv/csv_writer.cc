// Rows take one of two paths. PrintUsualRows is a tight loop for pass-through text, strings, numbers and
// dates. It stops at any row that needs more, and PrintRow, which knows every option, prints that one. Both
// give the same bytes.

#include "storage/formats/csv/csv_writer.h"

#include <algorithm>
#include <atomic>
#include <cctype>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "storage/base/ascii.h"
#include "storage/base/cpu.h"
#include "storage/formats/csv/field_writer.h"
#include "storage/text/declared_type.h"
#include "storage/text/field_text.h"
#include "storage/text/iso_8601.h"
#include "storage/text/java_number.h"
#include "storage/text/json_text.h"
#include "storage/text/pig_text.h"

namespace tenon {
namespace {

constexpr size_t kRoom = 32 * kKiB;

// Whether the reader would skip a line of this text as an empty row.
bool IsBlank(std::string_view text, char delimiter) {
  return std::ranges::all_of(text, [=](char c) { return c == ' ' || c == '\t' || c == delimiter; });
}

// A file of one column does not show its delimiter, so the reader takes it for a comma. Values with a comma
// then need quotes, whatever the delimiter is.
bool AlsoQuotesCommas(const WriteOptions& options) {
  return options.style == WriteStyle::kCommandLine && options.dialect.quoting == Quoting::kRfc4180 &&
         options.dialect.delimiter != ',' && options.names.size() == 1;
}

// Whether some values are written otherwise than the dialect alone would have them.
bool ChangesValues(const WriteOptions& options) {
  return options.escape_formulas || options.line_ends != LineEnds::kUnchanged || AlsoQuotesCommas(options);
}

// What PrintUsualRows may print by itself.
struct UsualRules {
  Dialect dialect;  // Its quoting is kNone if a value with a special character needs PrintRow.
  bool quotes_are_text;
  bool integers;
  bool java_scalars;  // These are doubles, floats and booleans as Pig spells them.
  bool declared;      // These are the same, and times, as the command line spells them.
  bool blank_rows;
  bool parentheses;
};

UsualRules UsualRulesFor(const WriteOptions& options) {
  const char delimiter = options.dialect.delimiter;
  const Quoting quoting = options.dialect.quoting;
  const bool pig = options.style == WriteStyle::kPig;
  const bool unchecked = quoting == Quoting::kRaw ? !options.count_unescaped : options.quote_line_breaks;
  const bool in_scalars = delimiter == '.' || std::isalpha(static_cast<uint8_t>(delimiter)) != 0;
  return {.dialect = {delimiter, unchecked ? quoting : Quoting::kNone},
          .quotes_are_text = quoting != Quoting::kRfc4180,
          .integers = IntegersArePlain(delimiter),
          .java_scalars = pig && IntegersArePlain(delimiter) && !in_scalars,
          .declared = !pig && DeclaredArePlain(delimiter),
          .blank_rows = pig,
          .parentheses = options.parentheses};
}

struct Printed {
  size_t next_row;
  char* end;
};

// Prints rows from `first` on into the kRoom bytes at `start`, which kMaxDeclaredChars more must follow. It
// stops at the first row that does not fit or that `rules` do not cover.
TENON_TUNED Printed PrintUsualRows(const Batch& all, size_t first, const uint32_t* pass_through,
                                   UsualRules rules, char* start) noexcept {
  const char delimiter = rules.dialect.delimiter;
  const char* const limit = start + kRoom;
  const auto print_row = [&](const Batch batch, size_t row, char* to) -> char* {
    if (rules.parentheses) *to++ = '(';
#pragma GCC unroll 4
    for (size_t column = 0; column < batch.columns.size(); ++column) {
      const Value value = batch.columns[column][row];
      const std::string_view text =
          value.bytes();  // A datetime with an offset seems long, and so stops here.
      if (static_cast<ptrdiff_t>(QuotedRoom(text.size()) + pass_through[column]) > limit - to) [[unlikely]]
        return nullptr;
      if (pass_through[column] != 0) {
        to = value.is_null() ? std::fill_n(to, pass_through[column] - 1, delimiter) : CopyWide(to, text);
      } else if (IsStringOrNull(value.type()) || value.type() == Type::kBigDecimal) [[likely]] {
        char* const end = TryPutField(to, text, rules.dialect);
        if (end == nullptr && (!rules.quotes_are_text || HasSeparator(text, delimiter))) [[unlikely]]
          return nullptr;
        to = end != nullptr ? end : CopyWide(to, text);
      } else if ((value.type() == Type::kInt || value.type() == Type::kLong) && rules.integers) {
        to = PutJavaLong(to, value.integer());
      } else if (value.type() == Type::kDouble && rules.java_scalars) {
        to = PutJavaDouble(to, value.real());
      } else if (value.type() == Type::kFloat && rules.java_scalars) {
        to = PutJavaFloat(to, static_cast<float>(value.real()));
      } else if (value.type() == Type::kBool && rules.java_scalars) {
        to = value.integer() != 0 ? std::copy_n("true", 4, to) : std::copy_n("false", 5, to);
      } else if (value.type() == Type::kDate && rules.integers) {
        to = PutIsoDate(to, value.integer());
      } else if (!HoldsBytes(value.type()) && rules.declared) {
        to = PutDeclared(to, value);
      } else {
        return nullptr;
      }
      *to++ = delimiter;
    }
    if (rules.parentheses) to = Store(Store(to - 1, ')'), delimiter);
    return to;
  };
  return WithFixedWidth(all, [&](const Batch batch) {
    Printed printed{first, start};
    for (; printed.next_row < batch.rows; ++printed.next_row) {
      char* const end = print_row(batch, printed.next_row, printed.end);
      if (end == nullptr) [[unlikely]]
        break;
      const char lead = *printed.end;
      if (static_cast<uint8_t>(lead) <= ' ' || lead == delimiter) [[unlikely]] {
        if (!rules.blank_rows && IsBlank({printed.end, end}, delimiter)) break;
      }
      end[-1] = '\n';
      printed.end = end;
    }
    return printed;
  });
}

class DelimitedFormat final : public RowFormat {
 public:
  DelimitedFormat(WriteOptions options, Schema schema)
      : options_(std::move(options)),
        schema_(std::move(schema)),
        json_(schema_, PrintDeclared),
        usual_rules_(UsualRulesFor(options_)),
        has_usual_rows_(!schema_.empty() && !options_.whole_tuples && !ChangesValues(options_)) {
    for (const Field& field : schema_) pass_through_.push_back(field.pass_through);
  }

  void Print(const Batch& batch, TextBuffer& out) const override {
    constexpr size_t kLongestStretch = 64;
    FieldWriter fields(options_, out);
    // While the tight loop keeps failing, ever more rows are printed without trying it.
    size_t stretch = 1;
    for (size_t row = 0; row < batch.rows;) {
      if (has_usual_rows_) {
        char* const room = out.Reserve(kRoom + kMaxDeclaredChars);
        const Printed usual = PrintUsualRows(batch, row, pass_through_.data(), usual_rules_, room);
        out.Advance(usual.end);
        if (std::exchange(row, usual.next_row) != usual.next_row) {
          stretch = 1;
          continue;
        }
      }
      for (const size_t end = std::min(row + stretch, batch.rows); row < end; ++row) {
        PrintRow(batch, row, fields, out);
      }
      stretch = std::min(2 * stretch, kLongestStretch);
    }
    if (fields.unescaped() > 0 && unescaped_.fetch_add(fields.unescaped()) == 0) {
      first_unescaped_ = fields.first_unescaped();
    }
  }

  std::string Header() const {
    const std::vector<std::string>& names = options_.names;
    const char delimiter = options_.dialect.delimiter;
    const bool for_tenon = options_.style == WriteStyle::kCommandLine;
    // Quotes round every name tell the reader that tab-separated text is quoted.
    // The name of a single column must not look like several.
    const bool quote_all =
        for_tenon &&
        (delimiter == '\t' || (names.size() == 1 && names[0].find_first_of(",;|\t") != std::string::npos));
    const bool blank = for_tenon && std::ranges::all_of(names, [&](const std::string& name) {
                         return IsBlank(name, delimiter);
                       });
    // Without quotes, such names would tell the reader to drop the spaces after every delimiter.
    const bool spaced = for_tenon && names.size() > 1 &&
                        std::all_of(names.begin() + 1, names.end(),
                                    [](const std::string& name) { return name.empty() || name[0] == ' '; });
    TextBuffer line;
    FieldWriter fields(options_, line);
    for (size_t i = 0; i < names.size(); ++i) {
      if (i > 0) line.Append(delimiter);
      fields.WriteText(names[i], names[i],
                       quote_all || (blank && i == 0) || (spaced && names[i].starts_with(' ')));
    }
    EndLine(line);
    return std::string(line.text());
  }

  void Report(FormatWriter::Warn warn) const {
    warn("value(s) written with the delimiter or a line break unescaped", unescaped_, first_unescaped_);
    warn("empty row(s) written, which a reader skips unless --quote is given here", unquoted_blank_rows_, "");
  }

 private:
  void PrintRow(const Batch& batch, size_t row, FieldWriter& fields, TextBuffer& out) const {
    bool force_quotes = options_.style == WriteStyle::kCommandLine && IsBlankRow(batch, row);
    if (force_quotes && options_.dialect.quoting != Quoting::kRfc4180) ++unquoted_blank_rows_;
    if (options_.parentheses) out.Append('(');
    size_t index = 0;
    ForEachField(batch, row, options_.whole_tuples, [&](Value value) {
      if (index > 0) out.Append(options_.dialect.delimiter);
      PrintField(value, options_.whole_tuples ? 0 : index, std::exchange(force_quotes, false), fields, out);
      ++index;
    });
    if (options_.parentheses) out.Append(')');
    EndLine(out);
  }

  void PrintField(Value value, size_t column, bool force_quotes, FieldWriter& fields, TextBuffer& out) const {
    const bool pig = options_.style == WriteStyle::kPig;
    const std::string& name = schema_[column].name;
    if (pass_through_[column] != 0) {
      std::string_view text = value.bytes();
      if (force_quotes) {
        const std::string_view first = text.substr(0, text.find(options_.dialect.delimiter));
        fields.WriteText(first, name, true);
        text.remove_prefix(first.size());
      }
      out.Append(text);
      for (uint32_t i = 1; value.is_null() && i < pass_through_[column]; ++i)
        out.Append(options_.dialect.delimiter);
    } else if (pig && usual_rules_.dialect.quoting == Quoting::kRaw) {
      PrintPigValue(value, out);  // Nothing is escaped or counted.
    } else if (IsStringOrNull(value.type())) {
      const bool comma = AlsoQuotesCommas(options_) && value.bytes().find(',') != std::string_view::npos;
      fields.WriteText(value.bytes(), name, force_quotes || comma);
    } else {
      const auto print = [&](TextBuffer& to) {
        if (pig) return PrintPigValue(value, to);
        IsNested(value.type()) ? json_.PrintCell(value, column, to) : PrintDeclared(value, to);
      };
      fields.WritePrinted(print, name);
    }
  }

  bool IsBlankRow(const Batch& batch, size_t row) const {
    const char delimiter = options_.dialect.delimiter;
    for (size_t column = 0; column < batch.columns.size(); ++column) {
      const Value value = batch.columns[column][row];
      if (!IsStringOrNull(value.type()) || !IsBlank(value.bytes(), delimiter)) return false;
      // A value that holds the delimiter is quoted anyway.
      if (pass_through_[column] == 0 && HasSeparator(value.bytes(), delimiter)) return false;
    }
    return true;
  }

  void EndLine(TextBuffer& out) const {
    if (options_.line_ends == LineEnds::kWindows) out.Append('\r');
    out.Append('\n');
  }

  WriteOptions options_;
  Schema schema_;
  JsonFormat json_;
  UsualRules usual_rules_;
  bool has_usual_rows_;
  std::vector<uint32_t> pass_through_;  // The tight loop reads each column's Field::pass_through from here.

  mutable std::atomic<uint64_t> unescaped_ = 0;
  mutable std::string first_unescaped_;  // Only the thread that first raises `unescaped_` writes it.
  mutable std::atomic<uint64_t> unquoted_blank_rows_ = 0;
};

}  // namespace

FormatWriter MakeCsvWriter(const WriteOptions& options, const Schema& schema) {
  auto format = std::make_unique<DelimitedFormat>(options, schema);
  FormatWriter writer;
  if (options.header) writer.header = format->Header();
  if (options.byte_order_mark) writer.header.insert(0, "\xef\xbb\xbf");
  writer.header_without_rows = options.style == WriteStyle::kCommandLine;
  writer.report = [counted = format.get()](FormatWriter::Warn warn) { counted->Report(warn); };
  writer.rows = std::move(format);
  return writer;
}

std::optional<Dialect> CsvPassThroughDialect(const WriteOptions& options) {
  if (ChangesValues(options) || !options.quote_line_breaks || options.whole_tuples) return std::nullopt;
  return Dialect{options.dialect.delimiter, options.dialect.quoting,
                 options.style == WriteStyle::kCommandLine};
}

}  // namespace tenon
