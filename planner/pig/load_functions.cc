#include "planner/pig/load_functions.h"

#include <algorithm>
#include <array>

#include "planner/command/read_flags.h"
#include "planner/logical/columns.h"
#include "planner/pig/parser.h"
#include "planner/pig/schema_file.h"
#include "planner/pig/schemas.h"
#include "planner/pig/tenon_storage.h"
#include "storage/base/ascii.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/fs/file_system.h"

namespace tenon::pig {
namespace {

// An AS clause renames and casts the fields that the loader knows; where it gives no type, theirs stays.
std::optional<Schema> Overlaid(std::optional<Schema> known, const std::optional<Schema>& as) {
  if (!as) return known;
  Schema schema = *as;
  for (size_t i = 0; known && i < std::min(schema.size(), known->size()); ++i) {
    if (schema[i].type != Type::kBytes) continue;
    (*known)[i].name = schema[i].name;
    schema[i] = (*known)[i];
  }
  return schema;
}

// Each function below starts from a load of delimited text with no header, whose schema is the AS clause.

void LoadPigStorage(const LoadRequest& request, BoundLoad& load) {
  const PigStorageArguments options = ParsePigStorageArguments(request.call);
  std::optional<Schema> stored = options.no_schema ? std::nullopt : ReadStoredSchema(request.paths);
  if (options.schema && !options.no_schema && !stored && !request.schema) {
    throw Error("'-schema' finds no {} file at '{}'", kSchemaFileName, Printable(request.paths.at(0)))
        .Help("store the data with '-schema', or give its schema with AS");
  }
  if (stored && options.tag != FileTag::kNone) {
    stored->insert(stored->begin(),
                   {options.tag == FileTag::kPath ? "INPUT_FILE_PATH" : "INPUT_FILE_NAME", Type::kText});
  }
  load.schema = Overlaid(std::move(stored), request.schema);
  load.table.options.delimiter = options.delimiter;
  load.table.tag = options.tag;
}

void LoadIndexed(const LoadRequest& request, BoundLoad& load) {
  load.table.options.delimiter = DelimiterOf(request.call, '\t');
}

void LoadText(const LoadRequest& /*request*/, BoundLoad& load) {
  load.table.options.splitting = Splitting::kWholeLine;
}

void LoadJson(const LoadRequest& request, BoundLoad& load) {
  const std::vector<std::string>& arguments = request.call.arguments;
  const std::optional<Schema> known =
      arguments.empty() ? ReadStoredSchema(request.paths) : ParseSchema(arguments[0]);
  load.schema = Overlaid(known, request.schema);
  if (!load.schema) {
    throw Error("JsonLoader has no schema, and there is no {} file at '{}'", kSchemaFileName,
                Printable(request.paths.at(0)))
        .Help("give it one, as in JsonLoader('id:int, name:chararray')");
  }
  load.table.format = "jsonl";
  load.table.options.pig_columns.emplace(known.value_or(*load.schema)).resize(load.schema->size());
}

void LoadExcelCsv(const LoadRequest& request, BoundLoad& load) {
  const ExcelArguments csv = ParseExcelArguments(request.call);
  ReadOptions& options = load.table.options;
  options.delimiter = csv.delimiter;
  options.header = csv.skip_header;
  options.splitting = csv.multiline ? Splitting::kExcelMultiline : Splitting::kExcel;
}

void LoadCsv(const LoadRequest& request, BoundLoad& load) {
  LoadExcelCsv(request, load);
  load.table.options.drop_empty_last_field = true;
}

void LoadBin(const LoadRequest& /*request*/, BoundLoad& load) { load.table.format = "binstorage"; }

// This one follows the command line's rules, and so reads the header now.
void LoadTenonFile(const LoadRequest& request, BoundLoad& load) {
  FileTableSpec& table = load.table;
  table = {.name = table.name, .locations = request.paths};
  plan::ApplyReadFlags(FlagWordsOf(request.call), table);
  for (const std::string& path : request.paths) {
    const std::optional<FileInfo::Kind> kind = FileKindAt(path);
    if (path == "-" || kind == FileInfo::Kind::kPipe || kind == FileInfo::Kind::kDevice) {
      throw Error("TenonFile reads the header before the job, and '{}' can be read only once",
                  Printable(path))
          .Help("save it to a file first, or load it with PigStorage or CSVExcelStorage");
    }
  }
  table.expected_schema = SchemaOfFiles(table, request.settings);
  load.schema = ScriptFields(*table.expected_schema, Overlaid(table.expected_schema, request.schema));
}

// The columns that `requested` names, or that stand in its positions.
Schema Requested(const Schema& columns, Schema requested, bool by_position, std::vector<uint32_t>& picked) {
  for (Field& field : requested) {
    const size_t position =
        by_position ? picked.size() : std::ranges::find(columns, field.name, &Field::name) - columns.begin();
    picked.push_back(position < columns.size() ? position : plan::kNoColumn);
    if (position < columns.size()) field = Declare(columns[position], field);
  }
  return requested;
}

void LoadColumnar(const LoadRequest& request, BoundLoad& load, std::string format) {
  FileTableSpec& table = load.table;
  table = {.name = table.name, .locations = request.paths, .format = std::move(format)};
  const Schema& columns = table.expected_schema.emplace(SchemaOfFiles(table, request.settings));
  Schema fields = ScriptFields(columns, std::nullopt);
  const std::vector<std::string>& arguments = request.call.arguments;
  if (table.format == "parquet" && !arguments.empty() && !arguments[0].empty()) {
    const bool by_position = arguments.size() > 1 && SameIgnoringAsciiCase(arguments[1], "true");
    fields = Requested(fields, ParseSchema(arguments[0]), by_position, load.picked);
  }
  load.schema = Overlaid(std::move(fields), request.schema);
}

void LoadParquet(const LoadRequest& request, BoundLoad& load) { LoadColumnar(request, load, "parquet"); }

// OrcStorage's argument has only options for writing.
void LoadOrc(const LoadRequest& request, BoundLoad& load) { LoadColumnar(request, load, "orc"); }

void LoadMatches(BoundLoad& load, std::string pattern) {
  load.pattern = std::move(pattern);
  load.table.options.splitting = Splitting::kWholeLine;
  load.table.options.pig_columns = Schema{{"line"}};
}

// As in Pig, two backslashes that are left after the script's own escapes stand for one.
void LoadRegex(const LoadRequest& request, BoundLoad& load) {
  if (request.call.arguments.empty()) throw Error("MyRegExLoader needs a pattern");
  std::string pattern = request.call.arguments[0];
  for (size_t at = 0; (at = pattern.find(R"(\\)", at)) != std::string::npos; ++at) pattern.erase(at, 1);
  LoadMatches(load, std::move(pattern));
}

// An Apache log line starts with the host, the identity, the user, and the time in brackets.
constexpr std::string_view kLogLineStart = R"(^(\S+)\s+(\S+)\s+(\S+)\s+.(\S+\s+\S+).\s+)";
constexpr std::string_view kStatusAndBytes = R"(\s+(\S+)\s+(\S+))";

void LoadCommonLog(const LoadRequest& /*request*/, BoundLoad& load) {
  constexpr std::string_view kRequest = R"(.(\S+)\s+(\S+)\s+(\S+.\S+).)";
  LoadMatches(load, fmt::format("{}{}{}$", kLogLineStart, kRequest, kStatusAndBytes));
}

void LoadCombinedLog(const LoadRequest& /*request*/, BoundLoad& load) {
  constexpr std::string_view kRequest = R"re("(\S+)\s+(.+?)\s+(HTTP[^"]+)")re";
  constexpr std::string_view kRefererAndAgent = R"re(\s+"([^"]*)"\s+"(.*)")re";
  LoadMatches(load, fmt::format("{}{}{}{}$", kLogLineStart, kRequest, kStatusAndBytes, kRefererAndAgent));
}

struct LoadFunction {
  std::string_view name;
  void (*bind)(const LoadRequest&, BoundLoad&);
  bool reads_schema = false;
};

constexpr auto kLoadFunctions = std::to_array<LoadFunction>({
    {"PigStorage", LoadPigStorage},
    {"TextLoader", LoadText},
    {"JsonLoader", LoadJson},
    {"BinStorage", LoadBin},
    {"CSVExcelStorage", LoadExcelCsv},
    {"CSVLoader", LoadCsv},
    {"IndexedStorage", LoadIndexed},
    {"MyRegExLoader", LoadRegex},
    {"CommonLogLoader", LoadCommonLog},
    {"CombinedLogLoader", LoadCombinedLog},
    {"TenonFile", LoadTenonFile, true},
    {"ParquetLoader", LoadParquet, true},
    {"OrcStorage", LoadOrc, true},
});

// Gives the files a kBytes column for each field of the schema that is not the tag.
void DeclareColumns(BoundLoad& load) {
  ReadOptions& options = load.table.options;
  options.whole_tuples = !load.schema;
  if (options.whole_tuples) {
    options.pig_columns = Schema{{"", Type::kTuple}};
    return;
  }
  Schema& columns = options.pig_columns.emplace();
  for (size_t i = load.table.tag == FileTag::kNone ? 0 : 1; i < load.schema->size(); ++i)
    columns.push_back({(*load.schema)[i].name});
  if (columns.empty()) columns.emplace_back();
}

}  // namespace

std::vector<std::string> SplitLocations(std::string_view locations) {
  std::vector<std::string> paths(1);
  int depth = 0;
  for (const char c : locations) {
    depth += static_cast<int>(c == '{') - static_cast<int>(c == '}');
    if (c == ',' && depth <= 0) {
      paths.emplace_back();
    } else {
      paths.back() += c;
    }
  }
  for (std::string& path : paths) path = std::string(TrimBlanks(path));
  return paths;
}

bool ReadsSchemaOfData(std::string_view function) {
  const auto* const found =
      std::ranges::find(kLoadFunctions, function.substr(function.rfind('.') + 1), &LoadFunction::name);
  return found != kLoadFunctions.end() && found->reads_schema;
}

BoundLoad BindLoad(const LoadRequest& request) {
  const std::string_view name = StorageFunctionOf(request.call);
  const auto* const function = std::ranges::find(kLoadFunctions, name, &LoadFunction::name);
  if (function == kLoadFunctions.end())
    throw Error("{} can only store", name).Help("load with PigStorage or JsonLoader");
  BoundLoad load{.table = {.locations = request.paths, .format = "csv", .options = {.header = false}},
                 .schema = request.schema};
  for (const std::string& path : request.paths)
    load.table.name += (load.table.name.empty() ? "" : ",") + path;
  function->bind(request, load);
  if (load.table.expected_schema) {
    load.columns = *load.table.expected_schema;
    return load;
  }
  if (!load.table.options.pig_columns) DeclareColumns(load);
  if (load.table.format != "binstorage") load.table.options.record_delimiter = request.record_delimiter;
  load.columns = SchemaOfFiles(load.table, request.settings);
  return load;
}

}  // namespace tenon::pig
