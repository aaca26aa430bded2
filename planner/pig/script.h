#pragma once

// The text of a script, places in it, and the limits on its size.

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "planner/pig/marked_text.h"
#include "storage/base/error.h"

namespace tenon::pig {

// These two limits apply to a whole script, with its parameters replaced, its macros expanded and its imports
// read.
inline constexpr size_t kMaxScriptBytes = size_t{4} << 20;
inline constexpr size_t kMaxScriptTokens = 250'000;

inline constexpr size_t kMaxNesting = 100;        // brackets, types, macro calls, imports and scripts
inline constexpr size_t kMaxChain = 500;          // operators that feed one another
inline constexpr size_t kMaxScriptsRun = 10'000;  // by `run` and `exec`
inline constexpr size_t kMaxFields = 10'000;      // in one relation, inner fields included

// A file, the text of -e, a line of the shell, or one expansion of a macro.
class Script {
 public:
  // `origin` is a note for errors, such as where a macro was called.
  Script(std::string name, MarkedText text, size_t first_line = 1, std::string origin = {});
  Script(std::string name, std::string text, size_t first_line = 1)
      : Script(std::move(name), MarkedText{std::move(text)}, first_line) {}

  const std::string& name() const { return name_; }
  const std::string& text() const { return text_.text; }
  const MarkedText& marked() const { return text_; }
  const std::string& origin() const { return origin_; }

  size_t LineNumber(size_t offset) const;
  size_t LineStart(size_t offset) const;

 private:
  std::string name_;
  MarkedText text_;
  size_t first_line_;
  std::string origin_;
  std::vector<uint32_t> line_starts_;
};

using ScriptPtr = std::shared_ptr<const Script>;

// The file at `path`, without a byte-order mark.
ScriptPtr ReadScript(const std::string& path);

struct Location {
  ScriptPtr script;
  uint32_t begin = 0;
  uint32_t end = 0;

  std::string_view text() const { return std::string_view(script->text()).substr(begin, end - begin); }
  bool HasForeign() const { return script->marked().HasForeign(begin, end); }
  Location Through(const Location& last) const { return {script, begin, last.end}; }

  std::string Where() const;    // file:line:column
  std::string Excerpt() const;  // the line, and a caret under it

  // Returns `error` with this location, unless it has one already.
  Error Blame(Error error) const;

  template <typename... Args>
  Error Fail(fmt::format_string<Args...> format, Args&&... args) const {
    return Blame(Error(format, std::forward<Args>(args)...));
  }

  // Returns the result of `action`. An error that it throws gets this location, unless it has one.
  template <typename Action>
  auto Blaming(const Action& action) const {
    try {
      return action();
    } catch (Error& error) {
      throw Blame(std::move(error));
    }
  }
};

// A name, a string's contents or a word of a command, and where it stands.
struct Word {
  std::string text;
  Location at;
};

// Adds a hint to `error`: the candidate that `name` may be a misspelling of, or else the first few
// candidates.
Error Suggest(Error error, std::string_view name, const std::vector<std::string>& candidates);

}  // namespace tenon::pig
