#pragma once

// Java's regular expressions, run by PCRE2 as machine code.

#include <memory>
#include <string>
#include <string_view>

#include "exec/expr/expr.h"

namespace tenon {

// A pattern, and its latest match. Not thread-safe.
class Regex {
 public:
  explicit Regex(std::string_view pattern) : Regex(pattern, false) {}
  ~Regex();

  // What is wrong with the pattern; empty if nothing is.
  const std::string& fault() const { return fault_; }

  // Looks for the first match. Throws an Error if the pattern is faulty, or backtracks without end in sight.
  bool Find(std::string_view text);

  // Looks for the match that follows a successful one, as Matcher.find does.
  bool FindNext();

  // Group 0 is the whole match, and does not count. A group that took no part is null; the others view the
  // text.
  size_t groups() const;
  Value Group(size_t number) const;
  std::optional<size_t> GroupNamed(std::string_view name) const;

  // Where the match lies in the text.
  size_t begin() const;
  size_t end() const;

 protected:
  Regex(std::string_view pattern, bool whole);

 private:
  struct Compiled;

  bool FindFrom(size_t offset);

  std::string pattern_;
  std::string fault_;
  std::unique_ptr<Compiled> compiled_;
  std::string_view text_;
};

// One that must match all of the text.
class WholeRegex : public Regex {
 public:
  explicit WholeRegex(std::string_view pattern) : Regex(pattern, true) {}
};

// Throws an Error now, before any data is read, if `pattern` is a constant and faulty.
void CheckConstantRegex(const Expr& pattern);

}  // namespace tenon
