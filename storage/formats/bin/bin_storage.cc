// A row is a line, so that all workers can read one file.
//
//   file  := "tenon BinStorage 1\n" (value* "\n")*     or nothing, if there are no rows
//   value := tag                                       null
//          | tag value* ")"                            a tuple; a bag of tuples; a map's keys and values
//          | tag text ";"                              any other: a datetime is "milliseconds,offset[,zone]"
//   tag   := 'a' + Type
//
// In `text`, a backslash goes before itself and ';', and \n and \r stand for line ends.

#include "storage/formats/bin/bin_storage.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/formats/lines/line_reader.h"
#include "storage/formats/row_errors.h"
#include "storage/spill/bag.h"
#include "storage/text/pig_text.h"

namespace tenon {
namespace {

constexpr std::string_view kEscaped = "\\;\n\r";
constexpr std::string_view kEscapes = "\\;nr";

template <typename Number>
void PrintNumber(Number number, TextBuffer& out) {
  constexpr size_t kRoom = 32;
  char* const to = out.Reserve(kRoom);
  out.Advance(std::to_chars(to, to + kRoom, number).ptr);
}

void PrintValue(Value value, TextBuffer& out) {
  const Type type = value.type();
  out.Append(static_cast<char>('a' + static_cast<char>(type)));
  if (type == Type::kNull) return;
  if (type == Type::kBag) {
    BagReader reader(value);
    for (Value tuple; reader.Next(tuple);) PrintValue(tuple, out);
  } else if (IsNested(type)) {
    for (const Value field : PackedValues(value.bytes())) PrintValue(field, out);
  } else if (HoldsBytes(type)) {
    for (const char c : value.bytes()) {
      const bool plain = c != '\\' && c != ';' && c != '\n' && c != '\r';
      if (!plain) out.Append('\\');
      out.Append(plain ? c : kEscapes[kEscaped.find(c)]);
    }
  } else if (HoldsReal(type)) {
    PrintNumber(value.real(), out);
  } else {
    PrintNumber(value.integer(), out);
    if (type == Type::kDateTime) {
      out.Append(',');
      PrintNumber(value.offset_seconds(), out);
      if (const std::string_view zone = TimeZone::Of(value).name(); !zone.empty()) {
        out.Append(',');
        out.Append(zone);
      }
    }
  }
  out.Append(IsNested(type) ? ')' : ';');
}

class BinFormat final : public RowFormat {
 public:
  explicit BinFormat(bool whole_tuples) : whole_tuples_(whole_tuples) {}

  void Print(const Batch& batch, TextBuffer& out) const override {
    for (size_t row = 0; row < batch.rows; ++row) {
      ForEachField(batch, row, whole_tuples_, [&](Value field) { PrintValue(field, out); });
      out.Append('\n');
    }
  }

 private:
  bool whole_tuples_;
};

// Throws Error for any line that PrintValue would not write.
class RowReader {
 public:
  RowReader(std::string_view line, Arena& arena) : line_(line), rest_(line), arena_(arena) {}

  bool done() const { return rest_.empty(); }

  Value TakeValue(size_t depth) {
    const auto tag = static_cast<uint8_t>(TakeCharacter() - 'a');
    Expect(tag <= kLastTypeNumber && depth <= kMaxPigTextDepth);
    const auto type = static_cast<Type>(tag);
    if (type == Type::kNull) return {};
    if (IsNested(type)) return TakeNested(type, depth);
    if (IsString(type)) return Value::OfBytes(type, TakeText());
    if (HoldsBytes(type)) return ParsePigValue(TakeText(), {"", type}, TimeZone(), arena_);
    if (HoldsReal(type)) return Value::OfReal(type, TakeNumber<double>(';'));
    if (type == Type::kLong || IsTimestamp(type)) return Value::OfInteger(type, TakeNumber<int64_t>(';'));
    if (type != Type::kDateTime) return Value::OfInteger(type, TakeNumber<int32_t>(';'));
    const auto milliseconds = TakeNumber<int64_t>(',');
    if (rest_.substr(0, rest_.find(';')).find(',') == std::string_view::npos)
      return Value::DateTime(milliseconds, TakeNumber<int32_t>(';'));
    const auto offset_seconds = TakeNumber<int32_t>(',');
    return Value::DateTime(milliseconds, offset_seconds, TimeZone::IdOf(TakeText()));
  }

 private:
  void Expect(bool sound) const {
    if (!sound)
      throw Error("a row of a BinStorage file is damaged: {}", Printable(line_)).Help("store it again");
  }

  char TakeCharacter() {
    Expect(!done());
    return std::exchange(rest_, rest_.substr(1))[0];
  }

  template <typename Number>
  Number TakeNumber(char end) {
    Number number{};
    const auto [stop, failure] = std::from_chars(rest_.begin(), rest_.end(), number);
    rest_ = {stop, rest_.end()};
    Expect(failure == std::errc() && TakeCharacter() == end);
    return number;
  }

  std::string_view TakeText() {
    char* const begin = arena_.Allocate(rest_.size());
    char* to = begin;
    for (char c = TakeCharacter(); c != ';'; c = TakeCharacter()) {
      if (c == '\\') {
        const size_t escape = kEscapes.find(TakeCharacter());
        Expect(escape != std::string_view::npos);
        c = kEscaped[escape];
      }
      *to++ = c;
    }
    arena_.Trim(to);
    return {begin, to};
  }

  Value TakeNested(Type type, size_t depth) {
    std::vector<Value> parts;
    BagBuilder bag;
    while (!rest_.starts_with(')')) {
      const Value part = TakeValue(depth + 1);
      if (type == Type::kBag) {
        Expect(part.type() == Type::kTuple);
        bag.Add(part.bytes());
      } else {
        Expect(type != Type::kMap || parts.size() % 2 == 1 || IsString(part.type()));
        parts.push_back(part);
      }
    }
    TakeCharacter();
    Expect(type != Type::kMap || parts.size() % 2 == 0);
    return type == Type::kBag ? bag.Finish(arena_) : MakeNested(type, parts, arena_);
  }

  std::string_view line_;
  std::string_view rest_;
  Arena& arena_;
};

void ParseTyped(std::span<const Value> lines, RowCollector& rows) {
  for (const Value line : lines) {
    for (RowReader reader(line.bytes(), rows.arena()); !reader.done();) rows.Add(reader.TakeValue(0));
    rows.EndRow();
  }
}

// Reads rows by the command line's rules. A value is the text that PigStorage would write for it, unless its
// column has a declared type.
class TextRowParser {
 public:
  TextRowParser(Schema schema, const ReadOptions& options)
      : schema_(std::move(schema)), spelling_(options.spelling), pad_(options.pad) {}

  void operator()(std::span<const Value> lines, RowCollector& rows) const {
    TextBuffer printed;
    for (const Value line : lines) ParseRow(line.bytes(), rows, printed);
  }

 private:
  void ParseRow(std::string_view line, RowCollector& rows, TextBuffer& printed) const {
    size_t fields = 0;
    for (RowReader reader(line, rows.arena()); !reader.done(); ++fields) {
      printed.Clear();
      PrintPigValue(reader.TakeValue(0), printed);
      if (fields >= schema_.size()) continue;
      const Field& column = schema_[fields];
      const std::string_view text = printed.text().empty() ? "" : rows.arena().Copy(printed.text());
      Value value = Value::BytesOrNull(text);
      const char* const cause = column.type == Type::kBytes
                                    ? nullptr
                                    : ParseDeclared(column.type, text, spelling_, rows.arena(), value);
      if (cause != nullptr) return rows.RefuseRow(line, BadValueReason(text, column, cause), kBadValueHelp);
      rows.Add(value);
    }
    if (fields == schema_.size() || (fields < schema_.size() && pad_)) return rows.EndRow();
    rows.RefuseRow(line, WrongWidthReason(fields, schema_.size()),
                   "fill short rows with --pad, or set such rows aside with --rejects FILE");
  }

  Schema schema_;
  Spelling spelling_;
  bool pad_;
};

std::unique_ptr<PeekableStream> SkipSignature(std::unique_ptr<PeekableStream> file, const std::string& name) {
  const std::string_view start = file->Peek(kBinStorageSignature.size());
  if (!start.empty() && start != kBinStorageSignature) {
    throw Error("BinStorage reads only the files that tenon's own BinStorage wrote, and not Apache Pig's")
        .At(name)
        .Help("have Pig store the rows with PigStorage or JsonStorage, and load those");
  }
  file->Skip(start.size());
  return file;
}

// The columns are c1, c2, ..., as many as the widest of the first rows has.
Schema ColumnsOfFirstRows(const ReadRequest& request) {
  std::string start;
  for (size_t bytes = 64 * kKiB; std::ranges::count(start, '\n') < 2 && bytes / 4 <= request.max_row_bytes;
       bytes *= 4) {
    start = request.files->Peek(0, bytes);
    if (start.size() < bytes) break;
  }
  std::string_view rest = start;
  rest.remove_prefix(rest.starts_with(kBinStorageSignature) ? kBinStorageSignature.size() : rest.size());
  size_t width = 1;
  Arena arena;
  for (size_t end = 0; (end = rest.find('\n')) != std::string_view::npos; rest.remove_prefix(end + 1)) {
    size_t fields = 0;
    for (RowReader reader(rest.substr(0, end), arena); !reader.done(); ++fields) reader.TakeValue(0);
    width = std::max(width, fields);
    arena.Reset();
  }
  Schema schema;
  while (schema.size() < width) schema.push_back({fmt::format("c{}", schema.size() + 1)});
  DeclareTypes(request.options, request.name, schema);
  return schema;
}

}  // namespace

std::unique_ptr<FormatReader> OpenBinStorage(ReadRequest request) {
  if (request.options.pig_columns)
    return OpenLines(request, {*request.options.pig_columns, ParseTyped, SkipSignature});
  request.options.encoding.clear();
  request.options.skip_lines.reset();
  const Schema schema = ColumnsOfFirstRows(request);
  return OpenLines(request, {schema, TextRowParser(schema, request.options), SkipSignature});
}

FormatWriter MakeBinStorageWriter(const WriteOptions& options, const Schema& /*schema*/) {
  return {std::make_unique<BinFormat>(options.whole_tuples), std::string(kBinStorageSignature)};
}

}  // namespace tenon
