#pragma once

// The values of cells as text. A workbook stores a date as a number, which only its format tells apart.

#include <cstdint>
#include <string>
#include <string_view>

namespace tenon {

inline constexpr uint32_t kSheetRows = 1'048'576;
inline constexpr uint32_t kSheetColumns = 16'384;

// A cell keeps this many digits of a number.
inline constexpr int kCellDigits = 15;

// Numbers with up to this many digits before the point, or zeros after it, are read without an exponent.
inline constexpr int kPlainPlaces = 38;

// In the 1900 system, 1970-01-01 has this number. The days before kFirstTrueSerial, which is 1900-03-01, are
// numbered one too low, since Excel takes 1900 for a leap year.
inline constexpr int64_t kSerialOf1970 = 25'569;
inline constexpr int64_t kFirstTrueSerial = 61;
inline constexpr int64_t kLastSerial = 2'958'465;  // 9999-12-31

// The format of a decimal that tenon writes is this and a zero for each place, which reading puts back.
// Excel's own 0.00 is not read in that way, since it is what a column of ids gets when it is formatted as a
// number.
inline constexpr std::string_view kDecimalFormatStart = "#0.";

// What matters of a number format.
struct NumberStyle {
  enum class Kind : uint8_t { kNumber, kDate, kDateTime, kTime, kDuration };

  static NumberStyle OfBuiltIn(uint32_t id);
  static NumberStyle OfCode(std::string_view code);

  Kind kind = Kind::kNumber;
  uint8_t least_digits = 0;  // A format such as 00000, for postal codes, fills whole numbers with zeros.
  uint8_t least_places = 0;  // A format such as #0.00 fills the fraction.
};

// Each of these turns `text` from what the XML holds into the cell's value.
void SpellNumberCell(std::string& text, NumberStyle style, bool counts_from_1904);
void SpellIsoDateCell(std::string& text, NumberStyle style);

// Decodes the escapes, such as _x000D_, that lie in `text` from `start` on.
void UnescapeCellText(std::string& text, size_t start);

// Appends UTF-8 text, with an escape for each character that XML cannot hold or would change.
void AppendEscapedCellText(std::string& to, std::string_view text);

// "B7" for row 6 and column 1.
std::string CellName(uint32_t row, uint32_t column);

}  // namespace tenon
