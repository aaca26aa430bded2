#pragma once

#include <fmt/core.h>

#include <exception>
#include <string>
#include <string_view>
#include <utility>

namespace tenon {

// Something the user can mend: bad input, a bad flag, a full disk. It says where, what, and what to do:
//
//   throw Error("no column '{}'", name).At(path).Help("did you mean '{}'?", nearest);
class Error : public std::exception {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : message_(fmt::format(format, std::forward<Args>(args)...)) {}

  // `where` is a file, `file:line` or `file:line:column`. `excerpt` is shown, indented, under the message.
  Error At(std::string where, std::string_view excerpt = {}) &&;

  template <typename... Args>
  Error Note(fmt::format_string<Args...> format, Args&&... args) && {
    return std::move(*this).With("note", fmt::format(format, std::forward<Args>(args)...));
  }

  template <typename... Args>
  Error Help(fmt::format_string<Args...> format, Args&&... args) && {
    return std::move(*this).With("help", fmt::format(format, std::forward<Args>(args)...));
  }

  const char* what() const noexcept override { return message_.c_str(); }
  const std::string& where() const { return where_; }

  // The whole report, ending in a line break.
  std::string Report() const;

 private:
  Error With(std::string_view label, std::string_view text) &&;

  std::string message_;
  std::string where_;
  std::string excerpt_;
  std::string remarks_;
};

// "cannot <action> '<path>': <what errno says>".
Error SystemError(std::string_view action, std::string_view path);

// Unwinds work that is no longer wanted: after Ctrl-C, or once another thread has failed.
class Cancelled : public std::exception {
 public:
  const char* what() const noexcept override { return "cancelled"; }
};

// Unwinds a job whose reader has gone, as in `tenon ... | head`. It is no failure.
class OutputClosed : public std::exception {
 public:
  const char* what() const noexcept override { return "the output was closed"; }
};

[[noreturn]] void CheckFailed(const char* condition, const char* file, int line);

}  // namespace tenon

// Guards an invariant, in every build. No input may be able to reach a failing check.
#define TENON_CHECK(condition)                                \
  (__builtin_expect(static_cast<bool>(condition), 1) ? void() \
                                                     : ::tenon::CheckFailed(#condition, __FILE__, __LINE__))
