#include "planner/pig/schema_file.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <utility>

#include "storage/base/error.h"
#include "storage/fs/glob.h"
#include "storage/fs/input_file.h"
#include "storage/fs/paths.h"
#include "storage/text/json_text.h"

namespace tenon::pig {
namespace {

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
    const Type type = IsTimestamp(field.type) ? Type::kDateTime : field.type;
    const int64_t code = std::ranges::find(kTypeCodes, type, &std::pair<Type, int64_t>::first)->second;
    out.Append(fmt::format(R"(,"type":{},"description":null,"schema":)", code));
    if (field.type == Type::kBag) {
      PrintSchema({{field.tuple_name.str(), Type::kTuple, field.children}}, out);
    } else {
      field.children.empty() ? out.Append("null") : PrintSchema(field.children, out);
    }
    out.Append('}');
  }
  out.Append(R"(],"version":0,"sortKeys":[],"sortKeyOrders":[]})");
}

Schema SchemaOfJson(simdjson::dom::element described) {
  Schema schema;
  for (const simdjson::dom::element entry : described["fields"].get_array()) {
    Field& field = schema.emplace_back();
    if (entry["name"].is_string()) field.name = entry["name"].get_string().value();
    const auto* const known =
        std::ranges::find(kTypeCodes, entry["type"].get_int64().value(), &std::pair<Type, int64_t>::second);
    if (known != kTypeCodes.end()) field.type = known->first;
    if (IsNested(field.type) && entry["schema"].is_object()) field.children = SchemaOfJson(entry["schema"]);
    if (field.type == Type::kBag && field.children.size() == 1 && field.children[0].type == Type::kTuple) {
      Field tuple = std::move(field.children[0]);
      field.tuple_name = tuple.name;
      field.children = std::move(tuple.children);
    }
  }
  return schema;
}

// Pig looks in each folder that the path names, and beside each file that it names, but no deeper.
std::optional<std::string> FindSchemaFile(const std::string& path) {
  std::optional<std::string> found;
  std::string last_folder;
  const auto look = [&](std::string_view match) {
    if (found) return;
    const std::string folder = IsFolder(std::string(match)) ? std::string(match) : FolderOf(match);
    if (std::exchange(last_folder, folder) == folder) return;
    if (std::string file = JoinPath(folder, kSchemaFileName); Exists(file)) found = std::move(file);
  };
  try {
    if (Exists(path)) {
      look(path);
    } else if (IsGlob(path)) {
      Glob(path, GlobRule::kHadoop).ForEach(look);
    }
  } catch (const Error&) {
    return std::nullopt;  // The scan will report a folder that cannot be listed.
  }
  return found;
}

}  // namespace

std::string SchemaFileText(const Schema& schema) {
  TextBuffer text;
  PrintSchema(schema, text);
  return std::string(text.text());
}

std::optional<Schema> ReadStoredSchema(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    const std::optional<std::string> file = FindSchemaFile(path);
    if (!file) continue;
    constexpr size_t kMaxSchemaBytes = 16 * kMiB;
    const std::optional<std::string> text = ReadSmallFile(*file, kMaxSchemaBytes);
    try {
      if (!text) throw simdjson::simdjson_error(simdjson::CAPACITY);
      simdjson::dom::parser parser;
      Schema schema = SchemaOfJson(parser.parse(*text));
      if (!schema.empty()) return schema;
    } catch (const simdjson::simdjson_error& error) {
      throw Error("cannot read the schema in '{}': {}", *file, error.what())
          .Help("remove that file, or give PigStorage the option '-noschema'");
    }
  }
  return std::nullopt;
}

}  // namespace tenon::pig
