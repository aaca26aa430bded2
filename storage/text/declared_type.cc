#include "storage/text/declared_type.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "storage/base/ascii.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/text/column_names.h"
#include "storage/text/date_text.h"
#include "storage/text/iso_8601.h"
#include "storage/text/java_number.h"
#include "storage/text/number_text.h"
#include "storage/text/plain_number.h"

namespace tenon {
namespace {

// The first name of a type is its own; the others are Pig's and SQL's.
constexpr std::array<std::pair<std::string_view, Type>, 19> kTypeNames = {{
    {"text", Type::kText},
    {"int", Type::kInt},
    {"long", Type::kLong},
    {"biginteger", Type::kBigInteger},
    {"decimal", Type::kBigDecimal},
    {"float", Type::kFloat},
    {"double", Type::kDouble},
    {"boolean", Type::kBool},
    {"date", Type::kDate},
    {"datetime", Type::kDateTime},
    {"bytearray", Type::kBytes},
    {"chararray", Type::kText},
    {"bigdecimal", Type::kBigDecimal},
    {"string", Type::kText},
    {"varchar", Type::kText},
    {"integer", Type::kInt},
    {"bigint", Type::kLong},
    {"bool", Type::kBool},
    {"timestamp", Type::kDateTime},
}};

Type TypeNamed(std::string_view name) {
  for (const auto& [known, type] : kTypeNames) {
    if (SameIgnoringAsciiCase(name, known)) return type;
  }
  for (const TypeTraits& traits : kTypeTraits) {
    if (IsTimestamp(traits.type) && SameIgnoringAsciiCase(name, traits.name)) return traits.type;
  }
  throw Error("unknown type '{}' in --types", Printable(name))
      .Help(
          "the types are text, int, long, biginteger, decimal, float, double, boolean, date, datetime, "
          "timestamp_ms, timestamp_us, timestamp_ns, timestamptz_us and timestamptz_ns");
}

const char* ParseBoolean(std::string_view text, Value& value) {
  constexpr std::array<std::string_view, 10> kFalseThenTrue = {"false", "true", "f", "t", "no",
                                                               "yes",   "n",    "y", "0", "1"};
  for (size_t i = 0; i < kFalseThenTrue.size(); ++i) {
    if (!SameIgnoringAsciiCase(text, kFalseThenTrue[i])) continue;
    value = Value::Bool(i % 2 == 1);
    return nullptr;
  }
  return "a boolean is true, false, t, f, yes, no, y, n, 1 or 0; if this stands for no value, give it with "
         "--null";
}

// The usual spellings of numbers. Null leaves the text to ParseNumber.
Value ParsePlainNumber(Type type, std::string_view text, Spelling::DecimalMark mark) {
  if (type == Type::kInt || type == Type::kLong) {
    int64_t integer = 0;
    bool parsed = ParsePlainInteger(text, integer);
    if (!parsed) {
      const auto [end, failure] = std::from_chars(text.begin(), text.end(), integer);
      parsed = failure == std::errc() && end == text.end();
    }
    return parsed && (type == Type::kLong || std::in_range<int32_t>(integer))
               ? Value::OfInteger(type, integer)
               : Value();
  }
  if (type != Type::kBigDecimal && type != Type::kDouble) return {};
  const std::optional<PlainNumber> plain = PlainNumber::Of(text);
  if (!plain || mark == Spelling::DecimalMark::kComma) return {};
  // A decimal zero loses its minus, and so takes the general way.
  if (type == Type::kBigDecimal)
    return text.starts_with("-0") && text.find_first_not_of("-0.") == kNowhere ? Value()
                                                                               : Value::OfBytes(type, text);
  double real = 0;
  return ParsePlainReal(text, real) ? Value::Double(real) : Value();
}

std::string_view NonFiniteText(double real) {
  return std::isnan(real) ? "NaN" : real < 0 ? "-Infinity" : "Infinity";
}

// The shortest digits that read back the same, with an exponent only where zeros would be hard to count.
template <typename Real>
char* PrintReal(Real real, char* to, char* end) {
  const Real size = std::abs(real);
  if (size >= 1e-3 && size < 1e7) {  // Java has the same digits here, and a quick way to the usual ones.
    end = std::is_same_v<Real, float> ? PutJavaFloat(to, static_cast<float>(real)) : PutJavaDouble(to, real);
    return end[-1] == '0' ? end - 2 : end;
  }
  const bool plain = size == 0 || (size >= 1e-6 && size < (sizeof(Real) == sizeof(float) ? 1e7 : 1e16));
  if (!std::isfinite(real)) return std::ranges::copy(NonFiniteText(real), to).out;
  return std::to_chars(to, end, real, plain ? std::chars_format::fixed : std::chars_format::scientific).ptr;
}

}  // namespace

std::vector<DeclaredColumn> ParseTypeList(std::string_view list) {
  std::vector<DeclaredColumn> columns;
  for (const std::string& item : SplitColumnList(list)) {
    const size_t colon = item.rfind(':');
    if (colon == std::string::npos) {
      throw Error("'{}' in --types has no type", Printable(item))
          .Help("write it as --types 'id:long,price:decimal'");
    }
    columns.push_back(
        {item.substr(0, colon), TypeNamed(TrimBlanks(std::string_view(item).substr(colon + 1)))});
  }
  return columns;
}

std::string_view DeclaredTypeName(Type type) {
  for (const auto& [name, named] : kTypeNames) {
    if (named == type) return name;
  }
  return TypeName(type);
}

const char* ParseDeclared(Type type, std::string_view text, const Spelling& spelling, Arena& arena,
                          Value& value) {
  value = Value();
  if (text.empty() || std::ranges::find(spelling.nulls, text) != spelling.nulls.end()) return nullptr;
  if (IsString(type)) {
    value = Value::OfBytes(type, text);
    return nullptr;
  }
  value = ParsePlainNumber(type, text, spelling.decimal_mark);
  if (!value.is_null()) return nullptr;
  text = TrimBlanks(text);
  if (text.empty()) return nullptr;
  if (IsNested(type)) return "a nested value cannot be read from text";
  if (type == Type::kBool) return ParseBoolean(text, value);
  if (IsTime(type)) return ParseDate(type, text, spelling.date_order, value);
  return ParseNumber(type, text, spelling.decimal_mark, arena, value);
}

bool FitsSomeSpelling(Type type, std::string_view text) {
  const auto fits = [&](Spelling::DecimalMark mark, Spelling::DateOrder order) {
    Arena arena;
    Value value;
    return ParseDeclared(type, text, {.decimal_mark = mark, .date_order = order}, arena, value) == nullptr;
  };
  return fits(Spelling::DecimalMark::kPoint, Spelling::DateOrder::kDayFirst) ||
         fits(Spelling::DecimalMark::kComma, Spelling::DateOrder::kMonthFirst);
}

std::string_view AsPrintedNonFinite(std::string_view text) {
  // Of the texts that a double can be read from, only inf, infinity and nan end in a letter.
  if (text.empty() || text.back() <= '9' || TrimBlanks(text) != text) return {};
  Arena arena;
  Value real;
  if (ParseDeclared(Type::kDouble, text, {}, arena, real) != nullptr || real.is_null()) return {};
  return std::isfinite(real.real()) ? std::string_view() : NonFiniteText(real.real());
}

[[gnu::flatten]] void ParseAsPrinted(Type type, const Spelling& spelling, Arena& arena,
                                     std::span<Value> cells, uint8_t* others) {
  const auto parse_each = [&](auto parse) {
    for (size_t i = 0; i < cells.size(); ++i) {
      if (cells[i].is_null()) continue;
      const Value value = cells[i] = parse(cells[i].bytes());
      if (value.is_null()) [[unlikely]]
        others[i] = 1;
    }
  };
  for (const std::string& null : spelling.nulls) {
    for (size_t i = 0; i < cells.size(); ++i) others[i] |= SameBytes(cells[i].bytes(), null) ? 1 : 0;
  }
  if (type == Type::kInt || type == Type::kLong) {
    parse_each([type](std::string_view text) {
      int64_t integer = 0;
      const bool same =
          ParsePlainInteger(text, integer) && (text[text[0] == '-' ? 1 : 0] != '0' || text.size() == 1);
      return same && (type == Type::kLong || std::in_range<int32_t>(integer))
                 ? Value::OfInteger(type, integer)
                 : Value();
    });
  } else if (type == Type::kBigInteger) {
    parse_each([](std::string_view text) {
      return AsPrintedInteger(text, SIZE_MAX).empty() ? Value() : Value::OfBytes(Type::kBigInteger, text);
    });
  } else if (type == Type::kBigDecimal) {
    parse_each([mark = spelling.decimal_mark](std::string_view text) {
      return ParsePlainNumber(Type::kBigDecimal, text, mark);
    });
  } else if (type == Type::kDate) {
    parse_each([](std::string_view text) {
      const std::optional<CivilTime> date = ReadPlainDate(text);
      return date && date->IsValid() ? Value::OfInteger(Type::kDate, date->Days()) : Value();
    });
  } else {
    parse_each([&](std::string_view text) {
      Value value;
      return ParseDeclared(type, text, spelling, arena, value) == nullptr ? value : Value();
    });
  }
}

bool PrintsPlainly(Type type, char delimiter) {
  return !IsAsciiDigit(delimiter) && std::string_view("+-.E").find(delimiter) == kNowhere &&
         (type == Type::kDate || (IsNumber(type) && !HoldsReal(type)));
}

char* PutPlainly(char* to, Value value) {
  if (value.is_null() || HoldsBytes(value.type())) return CopyWide(to, value.bytes());
  return value.type() == Type::kDate ? PutIsoDate(to, value.integer()) : PutJavaLong(to, value.integer());
}

char* PutDeclared(char* to, Value value) {
  const Type type = value.type();
  if (type == Type::kInt || type == Type::kLong) return PutJavaLong(to, value.integer());
  if (type == Type::kDouble) return PrintReal(value.real(), to, to + kMaxDeclaredChars);
  if (type == Type::kFloat) return PrintReal(static_cast<float>(value.real()), to, to + kMaxDeclaredChars);
  if (type == Type::kBool)
    return value.integer() != 0 ? std::copy_n("true", 4, to) : std::copy_n("false", 5, to);
  return PrintDate(value, to);
}

void PrintDeclared(Value value, TextBuffer& out) {
  if (HoldsBytes(value.type())) return out.Append(value.bytes());
  out.Advance(PutDeclared(out.Reserve(kMaxDeclaredChars), value));
}

}  // namespace tenon
