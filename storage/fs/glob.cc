#include "storage/fs/glob.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <utility>

#include "storage/base/ascii.h"
#include "storage/fs/file_system.h"
#include "storage/fs/listing_scope.h"
#include "storage/fs/paths.h"

namespace tenon {
namespace {

// The position of the first of `marks`, from `at` on, that no backslash escapes.
size_t FindUnescaped(std::string_view text, std::string_view marks, size_t at = 0) {
  for (; at < text.size(); at += text[at] == '\\' ? 2 : 1) {
    if (marks.find(text[at]) != kNowhere) return at;
  }
  return kNowhere;
}

std::string Unescape(std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\\' && at + 1 < text.size()) ++at;
    plain += text[at];
  }
  return plain;
}

// The positions of the first opening brace, of its commas and of its closing brace. Empty if there is no such
// brace or it is never closed.
std::vector<size_t> FirstBraceGroup(std::string_view pattern) {
  std::vector<size_t> marks;
  size_t depth = 0;
  for (size_t at = FindUnescaped(pattern, "{"); at != kNowhere; at = FindUnescaped(pattern, "{,}", at + 1)) {
    if (pattern[at] == '{') ++depth;
    if (depth == 1) marks.push_back(at);
    if (pattern[at] == '}' && --depth == 0) return marks;
  }
  return {};
}

// Turns "a{b,c}" into "ab" and "ac". Braces may nest, and may hold slashes.
void ExpandBraces(const std::string& pattern, FunctionRef<void(const std::string&)> visit) {
  for (std::vector<std::string> pending = {pattern}; !pending.empty();) {
    const std::string next = std::move(pending.back());
    pending.pop_back();
    const std::vector<size_t> marks = FirstBraceGroup(next);
    if (marks.empty()) visit(next);
    for (size_t i = 1; i < marks.size(); ++i) {
      const size_t begin = marks[i - 1] + 1;
      pending.push_back(next.substr(0, marks[0]) + next.substr(begin, marks[i] - begin) +
                        next.substr(marks.back() + 1));
    }
  }
}

// Matches a pattern without braces, one wildcard component at a time.
class Matcher {
 public:
  Matcher(FileSystem& system, GlobRule rule, bool wants_hidden, SortedNames& matches)
      : system_(system), rule_(rule), wants_hidden_(wants_hidden), matches_(matches) {}

  // `matched` is the path so far, and `rest` is the pattern that follows it.
  void Match(const std::string& matched, std::string_view rest) {
    const size_t wildcard = FindUnescaped(rest, "*?[");
    if (wildcard == kNowhere) {
      const std::string path = matched + Unescape(rest);
      if (Keeps(BaseName(WithoutEndSlashes(path))) && system_.Stat(path)) matches_.Add(path);
      return;
    }
    const size_t begin = rest.rfind('/', wildcard) + 1;
    const size_t end = std::min(rest.find('/', wildcard), rest.size());
    const std::string prefix = matched + Unescape(rest.substr(0, begin));
    const std::string component(rest.substr(begin, end - begin));
    const std::string folder = prefix.empty() ? "." : prefix;
    const std::optional<FileInfo> info = system_.Stat(folder);
    if (!info || info->kind != FileInfo::Kind::kFolder) return;
    system_.List(folder, [&](std::string_view name) {
      if (::fnmatch(component.c_str(), std::string(name).c_str(), FNM_PERIOD) != 0) return;
      if (rule_ == GlobRule::kShell && IsMarker(name)) return;
      if (end < rest.size()) {
        Match(prefix + std::string(name), rest.substr(end));
      } else if (Keeps(name)) {
        matches_.Add(prefix + std::string(name));
      }
    });
  }

 private:
  bool Keeps(std::string_view name) const {
    if (name == "." || name == "..") return false;
    return rule_ != GlobRule::kHadoop || wants_hidden_ || !IsHidden(name);
  }

  FileSystem& system_;
  GlobRule rule_;
  bool wants_hidden_;
  SortedNames& matches_;
};

}  // namespace

bool IsHidden(std::string_view name) { return name.starts_with('.') || name.starts_with('_'); }

bool IsMarker(std::string_view name) {
  static constexpr std::array kMarkers = {"_SUCCESS",        "_temporary",        "_logs",
                                          "_metadata",       "_common_metadata",  "_spark_metadata",
                                          "_started_[0-9]*", "_committed_[0-9]*", "_committed_vacuum*",
                                          ".*.crc",          ".spark-staging-*",  ".hive-staging*",
                                          ".pig_schema",     ".pig_header",       ".tenon-*"};
  if (!IsHidden(name)) return false;
  const std::string text(name);
  return std::ranges::any_of(kMarkers,
                             [&](const char* marker) { return ::fnmatch(marker, text.c_str(), 0) == 0; });
}

bool IsGlob(std::string_view pattern) { return pattern.find_first_of("*?[{") != kNowhere; }

void SortedNames::Add(std::string_view name) {
  starts_.push_back(text_.size());
  text_.append(name).push_back('\0');
}

void SortedNames::ForEach(FunctionRef<void(std::string_view)> visit) {
  std::ranges::sort(starts_, [&](size_t a, size_t b) { return std::strcmp(&text_[a], &text_[b]) < 0; });
  std::optional<std::string_view> previous;
  for (const size_t start : starts_) {
    const std::string_view name(&text_[start]);
    if (std::exchange(previous, name) != name) visit(name);
  }
}

SortedNames Glob(const std::string& pattern, GlobRule rule) {
  const ListingScope scope;
  SortedNames matches;
  ExpandBraces(pattern, [&](const std::string& expanded) {
    Matcher(FileSystemFor(expanded), rule, IsHidden(BaseName(pattern)), matches)
        .Match(std::string(RootOf(expanded)), std::string_view(expanded).substr(RootOf(expanded).size()));
  });
  return matches;
}

}  // namespace tenon
