#include "planner/pig/script.h"

#include <algorithm>

#include "storage/base/words.h"
#include "storage/fs/input_file.h"
#include "storage/fs/secrets.h"

namespace tenon::pig {
namespace {

bool StartsCharacter(char byte) { return (static_cast<uint8_t>(byte) & 0xc0) != 0x80; }

size_t Characters(std::string_view text) { return std::ranges::count_if(text, StartsCharacter); }

std::string Shown(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '\t', ' ');
  return Printable(spaced, SIZE_MAX);
}

}  // namespace

Script::Script(std::string name, MarkedText text, size_t first_line, std::string origin)
    : name_(std::move(name)),
      text_(std::move(text)),
      first_line_(first_line),
      origin_(std::move(origin)),
      line_starts_{0} {
  const std::string& all = text_.text;
  for (uint32_t i = 0; i < all.size(); ++i) {
    if (all[i] == '\n' || (all[i] == '\r' && all[i + 1] != '\n')) line_starts_.push_back(i + 1);
  }
}

size_t Script::LineNumber(size_t offset) const {
  return first_line_ + (std::ranges::upper_bound(line_starts_, offset) - line_starts_.begin()) - 1;
}

size_t Script::LineStart(size_t offset) const { return line_starts_[LineNumber(offset) - first_line_]; }

ScriptPtr ReadScript(const std::string& path) {
  std::optional<std::string> contents = ReadSmallFile(path, kMaxScriptBytes);
  if (!contents)
    throw Error("the script is larger than the limit of {}", FormatBytes(kMaxScriptBytes)).At(path);
  std::string text = std::move(*contents);
  if (text.find('\0') != std::string::npos) {
    throw Error("the script is not UTF-8 text").At(path).Help("if it is UTF-16, save it as UTF-8");
  }
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  return std::make_shared<Script>(path, std::move(text));
}

std::string Location::Where() const {
  const size_t start = script->LineStart(begin);
  const size_t column = 1 + Characters(std::string_view(script->text()).substr(start, begin - start));
  return fmt::format("{}:{}:{}", Printable(script->name()), script->LineNumber(begin), column);
}

std::string Location::Excerpt() const {
  constexpr size_t kReach = 100;  // of a long line, to either side
  const std::string masked = MaskSecrets(script->text());
  const std::string_view all = masked;
  const size_t start = script->LineStart(begin);
  size_t from = begin - std::min<size_t>(begin - start, kReach);
  while (from > start && !StartsCharacter(all[from])) --from;
  const size_t length = all.substr(begin, 2 * kReach).find_first_of("\r\n");
  size_t to = std::min(all.size(), begin + std::min(length, kReach));
  while (to < all.size() && !StartsCharacter(all[to])) ++to;

  const std::string before = (from > start ? "..." : "") + Shown(all.substr(from, begin - from));
  const size_t marked = Characters(Shown(all.substr(begin, std::min<size_t>(end, to) - begin)));
  return fmt::format("{}{}\n{}^{}", before, Shown(all.substr(begin, to - begin)),
                     std::string(Characters(before), ' '), std::string(std::max<size_t>(marked, 1) - 1, '~'));
}

Error Location::Blame(Error error) const {
  if (!error.where().empty()) return error;
  Error placed = std::move(error).At(Where(), Excerpt());
  return script->origin().empty() ? std::move(placed) : std::move(placed).Note("{}", script->origin());
}

Error Suggest(Error error, std::string_view name, const std::vector<std::string>& candidates) {
  constexpr size_t kListed = 12;
  if (const auto nearest = NearestName(name, candidates)) {
    return std::move(error).Help("did you mean '{}'?", Printable(*nearest));
  }
  if (candidates.empty()) return error;
  std::string list;
  for (size_t i = 0; i < std::min(candidates.size(), kListed); ++i) {
    list += (i == 0 ? "" : ", ") + Printable(candidates[i]);
  }
  return std::move(error).Help("the choices are {}{}", list, candidates.size() > kListed ? ", ..." : "");
}

}  // namespace tenon::pig
