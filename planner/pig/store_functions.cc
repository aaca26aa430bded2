#include "planner/pig/store_functions.h"

#include <algorithm>
#include <array>

#include "planner/command/column_namer.h"
#include "planner/command/write_flags.h"
#include "planner/pig/schema_file.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/fs/compression.h"
#include "storage/fs/paths.h"

namespace tenon::pig {
namespace {

void AddSchemaFiles(FileSinkSpec& spec, const Schema& schema, char delimiter) {
  std::string names;
  for (const Field& field : schema) names += field.name + (&field == &schema.back() ? '\n' : delimiter);
  spec.folder->side_files = {{kSchemaFileName, SchemaFileText(schema)}, {".pig_header", names}};
}

Schema WithEveryFieldNamed(Schema schema) {
  for (size_t i = 0; i < schema.size(); ++i) {
    if (schema[i].name.empty()) schema[i].name = fmt::format("val_{}", i);
    if (schema[i].type != Type::kMap) schema[i].children = WithEveryFieldNamed(schema[i].children);
  }
  return schema;
}

std::string UncompressedPartName(const StoreRequest& request) {
  return request.reduced ? "part-r-00000" : "part-m-00000";
}

// Each function below starts from a folder of delimited text in Pig's style, with no header.

void StorePigStorage(const StoreRequest& request, FileSinkSpec& spec) {
  const PigStorageArguments options = ParsePigStorageArguments(request.call);
  spec.options.dialect = {options.delimiter, Quoting::kRaw};
  spec.folder->overwrite = options.overwrite;
  if (options.schema && request.schema) AddSchemaFiles(spec, *request.schema, options.delimiter);
}

// No join here needs the index, so none is written.
void StoreIndexed(const StoreRequest& request, FileSinkSpec& spec) {
  spec.options.dialect = {DelimiterOf(request.call, '\t'), Quoting::kRaw};
}

void StoreJson(const StoreRequest& request, FileSinkSpec& spec) {
  if (!request.schema)
    throw Error("JsonStorage needs a relation with a schema").Help("name the fields with AS");
  spec.format = "jsonl";
  spec.options.pig_schema = WithEveryFieldNamed(*request.schema);
  AddSchemaFiles(spec, *spec.options.pig_schema, '\t');
}

void StoreExcelCsv(const StoreRequest& request, FileSinkSpec& spec) {
  const ExcelArguments csv = ParseExcelArguments(request.call);
  WriteOptions& options = spec.options;
  options.dialect = {csv.delimiter, Quoting::kRfc4180};
  options.quote_line_breaks = csv.multiline;
  options.line_ends = csv.line_ends;
  options.header = csv.write_header && request.schema;
  for (const Field& field : request.schema.value_or(Schema())) options.names.push_back(field.name);
}

void StoreBin(const StoreRequest& /*request*/, FileSinkSpec& spec) { spec.format = "binstorage"; }

void StoreDump(const StoreRequest& request, FileSinkSpec& spec) {
  spec.options = DumpSpec(!request.schema).options;
}

// A name for each field: its own without the aliases before it, or c1, c2, ... if it has none. A repeated
// name gets a suffix from _2 on.
std::vector<std::string> ColumnNames(Schema schema) {
  for (size_t i = 0; i < schema.size(); ++i) {
    std::string& name = schema[i].name;
    if (const size_t aliases = name.rfind("::"); aliases != std::string::npos) name.erase(0, aliases + 2);
    if (name.empty()) name = fmt::format("c{}", i + 1);
  }
  plan::ColumnNamer namer;
  namer.Reserve(schema);
  std::vector<std::string> names;
  for (const Field& field : schema) names.push_back(namer.Claim(field.name));
  return names;
}

// This function writes one file, by the command line's rules.
void StoreTenonFile(const StoreRequest& request, FileSinkSpec& spec) {
  if (!request.schema)
    throw Error("TenonFile needs a relation with a schema").Help("name the fields with AS");
  plan::WriteChoices choices;
  plan::ApplyFlags(plan::WriteFlags(), "writing", FlagWordsOf(request.call), choices);
  spec = plan::FileSinkSpecFor(request.path, choices, ColumnNames(*request.schema), ',');
}

void StoreParquet(const StoreRequest& request, FileSinkSpec& spec) {
  if (!request.schema)
    throw Error("ParquetStorer needs a relation with a schema").Help("name the fields with AS");
  spec.format = "parquet";
  spec.options = {.names = ColumnNames(*request.schema)};
  spec.folder->part = UncompressedPartName(request) + ".parquet";
}

void StoreByFields(const StoreRequest& request, FileSinkSpec& spec) {
  MultiStorageArguments multi = ParseMultiStorageArguments(request.call);
  if (const uint32_t last = std::ranges::max(multi.fields);
      request.schema && last >= request.schema->size()) {
    throw Error("MultiStorage is to split by ${}, and the relation has only {}", last,
                FormatCount(request.schema->size(), "field"));
  }
  spec.options.dialect = {multi.delimiter, Quoting::kRaw};
  spec.folder->part = multi.extension;
  spec.folder->partitioning =
      Partitioning{std::move(multi.fields), Partitioning::Naming::kMultiStorage, !multi.remove_fields};
}

// A folder whose name ends in .gz, .bz2, .bz, .zst or .xz has a compressed part. As in Pig, the extensions of
// Hadoop's other codecs mean nothing here.
std::string PartName(const StoreRequest& request) {
  std::string name = UncompressedPartName(request);
  const Compression* compression = CompressionOfName(WithoutEndSlashes(request.path));
  if (compression != nullptr && compression->has_signature != nullptr && compression->supported()) {
    name += compression->extension;
  }
  return name;
}

struct StoreFunction {
  std::string_view name;
  void (*bind)(const StoreRequest&, FileSinkSpec&);
};

constexpr auto kStoreFunctions = std::to_array<StoreFunction>({
    {"PigStorage", StorePigStorage},
    {"JsonStorage", StoreJson},
    {"BinStorage", StoreBin},
    {"PigDump", StoreDump},
    {"CSVExcelStorage", StoreExcelCsv},
    {"IndexedStorage", StoreIndexed},
    {"TenonFile", StoreTenonFile},
    {"MultiStorage", StoreByFields},
    {"ParquetStorer", StoreParquet},
});

}  // namespace

FileSinkSpec BindStore(const StoreRequest& request) {
  const std::string_view name = StorageFunctionOf(request.call);
  const auto* const function = std::ranges::find(kStoreFunctions, name, &StoreFunction::name);
  if (function == kStoreFunctions.end())
    throw Error("{} can only load", name).Help("store with PigStorage, JsonStorage or ParquetStorer");
  FileSinkSpec spec{.path = request.path,
                    .options = {.style = WriteStyle::kPig,
                                .header = false,
                                .whole_tuples = !request.schema,
                                .count_unescaped = !request.whole_lines},
                    .folder = FolderLayout{PartName(request)}};
  function->bind(request, spec);
  return spec;
}

FileSinkSpec DumpSpec(bool whole_tuples) {
  return {.options = {.style = WriteStyle::kPig,
                      .dialect = {',', Quoting::kRaw},
                      .header = false,
                      .whole_tuples = whole_tuples,
                      .parentheses = true,
                      .count_unescaped = false}};
}

}  // namespace tenon::pig
