#pragma once

// Reads just enough of a shell command to tell what becomes of the foreign text in it.

#include <string>
#include <vector>

#include "planner/pig/marked_text.h"

namespace tenon::pig {

struct ShellSyntax {
  struct Value {
    std::string variable;
    std::string text;
    bool quoted = false;  // It stood inside the author's quotes.
  };

  // The command, in which each foreign part has become a quoted reference to one of `values`. A shell reads
  // no syntax in what such a reference gives, and keeps it as one word.
  std::string script;
  std::vector<Value> values;

  // The words of each simple command, without their quotes and without redirections. The output of a $(...)
  // is foreign if the command has any foreign text by then.
  std::vector<std::vector<MarkedText>> commands;

  // The first construct in which the shell might evaluate a value, such as "$((". Empty if there is none.
  std::string unsafe;
};

// A foreign part that is a plain number, date or time can be no syntax anywhere, so it counts as the author's
// text.
ShellSyntax ReadShellSyntax(const MarkedText& command);

}  // namespace tenon::pig
