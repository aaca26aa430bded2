#include "storage/fs/hive_path.h"

#include <fmt/format.h>

#include <charconv>
#include <cstdint>
#include <iterator>
#include <utility>

#include "storage/base/ascii.h"
#include "storage/fs/glob.h"
#include "storage/text/utf8.h"

namespace tenon {
namespace {

// A percent sign that starts no escape is text.
std::string WithoutPercentEscapes(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    uint8_t byte = 0;
    const bool is_escape = text[0] == '%' && text.size() >= 3 &&
                           std::from_chars(text.data() + 1, text.data() + 3, byte, 16).ptr == text.data() + 3;
    plain += is_escape ? static_cast<char>(byte) : text[0];
    text.remove_prefix(is_escape ? 3 : 1);
  }
  return plain;
}

void AppendForFolder(std::string& to, std::string_view text, bool escape_first) {
  std::optional<bool> is_utf8;
  for (const char c : text) {
    const bool is_ascii = static_cast<uint8_t>(c) < 0x80;
    if (!is_ascii && !is_utf8) is_utf8 = FindInvalidUtf8(text) == kNowhere;
    const bool is_plain = is_ascii ? IsAsciiDigit(c) || (AsciiLower(c) >= 'a' && AsciiLower(c) <= 'z') ||
                                         c == '-' || c == '_' || c == '.'
                                   : *is_utf8;
    if (std::exchange(escape_first, false) || !is_plain) {
      AppendPercentEscape(to, c);
    } else {
      to += c;
    }
  }
}

}  // namespace

std::vector<HiveFolder> HiveFoldersOf(std::string_view path) {
  std::vector<HiveFolder> folders;
  for (size_t slash = 0; (slash = path.find('/')) != kNowhere; path.remove_prefix(slash + 1)) {
    const std::string_view folder = path.substr(0, slash);
    const size_t equals = folder.find('=');
    if (equals == kNowhere || equals == 0) continue;
    const std::string_view value = folder.substr(equals + 1);
    folders.push_back({WithoutPercentEscapes(folder.substr(0, equals)),
                       value == kHiveNull ? std::nullopt : std::optional(WithoutPercentEscapes(value))});
  }
  return folders;
}

void AppendHiveName(std::string& to, std::string_view name) { AppendForFolder(to, name, IsHidden(name)); }

// DuckDB takes a bare NULL for a null too.
void AppendHiveValue(std::string& to, std::string_view value) {
  AppendForFolder(to, value, value == kHiveNull || SameIgnoringAsciiCase(value, "null"));
}

void AppendPercentEscape(std::string& to, char byte) {
  fmt::format_to(std::back_inserter(to), "%{:02X}", static_cast<uint8_t>(byte));
}

}  // namespace tenon
