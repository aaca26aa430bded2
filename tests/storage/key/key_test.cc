#include "storage/key/key.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "storage/data/packed.h"
#include "tests/support/rows.h"

namespace tenon {
namespace {

using namespace std::string_literals;
using namespace std::string_view_literals;

std::string Key(Type type, Value value, bool descending = false) {
  return EncodeKey({{0, type, descending}}, {&value, 1});
}

// `values` rise. So must their keys: alone, before another part, and, reversed, when descending.
void ExpectRising(Type type, const std::vector<Value>& values) {
  const KeySpec pair = {{0, type}, {1, Type::kBytes}};
  for (size_t i = 1; i < values.size(); ++i) {
    EXPECT_LT(Key(type, values[i - 1]), Key(type, values[i])) << i;
    EXPECT_GT(Key(type, values[i - 1], true), Key(type, values[i], true)) << i;
    EXPECT_LT(EncodeKey(pair, std::vector{values[i - 1], Value::Bytes("\xff\xff")}),
              EncodeKey(pair, std::vector{values[i], Value()}))
        << i;
  }
}

TEST(Key, GoldenBytes) {
  EXPECT_EQ(Key(Type::kBytes, Value::Bytes("007")), "007");
  EXPECT_EQ(Key(Type::kBytes, Value()), "");
  EXPECT_EQ(Key(Type::kText, Value::Text("")), "\0"s);
  EXPECT_EQ(Key(Type::kLong, Value::Long(258)), "\x82\x01\x02");
  EXPECT_EQ(Key(Type::kLong, Value::Long(-2)), "\x7e\xfe");
  EXPECT_EQ(Key(Type::kDouble, Value::Double(1)), "\xbf\xf0\0\0\0\0\0\0"s);
  EXPECT_EQ(Key(Type::kBigDecimal, Value::OfBytes(Type::kBigDecimal, "12.50")),
            "\x03\x81\x02"
            "125\0"s);
  EXPECT_EQ(EncodeKey({{0}, {1}, {2}}, std::vector{Value::Bytes("a\0"sv), Value(), Value::Bytes("b")}),
            "a\0\xff\0\1\0\0b"s);
}

TEST(Key, OrdersAsTheValuesDo) {
  ExpectRising(Type::kText, {Value(), Value::Text(""), Value::Text("\0"sv), Value::Text("\0\0"sv),
                             Value::Text("\0a"sv), Value::Text("\1"), Value::Text("a"), Value::Text("a\0"sv),
                             Value::Text("ab"), Value::Text("\xff")});
  ExpectRising(Type::kLong,
               {Value(), Value::Long(INT64_MIN), Value::Long(-257), Value::Long(-256), Value::Long(-1),
                Value::Long(0), Value::Long(255), Value::Long(256), Value::Long(INT64_MAX)});
  ExpectRising(Type::kDouble,
               {Value(), Value::Double(-INFINITY), Value::Double(-1), Value::Double(-0.0), Value::Double(0),
                Value::Double(1e-300), Value::Double(INFINITY), Value::Double(-NAN)});
  std::vector<Value> decimals = {Value()};
  for (const char* text :
       {"-1E+30", "-12.5", "-12", "-0.001", "0", "1E-9", "0.5", "0.55", "9", "10", "1.1E1"}) {
    decimals.push_back(Value::OfBytes(Type::kBigDecimal, text));
  }
  ExpectRising(Type::kBigDecimal, decimals);
  Arena arena;
  const auto tuple = [&](const std::vector<Value>& fields) {
    return MakeNested(Type::kTuple, fields, arena);
  };
  ExpectRising(Type::kTuple,
               {Value(), tuple({}), tuple({Value()}), tuple({Value::Int(9)}),
                tuple({Value::Int(1), Value::Text("a")}), tuple({Value::Int(1), Value::Text("b")})});
}

TEST(Key, AnUntypedColumnKeepsOtherTypesApartFromText) {
  EXPECT_NE(Key(Type::kBytes, Value::Int(5)),
            Key(Type::kBytes, Value::Bytes(Key(Type::kBytes, Value::Int(5)))));
  EXPECT_NE(Key(Type::kBytes, Value::Int(5)), Key(Type::kBytes, Value::Bytes("5")));
}

TEST(Key, DecodesAndFindsNullsAndMatchesTheBatchEncoder) {
  const std::vector<std::pair<Type, std::vector<Value>>> kinds = {
      {Type::kBytes, {Value::Bytes("a"), Value::Bytes("\0\1"sv), Value::Bytes("x\0"sv), Value::Bytes("")}},
      {Type::kLong, {Value::Long(0), Value::Long(-1), Value::Long(-70000), Value::Long(INT64_MAX)}},
      {Type::kDouble, {Value::Double(0), Value::Double(-2.5)}},
      {Type::kBigDecimal,
       {Value::OfBytes(Type::kBigDecimal, "-0.025"), Value::OfBytes(Type::kBigDecimal, "1200"),
        Value::OfBytes(Type::kBigDecimal, "3.5")}}};
  for (uint64_t seed = 0; seed < 500; ++seed) {
    std::mt19937_64 random(seed);
    KeySpec spec;
    BatchBuffer row(test::Between(random, 1, 3), 1);
    std::vector<Value> values;
    for (uint32_t i = 0; i < row.width(); ++i) {
      const auto& [type, choices] = kinds[random() % kinds.size()];
      spec.push_back({i, type});
      row.column(i)[0] =
          values.emplace_back(random() % 4 == 0 ? Value() : choices[random() % choices.size()]);
    }
    const std::string key = EncodeKey(spec, values);
    ASSERT_EQ(KeyEncoder(spec).Encode(row.First(1))[0], key) << "seed " << seed;
    ASSERT_EQ(HasNullPart(spec, key), std::ranges::any_of(values, &Value::is_null)) << "seed " << seed;
    const test::Row expected = test::RowAt(row.First(1), 0);
    const std::vector<OwnedValue> decoded = DecodeKey(spec, key);
    for (size_t i = 0; i < decoded.size(); ++i) row.column(i)[0] = decoded[i].get();
    ASSERT_EQ(test::RowAt(row.First(1), 0), expected) << "seed " << seed;
  }
}

}  // namespace
}  // namespace tenon
