#include "storage/formats/json/json_reader.h"

#include <algorithm>
#include <array>
#include <set>

#include "storage/base/ascii.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/formats/json/json_layout.h"
#include "storage/formats/json/json_loader.h"
#include "storage/formats/lines/line_reader.h"
#include "storage/formats/row_errors.h"
#include "storage/text/column_names.h"

namespace tenon {
namespace {

// The columns are looked for in this much of each of this many files, which are spread over the list.
constexpr size_t kHeadBytes = kMiB;
constexpr size_t kHeadFiles = 16;
constexpr size_t kMaxColumns = 65'535;

// Why a line is refused.
struct Fault {
  std::string reason;
  std::string_view help;
};

// Whether a value of `line` is a bare NaN or Infinity, as Python writes them by default.
bool HasNonFinite(std::string_view line) {
  bool in_string = false;
  for (size_t at = 0; at < line.size(); at += line[at] == '\\' ? 2 : 1) {
    in_string ^= line[at] == '"';
    const std::string_view rest = line.substr(at);
    if (!in_string && (rest.starts_with("NaN") || rest.starts_with("Infinity"))) return true;
  }
  return false;
}

Fault FaultOf(const simdjson::simdjson_error& error, std::string_view line) {
  if (error.error() == simdjson::UTF8_ERROR)
    return {"the line is not UTF-8", "give its encoding with --encoding"};
  if (error.error() == simdjson::DEPTH_ERROR)
    return {"a value is nested too deeply", "set such rows aside with --rejects FILE"};
  if (line.starts_with('{') && HasNonFinite(line)) {
    return {"the line has a NaN or an Infinity, which JSON does not allow",
            "write it as null or in quotes, or set such lines aside with --rejects FILE"};
  }
  return {
      "the line is not one JSON object",
      "put each object on a line of its own, as jq -c '.[]' does for an array; or set such lines aside with "
      "--rejects FILE"};
}

// One worker's parser, by the command line's rules.
class ObjectParser {
 public:
  ObjectParser(const Schema& schema, const Spelling& spelling)
      : schema_(schema),
        keys_(schema),
        spelling_(spelling),
        number_spelling_(spelling),
        met_in_(schema.size()) {
    number_spelling_.decimal_mark = Spelling::DecimalMark::kPoint;
  }

  void operator()(std::span<const Value> lines, RowCollector& rows) {
    marks_ = rows.wants_json_marks();
    for (const Value line : lines) {
      if (ReadByLayout(line.bytes(), rows.arena())) {
        rows.AddRow(laid_out_);
      } else if (line.bytes().find_first_not_of(" \t") == kNowhere) {
        rows.Warn("empty row(s) skipped");
      } else if (const std::optional<Fault> fault = ReadRow(line.bytes(), rows.arena())) {
        rows.RefuseRow(line.bytes(), fault->reason, fault->help);
      } else {
        rows.AddRow(fields_);
      }
    }
    line_.Shrink();
  }

 private:
  // Declines a line that has any fault.
  bool ReadByLayout(std::string_view line, Arena& arena) {
    if (!layout_.Match(line) || layout_columns_.size() != layout_.keys().size()) return false;
    const size_t* column = layout_columns_.data();
    for (const std::string_view text : layout_.values()) {
      const bool is_string = text[0] == '"';
      const std::string_view contents = is_string ? std::string_view(text.data() + 1, text.size() - 2) : text;
      if (Convert(text[0] == 'n' ? "" : contents, is_string, schema_[*column], arena, laid_out_[*column]) !=
          nullptr)
        return false;
      ++column;
    }
    return true;
  }

  void PairLayout() {
    layout_columns_.clear();
    for (const std::string& key : layout_.keys()) {
      if (const std::optional<size_t> column = keys_.Find(key, 0)) layout_columns_.push_back(*column);
    }
    laid_out_.assign(schema_.size(), Value());
  }

  std::optional<Fault> ReadRow(std::string_view line, Arena& arena) try {
    if (layout_.Relearn(line, line_, arena)) PairLayout();
    fields_.assign(schema_.size(), Value());
    ++row_;
    size_t next = 0;
    for (json::field member : line_.Open(line, arena)) {
      const std::string_view key = Contents(member.key());
      const std::optional<size_t> column = keys_.Find(key, next);
      if (!column) {
        return Fault{fmt::format("the key '{}' is in none of the first rows, which give the columns",
                                 Printable(key, 60)),
                     "name such keys with --json-keys LIST, or set their rows aside with --rejects FILE"};
      }
      if (std::exchange(met_in_[*column], row_) == row_) {
        return Fault{fmt::format("the object has the key '{}' twice", Printable(schema_[*column].name)),
                     "remove one, or set such rows aside with --rejects FILE"};
      }
      if (auto fault = ReadValue(member.value(), schema_[*column], arena, fields_[*column])) return fault;
      next = *column + 1;
    }
    if (!line_.AtEnd()) throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
    return std::nullopt;
  } catch (const simdjson::simdjson_error& error) {
    return FaultOf(error, line);
  }

  std::optional<Fault> ReadValue(json::value value, const Field& column, Arena& arena, Value& result) {
    const json::json_type kind = value.type();
    const bool is_string = kind == json::json_type::string;
    const std::string_view text =
        is_string ? Contents(value.get_raw_json_string()) : line_.CheckedText(value);
    const char* const cause =
        kind == json::json_type::null ? nullptr : Convert(text, is_string, column, arena, result);
    return cause == nullptr ? std::nullopt
                            : std::optional(Fault{BadValueReason(text, column, cause), kBadValueHelp});
  }

  // As ParseDeclared. An empty string is null, as an empty field of delimited text is.
  const char* Convert(std::string_view text, bool is_string, const Field& column, Arena& arena,
                      Value& result) const {
    if (column.type != Type::kBytes)
      return ParseDeclared(column.type, text, is_string ? spelling_ : number_spelling_, arena, result);
    result = Value::BytesOrNull(text);
    if (!marks_) return nullptr;
    if (is_string && text.empty()) result = Value::EmptyJsonString();
    if (!is_string && !text.empty()) result = Value::BareJson(text);
    return nullptr;
  }

  std::string_view Contents(json::raw_json_string string) {
    const std::optional<std::string_view> contents = line_.Unescaped(string);
    if (!contents) throw simdjson::simdjson_error(simdjson::STRING_ERROR);
    return *contents;
  }

  Schema schema_;
  KeyIndex keys_;
  Spelling spelling_;

  // The point of a bare number is a decimal point, whatever the user's strings have.
  Spelling number_spelling_;
  bool marks_ = false;
  JsonLine line_;
  JsonLayout layout_;
  std::vector<size_t> layout_columns_;  // It is short if a key of the layout is no column.
  std::vector<Value> laid_out_;
  std::vector<Value> fields_;
  uint64_t row_ = 0;
  std::vector<uint64_t> met_in_;  // for each column, the latest row that had its key
};

class StringStream final : public InputStream {
 public:
  explicit StringStream(std::string bytes) : bytes_(std::move(bytes)) {}

  size_t Read(std::span<char> into) override {
    const size_t size = bytes_.copy(into.data(), into.size(), read_);
    read_ += size;
    return size;
  }
  uint64_t source_bytes() const override { return read_; }

 private:
  std::string bytes_;
  size_t read_ = 0;
};

// Collects the keys of an input's first rows, in the order in which they appear. It passes over whatever is
// malformed, which the scan will report with its line.
class KeyCollector {
 public:
  explicit KeyCollector(const ReadRequest& request) : request_(request) {}

  // Reads on if the file's first object is longer than the usual head.
  void AddFile(size_t file) {
    for (size_t bytes = kHeadBytes;; bytes *= 2) {
      std::string head = request_.files->Peek(file, bytes);
      const bool whole = head.size() < bytes;
      if (AddLines(Decoded(std::move(head), file), whole) || whole || bytes > request_.max_row_bytes) return;
    }
  }

  void Add(std::string_view key) {
    if (known_.contains(key)) return;
    if (schema_.size() == kMaxColumns) {
      throw Error("its objects have more keys than the limit of {}", FormatCount(kMaxColumns))
          .At(request_.name);
    }
    schema_.push_back({*known_.emplace(key).first});
  }

  const Schema& schema() const { return schema_; }

 private:
  std::string Decoded(std::string head, size_t file) const {
    const std::unique_ptr<PeekableStream> stream =
        DecodeText(std::make_unique<PeekableStream>(std::make_unique<StringStream>(std::move(head))),
                   request_.options.encoding, InputName(request_.files->path(file)));
    std::string text;
    std::array<char, 4096> block{};
    try {
      for (uint64_t line = 0; line < request_.options.skip_lines.value_or(0) && SkipLine(*stream);) ++line;
      while (const size_t size = stream->Read(block)) text.append(block.data(), size);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the head may end inside a character
    }
    return text;
  }

  // Returns whether `text` has a line that is not empty. Unless it is `whole`, its last line is cut short.
  bool AddLines(std::string_view text, bool whole) {
    if (!whole) text = text.substr(0, text.find_last_of("\r\n") + 1);
    const bool any = text.find_first_not_of("\r\n") != kNowhere;
    while (!text.empty()) {
      const std::string_view line(text.begin(),
                                  std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }));
      text.remove_prefix(std::min(line.size() + 1, text.size()));
      if (line.find('{') != kNowhere) AddKeys(line);
    }
    return any;
  }

  void AddKeys(std::string_view line) try {
    arena_.Reset();
    for (json::field member : line_.Open(line, arena_)) {
      if (const std::optional<std::string_view> key = line_.Unescaped(member.key())) Add(*key);
    }
  } catch (const simdjson::simdjson_error&) {  // NOLINT(bugprone-empty-catch): see the class's comment
  }

  const ReadRequest& request_;
  JsonLine line_;
  Arena arena_;
  std::set<std::string, std::less<>> known_;
  Schema schema_;
};

Schema ColumnsOf(const ReadRequest& request) {
  const ReadOptions& options = request.options;
  const size_t files = request.files->size();
  const size_t heads = std::min(files, kHeadFiles);
  KeyCollector keys(request);
  for (size_t i = 0; i < heads; ++i) keys.AddFile(i * files / heads);
  // Many of a job's part files may be empty.
  for (size_t file = 0; files > heads && file < files && keys.schema().empty(); ++file) keys.AddFile(file);
  // A result with no rows has no keys either, and can still be joined on the columns that the user names.
  if (keys.schema().empty()) {
    for (const std::string& name : options.key) keys.Add(name);
    for (const DeclaredColumn& declared : options.types) keys.Add(declared.column);
  }
  for (const std::string& name : options.json_keys) keys.Add(name);
  Schema schema = keys.schema();
  if (schema.empty()) {
    throw Error("none of its first lines is a JSON object with a key")
        .At(request.name)
        .Help("put each object on a line of its own, as jq -c '.[]' does for an array");
  }
  ResolveColumns(schema, options.key, request.name);
  DeclareTypes(options, request.name, schema);
  return schema;
}

}  // namespace

std::unique_ptr<FormatReader> OpenJsonLines(ReadRequest request) {
  if (const std::optional<Schema>& columns = request.options.pig_columns)
    return OpenLines(request, {*columns, JsonLoaderParser(*columns, request.zone)});
  const Schema schema = ColumnsOf(request);
  return OpenLines(request, {.schema = schema,
                             .parse = ObjectParser(schema, request.options.spelling),
                             .passes_through = true,
                             .gives_json_marks = true});
}

}  // namespace tenon
