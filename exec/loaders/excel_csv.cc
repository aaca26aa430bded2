#include "exec/loaders/excel_csv.h"

#include <algorithm>

#include "storage/text/pig_text.h"

namespace tenon {
namespace {

// Between LineJoiner and the parser, this byte and 'n' stand for a line break, and the byte twice for itself.
constexpr char kEscape = '\xff';

// Makes one line of each record, so that the workers need know nothing of the lines before theirs.
class LineJoiner final : public InputStream {
 public:
  explicit LineJoiner(std::unique_ptr<InputStream> from) : from_(std::move(from)) {}

  size_t Read(std::span<char> into) override {
    while (unread_.empty()) {
      const size_t got = from_->Read(raw_.span());
      if (got == 0) return 0;
      Join({raw_.data(), got});
    }
    const size_t got = unread_.copy(into.data(), into.size());
    unread_.remove_prefix(got);
    return got;
  }

  uint64_t source_bytes() const override { return from_->source_bytes(); }

 private:
  static constexpr size_t kRawBytes = 64 * kKiB;

  void Join(std::string_view text) {
    char* to = joined_.data();
    for (const char c : text) {
      quoted_ ^= c == '"';
      if (quoted_ && (c == '\r' || c == '\n')) {
        if (c == '\r' || previous_ != '\r') to = Store(Store(to, kEscape), 'n');
      } else {
        to = Store(c == kEscape ? Store(to, c) : to, c);
      }
      previous_ = c;
    }
    unread_ = {joined_.data(), to};
  }

  std::unique_ptr<InputStream> from_;
  Buffer raw_{kRawBytes};
  Buffer joined_{2 * kRawBytes};
  std::string_view unread_;
  bool quoted_ = false;
  char previous_ = 0;
};

void ParseLine(std::string_view line, const ExcelCsv& csv, RowCollector& rows) {
  char* field = rows.arena().Allocate(line.size());
  char* to = field;
  bool quoted = false;
  bool started = false;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    const char next = i + 1 < line.size() ? line[i + 1] : '\0';
    started = quoted || c != csv.delimiter;
    if (!started) {
      rows.Add(Value::Bytes({std::exchange(field, to), to}));
    } else if (c == '"' && !(quoted && next == '"')) {
      quoted = !quoted;
    } else if (c == '"' || (c == kEscape && csv.multiline)) {
      *to++ = next == 'n' ? '\n' : next;
      ++i;
    } else {
      *to++ = c;
    }
  }
  if (started || !csv.drop_empty_last_field) rows.Add(Value::Bytes({field, to}));
  rows.EndRow();
}

// Prints fields. A value that is not a string is printed into it first; one too large to hold, which can only
// be a bag, goes on in pieces and in quotes.
class FieldPrinter final : private TextBuffer {
 public:
  FieldPrinter(const ExcelCsv& csv, TextBuffer& out) : csv_(csv), out_(out) {}

  void Print(Value value) {
    Clear();
    const bool is_string = IsString(value.type());
    if (!is_string) PrintPigValue(value, *this);
    const std::string_view rest = is_string ? value.bytes() : text();
    const auto needs_quotes = [&](char c) {
      return c == csv_.delimiter || c == '"' || (csv_.multiline && (c == '\n' || c == '\r'));
    };
    if (std::ranges::any_of(rest, needs_quotes)) OpenQuote();
    Copy(rest);
    if (std::exchange(quoted_, false)) out_.Append('"');
  }

 private:
  void MakeRoom(size_t size) override {
    if (text().size() + size < 2 * kMaxReserve) return TextBuffer::MakeRoom(size);
    OpenQuote();
    Copy(text());
    Clear();
    if (size >= capacity()) TextBuffer::MakeRoom(size);
  }

  void OpenQuote() {
    if (!std::exchange(quoted_, true)) out_.Append('"');
  }

  void Copy(std::string_view piece) {
    using LineEnds = ExcelCsv::LineEnds;
    for (size_t i = 0; i < piece.size(); ++i) {
      const char c = piece[i];
      if (c == '\r' && csv_.line_ends != LineEnds::kUnchanged && piece.substr(i).starts_with("\r\n"))
        continue;
      if (c == '\n' && csv_.line_ends == LineEnds::kWindows) out_.Append('\r');
      if (c == '"') out_.Append('"');
      out_.Append(c);
    }
  }

  const ExcelCsv& csv_;
  TextBuffer& out_;
  bool quoted_ = false;
};

class ExcelCsvFormat final : public RowFormat {
 public:
  ExcelCsvFormat(const ExcelCsv& csv, bool whole_tuples) : csv_(csv), whole_tuples_(whole_tuples) {}

  void Print(const Batch& batch, TextBuffer& out) const override {
    FieldPrinter printer(csv_, out);
    for (size_t row = 0; row < batch.rows; ++row) {
      bool first = true;
      ForEachField(batch, row, whole_tuples_, [&](Value field) {
        if (!std::exchange(first, false)) out.Append(csv_.delimiter);
        printer.Print(field);
      });
      out.Append(csv_.line_ends == ExcelCsv::LineEnds::kWindows ? "\r\n" : "\n");
    }
  }

 private:
  ExcelCsv csv_;
  bool whole_tuples_;
};

}  // namespace

LineLoader ExcelCsvLoader(const ExcelCsv& csv) {
  LineLoader loader;
  loader.parse = [csv](std::span<const Value> lines, RowCollector& rows) {
    for (const Value line : lines) ParseLine(line.bytes(), csv, rows);
  };
  loader.prepare = [csv](std::unique_ptr<PeekableStream> lines, const std::string& /*name*/) {
    if (csv.multiline)
      lines = std::make_unique<PeekableStream>(std::make_unique<LineJoiner>(std::move(lines)));
    if (csv.skip_header) SkipLine(*lines);
    return lines;
  };
  return loader;
}

Storer ExcelCsvStorer(const ExcelCsv& csv, const std::optional<Schema>& schema) {
  Storer storer;
  storer.make_format = [csv, whole_tuples = !schema](const Schema& /*delivered*/) {
    return std::make_unique<ExcelCsvFormat>(csv, whole_tuples);
  };
  if (csv.write_header && schema) {
    BatchBuffer names(schema->size(), 1);
    for (size_t i = 0; i < schema->size(); ++i) *names.column(i) = Value::Text((*schema)[i].name);
    TextBuffer header;
    ExcelCsvFormat(csv, false).Print(names.First(1), header);
    storer.header = header.text();
  }
  return storer;
}

}  // namespace tenon
