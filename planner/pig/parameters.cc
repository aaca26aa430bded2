#include "planner/pig/parameters.h"

#include <algorithm>

#include "planner/pig/lexer.h"
#include "planner/pig/shell_command.h"
#include "storage/base/ascii.h"
#include "storage/base/words.h"

namespace tenon::pig {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

Location Between(const Location& whole, size_t begin, size_t end) {
  return {whole.script, static_cast<uint32_t>(begin), static_cast<uint32_t>(end)};
}

Location Whole(const ScriptPtr& script) { return {script, 0, static_cast<uint32_t>(script->text().size())}; }

// The script's text from its start to the end of `place`, so that offsets in it are offsets in the script.
std::string_view UpToEnd(const Location& place) {
  return std::string_view(place.script->text()).substr(0, place.end);
}

size_t Skip(std::string_view text, size_t at, std::string_view characters) {
  return std::min(text.find_first_not_of(characters, at), text.size());
}

Location Trimmed(Location place) {
  const std::string_view text = UpToEnd(place);
  place.begin = Skip(text, place.begin, kBlanks);
  while (place.end > place.begin && kBlanks.find(text[place.end - 1]) != kNowhere) --place.end;
  return place;
}

Error TooLarge(const Location& at) {
  return at.Fail("with its parameters, the script is larger than the limit of {}",
                 FormatBytes(kMaxScriptBytes));
}

// Whether `DEFINE name (` starts at `at`.
bool StartsMacro(std::string_view text, size_t at) {
  const size_t keyword_end = EndOfName(text, at);
  if (!SameIgnoringAsciiCase(text.substr(at, keyword_end - at), "DEFINE")) return false;
  const size_t name = Skip(text, keyword_end, kBlanks);
  const size_t name_end = EndOfName(text, name);
  return name_end > name && text.substr(Skip(text, name_end, kBlanks)).starts_with('(');
}

// Whether an `sh` command starts at `at`.
bool StartsShellLine(std::string_view text, size_t at) {
  if (!SameIgnoringAsciiCase(text.substr(at, EndOfName(text, at) - at), "sh")) return false;
  const size_t before = text.substr(0, at).find_last_not_of(" \t");
  const size_t next = Skip(text, at + 2, " \t");
  return (before == kNowhere || text.find_first_of(";}\r\n", before) == before) && next > at + 2 &&
         text.find_first_of("=,", next) != next;
}

// Whether any statement's first word is partly or wholly foreign text.
bool AddsStatement(const ScriptPtr& script) {
  if (!script->marked().HasForeign()) return false;
  try {
    Lexer lexer(script);
    for (std::vector<Token> tokens; !(tokens = lexer.NextStatement()).empty();) {
      if (tokens[0].at.HasForeign()) return true;
    }
  } catch (const Error&) {
    return false;  // the parser will meet the same error, and nothing after it will run
  }
  return false;
}

// A value keeps its backslashes, except that \$ is a plain dollar sign here as it is in the script.
void AppendValue(MarkedText& to, const MarkedText& value) {
  size_t begin = 0;
  for (size_t escape = 0; (escape = value.text.find("\\$", begin)) != kNowhere; begin = escape + 1)
    to.Append(value, begin, escape);
  to.Append(value, begin);
}

// As EndOfQuotes, for the value of a parameter. To Pig any backslash escapes the quote after it, so 'it\\'s'
// is one value. A quote after two backslashes still ends a value that has nothing else on its line.
size_t EndOfQuotedValue(std::string_view text, size_t at) {
  size_t end = EndOfQuotes(text, at);
  while (end != at && end != kNowhere && text[end - 2] == '\\') {
    const size_t next = Skip(text, end, " \t");
    const bool ends_line =
        next == text.size() || text.find_first_of(";#\r\n", next) == next || EndOfComment(text, next) != next;
    if (ends_line) break;
    end = EndOfQuotes(text, end - 1);
  }
  return end;
}

}  // namespace

Parameters Parameters::Within(const Parameters& outer, bool run_commands) {
  Parameters inner(run_commands ? outer.arm_ : nullptr);
  inner.foreign_statement_ = outer.foreign_statement_;
  inner.outer_ = &outer;
  return inner;
}

const Parameters::Value* Parameters::Find(const std::string& name) const {
  const auto found = values_.find(name);
  if (found != values_.end()) return &found->second;
  return outer_ == nullptr ? nullptr : outer_->Find(name);
}

void Parameters::Bind(const std::string& name, MarkedText value) { values_[name] = std::move(value); }

void Parameters::CheckCodeMayRun() const {
  if (*foreign_statement_)
    throw Error("no command or Python code runs once a parameter has added a statement of its own");
}

void Parameters::Substitute(const Location& text, Value& to, char quote) const {
  const std::string_view all = UpToEnd(text);
  for (size_t at = text.begin; at < all.size();) {
    const bool braced = all.substr(at, 2) == "${";
    const size_t name = at + (braced ? 2 : 1);
    const size_t name_end = all[at] == '$' ? EndOfName(all, name) : name;
    if (name_end == name || (braced && !all.substr(name_end).starts_with('}'))) {
      if (all[at] == '\\' && at + 1 < all.size() && (all[at + 1] == '$' || all[at + 1] == quote)) ++at;
      to.text += all[at++];
      continue;
    }
    const Location use = Between(text, at, name_end + (braced ? 1 : 0));
    const std::string key(all.substr(name, name_end - name));
    const Value* value = Find(key);
    if (value == nullptr) {
      throw use.Fail("the parameter '{}' has no value", key)
          .Help("pass -p {0}=VALUE, or add %default {0} VALUE; write \\$ for a plain dollar sign", key);
    }
    AppendValue(to, *value);
    if (to.text.size() > kMaxScriptBytes) throw TooLarge(use);
    at = use.end;
  }
}

Parameters::Value Parameters::ValueOf(const Location& written) const {
  const std::string_view text = written.text();
  const bool quoted = !text.empty() && text[0] != '`' && EndOfQuotedValue(text, 0) == text.size();
  Value value;
  Substitute(quoted ? Between(written, written.begin + 1, written.end - 1) : written, value,
             quoted ? text[0] : '$');
  return value;
}

void Parameters::Assign(const Location& line) {
  const std::string_view text = UpToEnd(line);
  const size_t name_end = EndOfName(text, line.begin);
  const size_t equals = Skip(text, name_end, kBlanks);
  if (name_end == line.begin || !text.substr(equals).starts_with('=')) throw line.Fail("expected NAME=VALUE");
  Location written = Trimmed(Between(line, equals + 1, line.end));
  const size_t quoted_end = EndOfQuotedValue(text, written.begin);
  if (quoted_end != written.begin && text.substr(Skip(text, quoted_end, kBlanks)).starts_with('#')) {
    written.end = quoted_end;
  }
  std::string value = ValueOf(written).text;
  if ((held_bytes_ += value.size()) > kMaxScriptBytes) throw TooLarge(line);
  Bind(std::string(text.substr(line.begin, name_end - line.begin)), MarkedText::Of(std::move(value), true));
}

void Parameters::Assign(std::string_view assignment) {
  Assign(Trimmed(Whole(std::make_shared<Script>("-param", std::string(assignment)))));
}

void Parameters::AssignFrom(const std::string& path) {
  const Location file = Whole(ReadScript(path));
  for (size_t at = 0; at < file.end;) {
    const size_t end = std::min<size_t>(file.text().find_first_of("\r\n", at), file.end);
    const Location line = Trimmed(Between(file, at, end));
    if (!line.text().empty() && !line.text().starts_with('#')) Assign(line);
    at = end + 1;
  }
}

// Returns where the directive's value ends.
size_t Parameters::Declare(const Location& directive, size_t limit, bool in_macro) {
  const std::string_view text = UpToEnd(Between(directive, 0, limit));
  const size_t name_begin = Skip(text, directive.end, " \t");
  const size_t name_end = EndOfName(text, name_begin);
  const size_t begin = Skip(text, name_end, " \t");
  size_t end = EndOfQuotedValue(text, begin);
  if (end == kNowhere) throw Between(directive, begin, begin + 1).Fail("this quote is never closed");
  if (end == begin) {
    const auto ends_value = [&](size_t at) {
      return text[at] == ';' || text[at] == '\r' || text[at] == '\n' ||
             (kBlanks.find(text[at - 1]) != kNowhere && EndOfComment(text, at) != at);
    };
    while (end < text.size() && !ends_value(end)) ++end;
  }
  const Location written = Trimmed(Between(directive, begin, end));
  if (name_end == name_begin || written.text().empty()) {
    throw directive.Fail("expected a name and a value after {}", directive.text());
  }

  const std::string name(text.substr(name_begin, name_end - name_begin));
  if (SameIgnoringAsciiCase(directive.text(), "%default") && Find(name) != nullptr) return end;
  Value value;
  if (written.text().starts_with('`')) {
    // A macro's text may itself have come from a parameter.
    if (in_macro) throw written.Fail("a macro cannot run a command").Help("declare it outside the macro");
    Substitute(Between(written, begin + 1, end - 1), value);
    value = written.Blaming([&] {
      CheckCodeMayRun();
      const ProcessSpec command = ShellCommand("bash", value);
      return MarkedText::Of(arm_ ? OutputOfCommand(command, arm_()) : "0", true);
    });
  } else {
    value = ValueOf(written);
  }
  if ((held_bytes_ += value.text.size()) > kMaxScriptBytes) throw TooLarge(written);
  values_[name] = std::move(value);
  return end;
}

Parameters::Value Parameters::Process(const Location& text, bool in_macro) {
  const std::string_view all = UpToEnd(text);
  const size_t last_close = all.rfind("*/");
  Value result;
  size_t pending = text.begin;  // where the text starts that is not yet in the result
  const auto flush = [&](size_t end) { Substitute(Between(text, pending, end), result); };
  bool before_body = false;
  for (size_t at = text.begin; at < all.size();) {
    // An unclosed /* is more likely a glob in a file command.
    const bool unclosed = all[at] == '/' && (last_close == kNowhere || last_close < at + 2);
    size_t end = unclosed ? at : EndOfComment(all, at);
    if (before_body && all[at] == '{') {
      end = std::min(EndOfBraces(all, at), all.size());
      before_body = false;
    }
    const std::string_view word = all.substr(at, EndOfName(all, at + 1) - at);
    if (end > at) {
      flush(at);
      result.text += all.substr(at, end - at);
      at = pending = end;
    } else if (SameIgnoringAsciiCase(word, "%declare") || SameIgnoringAsciiCase(word, "%default")) {
      flush(at);
      end = Declare(Between(text, at, at + word.size()), all.size(), in_macro);
      result.text.append(std::ranges::count(all.substr(at, end - at), '\n'), '\n');
      at = pending = end;
    } else if (StartsShellLine(all, at)) {
      at = std::min(EndOfShellLine(text.script->marked(), at),
                    all.size());  // Its --flags and globs start no comments.
    } else if (SameIgnoringAsciiCase(word, "REGISTER")) {
      // Its path may be a glob, whose /* starts no comment.
      const size_t path = Skip(all, at + word.size(), " \t");
      const bool quoted = EndOfQuotes(all, path) != path;
      at = quoted || path == at + word.size() ? path
                                              : std::min(all.find_first_of(" \t\r\n;'(", path), all.size());
    } else {
      before_body = before_body || StartsMacro(all, at);
      at = std::min(all.size(), std::max({at + 1, EndOfName(all, at), EndOfQuotes(all, at)}));
    }
  }
  flush(all.size());
  return result;
}

ScriptPtr Parameters::Checked(ScriptPtr script) {
  *foreign_statement_ = *foreign_statement_ || AddsStatement(script);
  return script;
}

ScriptPtr Parameters::Preprocess(const ScriptPtr& script) {
  return Checked(
      std::make_shared<Script>(script->name(), Process(Whole(script), false), script->LineNumber(0)));
}

ScriptPtr Parameters::Expand(const Location& body, std::string origin) {
  const auto unexpanded = std::make_shared<Script>(body.script->name(), MarkedText{std::string(body.text())},
                                                   body.script->LineNumber(body.begin), origin);
  Value text = Process(Whole(unexpanded), true);
  if (body.HasForeign()) text = MarkedText::Of(std::move(text.text), true);
  return Checked(std::make_shared<Script>(body.script->name(), std::move(text), unexpanded->LineNumber(0),
                                          std::move(origin)));
}

}  // namespace tenon::pig
