#include "storage/base/words.h"

#include <fmt/core.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>
#include <vector>

namespace tenon {
namespace {

// Insertions, deletions, substitutions and swaps of neighbours; letter case is free.
size_t EditDistance(std::string_view a, std::string_view b) {
  const auto same = [&](size_t i, size_t j) {
    return std::tolower(static_cast<uint8_t>(a[i - 1])) == std::tolower(static_cast<uint8_t>(b[j - 1]));
  };
  std::vector<size_t> older(b.size() + 1);
  std::vector<size_t> old(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) row[j] = std::min(row[j], older[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string FormatCount(uint64_t count) {
  return count < 1000 ? std::to_string(count)
                      : fmt::format("{},{:03}", FormatCount(count / 1000), count % 1000);
}

std::string FormatCount(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", FormatCount(count), noun, count == 1 ? "" : "s");
}

std::string FormatBytes(uint64_t bytes) {
  constexpr std::array kUnits = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto amount = static_cast<double>(bytes);
  size_t unit = 0;
  for (; amount >= 1024; amount /= 1024) ++unit;
  return fmt::format("{:.{}f} {}", amount, unit > 0 && amount < 10 ? 1 : 0, kUnits[unit]);
}

std::string Printable(std::string_view text, size_t max_characters) {
  constexpr std::string_view kNamed = "\t\n\r";
  std::string shown;
  for (size_t characters = 0; !text.empty(); ++characters) {
    if (characters == max_characters) return shown + "...";
    int32_t code = 0;
    const auto length =
        utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &code);
    const size_t taken = length > 0 ? static_cast<size_t>(length) : 1;
    const bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    if (const size_t named = kNamed.find(text[0]); named != std::string_view::npos) {
      shown += {'\\', "tnr"[named]};
    } else if (length <= 0 || code < 0x20 || code == 0x7f) {
      shown += fmt::format("\\x{:02x}", static_cast<uint8_t>(text[0]));
    } else if (utf8proc_category(code) == UTF8PROC_CATEGORY_CC || reorders) {
      shown += fmt::format("\\u{:04x}", code);
    } else {
      shown += text.substr(0, taken);
    }
    text.remove_prefix(taken);
  }
  return shown;
}

std::optional<std::string> NearestName(std::string_view name, std::span<const std::string> candidates) {
  constexpr size_t kLongestCompared = 256;
  std::optional<std::string> nearest;
  size_t best = std::min(std::max<size_t>(2, name.size() / 2) + 1, name.size());
  for (const std::string& candidate : candidates) {
    if (std::max(name.size(), candidate.size()) > kLongestCompared) continue;
    if (const size_t distance = EditDistance(name, candidate); distance < best) {
      best = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

}  // namespace tenon
