#include "planner/pig/registered_files.h"

#include <algorithm>
#include <ranges>

#include "exec/expr/regex.h"
#include "exec/functions/functions.h"
#include "planner/logical/columns.h"
#include "planner/pig/parser.h"
#include "planner/pig/paths.h"
#include "planner/pig/scope.h"
#include "planner/pig/storage_call.h"
#include "storage/base/ascii.h"
#include "storage/base/words.h"
#include "storage/fs/input_file.h"

namespace tenon::pig {

namespace {

bool IsPythonEngine(std::string_view engine) {
  return SameIgnoringAsciiCase(engine, "jython") || SameIgnoringAsciiCase(engine, "streaming_python") ||
         engine == "org.apache.pig.scripting.jython.JythonScriptEngine" ||
         engine == "org.apache.pig.scripting.streaming.python.PythonScriptEngine";
}

// As in Pig, a relative path starts from the folder in which the script was run, whatever `cd` has done.
PythonFile ReadPythonFile(const Word& path, const UserCode& code) {
  const bool is_uri = path.text.find(':') < path.text.find('/');
  const std::string place = code.locate(is_uri ? path : Word{Paths::Place(path.text), path.at});
  const std::string& name = !is_uri && place == Paths::Place(path.text) ? path.text : place;
  std::optional<std::string> source = path.at.Blaming([&] { return ReadSmallFile(name, kMaxScriptBytes); });
  if (!source) throw path.at.Fail("this file is larger than the limit of {}", FormatBytes(kMaxScriptBytes));
  return {name, *std::move(source)};
}

// Whether the file can be read, and may have a `def` of `name`. This spares scripts that call only built-in
// functions the need of Python.
bool MayDefine(const Word& path, std::string_view name, const UserCode& code) {
  try {
    return Regex(fmt::format(R"(\bdef\s+\Q{}\E\b)", name)).Find(ReadPythonFile(path, code).source);
  } catch (const Error&) {
    return false;
  }
}

// Several fields make a tuple, and none an untyped value.
Field AsOneField(Schema fields) {
  if (fields.size() > 1) return {.type = Type::kTuple, .children = std::move(fields)};
  return fields.empty() || fields[0].type == Type::kNull ? Field() : fields[0];
}

Field ResultOf(const PythonFunction& function, const PythonName& declared, const Schema& arguments,
               const UserCode& code) {
  if (declared.kind == PythonName::Kind::kInput) return AsOneField(arguments);
  std::string schema = declared.schema;
  if (declared.kind != PythonName::Kind::kFixed) {
    if (!code.may_run) throw Undecided();
    std::vector<std::string> described;
    for (const Field& argument : arguments) {
      const std::string braced = DescribeSchema({argument});
      described.push_back(braced.substr(1, braced.size() - 2));
    }
    Context context(code.host.settings, code.host.arm());
    schema = ComputePythonSchema(function, described, context);
  }
  return AsOneField(schema.empty() ? Schema() : ParseSchema(schema));
}

std::vector<std::string> FunctionsAmong(const PythonNames& names, const std::string& prefix) {
  std::vector<std::string> functions;
  for (const auto& [name, declared] : names) {
    if (declared.kind != PythonName::Kind::kOther) functions.push_back(prefix + name);
  }
  return functions;
}

}  // namespace

void RegisteredFiles::Add(const std::vector<Word>& words) {
  if (words.empty()) throw Error("REGISTER needs a path");
  const bool has_namespace = words.size() > 2 && SameIgnoringAsciiCase(words[words.size() - 2].text, "AS");
  const bool is_python =
      words.size() > 2 && SameIgnoringAsciiCase(words[1].text, "USING") && IsPythonEngine(words[2].text);
  if (is_python && words[1].at.HasForeign())
    throw words[1].at.Fail("a parameter cannot register Python code");
  files_.push_back({words[0], has_namespace ? words.back().text + "." : "", is_python});
}

const PythonNames& RegisteredFiles::NamesIn(const PythonFile& file, const UserCode& code) const {
  if (!names_->contains(file.source)) names_->emplace(file.source, InspectPython(file, code.host.arm()));
  return names_->at(file.source);
}

ExprPtr RegisteredFiles::CallIfPython(const Word& name, const std::vector<RowPart>& arguments,
                                      const UserCode& code) const {
  const bool built_in = IsFunction(name.text);
  std::vector<std::string> offered;
  for (const File& file : std::views::reverse(files_)) {
    if (!file.is_python || !name.text.starts_with(file.prefix)) continue;
    const std::string own_name = name.text.substr(file.prefix.size());
    if (own_name.find('.') != std::string::npos || (built_in && !MayDefine(file.path, own_name, code)))
      continue;
    const PythonFunction function{ReadPythonFile(file.path, code), own_name, name.text};
    const PythonNames& names = NamesIn(function.file, code);
    const auto declared = names.find(names.contains(own_name) ? own_name : "*");
    if (declared == names.end() || (built_in && declared->second.kind == PythonName::Kind::kOther)) {
      const std::vector<std::string> functions = FunctionsAmong(names, file.prefix);
      if (!built_in && (!file.prefix.empty() || NearestName(name.text, functions)))
        offered.insert(offered.end(), functions.begin(), functions.end());
      continue;
    }
    code.check_allowed();
    const bool spread = std::ranges::any_of(arguments, &RowPart::open);
    const Exprs values = spread ? Exprs{Spliced(arguments)} : ValuesOf(arguments);
    return CallPython(function, values, spread,
                      ResultOf(function, declared->second, spread ? Schema() : plan::FieldsOf(values), code));
  }
  if (offered.empty()) return nullptr;
  throw Suggest(name.at.Fail("no function named '{}'", Printable(name.text)), name.text, offered);
}

Error RegisteredFiles::Explained(Error error, std::string_view function) const {
  constexpr size_t kListed = 3;
  std::vector<File> sources = files_;
  std::erase_if(sources, [](const File& file) { return file.is_python; });
  const auto owns = [&](const File& file) {
    return !file.prefix.empty() && function.starts_with(file.prefix);
  };
  if (std::ranges::any_of(sources, owns))
    std::erase_if(sources, [&](const File& file) { return !owns(file); });
  if (sources.empty()) return error;
  std::string list;
  for (size_t i = 0; i < std::min(sources.size(), kListed); ++i)
    list += fmt::format("{}'{}'", i == 0 ? "" : " or ", Printable(sources[i].path.text));
  return std::move(error).Note(
      "it may come from the registered file {}{}, but tenon runs only functions in Python", list,
      sources.size() > kListed ? " or another" : "");
}

void RegisteredFiles::CheckFunction(const Word& name) const {
  if (!IsFunction(name.text)) throw name.at.Blame(Explained(UnknownFunction(name.text), name.text));
}

void RegisteredFiles::CheckStorageFunction(const Word& name) const {
  if (files_.empty() || IsStorageFunction(name.text) || name.text == "TenonStorage") return;
  std::vector<std::string> known = StorageFunctionNames();
  known.emplace_back("TenonStorage");
  const std::string last = name.text.substr(name.text.rfind('.') + 1);
  Error error = name.at.Fail("unknown load or store function '{}'", Printable(name.text));
  throw Suggest(Explained(std::move(error), name.text), last, known);
}

}  // namespace tenon::pig
