#include "planner/command/write_flags.h"

#include <utility>

#include "planner/cluster/part_folder.h"
#include "planner/command/read_flags.h"
#include "storage/base/error.h"
#include "storage/formats/foreign_formats.h"
#include "storage/formats/format.h"
#include "storage/fs/paths.h"
#include "storage/text/column_names.h"

namespace tenon::plan {
namespace {

void SetFormat(const GivenFlag& given, WriteChoices& choices) { choices.format = given.value(); }

void SetDelimiter(const GivenFlag& given, WriteChoices& choices) {
  choices.delimiter = ParseDelimiter(given.value(), given.spelling);
}

void SetPartitionBy(const GivenFlag& given, WriteChoices& choices) {
  choices.partition_by = SplitColumnList(given.value());
  if (choices.partition_by.empty()) throw Error("{} needs a column", given.spelling);
}

template <bool WriteChoices::* kMember, bool kValue>
void Set(const GivenFlag& /*given*/, WriteChoices& choices) {
  choices.*kMember = kValue;
}

FolderLayout PartitionedLayout(const FileSinkSpec& spec, const std::vector<std::string>& partition_by) {
  if (spec.path == "-") throw Error("--partition-by writes a folder").Help("name it with -o");
  Schema schema;
  for (const std::string& name : spec.options.names) schema.push_back({name});
  Partitioning partitioning{ResolveColumns(schema, partition_by, "--partition-by")};
  if (partitioning.columns.size() == schema.size()) {
    throw Error("--partition-by names every column, which leaves none for the files")
        .Help("partition by fewer columns");
  }
  for (const uint32_t column : partitioning.columns) {
    if (schema[column].name.empty())
      throw Error("--partition-by names column {}, which has no name", column + 1)
          .Help("name it with --select");
  }
  return {.part = cluster::FirstPartName(spec), .overwrite = true, .partitioning = std::move(partitioning)};
}

}  // namespace

std::span<const WriteFlag> WriteFlags() {
  static const std::vector<WriteFlag> kFlags = {
      {.name = "--format",
       .value = "FORM",
       .help = "The output's form, whatever its name",
       .apply = SetFormat,
       .choices = OutputFormats()},
      {.name = "--output-delimiter",
       .value = "CHAR",
       .help = "The output's delimiter",
       .apply = SetDelimiter,
       .short_name = "-d",
       .other_name = "--delimiter",
       .in_short_help = false},
      {.name = "--no-output-header",
       .help = "Write no header",
       .apply = Set<&WriteChoices::header, false>,
       .other_name = "--no-header",
       .in_short_help = false},
      {.name = "--escape-formulas",
       .help = "Put ' before each value that a spreadsheet would run",
       .apply = Set<&WriteChoices::escape_formulas, true>,
       .in_short_help = false},
      {.name = "--bom",
       .help = "Start delimited text with a byte-order mark, for Excel",
       .apply = Set<&WriteChoices::byte_order_mark, true>,
       .in_short_help = false},
      {.name = "--partition-by",
       .value = "COLS",
       .help = "Write a folder, with a subfolder such as month=1 for each value",
       .apply = SetPartitionBy},
      {.name = "--quote",
       .help = "Quote the values that need it in tab-separated output too",
       .apply = Set<&WriteChoices::quote, true>},
  };
  return kFlags;
}

std::vector<std::string> OutputFormats() {
  std::vector<std::string> names;
  for (const Format& format : Formats()) {
    if (format.make_writer != nullptr) names.emplace_back(format.name);
    if (format.name == "csv") names.emplace_back("tsv");
  }
  return names;
}

std::string OutputFormatOfName(const std::string& path) {
  const std::string extension = ContentExtension(path);
  if (extension == ".tsv" || extension == ".tab") return "tsv";
  const Format* const format = FormatOfExtension(path);
  if (format != nullptr && format->make_writer != nullptr)
    return std::string(format->name == "csv" ? "" : format->name);
  if (format != nullptr || IsForeignExtension(extension)) {
    throw Error("tenon cannot write {} files", extension)
        .At(OutputName(path))
        .Help("name it .csv, .tsv, .jsonl, .parquet, .arrow or .xlsx, or give its form with --format");
  }
  return "";
}

FileSinkSpec FileSinkSpecFor(const std::string& destination, const WriteChoices& choices,
                             std::vector<std::string> names, char usual_delimiter) {
  const std::string path = choices.partition_by.empty() ? destination : WithoutEndSlashes(destination);
  const std::string format = choices.format.empty() ? OutputFormatOfName(path) : choices.format;
  // Spreadsheets in much of Europe save .csv with semicolons, but none with tabs.
  char delimiter = usual_delimiter;
  if (format == "csv" || (delimiter == '\t' && ContentExtension(path) == ".csv")) delimiter = ',';
  if (format == "tsv") delimiter = '\t';
  delimiter = choices.delimiter.value_or(delimiter);
  const Quoting quoting = delimiter == '\t' && !choices.quote ? Quoting::kNone : Quoting::kRfc4180;
  FileSinkSpec spec{.path = path,
                    .format = format.empty() || format == "tsv" ? "csv" : format,
                    .options = WriteOptions{.dialect = {delimiter, quoting},
                                            .names = std::move(names),
                                            .header = choices.header,
                                            .escape_formulas = choices.escape_formulas,
                                            .byte_order_mark = choices.byte_order_mark}};
  if (!choices.partition_by.empty()) spec.folder = PartitionedLayout(spec, choices.partition_by);
  return spec;
}

}  // namespace tenon::plan
