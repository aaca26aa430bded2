#pragma once

// From text to statements: parameters, then IMPORT and macros.
//
// A macro is text too. A call puts its arguments and results in for the body's parameters, and renames the
// aliases that the body defines to macro_NAME_ALIAS_N, as Pig does, since those names show in schemas.

#include <map>
#include <set>
#include <string>
#include <vector>

#include "planner/pig/parameters.h"
#include "planner/pig/syntax.h"

namespace tenon::pig {

// Remembers macros from one script to the next, as the shell needs.
class MacroExpander {
 public:
  struct Expansion {
    std::vector<Statement> statements;
    std::string text;  // the same as a script, if it was asked for
  };

  // `script` has been through `parameters`, which imports and macros now use and add to.
  Expansion Expand(const ScriptPtr& script, Parameters& parameters, bool with_text = false);

  // More folders in which IMPORT looks, with commas between.
  void SearchIn(std::string folders) { search_path_ = std::move(folders); }

 private:
  class Run;

  struct Macro {
    syntax::Macro definition;
    size_t calls = 0;
  };

  std::map<std::string, Macro> macros_;
  std::set<std::string> imported_;
  std::string search_path_;
};

}  // namespace tenon::pig
