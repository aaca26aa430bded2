#pragma once

// Pig's preprocessor: `$name` and `${name}` are replaced as text, everywhere but in comments.
//
// Only what a script's author wrote may run as a command. A value from the command line, a parameter file or
// a command's output is called foreign. It is never scanned for %declare, and it may enter a command
// only as an argument (see shell_command.h). Once foreign text has added a statement, no command and no
// Python runs, because that statement could write a script, or run a data file as one.

#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

#include "planner/pig/script.h"

namespace tenon::pig {

class Parameters {
 public:
  // `arm` gives the token that stops a command. If it is null, as under -check, no command runs, and
  // backticks give "0", which is valid both as a number and inside a string.
  explicit Parameters(std::function<std::stop_token()> arm) : arm_(std::move(arm)) {}

  // An empty scope that falls back on `outer`, which must outlive it.
  static Parameters Within(const Parameters& outer, bool run_commands);

  void Assign(std::string_view assignment);  // name=value, as -p takes it
  void AssignFrom(const std::string& path);  // a file with one such assignment on each line
  void Bind(const std::string& name, MarkedText value);

  // Throws an Error once foreign text has added a statement, in this scope or in any related one.
  void CheckCodeMayRun() const;

  // `script` with its parameters replaced and its %declare and %default obeyed and removed. Lines keep their
  // numbers. The bodies of macros are left until they are called.
  ScriptPtr Preprocess(const ScriptPtr& script);

  // The same for the body of a macro. `origin` says where it was called.
  ScriptPtr Expand(const Location& body, std::string origin);

 private:
  using Value = MarkedText;

  const Value* Find(const std::string& name) const;
  void Assign(const Location& line);
  // Appends `text` with its parameters replaced, and without the backslash before any dollar sign or `quote`.
  void Substitute(const Location& text, Value& to, char quote = '$') const;
  Value ValueOf(const Location& written) const;
  size_t Declare(const Location& directive, size_t limit, bool in_macro);
  Value Process(const Location& text, bool in_macro);
  ScriptPtr Checked(ScriptPtr script);

  std::function<std::stop_token()> arm_;
  std::shared_ptr<bool> foreign_statement_ = std::make_shared<bool>();
  const Parameters* outer_ = nullptr;
  std::map<std::string, Value> values_;
  size_t held_bytes_ = 0;
};

}  // namespace tenon::pig
