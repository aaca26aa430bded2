// The statements of plain words that Pig's shell, Grunt, adds to the language. Scripts may use them too.

#include <algorithm>

#include "planner/job/job.h"
#include "planner/logical/builders.h"
#include "planner/pig/file_commands.h"
#include "planner/pig/schemas.h"
#include "planner/pig/session.h"
#include "storage/base/ascii.h"
#include "storage/base/words.h"
#include "storage/fs/file_system.h"
#include "storage/fs/paths.h"
#include "storage/text/time_zone.h"

namespace tenon::pig {
namespace {

constexpr std::string_view kHelp = R"(A statement ends in a semicolon; a command ends with its line.

  A = LOAD 'file' USING PigStorage(',') AS (id:int, name:chararray);
  B = FILTER A BY id > 1;         also FOREACH, JOIN, GROUP, COGROUP, ORDER, LIMIT, DISTINCT,
  STORE B INTO 'folder';          UNION, SPLIT, CROSS, RANK, CUBE, SAMPLE, STREAM and ASSERT

  DUMP B, DESCRIBE B, EXPLAIN B   print its rows, its schema or its plan
  ILLUSTRATE B                    print its schema and a few rows
  aliases                         list the relations
  run SCRIPT, exec SCRIPT         run a script, with these aliases or without
  ls, cat, cd, pwd, cp, mv, mkdir, rm, rmf, fs, sh
  quit                            or Ctrl-D
)";

// The alias that a command names; `@` if it names none.
Word AliasIn(const syntax::Command& command, const Location& at) {
  std::vector<Word> words = command.arguments;
  std::erase_if(words, [&](const Word& word) { return command.name == "explain" && word.text == "-brief"; });
  if (words.size() > 1) {
    const Word& extra = words[0].text.starts_with('-') ? words[0] : words[1];
    throw extra.at.Fail("{} takes one alias, and no '{}'", at.text(), Printable(extra.text));
  }
  if (words.empty()) return {"@", at};
  std::string& alias = words[0].text;
  if (alias.starts_with('(') && alias.ends_with(')')) alias = alias.substr(1, alias.size() - 2);
  return words[0];
}

bool HasScriptFlag(const syntax::Command& command) {
  return std::ranges::count(command.arguments, "-script", &Word::text) > 0;
}

}  // namespace

void Session::Print(std::string_view text) const {
  if (running()) host_.print(text);
}

void Session::Describe(const Word& alias, Binder& binder) const {
  const size_t split = alias.text.find("::");
  const Relation relation = binder.Find({alias.text.substr(0, split), alias.at});
  std::optional<Schema> schema = relation.schema;
  if (split != std::string::npos) {
    const auto local = relation.locals.find(alias.text.substr(split + 2));
    if (local == relation.locals.end()) {
      throw alias.at.Fail("the block of '{}' has no such alias", relation.alias);
    }
    schema = local->second.type == Type::kBag ? local->second.children : Schema{local->second};
  }
  const std::string& name = alias.text == "@" ? relation.alias : alias.text;
  Print(schema ? fmt::format("{}: {}\n", name, Printable(DescribeSchema(*schema), SIZE_MAX))
               : fmt::format("Schema for {} unknown.\n", name));
}

void Session::Explain(const Relation& relation, const plan::Output& output) const {
  // Planning looks at the inputs, which must be there by now.
  for (const auto& origin : relation.origins) {
    if (!MayHaveChanged(origin->places)) continue;
    host_.print(fmt::format("{}: planned once the script has written its input\n", relation.alias));
    return;
  }
  outputs_.Explain(relation, output);
}

void Session::SetProperty(const std::string& name, const std::string& value) {
  if (name == "pig.datetime.default.tz") {
    static_cast<void>(TimeZone(value));  // throws if there is no such zone
    outputs_.set_time_zone(value);
  }
  properties_[name] = value;
  if (name == "pig.import.search.path") macros_.SearchIn(value);
  if (name == "opt.multiquery" && SameIgnoringAsciiCase(value, "false")) options_.batch_stores = false;
}

void Session::Set(const std::vector<Word>& words) {
  if (words.size() < 2) {
    for (const auto& [name, value] : properties_) {
      if (words.empty() || words[0].text == name) Print(Printable(name + "=" + value, SIZE_MAX) + "\n");
    }
    return;
  }
  SetProperty(words[0].text, words.back().text);
}

// `run`, `exec` and `explain -script`.
void Session::RunOther(const syntax::Command& command) {
  Parameters parameters = Parameters::Within(parameters_, running() && command.name != "explain");
  std::vector<Word> operands;
  for (auto word = command.arguments.begin(); word != command.arguments.end(); ++word) {
    const bool assigns = word->text == "-param" || word->text == "-p";
    if (!assigns && word->text != "-param_file" && word->text != "-m") {
      if (word->text != "-script" && word->text != "-brief") operands.push_back(*word);
    } else if (++word == command.arguments.end()) {
      throw word[-1].at.Fail("{} needs a value", word[-1].text);
    } else if (assigns) {
      parameters.Assign(word->text);
    } else if (options_.mode != Mode::kRehearse) {
      parameters.AssignFrom(paths_.Local(*word));
    }
  }
  if (operands.size() != 1) throw Error("{} takes one script, after any -param NAME=VALUE", command.name);
  if (options_.mode == Mode::kRehearse) {
    // The script may be yet to be written. It could write anything, and under `run` define anything.
    changed_.emplace_back("/");
    has_quit_ = command.name == "run";
    return;
  }

  const std::string path = paths_.Local(operands[0]);
  if (scripts_.size() == kMaxNesting || std::ranges::count(scripts_, Paths::Place(path)) > 0) {
    throw Error("scripts run one another in a circle, or deeper than the limit of {}", kMaxNesting);
  }
  if (++*scripts_run_ > kMaxScriptsRun)
    throw Error("more scripts are run than the limit of {}", kMaxScriptsRun);
  const ScriptPtr script = parameters.Preprocess(ReadScript(path));
  outputs_.Flush();
  Session other = Copy(command.name == "explain" ? Mode::kExplain : options_.mode);
  other.parameters_ = parameters;
  other.scripts_.push_back(Paths::Place(path));
  if (command.name == "run") {
    other.definitions_ = definitions_;
    other.macros_ = macros_;
  }
  other.ObeyAll(other.macros_.Expand(script, other.parameters_).statements);
  if (command.name != "explain") {
    changed_ = std::move(other.changed_);
    skipped_shell_ = other.skipped_shell_;
  }
  if (command.name == "run") {
    definitions_ = std::move(other.definitions_);
    macros_ = std::move(other.macros_);
    paths_ = std::move(other.paths_);
    properties_ = std::move(other.properties_);
    outputs_.set_time_zone(other.outputs_.time_zone());
    options_.batch_stores = other.options_.batch_stores;
  }
}

void Session::RunShell(const ProcessSpec& command) {
  parameters_.CheckCodeMayRun();
  if (!running()) {
    skipped_shell_ = true;
    return;
  }
  outputs_.Flush();
  RunProcess(command, "", host_.arm(), host_.print);
}

void Session::ChangeFolder(const syntax::Command& command, const Location& at) {
  const std::string folder = command.arguments.empty() ? "." : paths_.Local(command.arguments[0]);
  if (running()) {
    outputs_.Flush();
    if (!IsFolder(folder)) throw at.Fail("there is no folder '{}'", Printable(folder));
  }
  paths_.ChangeFolder(folder);
}

void Session::Command(const syntax::Command& command, const Location& at, Binder& binder) {
  const std::string& name = command.name;
  if (name == "exec" && command.arguments.empty()) {
    outputs_.Flush();
  } else if (name == "exec" || name == "run" || (name == "explain" && HasScriptFlag(command))) {
    RunOther(command);
  } else if (name == "dump" || name == "explain") {
    const Relation relation = Tupled(binder.Find(AliasIn(command, at)));
    if (running() && name == "dump") {
      outputs_.Dump(relation);
    } else if (running() || options_.mode == Mode::kExplain) {
      for (const auto& origin : relation.origins) outputs_.AwaitWritesTo(origin->places);
      Explain(relation, DumpOutput(relation));
    }
  } else if (name == "describe") {
    Describe(AliasIn(command, at), binder);
  } else if (name == "illustrate") {
    constexpr uint64_t kSampleRows = 5;
    const Word alias = AliasIn(command, at);
    Describe(alias, binder);
    const Relation relation = Tupled(binder.Find(alias));
    if (running()) outputs_.Dump(relation.With(plan::Limit(relation.node, kSampleRows)));
  } else if (name == "aliases") {
    for (const auto& entry : definitions_.relations) Print(entry.first + "\n");
  } else if (name == "set") {
    Set(command.arguments);
  } else if (name == "register") {
    definitions_.registered.Add(command.arguments);
  } else if (name == "help") {
    Print(kHelp);
  } else if (name == "quit") {
    has_quit_ = true;
  } else if (name == "cd") {
    ChangeFolder(command, at);
  } else if (name == "pwd") {
    Print(Paths::Uri(paths_.Local({".", at})) + "\n");
  } else if (name == "sh") {
    RunShell(command.process);
  } else if (name == "kill") {
    throw Error("{} is not supported", at.text());
  } else {
    const FileCommand files(command, paths_);
    if (!running()) {
      for (std::string& place : files.Changes()) changed_.push_back(std::move(place));
      return;
    }
    outputs_.Flush();
    files.Run(host_.print);
  }
}

}  // namespace tenon::pig
