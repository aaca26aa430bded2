// --help and the manual page. Both lay out the same entries: a term, and what it means.

#include "cli/flags/command_help.h"

#include <algorithm>
#include <array>

#include "storage/base/error.h"

namespace tenon::cli {
namespace {

constexpr std::string_view kTagline = "Join data far larger than memory";
constexpr std::string_view kInputs =
    "An input is a file, a quoted glob, a folder, a pipe, - for standard input, or @NAME in the store.";
constexpr std::array kSectionTitles = {"Join and compare", "The store", "Pig Latin", "Tools"};
constexpr size_t kWidth = 100;

struct Entry {
  std::string term;
  std::string meaning;
};

std::vector<Example> ProgramExamples() {
  return {{"Join two files", "tenon join items.csv orders.csv --on order_id -o joined.csv"},
          {"Store a file in key order, to join it again and again",
           "tenon load orders orders.csv --key order_id"},
          {"Run a Pig Latin script; with no arguments, tenon starts the shell", "tenon report.pig"},
          {"See a command's flags", "tenon join --help"}};
}

std::string WithChoices(const std::string& help, const std::vector<std::string>& choices) {
  return choices.empty() ? help : fmt::format("{}: {}", help, ListChoices(choices));
}

std::vector<Entry> Entries(const std::vector<Operand>& operands) {
  std::vector<Entry> entries;
  for (const Operand& operand : operands) {
    if (!operand.help.empty()) entries.push_back({operand.name, WithChoices(operand.help, operand.choices)});
  }
  return entries;
}

std::vector<Entry> Entries(const FlagGroup& group, Flag::Listing depth) {
  std::vector<Entry> entries;
  for (const Flag& flag : group.flags) {
    if (flag.listing > depth) continue;
    std::string term;
    for (const std::string& spelling : flag.Spellings()) term += (term.empty() ? "" : ", ") + spelling;
    if (!flag.value.empty()) term += " " + flag.value;
    entries.push_back({std::move(term), WithChoices(flag.help, flag.choices)});
  }
  return entries;
}

// Breaks lines at spaces. The first line is taken to start at column `indent`, and the others are put there.
std::string Wrap(std::string_view text, size_t indent) {
  std::string wrapped;
  while (true) {
    size_t end = std::min(text.find('\n'), text.size());
    if (indent + end > kWidth) end = std::min(end, text.rfind(' ', kWidth - indent));
    wrapped += fmt::format("{}\n", text.substr(0, end));
    if (end == text.size()) return wrapped;
    wrapped.append(indent, ' ');
    text.remove_prefix(end + 1);
  }
}

std::string HelpSection(std::string_view title, const std::vector<Entry>& entries, size_t column = 26) {
  if (entries.empty()) return "";
  std::string text = fmt::format("\n{}:\n", title);
  for (const auto& [term, meaning] : entries) {
    const bool fits = term.size() + 4 <= column;
    text += fits ? fmt::format("  {:<{}}", term, column - 2) : fmt::format("  {}\n{:{}}", term, "", column);
    text += Wrap(meaning, column);
  }
  return text;
}

std::string HelpSection(const std::vector<Example>& examples) {
  std::string text = examples.empty() ? "" : "\nExamples:\n";
  for (const auto& [purpose, line] : examples) text += fmt::format("  # {}\n  {}\n", purpose, line);
  return text;
}

// Text that roff prints as it stands, so that an example can be pasted into a shell.
std::string Roff(std::string_view text) {
  constexpr std::string_view kSpecial = "\\-'\"`^~\n";
  constexpr std::array kEscapes = {"\\e", "\\-", "\\(aq", "\\(dq", "\\(ga", "\\(ha", "\\(ti", "\n\\&"};
  std::string escaped = "\\&";
  for (const char c : text) {
    const size_t special = kSpecial.find(c);
    escaped += special == std::string_view::npos ? std::string(1, c) : kEscapes[special];
  }
  return escaped;
}

std::string ManualList(const std::vector<Entry>& entries) {
  std::string text;
  for (const auto& [term, meaning] : entries)
    text += fmt::format(".TP\n\\fB{}\\fR\n{}.\n", Roff(term), Roff(meaning));
  return text;
}

std::string ManualList(const std::vector<Example>& examples) {
  std::string text;
  for (const auto& [purpose, line] : examples) {
    text += fmt::format(".PP\n{}:\n.RS\n.EX\n{}\n.EE\n.RE\n", Roff(purpose), Roff(line));
  }
  return text;
}

std::string ManualSection(const Command& command) {
  std::string text = fmt::format(".SS {}\n{}.\n", Roff(Usage(command)), Roff(command.summary));
  if (!command.description.empty()) text += fmt::format(".PP\n{}\n", Roff(command.description));
  text += ManualList(Entries(command.operands));
  for (const FlagGroup& group : command.groups) {
    text += fmt::format(".PP\n\\fI{}\\fR\n", Roff(group.title)) +
            ManualList(Entries(group, Flag::Listing::kManual));
  }
  return text + ManualList(command.examples);
}

int RunManual(const Invocation& /*call*/) {
  std::string page = fmt::format(
      ".TH TENON 1 \"\" \"tenon {}\" \"User Commands\"\n.nh\n.ad l\n.SH NAME\ntenon \\- {}\n"
      ".SH SYNOPSIS\n\\fBtenon\\fR COMMAND [ARGUMENTS] [FLAGS]\n.br\n\\fBtenon\\fR [SCRIPT.pig]\n"
      ".SH DESCRIPTION\n{}.\n{}\n.SH OPTIONS\nThese go before or after the command.\n{}.SH COMMANDS\n",
      TENON_VERSION, kTagline, kTagline, Roff(kInputs),
      ManualList(Entries(CommonFlags(), Flag::Listing::kManual)));
  for (const Command& command : Commands()) {
    if (command.section != Section::kHidden) page += ManualSection(command);
  }
  page += ".SH EXIT STATUS\n" +
          ManualList(std::vector<Entry>{{"0", "Success, or the reader of the output went away"},
                                        {"1", "diff found differences"},
                                        {"2", "Any error"}});
  page += ".SH ENVIRONMENT\n" + ManualList(std::vector<Entry>{{"TENON_STORE", "The default for --store"},
                                                              {"TMPDIR", "The default for --temp-dir"}});
  PrintOut(page + ".SH EXAMPLES\n" + ManualList(ProgramExamples()));
  return 0;
}

int RunHelp(const Invocation& call) {
  PrintOut(call.operands().empty() ? ProgramHelp() : CommandHelp(CommandNamed(call.operands()[0])));
  return 0;
}

Command Manual() {
  return {.name = "manual",
          .rank = 8,
          .summary = "Print the manual page, which lists every flag",
          .examples = {{"Read it without installing it", "tenon manual | man -l -"}},
          .run = RunManual};
}

Command Help() {
  return {.name = "help",
          .rank = 9,
          .summary = "Show the help for a command",
          .operands = {{.name = "COMMAND", .optional = true}},
          .examples = {{"The same as tenon join --help", "tenon help join"}},
          .run = RunHelp};
}

const Registration kManual(Manual);
const Registration kHelp(Help);

}  // namespace

std::string VersionLine() { return "tenon " TENON_VERSION "\n"; }

std::string ProgramHelp() {
  std::string text =
      fmt::format("{}.\n\nUsage: tenon COMMAND [ARGUMENTS] [FLAGS]\n\n{}", kTagline, Wrap(kInputs, 0));
  for (size_t section = 0; section < kSectionTitles.size(); ++section) {
    std::vector<Entry> entries;
    for (const Command& command : Commands()) {
      if (command.section == static_cast<Section>(section))
        entries.push_back({command.name, command.summary});
    }
    text += HelpSection(kSectionTitles[section], entries, 18);
  }
  return text + HelpSection(CommonFlags().title, Entries(CommonFlags(), Flag::Listing::kManual), 18) +
         HelpSection(ProgramExamples());
}

std::string CommandHelp(const Command& command) {
  std::string text = fmt::format("{}.\n\nUsage: {}\n", command.summary, Usage(command));
  if (!command.description.empty()) text += "\n" + Wrap(command.description, 0);
  text += HelpSection("Arguments", Entries(command.operands));
  for (const FlagGroup& group : command.AllGroups()) {
    text += HelpSection(group.title, Entries(group, Flag::Listing::kEverywhere));
  }
  const auto has_more = [](const FlagGroup& group) {
    return std::ranges::count(group.flags, Flag::Listing::kManual, &Flag::listing) > 0;
  };
  if (std::ranges::any_of(command.groups, has_more)) text += "\n'man tenon' lists more flags.\n";
  return text + HelpSection(command.examples);
}

std::string Usage(const Command& command) {
  std::string usage = "tenon " + command.name;
  for (const Operand& operand : command.operands) {
    const std::string name = operand.name + (operand.repeats ? "..." : "");
    usage += operand.optional ? " [" + name + "]" : " " + name;
  }
  return usage + (command.groups.empty() ? "" : " [FLAGS]");
}

std::string ListChoices(std::span<const std::string> choices) {
  std::string list;
  for (size_t i = 0; i < choices.size(); ++i) {
    if (i > 0) list += i + 1 < choices.size() ? ", " : " or ";
    list += choices[i];
  }
  return list;
}

}  // namespace tenon::cli
