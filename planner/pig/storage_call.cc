#include "planner/pig/storage_call.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <ranges>
#include <utility>

#include "storage/base/ascii.h"
#include "storage/base/error.h"
#include "storage/base/take.h"
#include "storage/base/words.h"

namespace tenon::pig {
namespace {

// The position of `word` among `choices`.
size_t Choose(std::string_view word, std::initializer_list<std::string_view> choices) {
  std::string listed;
  for (size_t i = 0; const std::string_view choice : choices) {
    if (SameIgnoringAsciiCase(word, choice)) return i;
    listed += fmt::format("{}'{}'", i++ == 0 ? "" : ", ", choice);
  }
  throw Error("unknown option '{}'", Printable(word)).Help("the options here are {}", listed);
}

struct StorageFunction {
  bool AnswersTo(std::string_view written) const {
    if (written.starts_with("org.apache.parquet.")) TakePrefix(written, "org.apache.");
    TakePrefix(written, package);
    return written == name;
  }

  std::string_view package;
  std::string_view name;
  size_t most_arguments;
};

constexpr std::string_view kBuiltin = "org.apache.pig.builtin.";
constexpr std::string_view kPiggybank = "org.apache.pig.piggybank.storage.";

constexpr std::string_view kApacheLog = "org.apache.pig.piggybank.storage.apachelog.";
constexpr std::string_view kParquet = "parquet.pig.";  // Since Parquet 1.7, "org.apache." comes before it.

constexpr auto kFunctions = std::to_array<StorageFunction>({
    {kBuiltin, "PigStorage", 2},
    {kBuiltin, "TextLoader", 0},
    {kBuiltin, "JsonLoader", 1},
    {kBuiltin, "JsonStorage", 0},
    {kBuiltin, "BinStorage", 1},
    {"", "TenonFile", 1},
    {kBuiltin, "PigDump", 0},
    {kPiggybank, "CSVExcelStorage", 4},
    {kPiggybank, "CSVLoader", 0},
    {kPiggybank, "IndexedStorage", 2},
    {kPiggybank, "MultiStorage", 5},
    {kPiggybank, "MyRegExLoader", 1},
    {kApacheLog, "CommonLogLoader", 0},
    {kApacheLog, "CombinedLogLoader", 0},
    {kParquet, "ParquetLoader", 2},
    {kParquet, "ParquetStorer", 0},
    {kBuiltin, "OrcStorage", 1},
});

}  // namespace

std::vector<std::string> StorageFunctionNames() {
  std::vector<std::string> names;
  for (const StorageFunction& function : kFunctions) names.emplace_back(function.name);
  return names;
}

bool IsStorageFunction(std::string_view name) {
  return std::ranges::any_of(kFunctions,
                             [&](const StorageFunction& function) { return function.AnswersTo(name); });
}

std::string_view StorageFunctionOf(const StorageCall& call) {
  std::string listed;
  for (const StorageFunction& function : kFunctions) {
    listed += fmt::format("{}, ", function.name);
    if (!function.AnswersTo(call.function)) continue;
    if (call.arguments.size() <= function.most_arguments) return function.name;
    throw Error("{} takes at most {}, not {}", function.name,
                FormatCount(function.most_arguments, "argument"), call.arguments.size());
  }
  Error error("unknown load or store function '{}'", Printable(call.function));
  if (const auto nearest =
          NearestName(call.function.substr(call.function.rfind('.') + 1), StorageFunctionNames())) {
    error = std::move(error).Help("did you mean '{}'?", *nearest);
  }
  throw std::move(error).Note("tenon runs no Java, and has {}and TenonStorage built in", listed);
}

// Pig reads \t, \x in hexadecimal and \u in decimal here, after the script's own escapes. A character up to
// U+00FF stands for the one byte of that number.
char DelimiterOf(const StorageCall& call, char usual) {
  const std::vector<std::string>& arguments = call.arguments;
  if (arguments.empty()) return usual;
  const std::string_view text = arguments[0];
  if (text == "\\t") return '\t';
  unsigned code = text.size() == 1 ? static_cast<uint8_t>(text[0]) : UINT_MAX;
  if (text.size() == 2 && (text[0] == '\xc2' || text[0] == '\xc3'))
    code = (text[0] & 0x03U) << 6 | (text[1] & 0x3fU);
  if ((text.starts_with("\\x") || text.starts_with("\\u")) &&
      std::from_chars(text.begin() + 2, text.end(), code, text[1] == 'x' ? 16 : 10).ptr != text.end()) {
    code = UINT_MAX;
  }
  if (code > UINT8_MAX) {
    throw Error("the delimiter must be a single character of one byte, not '{}'", Printable(text))
        .Help("for a longer one, load whole lines with TextLoader() and split them with STRSPLIT");
  }
  return static_cast<char>(code);
}

std::vector<std::string> FlagWordsOf(const StorageCall& call) {
  std::vector<std::string> words;
  std::optional<std::string> word;
  char quote = 0;
  for (const char c : call.arguments.empty() ? std::string() : call.arguments[0] + ' ') {
    if (quote == 0 && c == ' ') {
      if (word) words.push_back(*std::exchange(word, std::nullopt));
      continue;
    }
    if (!word) word.emplace();
    if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      *word += c;
    }
  }
  if (quote != 0) throw Error("a quote in the flags '{}' is never closed", Printable(call.arguments[0]));
  return words;
}

PigStorageArguments ParsePigStorageArguments(const StorageCall& call) {
  const std::vector<std::string>& arguments = call.arguments;
  PigStorageArguments options{.delimiter = DelimiterOf(call, '\t')};
  std::string_view rest = arguments.size() > 1 ? TrimBlanks(arguments[1]) : "";
  while (!rest.empty()) {
    std::string_view word = rest.substr(0, rest.find(' '));
    rest = TrimBlanks(rest.substr(word.size()));
    if (word.starts_with("--")) word.remove_prefix(1);
    if (options.overwrite && (SameIgnoringAsciiCase(word, "true") || SameIgnoringAsciiCase(word, "false"))) {
      options.overwrite = SameIgnoringAsciiCase(word, "true");
      continue;
    }
    const size_t option =
        Choose(word, {"-schema", "-noschema", "-overwrite", "-tagPath", "-tagFile", "-tagsource"});
    options.schema |= option == 0;
    options.no_schema |= option == 1;
    options.overwrite |= option == 2;
    if (option >= 3) options.tag = option == 3 ? FileTag::kPath : FileTag::kFileName;
  }
  return options;
}

MultiStorageArguments ParseMultiStorageArguments(const StorageCall& call) {
  const std::vector<std::string>& arguments = call.arguments;
  if (arguments.size() < 2) {
    throw Error("MultiStorage needs a folder and the position of a field")
        .Help("write MultiStorage('out', '0')");
  }
  MultiStorageArguments multi;
  for (const auto item : std::views::split(arguments[1], ',')) {
    const std::string_view digits = TrimBlanks({item.begin(), item.end()});
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), multi.fields.emplace_back());
    if (error != std::errc() || end != digits.end())
      throw Error("'{}' is not the position of a field, or a list of those", Printable(arguments[1]));
  }
  constexpr std::array<std::string_view, 4> kExtensions = {"", ".gz", ".bz2", ".bz2"};
  if (arguments.size() > 2) multi.extension = kExtensions[Choose(arguments[2], {"none", "gz", "bz2", "bz"})];
  if (arguments.size() > 3) multi.delimiter = DelimiterOf({call.function, {arguments[3]}}, '\t');
  if (arguments.size() > 4) multi.remove_fields = Choose(arguments[4], {"false", "true"}) == 1;
  return multi;
}

ExcelArguments ParseExcelArguments(const StorageCall& call) {
  const std::vector<std::string>& arguments = call.arguments;
  ExcelArguments csv{.delimiter = DelimiterOf(call, ',')};
  if (arguments.size() > 1) csv.multiline = Choose(arguments[1], {"NO_MULTILINE", "YES_MULTILINE"}) == 1;
  if (arguments.size() > 2) {
    csv.line_ends = static_cast<LineEnds>(Choose(arguments[2], {"NOCHANGE", "UNIX", "WINDOWS"}));
  }
  if (arguments.size() > 3) {
    const size_t header = Choose(arguments[3], {"SKIP_INPUT_HEADER", "WRITE_OUTPUT_HEADER",
                                                "READ_INPUT_HEADER", "SKIP_OUTPUT_HEADER", "DEFAULT"});
    csv.skip_header = header == 0;
    csv.write_header = header == 1;
  }
  return csv;
}

}  // namespace tenon::pig
