#pragma once

// Numbers, names and users' text as messages show them.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tenon {

std::string FormatCount(uint64_t count);                         // 3,104,220
std::string FormatCount(uint64_t count, std::string_view noun);  // 1 row; 2,048 rows
std::string FormatBytes(uint64_t bytes);                         // 512 B; 1.5 KiB; 256 MiB

// `text` made safe for a terminal: control characters and bytes that are not UTF-8 become escapes, and
// whatever lies past `max_characters` becomes "...".
std::string Printable(std::string_view text, size_t max_characters = 120);

// The candidate that `name` is most likely a slip for, if any is close.
std::optional<std::string> NearestName(std::string_view name, std::span<const std::string> candidates);

}  // namespace tenon
