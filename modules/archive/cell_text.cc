#include "modules/archive/cell_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <iterator>
#include <optional>

#include "storage/base/ascii.h"
#include "storage/data/decimal_text.h"
#include "storage/text/calendar.h"
#include "storage/text/iso_8601.h"
#include "storage/text/timestamp.h"
#include "storage/text/utf16.h"

namespace tenon {
namespace {

using StyleKind = NumberStyle::Kind;

constexpr size_t kEscapeBytes = 7;  // _x000D_

// The UTF-16 code unit that an escape at the start of `text` stands for.
std::optional<char16_t> EscapeAt(std::string_view text) {
  if (text.size() < kEscapeBytes || !text.starts_with("_x") || text[6] != '_') return std::nullopt;
  uint16_t unit = 0;
  return std::from_chars(&text[2], &text[6], unit, 16).ptr == &text[6] ? std::optional<char16_t>(unit)
                                                                       : std::nullopt;
}

// Takes an escape off `text`, or the two that make a surrogate pair.
char32_t TakeEscapedCharacter(std::string_view& text) {
  const char32_t unit = *EscapeAt(text);
  text.remove_prefix(kEscapeBytes);
  if (unit < 0xd800 || unit > 0xdfff) return unit;
  const char32_t low = EscapeAt(text).value_or(0);
  if (unit > 0xdbff || low < 0xdc00 || low > 0xdfff) return kNotUtf8;
  text.remove_prefix(kEscapeBytes);
  return 0x10000 + ((unit - 0xd800) << 10) + (low - 0xdc00);
}

// The first section of a format's code in lower case, without its literal text, colours and conditions. A
// unit of elapsed time, such as [h], leaves its bracket.
std::string SymbolsOf(std::string_view code) {
  std::string symbols;
  const std::string lower = AsciiLower(code);
  for (std::string_view rest = lower; !rest.empty() && rest[0] != ';';) {
    size_t size = 1;
    if (rest[0] == '"' || rest[0] == '[') {
      size = std::min(rest.find(rest[0] == '"' ? '"' : ']', 1), rest.size() - 1) + 1;
      if (rest[0] == '[' && size > 2 && rest.find_first_not_of("hms", 1) == size - 1) symbols += '[';
    } else if (rest[0] == '\\' || rest[0] == '_' || rest[0] == '*') {
      size = std::min<size_t>(2, rest.size());
    } else if (rest.starts_with("general") || rest.starts_with("standard")) {
      size = rest[0] == 'g' ? 7 : 8;
      symbols += '#';
    } else {
      symbols += rest[0];
    }
    rest.remove_prefix(size);
  }
  return symbols;
}

// Whether Excel would show the number with these very digits, as it does most.
bool IsPlainNumber(std::string_view text) {
  const std::optional<DecimalText> number = DecimalText::Lex(text);
  if (!number || number->exponent || text[0] == '+' || text.back() == '.' || number->whole.empty() ||
      (number->whole.size() > 1 && number->whole[0] == '0'))
    return false;
  return number->fraction.empty() || (text.back() != '0' && Decimal::Of(*number).digits() <= kCellDigits);
}

// Arithmetic leaves noise past the 15th digit, which Excel hides. A whole number that a double holds exactly
// may be an id, and keeps all its digits.
std::string SpellNumber(double value) {
  if (std::abs(value) < 0x1p53 && value == std::trunc(value))
    return fmt::format("{}", static_cast<int64_t>(value));
  std::array<char, 32> room{};
  const char* const end =
      std::to_chars(room.begin(), room.end(), value, std::chars_format::scientific, kCellDigits - 1).ptr;
  const Decimal number = Decimal::Of(*DecimalText::Lex({room.data(), end}));
  if (std::abs(number.magnitude) > kPlainPlaces) return fmt::format("{:.{}g}", value, kCellDigits);
  std::string text = number.negative ? "-" : "";
  const int64_t last_place = std::min<int64_t>(number.magnitude - number.digits(), 0);
  for (int64_t place = std::max<int64_t>(number.magnitude - 1, 0); place >= last_place; --place) {
    if (place == -1) text += '.';
    text += number.DigitAt(place);
  }
  return text;
}

// The hours may be more than a day's.
void AppendClock(std::string& to, int64_t millis) {
  const int64_t seconds = millis / 1000;
  fmt::format_to(std::back_inserter(to), "{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60,
                 seconds % 60);
  std::array<char, kMaxIsoChars> room{};
  to.append(room.data(), PutFraction(room.data(), millis % 1000 * 1'000'000));
}

// A format may hide a cell's time or its date, but the text has whichever the cell holds. It returns false,
// and leaves `text`, if the number is no time of the years 1 to 9999.
bool SpellTime(std::string& text, double serial, StyleKind kind, bool counts_from_1904) {
  constexpr int64_t kSerialOf1904 = 1'462;
  constexpr int64_t kFirstSerial = -693'593;
  if (std::abs(serial) > kLastSerial + 1) return false;
  const int64_t millis = std::llround(serial * kMillisPerDay);
  int64_t day = FloorDivide(millis, kMillisPerDay);
  const int64_t of_day = millis - day * kMillisPerDay;
  if (kind == StyleKind::kDuration || (kind == StyleKind::kTime && day < kFirstTrueSerial) ||
      (day == 0 && !counts_from_1904)) {
    text = millis < 0 ? "-" : "";
    AppendClock(text, std::abs(millis));
    return true;
  }
  if (counts_from_1904) day += kSerialOf1904;
  if (day < kFirstSerial || day > kLastSerial) return false;
  if (!counts_from_1904 && day == kFirstTrueSerial - 1) {
    text = "1900-02-29";
  } else {
    if (!counts_from_1904 && day > 0 && day < kFirstTrueSerial) ++day;
    std::array<char, kMaxIsoChars> room{};
    text.assign(room.data(), PutIsoDate(room.data(), day - kSerialOf1970));
  }
  if (kind != StyleKind::kDate || of_day != 0) AppendClock(text += 'T', of_day);
  return true;
}

}  // namespace

// Those from 27 on belong to East Asian and Thai locales.
NumberStyle NumberStyle::OfBuiltIn(uint32_t id) {
  const auto among = [id](uint32_t first, uint32_t last) { return id >= first && id <= last; };
  if (id == 22 || id == 77) return {Kind::kDateTime};
  if (id == 46 || id == 79) return {Kind::kDuration};
  if (among(18, 21) || among(32, 33) || among(45, 47) || among(75, 80)) return {Kind::kTime};
  if (among(14, 17) || among(27, 36) || among(50, 58) || among(71, 81)) return {Kind::kDate};
  return {};
}

NumberStyle NumberStyle::OfCode(std::string_view code) {
  if (code.find_first_not_of('0') == kNowhere)
    return {.least_digits = static_cast<uint8_t>(std::min<size_t>(code.size(), kPlainPlaces))};
  if (code.starts_with(kDecimalFormatStart) &&
      code.find_first_not_of('0', kDecimalFormatStart.size()) == kNowhere)
    return {.least_places = static_cast<uint8_t>(
                std::min<size_t>(code.size() - kDecimalFormatStart.size(), kPlainPlaces))};
  const std::string symbols = SymbolsOf(code);
  const auto has = [&](const char* any) { return symbols.find_first_of(any) != kNowhere; };
  if (has("[")) return {Kind::kDuration};
  // The only zeros in a time's format are those of a fraction of a second.
  if (has("#?") || symbols.find('0') < symbols.find('s')) return {};
  if (has("hs")) return {has("yd") ? Kind::kDateTime : Kind::kTime};
  return {has("ymd") ? Kind::kDate : Kind::kNumber};
}

void SpellNumberCell(std::string& text, NumberStyle style, bool counts_from_1904) {
  if (style.kind != StyleKind::kNumber || !IsPlainNumber(text)) {
    const std::string_view digits = text;
    double value = 0;
    const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), value);
    if (failure != std::errc() || end != digits.end() || !std::isfinite(value)) return;
    if (style.kind != StyleKind::kNumber && SpellTime(text, value, style.kind, counts_from_1904)) return;
    text = SpellNumber(value);
  }
  if (text.size() < style.least_digits && std::ranges::all_of(text, IsAsciiDigit))
    text.insert(0, style.least_digits - text.size(), '0');
  if (style.least_places == 0 || text.find('e') != kNowhere) return;
  if (text.find('.') == kNowhere) text += '.';
  text.resize(std::max(text.size(), text.find('.') + 1 + style.least_places), '0');
}

void SpellIsoDateCell(std::string& text, NumberStyle style) {
  if (text.ends_with('Z')) text.pop_back();
  const auto drop_if_zero = [&](char mark) {
    const size_t at = text.find(mark);
    if (at != kNowhere && text.find_first_not_of("0:", at + 1) == kNowhere) text.resize(at);
  };
  drop_if_zero('.');
  if (style.kind == StyleKind::kDate) drop_if_zero('T');
}

void UnescapeCellText(std::string& text, size_t start) {
  start = text.find("_x", start);
  if (start == kNowhere) return;
  const std::string escaped = text.substr(start);
  text.resize(start);
  for (std::string_view rest = escaped; !rest.empty();) {
    if (EscapeAt(rest)) {
      text += Utf8Of(TakeEscapedCharacter(rest));
    } else {
      text += rest[0];
      rest.remove_prefix(1);
    }
  }
}

void AppendEscapedCellText(std::string& to, std::string_view text) {
  const auto escape = [&](unsigned unit) { fmt::format_to(std::back_inserter(to), "_x{:04X}_", unit); };
  for (; !text.empty(); text.remove_prefix(1)) {
    const auto byte = static_cast<uint8_t>(text[0]);
    // The escape of a later character could complete what looks like the start of one here.
    if ((byte < ' ' && byte != '\t' && byte != '\n') ||
        (byte == '_' && EscapeAt(std::string(text.substr(0, 6)) + '_'))) {
      escape(byte);
    } else if (byte == 0xef && (text.starts_with("\xef\xbf\xbe") || text.starts_with("\xef\xbf\xbf"))) {
      escape(text[2] == '\xbe' ? 0xfffe : 0xffff);
      text.remove_prefix(2);
    } else {
      to += text[0];
    }
  }
}

std::string CellName(uint32_t row, uint32_t column) {
  std::string letters;
  for (++column; column > 0; column = (column - 1) / 26)
    letters.insert(0, 1, static_cast<char>('A' + (column - 1) % 26));
  return fmt::format("{}{}", letters, row + 1);
}

}  // namespace tenon
