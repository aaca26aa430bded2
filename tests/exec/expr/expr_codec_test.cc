#include "exec/expr/expr_codec.h"

#include <gtest/gtest.h>

#include "exec/expr/evaluator.h"
#include "exec/expr/operators.h"
#include "exec/expr/scalar.h"
#include "exec/functions/aggregate.h"
#include "exec/functions/assertion.h"
#include "exec/functions/bag_operators.h"
#include "exec/functions/functions.h"
#include "exec/functions/join_columns.h"
#include "exec/functions/loose_rows.h"
#include "exec/join/matching.h"
#include "storage/base/error.h"
#include "storage/text/pig_text.h"
#include "tests/support/rows.h"

namespace tenon {
namespace {

using enum Type;

ExprPtr Text(std::string_view text) { return Expr::Constant(Value::Text(text)); }
ExprPtr Int(int32_t number) { return Expr::Constant(Value::Int(number)); }

// A column of each type, with its text in the one row that is not null.
const std::vector<std::pair<Field, std::string>>& Samples() {
  static const std::vector<std::pair<Field, std::string>> kSamples = {
      {{"raw", kBytes}, "7,b"},
      {{"text", kText}, "2024-03-02"},
      {{"int", kInt}, "1"},
      {{"bag", kBag, {{"n", kInt}, {"s", kText}}}, "{(2,b),(1,a),(3,a),(1,a)}"},
      {{"map", kMap}, "[k#v]"},
      {{"tuple", kTuple, {{"x", kInt}, {"y", kText}}}, "(5,e)"},
      {{"numbers", kBag, {{"d", kDouble}}}, "{(1.5),(4)}"},
      {{"long", kLong}, "-5000000000"},
      {{"float", kFloat}, "0.1"},
      {{"double", kDouble}, "-0.0"},
      {{"truth", kBool}, "true"},
      {{"huge", kBigInteger}, "123456789012345678901234567890"},
      {{"exact", kBigDecimal}, "1.50"},
      {{"day", kDate}, "2024-03-02"},
      {{"time", kDateTime}, "2024-03-02T01:02:03.004+05:30"}};
  return kSamples;
}

ExprPtr At(uint32_t column) { return Expr::Column(column, Samples()[column].first); }

// What the expressions give, in a job of their own, for the row of samples and for a row of nulls.
std::string Results(const Exprs& exprs) {
  Settings settings = test::RoomySettings();
  settings.threads = 1;
  settings.start_millis = 1'700'000'000'000;
  Context context(settings);
  context.scalars()[{3, 1}] = OwnedValue(Value::Text("scalar"));
  Arena arena;
  BatchBuffer cells(Samples().size(), 2);
  for (size_t i = 0; i < Samples().size(); ++i) {
    cells.column(i)[0] = ParsePigValue(Samples()[i].second, Samples()[i].first, TimeZone(), arena);
    cells.column(i)[1] = Value();
  }
  std::string printed;
  try {
    Evaluator evaluator(exprs, context);
    for (size_t done = 0; done < 2;) {
      const Batch results = evaluator.Evaluate(cells.First(2), done);
      for (size_t row = 0; row < results.rows; ++row, ++done) {
        for (const Value* column : results.columns)
          printed += fmt::format("{}:{};", TypeName(column[row].type()), PigText(column[row]));
      }
    }
  } catch (const Error& error) {
    printed += error.what();
  }
  return printed;
}

ExprPtr RoundTrip(const ExprPtr& expr) {
  std::string bytes;
  WriteExpr(expr, bytes);
  bytes += "rest";
  std::string_view in = bytes;
  ExprPtr copy = ReadExpr(in);
  EXPECT_EQ(in, "rest");
  return copy;
}

void ExpectSameAfterRoundTrip(const ExprPtr& expr) {
  SCOPED_TRACE(expr->Describe());
  const ExprPtr copy = RoundTrip(expr);
  EXPECT_EQ(copy->Describe(), expr->Describe());
  EXPECT_EQ(copy->field(), expr->field());
  EXPECT_EQ(copy->deterministic(), expr->deterministic());
  EXPECT_EQ(Results({copy}), Results({expr}));
}

TEST(ExprCodec, KeepsConstantsOfEveryType) {
  EXPECT_EQ(RoundTrip(nullptr), nullptr);
  ExpectSameAfterRoundTrip(Expr::Constant(Value()));
  Arena arena;
  for (const auto& [field, text] : Samples()) {
    const Value value = ParsePigValue(text, field, TimeZone(), arena);
    ASSERT_EQ(value.type(), field.type);
    ExpectSameAfterRoundTrip(Expr::Constant(value, field));
  }
  const ExprPtr zoned = RoundTrip(Expr::Constant(TimeZone("Europe/Oslo").At(0)));
  EXPECT_EQ(TimeZone::Of(*zoned->constant()).name(), "Europe/Oslo");
}

TEST(ExprCodec, KeepsEveryOperator) {
  const ExprPtr bag = At(3);
  const ExprPtr small = Compare(Comparison::kLessOrEqual, Element(bag, 0), At(2));
  const Exprs exprs = {
      Calculate(Arithmetic::kDivide, At(7), At(8)),
      Calculate(Arithmetic::kRemainder, Negate(At(11)), Int(7)),
      Cast(At(0), kText),
      Cast(At(2), kBytes),
      Cast(Cast(At(5), {"", kTuple, {{"", kDouble}, {"", kText}}}), Field{.type = kTuple}),
      Bincond(Compare(Comparison::kLess, At(1), Text("3")), At(2), At(9)),
      Or({Not(At(10)), And({IsNull(At(0)), Matches(At(1), Text("2.*"))})}),
      In(At(2), {Int(4), Expr::Constant(Value::Double(1)), At(7)}),
      ToTuple({Project(At(5), {1, 0}), Project(bag, {1}), Lookup(At(4), "k")}),
      ToMap({Text("a"), ToBag({At(2), At(5)})}),
      LimitBag(OrderBag(DistinctBag(bag), {{Element(bag, 1)}, {Element(bag, 0), true}}), Int(2)),
      CrossBags({FilterBag(bag, small), ForEachInBag(bag, {{small}, {At(5), true}})}),
      CallFunction("TOP", {Int(1), Int(0), bag}, {"ASC"}),
      CallFunction("COV", {At(6), At(6)}, {"p", "q"}),
      CallFunction("REGEX_EXTRACT", {At(1), Text("(2)0"), Int(1)}, {"true"}),
      CallFunction("RANDOM", {}, {"42"}),
      ScalarValue({3, 1}, "r.x", {.type = kText}),
      Asserted(At(10), "no truth", "a.pig:1:1", ""),
      Coalesce({At(1), Text("none")}, kText),
      MatchIndicator({At(0), Int(1)}),
      FirstKeyOf({NestedLiteral(kBag, {}), NestedLiteral(kBag, {Int(9)})}, {1, 0}),
      NormalizedKey(Text(" A "), {.trim = true, .ignore_case = true}, {"-"}),
      KeyFits({At(0)}, "left.csv"),
      Spliced({{FieldsFrom(SplitLines({At(0)}, ','), 1), true}, {FieldOfLines({At(0)}, ',', 1)}}),
      ToTuple({BagOfFields(At(5)), AsBag(At(0))})};
  for (const ExprPtr& expr : exprs) ExpectSameAfterRoundTrip(expr);
  EXPECT_EQ(AsScalarValue(*RoundTrip(ScalarValue({3, 1}, "r.x", {})))->relation, 3U);
  EXPECT_EQ(AsAggregate(*RoundTrip(CallFunction("MAX", {Project(bag, {1})})))->position, 1U);
}

TEST(ExprCodec, KeepsEveryBuiltInFunction) {
  std::vector<Exprs> lists = {{},
                              {At(1), At(1)},
                              {At(1), At(1), At(1)},
                              {At(1), At(2), At(2)},
                              {At(1), At(1), At(2)},
                              {At(1), At(4)},
                              {At(2), At(2)},
                              {At(2), At(2), At(3)},
                              {At(3), Text("row_number")},
                              {At(6), At(6)},
                              {At(14), At(13)},
                              {At(14), Text("P1M")}};
  for (uint32_t column = 0; column < Samples().size(); ++column) lists.push_back({At(column)});
  for (std::string name : FunctionNames()) {
    if (name.find('.') != std::string::npos) name.insert(0, "org.apache.pig.piggybank.evaluation.");
    std::vector<std::string> options;
    if (name == "RANDOM" || name == "PluckTuple") options = {"1"};
    if (name == "BuildBloom") options = {"jenkins", "1000", "0.01"};
    if (name == "Bloom") options = {"no-such-filter"};
    Exprs calls;
    for (const Exprs& arguments : lists) {
      try {
        calls.push_back(CallFunction(name, arguments, options));
      } catch (const Error&) {
        continue;  // no overload takes these
      }
      ExpectSameAfterRoundTrip(calls.back());
    }
    EXPECT_FALSE(calls.empty()) << name;
  }
}

TEST(ExprCodec, SharedSubtreesStayShared) {
  ExprPtr sum = At(2);
  for (int level = 0; level < 18; ++level) sum = Calculate(Arithmetic::kAdd, sum, sum);
  std::string bytes;
  WriteExpr(sum, bytes);
  EXPECT_LT(bytes.size(), 2000U);
  const ExprPtr copy = RoundTrip(sum);
  EXPECT_EQ(copy->arguments()[0], copy->arguments()[1]);

  // One call under two names is computed once, and another call has a sequence of its own.
  const ExprPtr id = CallFunction("UniqueID", {});
  bytes.clear();
  WriteExprs({id, Renamed(id, "again"), CallFunction("UniqueID", {})}, bytes);
  std::string_view in = bytes;
  EXPECT_EQ(Results(ReadExprs(in)),
            "chararray:0-0;chararray:0-0;chararray:0-0;chararray:0-1;chararray:0-1;chararray:0-1;");
}

TEST(ExprCodec, RefusesTruncatedBytesAndUnknownFunctions) {
  std::string bytes;
  WriteExpr(Not(At(10)), bytes);
  for (size_t size = 0; size < bytes.size(); ++size) {
    std::string_view in(bytes.data(), size);
    EXPECT_THROW(ReadExpr(in), Error);
  }
  bytes[bytes.find("NOT")] = 'G';
  std::string_view in = bytes;
  EXPECT_THROW(ReadExpr(in), Error);
}

// The numbers are those of java.util.Random(42).nextDouble().
TEST(ExprCodec, CopiesOfASeededRandomShareOneSequenceInAJob) {
  Context context(test::RoomySettings());
  const ExprPtr random = CallFunction("RANDOM", {}, {"42"});
  for (const double expected :
       {0.7275636800328681, 0.6832234717598454, 0.30871945533265976, 0.27707849007413665})
    EXPECT_EQ(EvaluateConstant(RoundTrip(random), context).get().real(), expected);
}

}  // namespace
}  // namespace tenon
