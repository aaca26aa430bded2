// Foreign text travels in variables, so the shell never parses it. That is not enough, since many programs
// run their arguments or their input: env, xargs, sudo, perl, a pipe into sh. No list of them could be
// complete. So a command with foreign text in it may use only programs that are known not to, and the
// author's own scripts.

#include "planner/pig/shell_command.h"

#include <algorithm>
#include <span>

#include "planner/pig/lexer.h"
#include "planner/pig/shell_syntax.h"
#include "storage/base/ascii.h"
#include "storage/base/words.h"
#include "storage/fs/paths.h"
#include "storage/fs/secrets.h"

namespace tenon::pig {
namespace {

using Names = std::initializer_list<std::string_view>;
using ShellWords = std::span<const MarkedText>;

bool IsAmong(std::string_view word, Names names) { return std::ranges::count(names, word) > 0; }
bool IsForeign(const MarkedText& word) { return word.HasForeign(); }

bool IsScript(const MarkedText& word) {
  return !IsForeign(word) && !word.text.starts_with('-') && word.text.find(' ') == kNowhere &&
         std::ranges::any_of(Names{".sh", ".py", ".pl", ".rb", ".R", ".js", ".awk"},
                             [&](auto suffix) { return word.text.ends_with(suffix); });
}

// Whether the author has made `word` start with NAME=.
bool IsAssignment(const MarkedText& word) {
  const size_t end = EndOfName(word.text, 0);
  return end > 0 && word.text[end] == '=' && !word.HasForeign(0, end + 1);
}

bool IsSpecial(char c) {
  return static_cast<uint8_t>(c) < ' ' || std::string_view("!\"#$&'()*;<>?[\\]`{|}~").find(c) != kNowhere;
}

bool HasSpecialForeign(const MarkedText& word) {
  return std::ranges::any_of(word.foreign, [&](const auto& part) {
    return std::any_of(word.text.data() + part.first, word.text.data() + part.second, IsSpecial);
  });
}

void CheckSyntax(const ShellSyntax& syntax, bool nested);

// `arguments` follow the name of an interpreter.
bool RunsOwnCode(std::string_view interpreter, ShellWords arguments, bool nested) {
  if (!arguments.empty() && arguments[0].text == "-u" && !IsForeign(arguments[0]))
    arguments = arguments.subspan(1);
  if (arguments.empty() || IsForeign(arguments[0])) return false;
  if (IsScript(arguments[0])) return true;
  if (nested || !interpreter.ends_with("sh") || arguments.size() != 2 || arguments[0].text != "-c")
    return false;
  CheckSyntax(ReadShellSyntax(arguments[1]), true);
  return true;
}

bool AwkTakesData(ShellWords arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view flag =
        i > 0 && !IsForeign(arguments[i - 1]) ? std::string_view(arguments[i - 1].text) : "";
    if (IsForeign(arguments[i]) && flag != "-F" && !(flag == "-v" && IsAssignment(arguments[i])))
      return false;
  }
  return true;
}

// Whether a simple command treats all foreign text as data, in its arguments and in its input.
bool IsHarmless(ShellWords words, bool nested) {
  while (!words.empty() && IsAssignment(words[0]) && !IsForeign(words[0])) words = words.subspan(1);
  if (words.empty()) return true;
  if (IsForeign(words[0])) return false;
  const std::string_view program = BaseName(words[0].text);
  const ShellWords arguments = words.subspan(1);
  if (IsAmong(program, {"bash", "sh", "node", "perl", "python", "python3", "Rscript", "ruby"}))
    return RunsOwnCode(program, arguments, nested);
  if (program == "awk") return AwkTakesData(arguments);
  if (IsAmong(program, {"bc", "sed", "sort"})) return std::ranges::none_of(arguments, IsForeign);
  if (program == "printf" &&
      std::ranges::any_of(arguments, HasSpecialForeign))  // bash's -v evaluates subscripts
    return !IsForeign(arguments[0]) && !arguments[0].text.starts_with('-');
  return IsScript(words[0]) || words[0].text.starts_with("./") ||
         IsAmong(program,
                 {"basename", "cat",   "cd",   "cp",   "cut",   "date",  "dirname", "echo",   "egrep",
                  "expr",     "fgrep", "grep", "head", "ls",    "mkdir", "mv",      "printf", "rm",
                  "rmdir",    "seq",   "tail", "tee",  "touch", "tr",    "true",    "uniq",   "wc"});
}

// A `nested` command is the argument of `sh -c`, and that shell does read the values.
void CheckSyntax(const ShellSyntax& syntax, bool nested) {
  if (!nested && syntax.values.empty()) return;
  constexpr std::string_view kAdvice =
      "move the command into a script of its own, and pass the value to that";
  for (const ShellSyntax::Value& value : syntax.values) {
    const bool splits = !value.quoted && value.text.find(' ') != kNowhere;
    if (value.text.find('\0') == kNowhere &&
        (!nested || (!splits && std::ranges::none_of(value.text, IsSpecial))))
      continue;
    throw Error("the value '{}' comes from outside the script, and a shell could run it",
                Printable(MaskSecrets(value.text)))
        .Help("{}", kAdvice);
  }
  if (!syntax.unsafe.empty()) {
    throw Error("this command has a value from outside the script, and with '{}' a shell could run it",
                syntax.unsafe)
        .Help("{}", kAdvice);
  }
  for (const std::vector<MarkedText>& words : syntax.commands) {
    if (IsHarmless(words, nested)) continue;
    throw Error("this command has a value from outside the script, and '{}' could run it",
                Printable(words[0].text))
        .Help(
            "such a value may go only to plain tools such as grep and date, to 'awk -v', or to a script of "
            "your own");
  }
}

}  // namespace

ProcessSpec ShellCommand(const std::string& shell, const MarkedText& command) {
  if (command.text.find_first_not_of(" \t\r\n") == kNowhere) throw Error("the command is empty");
  const ShellSyntax syntax = ReadShellSyntax(command);
  CheckSyntax(syntax, false);
  ProcessSpec process{fmt::format("the command '{}'", Printable(MaskSecrets(command.text))),
                      {shell, "-c", "--", syntax.script}};
  for (const ShellSyntax::Value& value : syntax.values)
    process.environment.emplace_back(value.variable, value.text);
  return process;
}

std::string OutputOfCommand(const ProcessSpec& command, const std::stop_token& stop) {
  std::string output;
  RunProcess(command, "", stop, [&](std::string_view more) {
    if ((output += more).size() > kMaxScriptBytes)
      throw Error("this command prints more than the limit of {}", FormatBytes(kMaxScriptBytes));
  });
  constexpr std::string_view kBlanks = " \t\r\n";
  output.erase(output.find_last_not_of(kBlanks) + 1);
  return output.erase(0, output.find_first_not_of(kBlanks));
}

}  // namespace tenon::pig
