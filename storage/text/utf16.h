#pragma once

// UTF-8 text measured as Java measures strings, in UTF-16 units. A byte that is not UTF-8 is one unit.

#include <cstdint>
#include <string_view>

namespace tenon {

inline constexpr char32_t kNotUtf8 = 0xfffd;

// Takes the first character off `text`, which is not empty; or one byte, as kNotUtf8.
char32_t TakeCharacter(std::string_view& text);

constexpr size_t Utf16Units(char32_t character) { return character > 0xffff ? 2 : 1; }

size_t Utf16Length(std::string_view text);

// Takes whole characters off `text`, up to `units` units, and returns how many units were left over: one if
// that would split a character, or more if the text ran out.
size_t SkipUtf16(std::string_view& text, size_t units);

// String.hashCode.
uint32_t JavaHash(std::string_view text);

}  // namespace tenon
