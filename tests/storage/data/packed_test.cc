#include "storage/data/packed.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace tenon {
namespace {

TEST(Packed, ValuesOfEveryLengthComeBackWithTheirType) {
  const std::string text(300, 'x');
  std::vector<Value> values = {Value(), Value::Double(-1.5), Value::Float(2), Value::Bool(true)};
  for (int bits = 0; bits < 64; ++bits) {
    for (const int64_t integer : {INT64_MAX >> bits, INT64_MIN >> bits}) {
      values.insert(values.end(), {Value::Long(integer), Value::OfInteger(Type::kDate, integer)});
      if (bits >= 32) values.push_back(Value::Int(static_cast<int32_t>(integer)));
    }
  }
  for (size_t size = 0; size <= text.size(); ++size)
    values.insert(values.end(), {Value::Bytes({text.data(), size}), Value::Text({text.data(), size})});

  Arena arena;
  const Value tuple = MakeNested(Type::kTuple, values, arena);
  ASSERT_EQ(PackedValues(tuple.bytes()).Count(), values.size());
  const Value* expected = values.data();
  for (const Value value : PackedValues(tuple.bytes())) {
    EXPECT_EQ(value.type(), expected->type());
    EXPECT_EQ(value.bytes().size(), expected->bytes().size());
    EXPECT_TRUE(HoldsBytes(value.type()) ? value.bytes() == expected->bytes()
                                         : value.integer() == expected->integer());
    ++expected;
  }
}

TEST(Packed, TheJsonMarkLastsAndChangesNoType) {
  const std::string digits(300, '7');
  const std::vector<Value> cells = {Value::Bytes("7"), Value::BareJson("7"), Value::BareJson(digits),
                                    Value::EmptyJsonString(), Value()};
  const Value* const column = cells.data();
  std::vector<uint32_t> sizes;
  PackedRowSizes({cells.size(), {&column, 1}}, sizes);
  EXPECT_EQ(sizes, (std::vector<uint32_t>{2, 3, 303, 1, 1}));

  Arena arena;
  const PackedValues packed(MakeNested(Type::kTuple, cells, arena).bytes());
  for (size_t i = 0; i < cells.size(); ++i) {
    const OwnedValue owned(cells[i]);
    for (const Value copy : {packed.At(i), Retain(cells[i], arena), owned.get()}) {
      EXPECT_EQ(copy.type(), i < 3 ? Type::kBytes : Type::kNull);
      EXPECT_EQ(copy.bytes(), cells[i].bytes());
      EXPECT_EQ(copy.has_json_mark(), i >= 1 && i <= 3);
    }
  }
}

}  // namespace
}  // namespace tenon
