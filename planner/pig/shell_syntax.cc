#include "planner/pig/shell_syntax.h"

#include <algorithm>
#include <optional>

#include "planner/pig/lexer.h"
#include "storage/base/ascii.h"

namespace tenon::pig {
namespace {

bool IsPlainNumber(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && IsAsciiDigit(text.front()) &&
         text.find_first_not_of("0123456789.:-") == std::string_view::npos;
}

class ShellReader {
 public:
  explicit ShellReader(const MarkedText& command) : command_(command), text_(command.text) {}

  ShellSyntax Read() && {
    while (at_ < text_.size()) {
      if (const size_t end = command_.EndOfForeign(at_); end > at_) {
        TakeForeign(end);
      } else {
        const size_t begin = at_;
        TakeOwn();
        syntax_.script += text_.substr(begin, at_ - begin);
      }
    }
    for (; !levels_.empty(); levels_.pop_back()) EndCommand();
    return std::move(syntax_);
  }

 private:
  // The whole command, or the inside of one pair of parentheses.
  struct Level {
    char quote = 0;  // the open one, or '$' for $'...'
    std::vector<MarkedText> words = {};
    std::optional<MarkedText> word = {};
    std::string_view redirection = {};  // the operator before `word`, if any
    bool substitutes = false;           // It is a $(...).
  };

  Level& level() { return levels_.back(); }
  MarkedText& word() { return level().word ? *level().word : level().word.emplace(); }

  bool Sees(std::string_view spelling) const {
    return text_.substr(at_).starts_with(spelling) && !command_.HasForeign(at_, at_ + spelling.size());
  }

  bool Take(std::string_view spelling) {
    const bool seen = Sees(spelling);
    if (seen) at_ += spelling.size();
    return seen;
  }

  void Distrust(std::string_view construct) {
    if (syntax_.unsafe.empty()) syntax_.unsafe = construct;
  }

  void TakeForeign(size_t end) {
    const std::string value(text_.substr(at_, end - at_));
    at_ = end;
    word().Append(MarkedText::Of(value, !IsPlainNumber(value)));
    if (IsPlainNumber(value)) {
      syntax_.script += value;
      return;
    }
    const char quote = level().quote;
    if (quote == '$') Distrust("$'");
    const std::string variable = fmt::format("TENON_VALUE_{}", syntax_.values.size() + 1);
    const std::string_view before = quote == '"' ? "" : quote == 0 ? "\"" : "'\"";
    syntax_.script +=
        fmt::format("{}${{{}}}{}", before, variable, std::string(before.rbegin(), before.rend()));
    syntax_.values.push_back({variable, value, quote != 0});
  }

  // Takes at least one byte.
  void TakeOwn() {
    const char quote = level().quote;
    if (quote != '\'' && Take("\\")) return TakeEscaped();
    if (quote != 0 && Take(quote == '"' ? "\"" : "'")) {
      level().quote = 0;
      return;
    }
    if ((quote == 0 || quote == '"') && TakeExpansion()) return;
    if (quote == 0 && TakeOperator()) return;
    word().text += text_[at_++];
  }

  void TakeEscaped() {
    if (at_ == text_.size()) return;
    if (command_.HasForeign(at_, at_ + 1)) return Distrust("\\");
    const char escaped = text_[at_++];
    if (escaped == '\n') return;
    if (level().quote != 0 && std::string_view("\"$`\\").find(escaped) == kNowhere) word().text += '\\';
    word().text += escaped;
  }

  bool TakeExpansion() {
    const bool plain_variable = Sees("${") && text_.substr(EndOfName(text_, at_ + 2)).starts_with('}');
    for (const std::string_view construct : {"$((", "$[", "${", "`"}) {
      if (Sees(construct) && !plain_variable) Distrust(construct);
    }
    if (Sees("$") && command_.HasForeign(at_ + 1, at_ + 2)) Distrust("$");
    if (!Take("$(")) return false;
    levels_.push_back({.substitutes = true});
    return true;
  }

  bool TakeOperator() {
    for (const std::string_view quote : {"'", "\"", "$'"}) {
      if (!Take(quote)) continue;
      word();
      level().quote = quote[0];
      return true;
    }
    if (Sees("((") || (Sees("<<") && !Sees("<<<"))) Distrust(text_.substr(at_, 2));
    if (Sees("#") && !level().word) Distrust("#");
    for (const std::string_view redirection : {"<<<", "&>", ">&", "<&", ">|", ">", "<"}) {
      if (!Take(redirection)) continue;
      if (level().word && IsPlainNumber(word().text)) level().word.reset();  // as in 2>
      EndWord();
      level().redirection = redirection;
      return true;
    }
    if (Take(" ") || Take("\t")) {
      EndWord();
    } else if (Take(";") || Take("|") || Take("&") || Take("\n")) {
      EndCommand();
    } else if (Take("(")) {
      EndCommand();
      levels_.emplace_back();
    } else if (Take(")")) {
      CloseParenthesis();
    } else {
      return false;
    }
    return true;
  }

  void CloseParenthesis() {
    EndCommand();
    if (levels_.size() == 1) return;
    const bool substitutes = level().substitutes;
    levels_.pop_back();
    if (substitutes) word().Append(MarkedText::Of("output", !syntax_.values.empty()));
  }

  void EndWord() {
    std::optional<MarkedText> ended = std::exchange(level().word, std::nullopt);
    if (!ended) return;
    const std::string_view redirection = std::exchange(level().redirection, {});
    if (redirection.empty())
      level().words.push_back(*std::move(ended));
    else if (redirection.ends_with('&') && ended->HasForeign())
      Distrust(redirection);  // bash expands that twice
  }

  void EndCommand() {
    EndWord();
    level().redirection = {};
    if (!level().words.empty()) syntax_.commands.push_back(std::exchange(level().words, {}));
  }

  const MarkedText& command_;
  std::string_view text_;
  size_t at_ = 0;
  std::vector<Level> levels_ = std::vector<Level>(1);
  ShellSyntax syntax_;
};

}  // namespace

ShellSyntax ReadShellSyntax(const MarkedText& command) { return ShellReader(command).Read(); }

}  // namespace tenon::pig
