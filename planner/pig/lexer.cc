#include "planner/pig/lexer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "storage/base/ascii.h"
#include "storage/base/words.h"
#include "storage/text/utf16.h"

namespace tenon::pig {
namespace {

constexpr auto kCommands = std::to_array<std::string_view>(
    {"aliases", "cat",      "cd",   "copyFromLocal", "copyToLocal", "cp",  "describe", "dump", "exec",
     "explain", "fs",       "help", "illustrate",    "kill",        "ls",  "mkdir",    "mv",   "pwd",
     "quit",    "register", "rm",   "rmf",           "run",         "set", "sh"});

constexpr auto kKeywords = std::to_array<std::string_view>(
    {"ALL",     "AND",    "AS",        "ASC",    "ASSERT",   "BY",      "CASE",    "COGROUP", "CROSS",
     "CUBE",    "DEFINE", "DENSE",     "DESC",   "DISTINCT", "ELSE",    "END",     "FILTER",  "FLATTEN",
     "FOREACH", "FULL",   "GENERATE",  "GROUP",  "IF",       "IMPORT",  "IN",      "INNER",   "INTO",
     "IS",      "JOIN",   "LEFT",      "LIMIT",  "LOAD",     "MATCHES", "NOT",     "NULL",    "ONSCHEMA",
     "OR",      "ORDER",  "OTHERWISE", "OUTER",  "PARALLEL", "RANK",    "RETURNS", "RIGHT",   "ROLLUP",
     "SAMPLE",  "SPLIT",  "STORE",     "STREAM", "THEN",     "THROUGH", "UNION",   "USING",   "WHEN"});

bool IsLetter(char c) { return (AsciiLower(c) >= 'a' && AsciiLower(c) <= 'z') || c == '_'; }
bool IsLineEnd(char c) { return c == '\n' || c == '\r'; }
bool IsBlank(char c) { return c == ' ' || c == '\t' || c == '\f' || IsLineEnd(c); }
char At(std::string_view text, size_t at) { return at < text.size() ? text[at] : '\0'; }

size_t EndOfDigits(std::string_view text, size_t at) {
  while (IsAsciiDigit(At(text, at))) ++at;
  return at;
}

// The UTF-16 unit that a `\uXXXX` at `at` stands for.
std::optional<uint32_t> CodeUnit(std::string_view text, size_t at) {
  if (at + 6 > text.size() || text[at] != '\\' || AsciiLower(text[at + 1]) != 'u') return std::nullopt;
  uint32_t unit = 0;
  const char* digits = &text[at + 2];
  if (std::from_chars(digits, digits + 4, unit, 16).ptr != digits + 4) return std::nullopt;
  return unit;
}

}  // namespace

std::span<const std::string_view> CommandNames() { return kCommands; }
std::span<const std::string_view> Keywords() { return kKeywords; }

size_t EndOfName(std::string_view text, size_t at) {
  if (!IsLetter(At(text, at))) return at;
  while (IsLetter(At(text, at)) || IsAsciiDigit(At(text, at))) ++at;
  return at;
}

size_t EndOfComment(std::string_view text, size_t at) {
  const std::string_view rest = text.substr(at);
  if (rest.starts_with("--") || (at == 0 && rest.starts_with("#!"))) {
    return std::min(text.find_first_of("\r\n", at), text.size());
  }
  if (!rest.starts_with("/*")) return at;
  const size_t close = text.find("*/", at + 2);
  return close == kNowhere ? kNowhere : close + 2;
}

size_t EndOfQuotes(std::string_view text, size_t at) {
  const char quote = At(text, at);
  if (quote != '\'' && quote != '"' && quote != '`') return at;
  for (++at; at < text.size(); ++at) {
    if (text[at] == quote) return at + 1;
    if (text[at] == '\\') ++at;
  }
  return kNowhere;
}

size_t EndOfBraces(std::string_view text, size_t at) {
  if (At(text, at) != '{') return at;
  for (size_t depth = 0; at < text.size();) {
    if (text[at] == '{') ++depth;
    if (text[at] == '}' && --depth == 0) return at + 1;
    at = std::max({at + 1, EndOfComment(text, at), EndOfQuotes(text, at)});
  }
  return kNowhere;
}

size_t EndOfShellLine(const MarkedText& script, size_t at) {
  const std::string_view text = script.text;
  for (char quote = 0; at < text.size();) {
    if (const size_t end = script.EndOfForeign(at); end > at) {
      at = end;
      continue;
    }
    const char c = text[at];
    const bool comment = IsBlank(c) && text.substr(at + 1, 2) == "--" && !script.HasForeign(at + 1, at + 4) &&
                         (at + 3 == text.size() || IsBlank(text[at + 3]));
    if (IsLineEnd(c) || (quote == 0 && (c == ';' || comment))) return at;
    if (quote == 0 ? c == '\'' || c == '"' : c == quote) quote = quote == 0 ? c : '\0';
    at += c == '\\' && quote != '\'' && !script.HasForeign(at + 1, at + 2) ? 2 : 1;
  }
  return text.size();
}

bool Token::Is(std::string_view spelling) const {
  return (kind == Token::Kind::kName || kind == Token::Kind::kSymbol) &&
         SameIgnoringAsciiCase(text, spelling);
}

Location Lexer::Span(size_t begin) const {
  return {script_, static_cast<uint32_t>(begin), static_cast<uint32_t>(at_)};
}

Token Lexer::Make(Token::Kind kind, size_t begin, std::string text) const {
  return {{std::move(text), Span(begin)}, kind};
}

void Lexer::SkipBlanks(bool past_line_ends) {
  while (at_ < text_.size() && (past_line_ends || !IsLineEnd(text_[at_]))) {
    const size_t end = IsBlank(text_[at_]) ? at_ + 1 : EndOfComment(text_, at_);
    if (end == at_) return;
    if (end == kNowhere) {
      cut_short_ = true;
      throw Span(at_).Fail("this comment is never closed");
    }
    at_ = end;
  }
}

bool Lexer::AtCommandEnd() const { return at_ == text_.size() || IsLineEnd(text_[at_]) || text_[at_] == ';'; }

// Whether the statement's first word, which has just been read, is an alias that is being defined.
bool Lexer::AtAssignment() {
  const size_t next = text_.find_first_not_of(" \t\r\n", at_);
  return At(text_, next) == '=' || At(text_, next) == ',';
}

Token Lexer::Number() {
  const size_t begin = at_;
  at_ = EndOfDigits(text_, at_);
  if (At(text_, at_) == '.' && At(text_, at_ + 1) != '.') at_ = EndOfDigits(text_, at_ + 1);
  if (AsciiLower(At(text_, at_)) == 'e') {
    const size_t digits = at_ + (At(text_, at_ + 1) == '-' || At(text_, at_ + 1) == '+' ? 2 : 1);
    if (IsAsciiDigit(At(text_, digits))) at_ = EndOfDigits(text_, digits);
  }
  const size_t end = EndOfName(text_, at_);
  const std::string suffix = AsciiLower(text_.substr(at_, end - at_));
  if (suffix == "l" || suffix == "f" || suffix == "bi" || suffix == "bd") at_ = end;
  return Make(Token::Kind::kNumber, begin, std::string(text_.substr(begin, at_ - begin)));
}

void Lexer::Unescape(std::string& to) {
  if (auto code = CodeUnit(text_, at_)) {
    at_ += 6;
    const auto low = CodeUnit(text_, at_);
    if (*code >> 10 == 0x36 && low && *low >> 10 == 0x37) {
      code = 0x10000 + ((*code & 0x3ff) << 10 | (*low & 0x3ff));
      at_ += 6;
    }
    to += Utf8Of(*code >> 11 == 0x1b ? U'?'
                                     : static_cast<char32_t>(*code));  // Java prints a lone surrogate as ?
    return;
  }
  constexpr std::string_view kLetters = "ntbrf\\'\"";
  constexpr std::string_view kMeanings = "\n\t\b\r\f\\'\"";
  const size_t which = kLetters.find(At(text_, ++at_));
  // Any other backslash is kept, for the sake of regular expressions.
  to += which == kNowhere ? '\\' : kMeanings[which];
  if (which != kNowhere) ++at_;
}

Token Lexer::String(bool may_span_lines) {
  const size_t begin = at_++;
  std::string contents;
  while (at_ < text_.size() && text_[at_] != text_[begin] && (may_span_lines || !IsLineEnd(text_[at_]))) {
    if (text_[at_] == '\\') {
      Unescape(contents);
    } else {
      contents += text_[at_++];
    }
  }
  if (At(text_, at_) != text_[begin]) {
    cut_short_ = at_ == text_.size();
    throw Span(begin).Fail("this quote is never closed");
  }
  ++at_;
  return Make(Token::Kind::kString, begin, std::move(contents));
}

// Foreign text is taken as it is, so it can neither close the backticks nor be part of an escape.
Token Lexer::Backticks() {
  const MarkedText& script = script_->marked();
  const size_t begin = at_++;
  if (Span(begin).HasForeign()) throw Span(begin).Fail("a command cannot come from outside the script");
  MarkedText command;
  while (at_ < text_.size() && (text_[at_] != '`' || script.HasForeign(at_, at_ + 1))) {
    const size_t end = std::max(script.EndOfForeign(at_), at_ + 1);
    if (text_[at_] == '\\' && !script.HasForeign(at_, at_ + (CodeUnit(text_, at_) ? 6 : 2))) {
      Unescape(command.text);
    } else {
      command.Append(script, at_, end);
      at_ = end;
    }
  }
  cut_short_ = at_ == text_.size();
  if (cut_short_) throw Span(begin).Fail("this quote is never closed");
  ++at_;
  return {{command.text, Span(begin)}, Token::Kind::kShell, std::make_shared<const MarkedText>(command)};
}

Token Lexer::ShellLine() {
  while ((At(text_, at_) == ' ' || At(text_, at_) == '\t') && !script_->marked().HasForeign(at_, at_ + 1))
    ++at_;
  const size_t begin = std::exchange(at_, EndOfShellLine(script_->marked(), at_));
  MarkedText command;
  command.Append(script_->marked(), begin, at_);
  return {{command.text, Span(begin)}, Token::Kind::kShell, std::make_shared<const MarkedText>(command)};
}

Token Lexer::MacroBody() {
  const size_t end = EndOfBraces(text_, at_);
  cut_short_ = end == kNowhere;
  if (cut_short_) throw Span(at_).Fail("this macro is never closed");
  const size_t begin = at_ + 1;
  at_ = end - 1;
  Token body = Make(Token::Kind::kMacroBody, begin, "{");
  ++at_;
  return body;
}

Token Lexer::NextToken(bool long_strings) {
  const size_t begin = at_;
  const char first = text_[at_];
  if (IsLetter(first)) {
    at_ = EndOfName(text_, at_);
    while (text_.substr(at_, 2) == "::" && IsLetter(At(text_, at_ + 2))) at_ = EndOfName(text_, at_ + 2);
    return Make(Token::Kind::kName, begin, std::string(text_.substr(begin, at_ - begin)));
  }
  if (IsAsciiDigit(first) || (first == '.' && IsAsciiDigit(At(text_, at_ + 1)))) return Number();
  if (first == '$' && IsAsciiDigit(At(text_, at_ + 1))) {
    at_ = EndOfDigits(text_, at_ + 1);
    return Make(Token::Kind::kPosition, begin, std::string(text_.substr(begin + 1, at_ - begin - 1)));
  }
  if (first == '\'') return String(long_strings);
  if (first == '`') return Backticks();

  const std::string_view pair = text_.substr(at_, 2);
  const bool is_pair =
      pair == "==" || pair == "!=" || pair == "<=" || pair == ">=" || pair == ".." || pair == "=>";
  at_ += is_pair ? 2 : 1;
  if (is_pair || std::string_view("()[]{},;:.#=<>+-*/%?@").find(first) != kNowhere) {
    return Make(Token::Kind::kSymbol, begin, std::string(text_.substr(begin, at_ - begin)));
  }
  while ((At(text_, at_) & 0xc0) == 0x80) ++at_;
  const std::string_view character = Span(begin).text();
  Error error = Span(begin).Fail("unexpected character '{}'", Printable(character));
  const bool is_quote = std::ranges::count(std::array{"\"", "‘", "’", "“", "”"}, character) > 0;
  throw is_quote ? std::move(error).Help("strings take plain single quotes") : std::move(error);
}

Token Lexer::NextFlagToken() {
  const size_t begin = at_;
  const char first = text_[at_];
  const auto is_foreign = [&] { return static_cast<uint8_t>(At(text_, at_)) >= 0x80; };
  if (IsLetter(first) || is_foreign()) {
    while (IsLetter(At(text_, at_)) || IsAsciiDigit(At(text_, at_)) || is_foreign()) ++at_;
    return Make(Token::Kind::kName, begin, std::string(Span(begin).text()));
  }
  if (first == '\'' || first == '"' || first == '`') {
    std::string contents = String(true).text;
    while (At(text_, at_) == first) contents += first + String(true).text;
    return Make(first == '\'' ? Token::Kind::kString : Token::Kind::kQuotedName, begin, std::move(contents));
  }
  const std::string_view pair = text_.substr(at_, 2);
  if (pair == "&&") throw Span(begin).Fail("unexpected character '&'").Help("write AND");
  if (pair != "<>" && pair != "||") return NextToken(true);
  at_ += 2;
  return Make(Token::Kind::kSymbol, begin, std::string(pair));
}

std::vector<Token> Lexer::TokensOfFlag(const Location& at) {
  Lexer lexer(at.script);
  lexer.text_ = lexer.text_.substr(0, at.end);
  lexer.at_ = at.begin;
  std::vector<Token> tokens;
  for (lexer.SkipBlanks(true); lexer.at_ < at.end; lexer.SkipBlanks(true))
    tokens.push_back(lexer.NextFlagToken());
  tokens.push_back(lexer.Make(Token::Kind::kEnd, at.end, ""));
  return tokens;
}

void Lexer::ReadCommand(std::vector<Token>& tokens) {
  for (SkipBlanks(false); !AtCommandEnd(); SkipBlanks(false)) {
    const size_t begin = at_;
    if (text_[at_] == '\'' || text_[at_] == '"') {
      const bool assigns = tokens.back().text == "-param" || tokens.back().text == "-p";
      Token& word = tokens.emplace_back(String(false));
      if (assigns) word.text = word.at.text().substr(1, at_ - begin - 2);  // a value keeps its backslashes
      continue;
    }
    while (!AtCommandEnd() && !IsBlank(text_[at_])) {
      const size_t quoted = EndOfQuotes(text_, at_);  // as in -param name='two words'
      at_ = quoted == kNowhere ? at_ + 1 : std::max(quoted, at_ + 1);
    }
    tokens.push_back(Make(Token::Kind::kString, begin, std::string(Span(begin).text())));
  }
  tokens.push_back(Make(Token::Kind::kEnd, at_, ""));
}

// A semicolon ends the statement unless it is in the block of a FOREACH, whose closing brace needs none.
void Lexer::ReadOperation(std::vector<Token>& tokens) {
  std::vector<bool> open;        // for each open bracket, whether it is a block
  std::vector<size_t> foreachs;  // how deep each FOREACH is that awaits its GENERATE or block
  size_t blocks = 0;
  bool long_strings = false;  // the arguments of a loader may span lines
  bool macro = false;
  while (true) {
    const Token& last = tokens.back();
    const bool awaited = !foreachs.empty() && foreachs.back() == open.size();
    bool may_end = last.kind == Token::Kind::kMacroBody;
    if (last.Is("FOREACH")) {
      foreachs.push_back(open.size());
    } else if (last.Is("GENERATE") && awaited) {
      foreachs.pop_back();
    } else if (last.Is("(") || last.Is("[") || last.Is("{")) {
      open.push_back(last.Is("{") && awaited);
      if (open.back()) foreachs.pop_back();
      blocks += open.back() ? 1 : 0;
    } else if ((last.Is(")") || last.Is("]") || last.Is("}")) && !open.empty()) {
      may_end = open.back() && open.size() == 1;
      blocks -= open.back() ? 1 : 0;
      open.pop_back();
    }
    long_strings = long_strings || last.Is("USING") || last.Is("DEFINE");
    macro = macro || (last.Is("RETURNS") && tokens.front().Is("DEFINE"));

    const size_t end = at_;
    SkipBlanks(true);
    may_end = may_end && !SameIgnoringAsciiCase(text_.substr(at_, EndOfName(text_, at_) - at_), "PARALLEL");
    if (may_end || at_ == text_.size() || (text_[at_] == ';' && blocks == 0)) {
      cut_short_ = at_ == text_.size() && !may_end;
      const auto place = static_cast<uint32_t>(At(text_, at_) == ';' ? at_ : end);
      tokens.push_back({{"", {script_, place, place}}, Token::Kind::kEnd});
      return;
    }
    if (tokens.size() > kMaxScriptTokens) {
      throw tokens.front().at.Fail("the script is longer than the limit of {}",
                                   FormatCount(kMaxScriptTokens, "token"));
    }
    tokens.push_back(macro && text_[at_] == '{' ? MacroBody() : NextToken(long_strings));
  }
}

std::vector<Token> Lexer::NextStatement() {
  for (SkipBlanks(true); At(text_, at_) == ';'; SkipBlanks(true)) ++at_;
  if (at_ == text_.size()) return {};
  std::vector<Token> tokens = {NextToken(false)};
  const bool named =
      std::ranges::any_of(kCommands, [&](std::string_view name) { return tokens[0].Is(name); });
  if (named && !AtAssignment()) {
    if (tokens[0].Is("sh")) tokens.push_back(ShellLine());
    tokens[0].kind = Token::Kind::kString;
    ReadCommand(tokens);
  } else {
    ReadOperation(tokens);
  }
  return tokens;
}

}  // namespace tenon::pig
