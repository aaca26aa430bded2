// Each cell becomes a row of its column's number and its text. One aggregation counts each such pair, and a
// second sums up the distinct values of each column.

#include "planner/query/profile.h"

#include <array>

#include "exec/functions/text_values.h"
#include "exec/sink/callback_sink.h"
#include "planner/logical/builders.h"
#include "planner/logical/specs.h"
#include "planner/query/grouping.h"

namespace tenon::plan {
namespace {

using Kind = Aggregate::Kind;

// The types that text is tried as, from the narrowest.
constexpr std::array kGuesses = {Type::kLong, Type::kBigDecimal, Type::kDate, Type::kDateTime, Type::kBool};

// The columns of Summaries. A count of the values that do not fit follows for each of kGuesses.
enum Summary : uint8_t { kColumn, kRows, kFilledRows, kDistinct, kLeast, kGreatest, kMisfits };

// Has a column's number, a value of it, and how many rows hold that.
NodePtr ValueCounts(const NodePtr& rows) {
  Exprs cells;
  for (const ExprPtr& column : ColumnsOf(rows->schema())) {
    const ExprPtr number = Expr::Constant(Value::Int(static_cast<int32_t>(cells.size())));
    cells.push_back(ToTuple({number, Renamed(AsText(column), "value")}));
  }
  const Field bag{.type = Type::kBag, .children = {{"column", Type::kInt}, {"value", Type::kText}}};
  const NodePtr pairs = Flatten(Project(rows, {ToBag(std::move(cells))->WithField(bag)}), {0});
  return AggregateBy(pairs, {KeyOn(pairs->schema(), FirstColumns(2)), {{.result = {"rows", Type::kLong}}}});
}

NodePtr Summaries(const NodePtr& counts) {
  const Exprs columns = ColumnsOf(counts->schema());
  const ExprPtr& value = columns[1];
  Grouping grouping(columns.size());
  grouping.AddKey(columns[0]);
  Exprs summary = {
      columns[0],
      grouping.Add(Kind::kSum, columns[2]),
      grouping.Add(Kind::kSum, Bincond(IsNull(value), Expr::Constant(Value::Long(0)), columns[2])),
      grouping.Add(Kind::kCount, value),
      grouping.Add(Kind::kMin, value),
      grouping.Add(Kind::kMax, value)};
  for (const Type type : kGuesses) summary.push_back(grouping.Add(Kind::kCount, Misfits(value, type)));
  for (ExprPtr& expr : summary) expr = grouping.OverGroups(expr);
  for (const Summary sum : {kRows, kFilledRows}) summary[sum] = Cast(summary[sum], Type::kLong);
  return Project(grouping.Plan(counts), std::move(summary));
}

void Note(const Batch& summaries, size_t row, Profile& profile) {
  const auto cell = [&](size_t which) { return summaries.columns[which][row]; };
  const auto count = [&](size_t which) { return static_cast<uint64_t>(cell(which).integer()); };
  ColumnProfile& column = profile.columns[count(kColumn)];
  profile.rows = count(kRows);
  column.empty = profile.rows - count(kFilledRows);
  column.distinct = count(kDistinct);
  if (column.distinct == 0) return;
  column.least = cell(kLeast).bytes();
  column.greatest = cell(kGreatest).bytes();
  for (size_t i = 0; i < kGuesses.size() && column.type == Type::kText; ++i) {
    if (count(kMisfits + i) == 0) column.type = kGuesses[i];
  }
}

}  // namespace

Profile ProfileOf(Job& job, const CommandInput& input) {
  Profile profile;
  for (const Field& field : input.schema())
    profile.columns.push_back({field.name, IsString(field.type) ? Type::kText : field.type});
  if (profile.columns.empty()) return profile;
  const auto take = [&profile](const Batch& batch) {
    for (size_t row = 0; row < batch.rows; ++row) Note(batch, row, profile);
  };
  const Output output{Summaries(ValueCounts(input.Rows())), NewSink(Provided())};
  job.Provide(output.sink, std::make_shared<CallbackSink>("the description", take, nullptr));
  job.Run({&output, 1});
  return profile;
}

}  // namespace tenon::plan
