#include "storage/text/declared_type.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace tenon {
namespace {

using Mark = Spelling::DecimalMark;
using Order = Spelling::DateOrder;
using Cases = std::vector<std::pair<std::string, std::string>>;

std::string Plain(Value value) {
  TextBuffer text;
  PrintDeclared(value, text);
  return std::string(text.text());
}

void ExpectRead(Type type, const Cases& plain_forms, const Spelling& spelling = {}) {
  for (const auto& [text, plain] : plain_forms) {
    Arena arena;
    Value value;
    const char* cause = ParseDeclared(type, text, spelling, arena, value);
    EXPECT_EQ(cause != nullptr ? cause : value.is_null() ? "null" : Plain(value), plain) << text;
  }
}

void ExpectRefused(Type type, const Cases& causes, const Spelling& spelling = {}) {
  for (const auto& [text, word] : causes) {
    Arena arena;
    Value value;
    const char* cause = ParseDeclared(type, text, spelling, arena, value);
    const std::string said = cause != nullptr ? cause : "read as " + Plain(value);
    EXPECT_NE(said.find(word), std::string::npos) << text << ": " << said;
  }
}

TEST(DeclaredType, Integers) {
  ExpectRead(Type::kLong, {{"007", "7"},
                           {" +7 ", "7"},
                           {"-0", "0"},
                           {"12.0", "12"},
                           {"1.2E3", "1200"},
                           {"1200e-2", "12"},
                           {"1,234,567", "1234567"},
                           {"1.234.567", "1234567"},
                           {"12,34,567", "1234567"},
                           {"1\u202f234", "1234"},
                           {"(12)", "-12"},
                           {"12-", "-12"},
                           {"\u221212", "-12"},
                           {"  ", "null"},
                           {"-9223372036854775808.0", "-9223372036854775808"}});
  ExpectRefused(Type::kLong, {{"1.6", "fraction"},
                              {"9223372036854775808", "range"},
                              {"1,234", "--decimal-mark"},
                              {"1,000", "--decimal-mark"},
                              {"1,2,3", "grouped"},
                              {"1 2", "grouped"},
                              {"NaN", "not a number"},
                              {"0x1F", "not a number"},
                              {"$5", "not a number"},
                              {"-", "not a number"},
                              {".", "not a number"},
                              {"--1", "not a number"},
                              {"1e", "not a number"},
                              {"1e99999999999999999999", "limit"}});
  ExpectRefused(Type::kInt, {{"2147483648", "as long"}, {"-2147483649", "as long"}});
  ExpectRead(Type::kBigInteger, {{"0012345678901234567890123", "12345678901234567890123"}, {"-0.00", "0"}});
}

TEST(DeclaredType, DecimalsKeepTheirScale) {
  ExpectRead(Type::kBigDecimal, {{"1.50", "1.50"},
                                 {".5", "0.5"},
                                 {"5.", "5"},
                                 {"-0.00", "0.00"},
                                 {"1.5e-3", "0.0015"},
                                 {"1.5e3", "1500"},
                                 {"1,234.50", "1234.50"},
                                 {"1.234,50", "1234.50"},
                                 {"1,5", "1.5"},
                                 {"0,125", "0.125"},
                                 {"1234,567", "1234.567"},
                                 {"1.234", "1.234"}});
  ExpectRead(Type::kBigDecimal, {{"1,234", "1.234"}, {"1.234", "1234"}}, {.decimal_mark = Mark::kComma});
  ExpectRead(Type::kBigDecimal, {{"1,234", "1234"}}, {.decimal_mark = Mark::kPoint});
  ExpectRefused(Type::kBigDecimal, {{"1,5", "grouped"}}, {.decimal_mark = Mark::kPoint});
}

TEST(DeclaredType, RealsAreNotRounded) {
  ExpectRead(Type::kDouble, {{"1.50", "1.5"},
                             {"1e6", "1000000"},
                             {"1e300", "1e+300"},
                             {"0.10000000000000001", "0.1"},
                             {"0.30000000000000004", "0.30000000000000004"},
                             {"-inf", "-Infinity"},
                             {"nan", "NaN"}});
  ExpectRefused(Type::kDouble, {{"9007199254740993", "rounded"}, {"1e400", "range"}, {"1e-400", "range"}});
  ExpectRead(Type::kFloat, {{"0.1", "0.1"}, {"16777216", "1.6777216e+07"}});
  ExpectRefused(Type::kFloat, {{"16777217", "rounded"}, {"1e39", "range"}});
}

TEST(DeclaredType, BooleansAndNulls) {
  ExpectRead(Type::kBool, {{"TRUE", "true"}, {"f", "false"}, {"Yes", "true"}, {"0", "false"}});
  ExpectRefused(Type::kBool, {{"2", "true, false"}});
  ExpectRead(Type::kInt, {{"\\N", "null"}, {"-999", "null"}}, {.nulls = {"\\N", "-999"}});
  ExpectRead(Type::kText, {{" 007 ", " 007 "}});
}

TEST(DeclaredType, Dates) {
  for (const char* text :
       {"2024-01-31", "2024/1/31", "20240131", "31 Jan 2024", "31-JAN-2024", "January 31, 2024", "31.01.2024",
        "31/01/2024", "1/31/2024", "2024-01-31 00:00:00"}) {
    ExpectRead(Type::kDate, {{text, "2024-01-31"}});
  }
  ExpectRead(Type::kDate, {{"01.02.2024", "2024-02-01"}, {"3/3/1900", "1900-03-03"}});
  ExpectRead(Type::kDate, {{"01/02/2024", "2024-01-02"}}, {.date_order = Order::kMonthFirst});
  ExpectRefused(Type::kDate, {{"31/01/2024", "no such day"}}, {.date_order = Order::kMonthFirst});
  ExpectRefused(Type::kDate, {{"01/02/2024", "--date-order"},
                              {"2023-02-29", "no such day"},
                              {"1/31/24", "four digits"},
                              {"45322", "serial"},
                              {"2024-01-31 09:30", "as datetime"},
                              {"soon", "2024-01-31"}});
}

TEST(DeclaredType, Times) {
  ExpectRead(Type::kDateTime, {{"2024-01-31", "2024-01-31T00:00:00Z"},
                               {"2024-01-31 09:30", "2024-01-31T09:30:00Z"},
                               {"2024-01-31T09:30:00+00:00", "2024-01-31T09:30:00Z"},
                               {"2024-01-31T09:30:00.250000 -0330", "2024-01-31T09:30:00.250-03:30"},
                               {"1969-12-31T23:59:59.5Z", "1969-12-31T23:59:59.500Z"},
                               {"1/31/2024 12:05 AM", "2024-01-31T00:05:00Z"}});
  ExpectRefused(Type::kDateTime, {{"2024-01-31T09:30:00.0001", "millisecond"},
                                  {"2024-01-31 25:00", "no such time"},
                                  {"2024-01-31 09:30.5", "no such time"},
                                  {"2024-01-31 09:300", "no such time"},
                                  {"2024-01-31 09:30:000", "no such time"},
                                  {"2024-01-31 09:30 CST", "time zone"}});
}

TEST(DeclaredType, PlainFormsReadBack) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 20000; ++i) {
    const uint64_t bits = random();
    const auto small = static_cast<int32_t>(bits);
    for (const Value value :
         {Value::Double(std::bit_cast<double>(bits)), Value::Double(small / 1000.0),
          Value::Float(std::bit_cast<float>(small)), Value::Long(static_cast<int64_t>(bits)),
          Value::OfInteger(Type::kDate, small % 500'000),
          Value::DateTime(small * int64_t{9973}, small % 48 * 900)}) {
      Arena arena;
      Value read;
      ASSERT_EQ(ParseDeclared(value.type(), Plain(value), {}, arena, read), nullptr) << Plain(value);
      if (HoldsReal(value.type()) && std::isnan(value.real())) continue;
      ASSERT_EQ(read.integer(), value.integer()) << Plain(value);
    }
  }
}

}  // namespace
}  // namespace tenon
