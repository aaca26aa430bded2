#pragma once

// UTF-8 text treated as Java treats strings, which it measures in UTF-16 units. A byte that is not UTF-8 is
// one unit, and is never changed.

#include <cstdint>
#include <string>
#include <string_view>

#include "storage/text/text_buffer.h"

namespace tenon {

inline constexpr char32_t kNotUtf8 = 0xfffd;
inline constexpr char32_t kLastCharacter = 0x10ffff;

// Takes the first character off `text`, which is not empty; or one byte, as kNotUtf8.
char32_t TakeCharacter(std::string_view& text);

constexpr size_t Utf16Units(char32_t character) { return character > 0xffff ? 2 : 1; }

size_t Utf16Length(std::string_view text);

// Takes whole characters off `text`, up to `units` units, and returns how many units were left over: one if
// that would split a character, or more if the text ran out.
size_t SkipUtf16(std::string_view& text, size_t units);

std::string Utf8Of(char32_t character);

char32_t ToUpper(char32_t character);
char32_t ToLower(char32_t character);

// Moves the first character of `text` to `out`, through `change`.
void MoveCharacter(std::string_view& text, char32_t (*change)(char32_t), TextBuffer& out);

// Character by character, except that ß becomes SS.
void PrintUpperCase(std::string_view text, TextBuffer& out);
void PrintLowerCase(std::string_view text, TextBuffer& out);

// String.hashCode.
uint32_t JavaHash(std::string_view text);

}  // namespace tenon
