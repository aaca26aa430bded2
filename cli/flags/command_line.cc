#include "cli/flags/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <array>
#include <cctype>
#include <span>

#include "cli/flags/command_help.h"
#include "cli/flags/foreign_names.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/formats/format.h"
#include "storage/fs/file_system.h"
#include "storage/fs/input_file.h"
#include "storage/fs/secrets.h"

namespace tenon::cli {
namespace {

using Words = std::vector<std::string>;

// "-" is standard input, and "-5" a key.
bool LooksLikeFlag(std::string_view word) {
  return word.size() > 1 && word[0] == '-' && std::isdigit(static_cast<uint8_t>(word[1])) == 0;
}

std::string_view NameIn(std::string_view word) { return word.substr(0, word.find('=')); }

// CLI11 knows a long flag only by two dashes.
std::string WithTwoDashes(std::string_view name) {
  return fmt::format("{}{}", name.size() > 2 && name[1] != '-' ? "-" : "", name);
}

// The flags of one command.
class FlagTable {
 public:
  explicit FlagTable(const Command& command) {
    for (const FlagGroup& group : command.AllGroups()) {
      for (const Flag& flag : group.flags) {
        for (const std::string& spelling : flag.Spellings()) {
          index_[WithTwoDashes(spelling)] = flags_.size();
          if (flag.listing != Flag::Listing::kNowhere) listed_.push_back(spelling);
          if (WithTwoDashes(spelling) != spelling) has_one_dash_words_ = true;
        }
        flags_.push_back(flag);
        per_step_.push_back(group.per_step);
      }
    }
  }

  const std::vector<Flag>& flags() const { return flags_; }
  bool per_step(size_t flag) const { return per_step_[flag]; }
  const Words& listed() const { return listed_; }

  const Flag* Find(std::string_view word) const {
    const auto found = LooksLikeFlag(word) ? index_.find(WithTwoDashes(NameIn(word))) : index_.end();
    return found == index_.end() ? nullptr : &flags_[found->second];
  }

  // Whether `word` is a letter's flag with more attached: "-ofile", "-Dname=value". Beside flags such as
  // "-param", only a capital may be, because "-parm" is a slip and not "-p arm".
  bool IsCluster(std::string_view word) const {
    return Find(word.substr(0, 2)) != nullptr && (!has_one_dash_words_ || std::isupper(word[1]) != 0);
  }

 private:
  std::vector<Flag> flags_;
  std::vector<bool> per_step_;
  std::map<std::string, size_t> index_;
  Words listed_;
  bool has_one_dash_words_ = false;
};

Error UnknownFlag(const Command& command, const FlagTable& table, std::string_view word) {
  const std::string_view name = NameIn(word);
  Error error("no flag '{}'{}", Printable(name), command.name.empty() ? "" : " for " + command.name);
  // "-t;" is a letter's flag with its value attached.
  const bool has_value =
      name.size() > 2 && name[1] != '-' && std::isalpha(static_cast<uint8_t>(name[2])) == 0;
  if (const auto help = HelpForForeignFlag(has_value ? name.substr(0, 2) : name, table.listed()))
    return std::move(error).Help("{}", *help);
  if (const auto nearest = name.size() > 2 ? NearestName(name, table.listed()) : std::nullopt) {
    return std::move(error).Help("did you mean '{}'?", *nearest);
  }
  if (command.name.empty())
    return std::move(error).Help("a command's flags go after its name; see 'tenon --help'");
  return std::move(error).Help("'tenon {} --help' lists the flags", command.name);
}

void CheckChoice(std::string_view what, const Words& choices, const std::string& value) {
  if (choices.empty() || std::ranges::count(choices, value) > 0) return;
  Error error("{} takes {}, not '{}'", what, ListChoices(choices), Printable(value));
  if (const auto nearest = NearestName(value, choices))
    throw std::move(error).Help("did you mean '{}'?", *nearest);
  throw std::move(error);
}

void CheckValues(const Flag& flag, const Arguments::Given& given) {
  for (const std::string& value : given.values) {
    CheckChoice(given.spellings.back(), flag.choices, value);
    if (!flag.repeats && value != given.values.front()) {
      throw Error("{} was given twice, as '{}' and '{}'", given.spellings.back(),
                  Printable(given.values.front()), Printable(value))
          .Help("give it once");
    }
  }
}

void CheckOperands(const Command& command, const Words& words) {
  const std::vector<Operand>& wanted = command.operands;
  if (words.size() < wanted.size() && !wanted[words.size()].optional) {
    throw Error("{} needs {}", command.name, wanted[words.size()].name).Help("usage: {}", Usage(command));
  }
  if (words.size() > wanted.size() && (wanted.empty() || !wanted.back().repeats)) {
    throw Error("unexpected argument '{}'", Printable(MaskSecrets(words[wanted.size()])))
        .Help("usage: {}", Usage(command));
  }
  for (size_t i = 0; i < words.size(); ++i) {
    CheckChoice(command.name, wanted[std::min(i, wanted.size() - 1)].choices, words[i]);
  }
}

// Spells each flag as CLI11 wants it, with its value as the next word. Left to itself, CLI11 2.1 would read
// "-on" as "-o n", give "--null=" the word after it, and take "--left=no" for "--left".
// The result has the words of each step.
std::vector<Words> Respell(const Command& command, const FlagTable& table, const Words& words) {
  std::vector<Words> steps(1);
  size_t i = 0;
  for (; i < words.size() && words[i] != "--"; ++i) {
    const std::string& word = words[i];
    const Flag* const flag = table.Find(word);
    if (flag == nullptr) {
      if (LooksLikeFlag(word) && !table.IsCluster(word)) throw UnknownFlag(command, table, word);
      steps.back().push_back(word);
      continue;
    }
    const std::string_view name = NameIn(word);
    if (flag->names == command.step_flag) steps.emplace_back();
    steps.back().push_back(WithTwoDashes(name));
    if (name.size() < word.size()) {
      if (flag->value.empty()) throw Error("{} takes no value", name);
      steps.back().push_back(word.substr(name.size() + 1));
    } else if (!flag->value.empty()) {
      if (++i == words.size() || (words[i].starts_with("--") && table.Find(words[i]) != nullptr)) {
        throw Error("{} needs a value", name).Help("write {} {}", name, flag->value);
      }
      steps.back().push_back(words[i]);
    }
  }
  steps[0].insert(steps[0].end(), words.begin() + static_cast<ptrdiff_t>(i), words.end());
  return steps;
}

CLI::Option* Declare(CLI::App& app, const Flag& flag) {
  std::string names;
  for (const std::string& spelling : flag.Spellings()) names += WithTwoDashes(spelling) + ",";
  names.pop_back();
  return flag.value.empty() ? app.add_flag(names) : app.add_option(names)->expected(1)->take_all();
}

// Whether the help's name for a value stands for a path. Other values, such as keys, may be URLs too, and
// must stay as they are.
bool IsPathValue(std::string_view name) {
  return std::ranges::count(Words{"FILE", "DIR", "INPUT", "SCRIPT", "A", "B", "OLD", "NEW"}, name) > 0;
}

// The command, and so every message and plan, gets only the concealed form of a URL.
void ConcealIfPath(std::string_view name, std::string& value) {
  if (IsPathValue(name)) value = ConcealSecrets(value);
}

struct Step {
  Words operands;
  std::vector<Arguments::Given> given;  // for each flag of the table
};

Step ParseStep(const Command& command, const FlagTable& table, Words stack) {
  CLI::App app;
  app.set_help_flag();
  app.allow_extras();
  std::vector<const CLI::Option*> options;
  for (const Flag& flag : table.flags()) options.push_back(Declare(app, flag));

  std::ranges::reverse(stack);
  try {
    app.parse(stack);
  } catch (const CLI::ParseError& error) {
    throw Error("{}", Printable(error.what()));
  }

  Words operands;
  bool flags_ended = false;
  for (const std::string& word : app.remaining()) {
    if (flags_ended || !LooksLikeFlag(word)) {
      operands.push_back(word);
      if (const std::vector<Operand>& wanted = command.operands; !wanted.empty())
        ConcealIfPath(wanted[std::min(operands.size(), wanted.size()) - 1].name, operands.back());
    } else if (word == "--") {
      flags_ended = true;
    } else {
      throw UnknownFlag(command, table, word);
    }
  }

  std::vector<Arguments::Given> given;
  for (size_t i = 0; i < options.size(); ++i) {
    const Flag& flag = table.flags()[i];
    given.push_back(
        {flag.Spellings(), flag.value.empty() ? Words(options[i]->count()) : options[i]->results()});
    for (std::string& value : given.back().values) ConcealIfPath(flag.value, value);
  }
  return {std::move(operands), std::move(given)};
}

Arguments Parse(const Command& command, const Words& words) {
  const FlagTable table(command);
  std::vector<Step> steps;
  for (Words& step : Respell(command, table, words))
    steps.push_back(ParseStep(command, table, std::move(step)));

  for (size_t i = 0; i < table.flags().size(); ++i) {
    const Flag& flag = table.flags()[i];
    Words all;
    for (Step& step : steps) {
      const Words& values = step.given[i].values;
      all.insert(all.end(), values.begin(), values.end());
      if (flag.names != command.step_flag || values.empty()) continue;
      if (!step.operands.empty()) {
        throw Error("unexpected argument '{}'", Printable(step.operands[0]))
            .Help("give each further input a {} of its own, or put a pattern in quotes", flag.names);
      }
      step.operands = values;
    }
    for (Step& step : steps) {
      if (!table.per_step(i)) step.given[i].values = all;
      CheckValues(flag, step.given[i]);
    }
  }
  std::vector<Arguments> later;
  for (Step& step : std::span(steps).subspan(1))
    later.emplace_back(std::move(step.operands), std::move(step.given));
  return {std::move(steps[0].operands), std::move(steps[0].given), std::move(later)};
}

// Whether `word` names a table, by its extension or else by first lines that are rows and not statements.
bool IsTable(const std::string& word) {
  constexpr std::array<std::string_view, 6> kExtensions = {".parquet", ".xlsx",  ".xls",
                                                           ".orc",     ".arrow", ".psv"};
  const std::string extension = ContentExtension(word);
  if (FormatOfExtension(word) != nullptr || std::ranges::count(kExtensions, extension) > 0) return true;
  if (extension == ".pig" || FileKindAt(word) != FileInfo::Kind::kFile) return false;
  PeekableStream file(OpenRawFile(CurrentFile(word)));
  const std::string_view start = file.Peek(kKiB);
  const std::string_view line = start.substr(0, start.find('\n'));
  const std::string_view next = start.substr(std::min(line.size() + 1, start.size()));
  return line.find_first_of(" =") == std::string_view::npos && std::ranges::any_of(",\t|", [&](char c) {
           return std::ranges::count(line, c) > 0 &&
                  std::ranges::count(line, c) == std::ranges::count(next.substr(0, next.find('\n')), c);
         });
}

bool IsScript(const std::string& word) {
  return word == "-" || word.ends_with(".pig") || (Exists(word) && !IsFolder(word));
}

// Takes the command's name out of `words`. Null if they ask only for help or the version.
const Command* TakeCommand(Words& words) {
  const Command none;
  const FlagTable common(none);
  bool asks_about_program = false;
  size_t at = 0;
  for (; at < words.size(); ++at) {
    const Flag* const flag = common.Find(words[at]);
    if (flag == nullptr) break;
    if (flag == common.Find("--help") || flag == common.Find("--version")) asks_about_program = true;
    if (!flag->value.empty() && NameIn(words[at]) == words[at]) ++at;
  }
  if (at >= words.size()) return asks_about_program ? nullptr : &CommandNamed("run");

  const std::string word = ConcealSecrets(words[at]);
  if (LooksLikeFlag(word)) {
    const Command& run = CommandNamed("run");
    const FlagTable table(run);
    if (table.Find(word) == nullptr && !table.IsCluster(word)) throw UnknownFlag(none, table, word);
    return &run;
  }
  if (FindCommand(word) == nullptr && word != "-" && IsTable(word)) {
    throw Error("'{}' is a table, and needs a command before it", Printable(word))
        .Help("to see its columns: tenon describe {}", Printable(word))
        .Help("to see some rows: tenon export {} --limit 10", Printable(word))
        .Help("to join it with another: tenon join {} OTHER --on KEY", Printable(word));
  }
  if (FindCommand(word) == nullptr && IsScript(word)) return &CommandNamed("run");
  const Command& command = CommandNamed(word);
  words.erase(words.begin() + static_cast<ptrdiff_t>(at));
  return &command;
}

}  // namespace

CommandLine ParseCommandLine(std::vector<std::string> words) {
  const Command* const command = TakeCommand(words);
  if (command == nullptr) return {nullptr, Parse(Command(), words)};
  Arguments arguments = Parse(*command, words);
  if (!arguments.Has("--help") && !arguments.Has("--version")) CheckOperands(*command, arguments.operands());
  return {command, std::move(arguments)};
}

}  // namespace tenon::cli
