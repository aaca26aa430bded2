#pragma once

// Splits a script into statements, and those into tokens. No word is reserved: the parser recognizes a
// keyword by its position.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "planner/pig/script.h"

namespace tenon::pig {

struct Token : Word {
  enum class Kind : uint8_t {
    kName,        // with any `::` in it
    kQuotedName,  // only in a flag's value
    kNumber,      // as written, suffix and all
    kPosition,    // the digits of `$3`
    kString,      // unquoted and unescaped; also any word of a command
    kSymbol,
    kShell,      // a command between backticks, or after `sh`
    kMacroBody,  // `at` is what stands between the braces
    kEnd,        // of the statement
  };

  Kind kind = Kind::kEnd;
  std::shared_ptr<const MarkedText> shell = nullptr;  // the text of a kShell

  // Whether it is this symbol, or this keyword in any case.
  bool Is(std::string_view spelling) const;
};

class Lexer {
 public:
  explicit Lexer(ScriptPtr script) : script_(std::move(script)), text_(script_->text()) {}

  // The tokens of the next statement, ending in kEnd; none after the last.
  std::vector<Token> NextStatement();

  // The tokens of an expression that is part of a flag's value, ending in kEnd. There SQL's spellings are
  // known too: "a name", 'it''s', <> and ||. A name may have letters of any script.
  static std::vector<Token> TokensOfFlag(const Location& at);

  // Whether the text has ended inside a statement, string or comment, so that the shell should read on. It
  // holds after NextStatement has thrown, too.
  bool cut_short() const { return cut_short_; }

 private:
  Location Span(size_t begin) const;
  Token Make(Token::Kind kind, size_t begin, std::string text) const;
  void SkipBlanks(bool past_line_ends);
  bool AtCommandEnd() const;
  bool AtAssignment();

  Token NextToken(bool long_strings);
  Token NextFlagToken();
  Token Number();
  Token String(bool may_span_lines);
  void Unescape(std::string& to);
  Token Backticks();
  Token ShellLine();
  Token MacroBody();
  void ReadCommand(std::vector<Token>& tokens);
  void ReadOperation(std::vector<Token>& tokens);

  ScriptPtr script_;
  std::string_view text_;
  size_t at_ = 0;
  bool cut_short_ = false;
};

// The words that start a command, which is a statement of plain words that ends with its line.
std::span<const std::string_view> CommandNames();

// The keywords of all other statements, in upper case.
std::span<const std::string_view> Keywords();

// These give the offset after what starts at `at`; `at` itself if no such thing starts there; npos if it is
// never closed.
size_t EndOfName(std::string_view text, size_t at);
size_t EndOfComment(std::string_view text, size_t at);
size_t EndOfQuotes(std::string_view text, size_t at);
size_t EndOfBraces(std::string_view text, size_t at);

// Where the rest of an `sh` command ends: with its line, or at a semicolon or a " -- " outside quotes.
// Foreign text ends nothing.
size_t EndOfShellLine(const MarkedText& script, size_t at);

}  // namespace tenon::pig
