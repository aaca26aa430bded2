#include "exec/loaders/pig_json.h"

#include <simdjson.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "storage/base/error.h"
#include "storage/data/packed.h"
#include "storage/io/paths.h"
#include "storage/spill/bag.h"
#include "storage/text/ascii.h"
#include "storage/text/json_format.h"
#include "storage/text/pig_text.h"

namespace tenon {
namespace {

namespace json = simdjson::ondemand;

// Throws simdjson_error for what does not fit. It goes no deeper than the schema does.
class JsonLineParser {
 public:
  explicit JsonLineParser(Schema schema) : schema_(std::move(schema)) {}
  JsonLineParser(const JsonLineParser& other) : schema_(other.schema_) {}
  JsonLineParser& operator=(const JsonLineParser&) = delete;

  void operator()(std::span<const Value> lines, RowCollector& rows) {
    arena_ = &rows.arena();
    for (const Value line : lines) {
      stack_.clear();
      whole_fields_ = 0;
      if (!ReadRow(line.bytes())) rows.NoteMalformed(line.bytes());
      for (size_t i = 0; i < whole_fields_; ++i) rows.Add(stack_[i]);
      rows.EndRow();
    }
  }

 private:
  bool ReadRow(std::string_view line) try {
    char* const padded = copy_.Ensure(line.size() + simdjson::SIMDJSON_PADDING);
    CopyWide(padded, line);
    json::document document = parser_.iterate(padded, line.size(), copy_.size());
    for (json::field member : document.get_object()) {
      if (whole_fields_ == schema_.size()) break;
      Push(member.value(), schema_[whole_fields_]);
      ++whole_fields_;
    }
    return true;
  } catch (const simdjson::simdjson_error&) {
    return false;
  }

  void Push(json::value value, const Field& field) {
    const size_t base = stack_.size();
    const json::json_type kind = value.type();
    Value result;
    if (kind == json::json_type::null) {
      result = Value();
    } else if (field.type == Type::kTuple) {
      result = ReadTuple(value, field);
    } else if (field.type == Type::kBag) {
      BagBuilder bag;
      for (json::value element : value.get_array()) bag.Add(ReadTuple(element, field).bytes());
      result = bag.Finish(*arena_);
    } else if (field.type == Type::kMap) {
      for (json::field entry : value.get_object()) {
        stack_.push_back(Value::Text(arena_->Copy(entry.unescaped_key())));
        PushMapValue(entry.value(), field);
      }
      result = MakePigMap(std::span(stack_).subspan(base), *arena_);
    } else {
      result = ReadScalar(value, field);
    }
    stack_.resize(base);
    stack_.push_back(result);
  }

  Value ReadTuple(json::value value, const Field& field) {
    const size_t base = stack_.size();
    for (json::field member : value.get_object()) {
      const size_t position = stack_.size() - base;
      if (position < field.children.size()) {
        Push(member.value(), field.children[position]);
      } else if (field.children.empty()) {
        Push(member.value(), Field());
      }
    }
    stack_.resize(std::max(stack_.size(), base + field.children.size()));
    const Value tuple = MakeNested(Type::kTuple, std::span(stack_).subspan(base), *arena_);
    stack_.resize(base);
    return tuple;
  }

  // JsonStorage writes a map's values as strings, whatever their type.
  void PushMapValue(json::value value, const Field& map) {
    if (map.children.empty()) return Push(value, {"", Type::kText});
    if (value.type() != json::json_type::string) return Push(value, map.children[0]);
    stack_.push_back(FromText(value.get_string(), map.children[0]));
  }

  Value ReadScalar(json::value value, const Field& field) {
    const json::json_type kind = value.type();
    const bool takes_text = HoldsBytes(field.type) || field.type == Type::kDateTime;
    const auto bare_kind = field.type == Type::kBool ? json::json_type::boolean : json::json_type::number;
    if (kind == json::json_type::object || kind == json::json_type::array ||
        (!takes_text && kind != bare_kind)) {
      throw simdjson::simdjson_error(simdjson::INCORRECT_TYPE);
    }
    const Value result = FromText(
        kind == json::json_type::string ? value.get_string().value() : TrimBlanks(value.raw_json_token()),
        field);
    if (result.is_null()) throw simdjson::simdjson_error(simdjson::INCORRECT_TYPE);
    return result;
  }

  Value FromText(std::string_view text, const Field& field) {
    text = arena_->Copy(text);
    return IsString(field.type) ? Value::OfBytes(field.type, text) : ParsePigValue(text, field, *arena_);
  }

  Schema schema_;
  json::parser parser_;
  Buffer copy_;
  Arena* arena_ = nullptr;
  std::vector<Value> stack_;  // the row's fields so far, then the parts of the nested values that are open
  size_t whole_fields_ = 0;
};

// The constants of Pig's DataType.
constexpr std::array<std::pair<Type, int64_t>, 15> kTypeCodes = {{
    {Type::kBool, 5},
    {Type::kInt, 10},
    {Type::kLong, 15},
    {Type::kFloat, 20},
    {Type::kDouble, 25},
    {Type::kDateTime, 30},
    {Type::kDate, 30},
    {Type::kBytes, 50},
    {Type::kNull, 50},
    {Type::kText, 55},
    {Type::kBigInteger, 65},
    {Type::kBigDecimal, 70},
    {Type::kMap, 100},
    {Type::kTuple, 110},
    {Type::kBag, 120},
}};

// To Pig, a bag's schema is one field, its tuple.
void PrintSchema(const Schema& schema, TextBuffer& out) {
  out.Append(R"({"fields":[)");
  for (const Field& field : schema) {
    out.Append(&field == schema.data() ? R"({"name":)" : R"(,{"name":)");
    field.name.empty() ? out.Append("null") : PrintJsonString(field.name, out);
    const int64_t code = std::ranges::find(kTypeCodes, field.type, &std::pair<Type, int64_t>::first)->second;
    out.Append(fmt::format(R"(,"type":{},"description":null,"schema":)", code));
    if (field.type == Type::kBag) {
      PrintSchema({{field.tuple_name, Type::kTuple, field.children}}, out);
    } else {
      field.children.empty() ? out.Append("null") : PrintSchema(field.children, out);
    }
    out.Append('}');
  }
  out.Append(R"(],"version":0,"sortKeys":[],"sortKeyOrders":[]})");
}

Schema ParseSchema(simdjson::dom::element described) {
  Schema schema;
  for (const simdjson::dom::element entry : described["fields"].get_array()) {
    Field& field = schema.emplace_back();
    if (entry["name"].is_string()) field.name = entry["name"].get_string().value();
    const auto* const known =
        std::ranges::find(kTypeCodes, entry["type"].get_int64().value(), &std::pair<Type, int64_t>::second);
    if (known != kTypeCodes.end()) field.type = known->first;
    if (IsNested(field.type) && entry["schema"].is_object()) field.children = ParseSchema(entry["schema"]);
    if (field.type == Type::kBag && field.children.size() == 1 && field.children[0].type == Type::kTuple) {
      Field tuple = std::move(field.children[0]);
      field.tuple_name = std::move(tuple.name);
      field.children = std::move(tuple.children);
    }
  }
  return schema;
}

std::optional<std::string> FindSchemaFile(const std::string& path) {
  std::vector<std::string> folders = {path};
  try {
    for (const InputFile& file : ListFiles(path)) folders.push_back(FolderOf(file.path));
  } catch (const Error&) {
    return std::nullopt;  // a STORE may yet write the data; if none does, the scan says so
  }
  for (const std::string& folder : folders) {
    std::string file = folder + "/" + kSchemaFileName;
    if (::access(file.c_str(), F_OK) == 0) return file;
  }
  return std::nullopt;
}

}  // namespace

LineLoader JsonLineLoader(const Schema& schema) {
  return {.columns = schema, .parse = JsonLineParser(schema)};
}

std::string SchemaFileText(const Schema& schema) {
  TextBuffer text;
  PrintSchema(schema, text);
  return std::string(text.text());
}

std::optional<Schema> ReadStoredSchema(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    const std::optional<std::string> file = FindSchemaFile(path);
    if (!file) continue;
    try {
      simdjson::dom::parser parser;
      Schema schema = ParseSchema(parser.load(*file));
      if (!schema.empty()) return schema;
    } catch (const simdjson::simdjson_error& error) {
      throw Error("cannot read the schema in '{}': {}", *file, error.what())
          .Help("remove that file, or give PigStorage the option '-noschema'");
    }
  }
  return std::nullopt;
}

}  // namespace tenon
