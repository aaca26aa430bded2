#include "exec/functions/date_pattern.h"

#include <algorithm>
#include <array>
#include <bitset>
#include <cctype>
#include <ctime>
#include <span>

#include "storage/base/ascii.h"
#include "storage/base/error.h"
#include "storage/base/take.h"
#include "storage/base/words.h"
#include "storage/text/iso_8601.h"
#include "storage/text/java_number.h"

namespace tenon {
namespace {

using Names = std::span<const std::string_view>;

constexpr auto kWeekdays = std::to_array<std::string_view>(
    {"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"});
constexpr auto kHalfDays = std::to_array<std::string_view>({"AM", "PM"});
constexpr auto kEras = std::to_array<std::string_view>({"BC", "AD"});
constexpr auto kAmericanAbbreviations =
    std::to_array<std::string_view>({"EST", "EDT", "CST", "CDT", "MST", "MDT", "PST", "PDT"});

// The abbreviations that Joda reads for z. Each stands for a place, whatever the season.
const TimeZone* TakeAbbreviation(std::string_view& text) {
  static const TimeZone kUtc;
  if (TakeAnyCase(text, "UTC") || TakeAnyCase(text, "UT") || TakeAnyCase(text, "GMT")) return &kUtc;
  const std::optional<int64_t> number = TakeName(text, kAmericanAbbreviations);
  if (!number) return nullptr;
  static const std::array kZones = {TimeZone("America/New_York"), TimeZone("America/Chicago"),
                                    TimeZone("America/Denver"), TimeZone("America/Los_Angeles")};
  return &kZones[static_cast<size_t>(*number - 1) / 2];
}

// What zzzz prints. One abbreviation can have several meanings, which their offsets tell apart.
struct LongName {
  std::string_view abbreviation;
  int32_t offset_minutes;
  std::string_view name;
};

constexpr auto kLongNames = std::to_array<LongName>({
    {"UTC", 0, "Coordinated Universal Time"},
    {"GMT", 0, "Greenwich Mean Time"},
    {"BST", 60, "British Summer Time"},
    {"IST", 60, "Irish Standard Time"},
    {"WET", 0, "Western European Standard Time"},
    {"WEST", 60, "Western European Summer Time"},
    {"CET", 60, "Central European Standard Time"},
    {"CEST", 120, "Central European Summer Time"},
    {"EET", 120, "Eastern European Standard Time"},
    {"EEST", 180, "Eastern European Summer Time"},
    {"MSK", 180, "Moscow Standard Time"},
    {"SAST", 120, "South Africa Standard Time"},
    {"IST", 330, "India Standard Time"},
    {"CST", 480, "China Standard Time"},
    {"HKT", 480, "Hong Kong Standard Time"},
    {"JST", 540, "Japan Standard Time"},
    {"KST", 540, "Korean Standard Time"},
    {"AWST", 480, "Australian Western Standard Time"},
    {"ACST", 570, "Australian Central Standard Time"},
    {"ACDT", 630, "Australian Central Daylight Time"},
    {"AEST", 600, "Australian Eastern Standard Time"},
    {"AEDT", 660, "Australian Eastern Daylight Time"},
    {"NZST", 720, "New Zealand Standard Time"},
    {"NZDT", 780, "New Zealand Daylight Time"},
    {"HST", -600, "Hawaii-Aleutian Standard Time"},
    {"AKST", -540, "Alaska Standard Time"},
    {"AKDT", -480, "Alaska Daylight Time"},
    {"PST", -480, "Pacific Standard Time"},
    {"PDT", -420, "Pacific Daylight Time"},
    {"MST", -420, "Mountain Standard Time"},
    {"MDT", -360, "Mountain Daylight Time"},
    {"CST", -360, "Central Standard Time"},
    {"CDT", -300, "Central Daylight Time"},
    {"EST", -300, "Eastern Standard Time"},
    {"EDT", -240, "Eastern Daylight Time"},
    {"AST", -240, "Atlantic Standard Time"},
    {"ADT", -180, "Atlantic Daylight Time"},
});

// What a run of `count` of the letter z or Z calls the zone of `datetime`. Empty if it prints the offset.
std::string_view ZoneName(char letter, size_t count, Value datetime) {
  if (letter == 'Z' && count < 3) return {};
  const TimeZone zone = TimeZone::Of(datetime);
  if (letter == 'Z' && !zone.name().empty()) return zone.name();
  const std::string_view abbreviation = zone.Abbreviation(datetime.integer());
  if (letter == 'Z' || count < 4) return abbreviation;
  for (const LongName& known : kLongNames) {
    if (known.abbreviation == abbreviation && known.offset_minutes * 60 == datetime.offset_seconds())
      return known.name;
  }
  return {};
}

bool IsOneOf(char letter, std::string_view letters) { return letters.find(letter) != std::string_view::npos; }

// For a field that is shown by name, the names, from its value 1 on.
Names NamesFor(char letter) {
  if (letter == 'M') return kMonthNames;
  if (letter == 'E') return kWeekdays;
  return letter == 'a' ? kHalfDays : kEras;
}

int64_t FieldOf(char letter, const CivilTime& civil) {
  switch (letter) {
    case 'G':
      return civil.year > 0 ? 2 : 1;
    case 'C':
      return std::abs(civil.year) / 100;
    case 'Y':
      return civil.year > 0 ? civil.year : 1 - civil.year;
    case 'y':
      return civil.year;
    case 'x':
      return civil.WeekYear();
    case 'w':
      return civil.Week();
    case 'e':
    case 'E':
      return civil.Weekday();
    case 'D':
      return civil.DayOfYear();
    case 'M':
      return civil.month;
    case 'd':
      return civil.day;
    case 'a':
      return civil.hour / 12 + 1;
    case 'K':
      return civil.hour % 12;
    case 'h':
      return (civil.hour + 11) % 12 + 1;
    case 'H':
      return civil.hour;
    case 'k':
      return (civil.hour + 23) % 24 + 1;
    case 'm':
      return civil.minute;
    default:
      return civil.second;
  }
}

// `date` with the field of `letter` changed, and the finer fields kept as far as they can be. Nothing if the
// field cannot have that value there.
std::optional<CivilTime> WithField(const CivilTime& date, char letter, int64_t value) {
  switch (letter) {
    case 'y':
      return date.PlusMonths(12 * (value - date.year));
    case 'x': {
      const std::optional<CivilTime> same_week = CivilTime::OfWeekDay(value, date.Week(), date.Weekday());
      return same_week ? same_week : CivilTime::OfWeekDay(value, 52, date.Weekday());
    }
    case 'M':
      return value < 1 || value > 12 ? std::nullopt : std::optional(date.PlusMonths(value - date.month));
    case 'w':
      return CivilTime::OfWeekDay(date.WeekYear(), value, date.Weekday());
    case 'D':
      return CivilTime::OfYearDay(date.year, value);
    case 'd': {
      const CivilTime changed{date.year, date.month, value};
      return changed.IsValid() ? std::optional(changed) : std::nullopt;
    }
    default:
      return value < 1 || value > 7 ? std::nullopt : std::optional(date.PlusDays(value - date.Weekday()));
  }
}

// The first day of the year, week-year, month or week that `date` lies in.
CivilTime StartOf(char letter, const CivilTime& date) {
  if (letter == 'y' || letter == 'M') return {date.year, letter == 'M' ? date.month : 1};
  if (letter != 'x' && letter != 'w') return date;
  return date.PlusDays(1 - date.Weekday() - (letter == 'x' ? 7 * (date.Week() - 1) : 0));
}

}  // namespace

bool DatePattern::Token::IsNumber() const {
  return IsOneOf(letter, "CYyxweDdKhHkmsS") || (letter == 'M' && count < 3);
}

// The fields of one text, by their letters.
class DatePattern::Reading {
 public:
  Reading(std::string_view text, int64_t first_two_digit_year)
      : rest_(text), first_two_digit_year_(first_two_digit_year) {}

  // A number that another follows directly can have no more digits than its token has letters.
  bool Take(const Token& token, bool number_follows) {
    const char letter = token.letter;
    if (letter == 0) return TakeAnyCase(rest_, token.text);
    if (letter == 'z') {
      const TimeZone* const zone = TakeAbbreviation(rest_);
      if (zone != nullptr) own_zone_ = *zone;
      return zone != nullptr;
    }
    if (letter == 'Z' && token.count > 2) {
      own_zone_ = TimeZone::Take(rest_);
      return own_zone_.has_value();
    }
    has_time_ |= IsOneOf(letter, "aKhHkmsS");
    std::optional<int64_t>& field = (*this)[letter == 'E' ? 'e' : letter];
    if (letter == 'Z') {
      field = TakeOffset(rest_);
    } else if (!token.IsNumber()) {
      field = TakeName(rest_, NamesFor(letter));
    } else if (letter == 'S') {
      field = TakeFraction(rest_, token.count, 1000);
    } else if (IsOneOf(letter, "Yyx")) {
      field = TakeYear(token.count, number_follows);
    } else {
      field = TakeDigits(rest_, std::max<size_t>(token.count, letter == 'D' ? 3 : letter == 'e' ? 1 : 2));
    }
    return field.has_value();
  }

  Value Finish(const TimeZone& zone) {
    Reading& field = *this;
    std::optional<CivilTime> civil = Date();
    if (!rest_.empty() || !civil) return {};
    if (field['h'] == 0 || field['h'] > 12 || field['K'] > 11 || field['k'] == 0 || field['k'] > 24 ||
        field['H'] > 23)
      return {};
    civil->hour = field['k'] ? *field['k'] % 24 : field['H'].value_or(field['a'] == 2 ? 12 : 0);
    if (field['h'] || field['K'])
      civil->hour = civil->hour / 12 * 12 + field['h'].value_or(field['K'].value_or(0)) % 12;
    civil->minute = field['m'].value_or(0);
    civil->second = field['s'].value_or(0);
    civil->millisecond = field['S'].value_or(0);
    if (!civil->IsValid()) return {};
    const TimeZone& shown = own_zone_ ? *own_zone_ : zone;
    if (field['Z']) return shown.At(civil->AtOffset(static_cast<int32_t>(*field['Z'])).integer());
    return has_time_ ? shown.Exactly(*civil) : shown.StartOfDay(*civil);
  }

 private:
  std::optional<int64_t>& operator[](char letter) { return fields_[static_cast<size_t>(letter - 'A')]; }

  std::optional<int64_t> TakeYear(size_t count, bool number_follows) {
    const bool negative = TakePrefix(rest_, '-');
    const size_t before = rest_.size();
    const std::optional<int64_t> year = TakeDigits(rest_, number_follows ? std::min<size_t>(count, 8) : 8);
    if (!year || negative) return year ? std::optional(-*year) : year;
    if (count != 2 || before - rest_.size() != 2) return year;
    return first_two_digit_year_ + (*year + 100 - first_two_digit_year_ % 100) % 100;
  }

  std::optional<CivilTime> Date() {
    Reading& field = *this;
    std::optional<int64_t>& year = field['y'];
    if (!year && field['Y']) year = field['G'] == 1 ? 1 - *field['Y'] : *field['Y'];
    if (!year && field['C']) year = 100 * *field['C'];
    const bool by_week_or_count = field['x'] || field['w'] || field['D'] || field['e'];
    // Without a year, a month, week or day lies in 2000, so that 29 February exists.
    if (!year && !field['x']) year = by_week_or_count || field['M'] || field['d'] ? 2000 : 1970;
    if (by_week_or_count) return SetInTurn();
    return CivilTime{year.value_or(0), field['M'].value_or(1), field['d'].value_or(1)};
  }

  // Joda's rule for fields that may disagree. It sets them from the coarsest to the finest, going to the
  // start of each. Then it sets them all again, since a finer one may have moved a coarser.
  std::optional<CivilTime> SetInTurn() {
    std::optional<CivilTime> date = CivilTime();
    char finest = 0;
    for (const bool first_pass : {true, false}) {
      for (const char letter : std::string_view("yxMwDde")) {
        const std::optional<int64_t> value = (*this)[letter];
        if (!value) continue;
        date = WithField(*date, letter, *value);
        if (!date) return std::nullopt;
        if (first_pass) date = StartOf(letter, *date);
        finest = letter;
      }
    }
    return has_time_ ? *date : StartOf(finest, *date);
  }

  std::string_view rest_;
  int64_t first_two_digit_year_;
  std::array<std::optional<int64_t>, 'z' - 'A' + 1> fields_;
  std::optional<TimeZone> own_zone_;
  bool has_time_ = false;
};

DatePattern::DatePattern(std::string_view pattern)
    : first_two_digit_year_(CivilTime::OfDays(std::time(nullptr) / 86'400).year - 80) {
  bool quoted = false;
  for (size_t at = 0; at < pattern.size(); ++at) {
    const char c = pattern[at];
    if (c == '\'' && !pattern.substr(at).starts_with("''")) {
      quoted = !quoted;
    } else if (quoted || std::isalpha(static_cast<uint8_t>(c)) == 0) {
      if (tokens_.empty() || tokens_.back().letter != 0) tokens_.emplace_back();
      tokens_.back().text += c;
      if (c == '\'') ++at;
    } else if (IsOneOf(c, "GCYxweEyDMdaKhHkmsSzZ")) {
      if (at == 0 || pattern[at - 1] != c) tokens_.push_back({.letter = c});
      ++tokens_.back().count;
    } else {
      throw Error("the letter {} stands for nothing in the date pattern '{}'", c, Printable(pattern))
          .Help("put plain text in quotes, as in 'yyyy-MM-dd\\'T\\'HH:mm:ss'");
    }
  }
  FindFixedLayout();
  is_plain_date_ = pattern == "yyyy-MM-dd";
}

void DatePattern::FindFixedLayout() {
  constexpr std::string_view kLetters = "yMdHmsS";
  constexpr std::array<size_t, 7> kDigits = {4, 2, 2, 2, 2, 2, 3};
  constexpr std::array kMembers = {&CivilTime::year,       &CivilTime::month,  &CivilTime::day,
                                   &CivilTime::hour,       &CivilTime::minute, &CivilTime::second,
                                   &CivilTime::millisecond};
  std::bitset<kLetters.size()> seen;
  size_t size = 0;
  for (const Token& token : tokens_) {
    if (token.letter == 0) {
      if (IsAsciiDigit(token.text[0])) return;
      for (const char c : token.text) fixed_literals_.emplace_back(size++, c);
      continue;
    }
    const size_t field = kLetters.find(token.letter);
    if (field == std::string_view::npos || token.count != kDigits[field] || seen[field]) return;
    seen.set(field);
    fixed_fields_.push_back({kMembers[field], size, token.count});
    size += token.count;
  }
  if (seen[0] && seen[1] && seen[2]) fixed_size_ = size;
}

// Null leaves the text to the general parser.
inline Value DatePattern::ParseFixed(std::string_view text, const TimeZone& zone) const {
  if (text.size() != fixed_size_ || fixed_size_ == 0) return {};
  if (is_plain_date_) {
    const std::optional<CivilTime> date = ReadPlainDate(text);
    if (date && date->IsValid()) [[likely]]
      return zone.Exactly(*date);
    return {};
  }
  bool fits = true;
  for (const auto& [offset, c] : fixed_literals_) fits &= text[offset] == c;
  CivilTime civil;
  for (const FixedField& field : fixed_fields_) {
    int64_t number = 0;
    fits &= ParseFewDigits({text.data() + field.offset, field.digits}, number);
    civil.*field.member = number;
  }
  if (!fits || !civil.IsValid()) return {};
  return zone.Exactly(civil);
}

[[gnu::flatten]] void DatePattern::ParseFixed(std::span<const Value> texts, const TimeZone& zone,
                                              Value* datetimes) const {
  for (const Value text : texts) *datetimes++ = ParseFixed(text.bytes(), zone);
}

void DatePattern::Print(Value datetime, TextBuffer& out) const {
  const CivilTime civil = CivilTime::Of(datetime);
  for (const Token& token : tokens_) {
    const char letter = token.letter;
    if (letter == 0) {
      out.Append(token.text);
    } else if (letter == 'z' || letter == 'Z') {
      if (const std::string_view name = ZoneName(letter, token.count, datetime); !name.empty()) {
        out.Append(name);
      } else {
        const bool compact = letter == 'Z' && token.count == 1;
        out.Advance(PutOffset(out.Reserve(kMaxIsoChars), datetime.offset_seconds(), compact ? "" : ":"));
      }
    } else if (letter == 'S') {
      std::string digits = fmt::format("{:03}", civil.millisecond);
      digits.resize(token.count, '0');
      out.Append(digits);
    } else if (const int64_t field = FieldOf(letter, civil); token.IsNumber()) {
      const bool two_digit_year = token.count == 2 && IsOneOf(letter, "Yyx");
      if (field < 0 && !two_digit_year) out.Append('-');
      const std::string digits = std::to_string(two_digit_year ? std::abs(field) % 100 : std::abs(field));
      for (size_t width = digits.size(); width < token.count; ++width) out.Append('0');
      out.Append(digits);
    } else {
      out.Append(NamesFor(letter)[static_cast<size_t>(field - 1)].substr(0, token.count > 3 ? SIZE_MAX : 3));
    }
  }
}

Value DatePattern::Parse(std::string_view text, const TimeZone& zone) const {
  if (const Value datetime = ParseFixed(text, zone); !datetime.is_null()) return datetime;
  Reading reading(text, first_two_digit_year_);
  for (size_t i = 0; i < tokens_.size(); ++i) {
    if (!reading.Take(tokens_[i], i + 1 < tokens_.size() && tokens_[i + 1].IsNumber())) return {};
  }
  return reading.Finish(zone);
}

}  // namespace tenon
