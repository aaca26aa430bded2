#include "storage/text/utf16.h"

#include <utf8proc.h>

#include <array>

namespace tenon {

char32_t TakeCharacter(std::string_view& text) {
  utf8proc_int32_t character = static_cast<uint8_t>(text[0]);
  utf8proc_ssize_t size = 1;
  if (character >= 0x80)
    size = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &character);
  text.remove_prefix(size > 0 ? static_cast<size_t>(size) : 1);
  return size > 0 ? static_cast<char32_t>(character) : kNotUtf8;
}

size_t Utf16Length(std::string_view text) { return SIZE_MAX - SkipUtf16(text, SIZE_MAX); }

size_t SkipUtf16(std::string_view& text, size_t units) {
  std::string_view rest = text;
  while (units > 0 && !rest.empty()) {
    const size_t width = Utf16Units(TakeCharacter(rest));
    if (width > units) break;
    units -= width;
    text = rest;
  }
  return units;
}

std::string Utf8Of(char32_t character) {
  std::array<uint8_t, 4> bytes{};
  return {bytes.begin(), bytes.begin() + utf8proc_encode_char(static_cast<int32_t>(character), bytes.data())};
}

char32_t ToUpper(char32_t character) {
  return character == U'ß' ? character
                           : static_cast<char32_t>(utf8proc_toupper(static_cast<int32_t>(character)));
}

char32_t ToLower(char32_t character) {
  return static_cast<char32_t>(utf8proc_tolower(static_cast<int32_t>(character)));
}

void MoveCharacter(std::string_view& text, char32_t (*change)(char32_t), TextBuffer& out) {
  const char* const start = text.data();
  const char32_t character = TakeCharacter(text);
  out.Append(character == kNotUtf8 ? std::string(start, text.data()) : Utf8Of(change(character)));
}

void PrintUpperCase(std::string_view text, TextBuffer& out) {
  while (!text.empty()) {
    if (text.starts_with("ß")) {
      TakeCharacter(text);
      out.Append("SS");
    } else {
      MoveCharacter(text, ToUpper, out);
    }
  }
}

void PrintLowerCase(std::string_view text, TextBuffer& out) {
  while (!text.empty()) MoveCharacter(text, ToLower, out);
}

uint32_t JavaHash(std::string_view text) {
  uint32_t hash = 0;
  while (!text.empty()) {
    char32_t unit = TakeCharacter(text);
    if (Utf16Units(unit) == 2) {
      hash = 31 * hash + 0xd800 + ((unit - 0x10000) >> 10);
      unit = 0xdc00 + (unit & 0x3ff);
    }
    hash = 31 * hash + unit;
  }
  return hash;
}

}  // namespace tenon
