#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "storage/text/text_buffer.h"
#include "storage/text/time_zone.h"

namespace tenon {

// A Joda-Time pattern such as "yyyy-MM-dd'T'HH:mm", with English names. A letter stands for a field, and its
// count for the field's least width; other characters, and text in single quotes, stand for themselves.
class DatePattern {
 public:
  // Throws an Error for a letter that stands for nothing.
  explicit DatePattern(std::string_view pattern);

  void Print(Value datetime, TextBuffer& out) const;

  // The datetime that `text` shows. Its zone is the one that the text names, or else `zone`. An offset in the
  // text settles only the instant. Null if the text does not fit the pattern, shows no real date, or shows a
  // time that the zone's clocks skip.
  Value Parse(std::string_view text, const TimeZone& zone) const;

  // The same for a column, but only for the texts that have the pattern's fixed layout. The others give null.
  void ParseFixed(std::span<const Value> texts, const TimeZone& zone, Value* datetimes) const;

 private:
  struct Token {
    bool IsNumber() const;

    char letter = 0;  // none for text
    size_t count = 0;
    std::string text;
  };

  // Where a field lies in the text, if the pattern has a fixed layout.
  struct FixedField {
    int64_t CivilTime::* member;
    size_t offset;
    size_t digits;
  };

  class Reading;

  void FindFixedLayout();
  Value ParseFixed(std::string_view text, const TimeZone& zone) const;

  // A pattern such as yyyy-MM-dd HH:mm has a fixed layout: digits of known width, between literal text.
  std::vector<FixedField> fixed_fields_;
  std::vector<std::pair<size_t, char>> fixed_literals_;
  size_t fixed_size_ = 0;       // 0 for any other pattern
  bool is_plain_date_ = false;  // It is ISO 8601's, which has a reader of its own.

  std::vector<Token> tokens_;
  int64_t first_two_digit_year_;
};

}  // namespace tenon
