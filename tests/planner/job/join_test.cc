// Every strategy and kind against a nested loop, under random threads, batch sizes, budgets and samples.

#include <gtest/gtest.h>

#include <algorithm>

#include "exec/functions/functions.h"
#include "storage/base/error.h"
#include "tests/planner/job/plans.h"

namespace tenon::plan {
namespace {

constexpr size_t kWidth = 3;  // two key columns, and a value that no other row has

struct Case {
  std::vector<Rows> inputs;
  JoinOptions options;
  size_t key_parts = 1;

  Row KeyOf(const Row& row) const { return {row.begin(), row.begin() + static_cast<ptrdiff_t>(key_parts)}; }
  bool IsNull(const Row& key) const {
    return !options.nulls_equal && std::ranges::find(key, test::Cell()) != key.end();
  }
};

struct Outcome {
  Rows rows;
  std::vector<Row> keys;  // of the rows
  std::vector<JoinCounts> counts;
  std::vector<Rows> unmatched;
  bool repeats = false;
};

// The residual condition holds where the third bytes of the two values are in order, as for "0.12" and "1.4".
bool MeetsResidual(const Row& left, const Row& right) { return left[2]->at(2) < right[2]->at(2); }

ExprPtr Residual() {
  const auto third_byte = [](uint32_t column) {
    return CallFunction("SUBSTRING", {Expr::Column(column, {}), Number(2), Number(3)});
  };
  return Compare(Comparison::kLess, third_byte(2), third_byte(kWidth + 2));
}

// Adds one input to the result so far.
void NestedLoop(const Case& job, size_t input, Outcome& outcome) {
  const JoinKind kind = job.options.kind;
  const Rows& right = job.inputs[input];
  const Rows left = std::exchange(outcome.rows, {});
  const std::vector<Row> left_keys = std::exchange(outcome.keys, {});
  const auto write = [&](Row row, const Row& more, const Row& key) {
    if (!OnlyFilters(kind)) row.insert(row.end(), more.begin(), more.end());
    outcome.rows.push_back(std::move(row));
    outcome.keys.push_back(key);
  };
  const auto count = [&](size_t side, const Row& row, size_t partners) {
    JoinCounts& counts = outcome.counts[side];
    ++(partners > 0 ? counts.matched : job.IsNull(job.KeyOf(row)) ? counts.null_key : counts.unmatched);
    if (partners == 0) outcome.unmatched[side].push_back(row);
  };
  std::vector<Row> right_keys;
  for (const Row& row : right) right_keys.push_back(job.KeyOf(row));
  std::vector<size_t> hits(right.size());
  for (size_t l = 0; l < left.size(); ++l) {
    size_t partners = 0;
    for (size_t r = 0; r < right.size(); ++r) {
      if (left_keys[l] != right_keys[r] || job.IsNull(left_keys[l])) continue;
      if (job.options.residual != nullptr && !MeetsResidual(left[l], right[r])) continue;
      ++partners;
      outcome.repeats |= ++hits[r] > 1 && partners > 1 && !OnlyFilters(kind);
      if (!OnlyFilters(kind)) write(left[l], right[r], left_keys[l]);
    }
    if (partners == 0 ? KeepsLeft(kind) : kind == JoinKind::kSemi) write(left[l], Row(kWidth), left_keys[l]);
    if (input == 1) count(0, left[l], partners);
  }
  for (size_t r = 0; r < right.size(); ++r) {
    if (hits[r] == 0 && KeepsRight(kind)) write(Row(kWidth * input), right[r], right_keys[r]);
    count(input, right[r], hits[r]);
  }
}

Outcome Model(const Case& job) {
  Outcome outcome{
      job.inputs[0], {}, std::vector<JoinCounts>(job.inputs.size()), std::vector<Rows>(job.inputs.size())};
  for (const Row& row : outcome.rows) outcome.keys.push_back(job.KeyOf(row));
  for (size_t input = 1; input < job.inputs.size(); ++input) NestedLoop(job, input, outcome);
  return outcome;
}

Rows RandomRows(std::mt19937_64& random, size_t input, size_t most_rows, size_t keys) {
  const size_t hot_percent = random() % 3 == 0 ? Between(random, 10, 100) : 0;
  const size_t hot_key = random() % 2;
  const std::string start(keys % 3 == 0 ? 20 : 0, 's');
  Rows rows(random() % 12 == 0 ? 0 : Between(random, 1, most_rows));
  for (size_t i = 0; i < rows.size(); ++i) {
    const size_t key = random() % 100 < hot_percent ? hot_key : random() % keys;
    rows[i] = {start + std::to_string(key), key % 2 == 0 ? "" : "b",
               fmt::format("{}.{}{:{}}", input, i, "", random() % 40 == 0 ? 600 : 0)};
    if (random() % 10 == 0) rows[i][random() % 2] = std::nullopt;
  }
  return rows;
}

struct JoinRun {
  Rows rows;
  JoinReport report;
  uint64_t spilled_bytes = 0;
};

JoinRun RunJoin(const Settings& settings, const std::vector<NodePtr>& inputs, JoinOptions options,
                bool reports = true) {
  if (reports) options.report = 0;
  const auto collector = std::make_shared<Collector>();
  const Output output{Join(inputs, std::move(options)), RefTo(collector)};
  TestJob test(settings);
  test.job.Run({&output, 1});
  EXPECT_EQ(test.job.context().budget().used_bytes(), 0);
  return {collector->rows, reports ? test.job.join(0).Report() : JoinReport(),
          test.job.context().spill().written_bytes()};
}

void ExpectOrder(const Case& job, const Outcome& expected, const Rows& rows) {
  for (size_t i = 0; job.options.order == JoinOrder::kOfLeft && i < rows.size(); ++i) {
    ASSERT_EQ(rows[i][2], expected.rows[i][2]) << "row " << i;
  }
  std::vector<Row> keys;
  for (const Row& row : rows) {
    size_t first = 0;
    while (!row[first + 2]) first += kWidth;
    keys.push_back(job.KeyOf({row.begin() + static_cast<ptrdiff_t>(first), row.end()}));
  }
  EXPECT_TRUE(job.options.order != JoinOrder::kByKey || std::ranges::is_sorted(keys));
}

void CheckRandomJoin(uint64_t seed, JoinStrategy strategy, uint32_t tasks = 0) {
  SCOPED_TRACE(fmt::format("seed {}", seed));
  std::mt19937_64 random(seed);
  provisions = {.tasks = tasks};
  Settings settings = test::RandomSettings(random);
  settings.reload_plan = seed % 2;
  Case job{.inputs = std::vector<Rows>(seed % 4 == 3 ? Between(random, 3, 4) : 2),
           .key_parts = Between(random, 1, 2)};
  job.options = {.kind = static_cast<JoinKind>(random() % 6),
                 .strategy = strategy,
                 .order = static_cast<JoinOrder>(random() % 2 * Between(random, 1, 2)),
                 .nulls_equal = random() % 5 == 0};
  if (seed % 4 == 1) job.options.residual = Residual();
  const bool reports = seed % 8 != 1;
  const size_t most_rows = job.inputs.size() == 2 ? 120 : 14;
  const size_t keys = Between(random, 2, most_rows);
  std::vector<NodePtr> scans;
  std::vector<std::shared_ptr<Collector>> unmatched(job.inputs.size());
  for (size_t i = 0; i < job.inputs.size(); ++i) {
    job.inputs[i] = RandomRows(random, i, most_rows, keys);
    const bool misleads = random() % 3 == 0;
    scans.push_back(
        ScanOf(random() % 4 == 0
                   ? test::PipeOf(kWidth, job.inputs[i])
                   : test::TableOf(kWidth, job.inputs[i],
                                   misleads ? RandomRows(random, i, 3 * most_rows, keys) : job.inputs[i])));
    if (random() % 4 == 0) unmatched[i] = std::make_shared<Collector>();
    job.options.sides.push_back({"rows", FirstColumns(job.key_parts),
                                 unmatched[i] ? RefTo(unmatched[i]) : nullptr,
                                 unmatched[i] ? static_cast<uint32_t>(kWidth) : 0});
  }

  const Outcome expected = Model(job);
  const auto [rows, report, spilled_bytes] = RunJoin(settings, scans, job.options, reports);
  ASSERT_TRUE(Sorted(rows) == Sorted(expected.rows)) << rows.size() << " rows for " << expected.rows.size();
  ExpectOrder(job, expected, rows);
  EXPECT_TRUE(!reports || report.inputs == expected.counts);
  if (job.inputs.size() == 2 && job.options.residual == nullptr) {
    // Beside a broadcast, the rows of a repeated key may be in different tasks.
    const bool may_miss = tasks > 0 && report.strategy == JoinStrategy::kReplicated;
    EXPECT_TRUE(report.repeated_key ? expected.repeats : !expected.repeats || may_miss);
  }
  for (size_t i = 0; i < unmatched.size(); ++i) {
    EXPECT_TRUE(unmatched[i] == nullptr || Sorted(unmatched[i]->rows) == Sorted(expected.unmatched[i]));
  }
}

class JoinProperty : public testing::TestWithParam<JoinStrategy> {};

TEST_P(JoinProperty, AgreesWithANestedLoop) {
  for (uint64_t seed = 0; seed < 200 && !HasFailure(); ++seed) {
    CheckRandomJoin(seed + 1000 * static_cast<uint64_t>(GetParam()), GetParam());
  }
}

TEST_P(JoinProperty, AgreesWithANestedLoopInFragments) {
  for (uint64_t seed = 200; seed < 400 && !HasFailure(); ++seed) {
    CheckRandomJoin(seed + 1000 * static_cast<uint64_t>(GetParam()), GetParam(), 1 + seed % 5);
  }
  provisions = {};
}

INSTANTIATE_TEST_SUITE_P(Strategies, JoinProperty,
                         testing::Values(JoinStrategy::kAuto, JoinStrategy::kMerge, JoinStrategy::kReplicated,
                                         JoinStrategy::kHash, JoinStrategy::kSkewed));

// 30,000 left rows, two thirds of them with one key and a tenth with none, against 5,000 distinct right keys.
class Spilling : public testing::Test {
 protected:
  // `sampled` says whether the planner can see the left side's keys.
  uint64_t SpilledBytes(JoinStrategy strategy, bool sampled = true) {
    Settings settings = test::RoomySettings();
    settings.operator_bytes = 256 * kKiB;
    settings.spill_block_bytes = kKiB;
    settings.batch_rows = 16;
    Rows left;
    Rows right;
    for (size_t i = 0; i < 30000; ++i)
      left.push_back(
          {i % 10 == 0 ? test::Cell() : std::to_string(i % 3 == 0 ? i % 5000 : 3), std::string(60, 'l')});
    for (size_t i = 0; i < 5000; ++i) right.push_back({std::to_string(i), std::string(100, 'r')});
    const NodePtr probe = ScanOf(sampled ? test::TableOf(2, left) : test::PipeOf(2, left));
    const JoinRun run = RunJoin(settings, {probe, ScanOf(test::TableOf(2, right))},
                                {.sides = {{"left", {0}}, {"right", {0}}}, .strategy = strategy});
    EXPECT_EQ(run.rows.size(), 27000);
    ran_ = run.report.strategy;
    return run.spilled_bytes;
  }

  JoinStrategy ran_ = JoinStrategy::kAuto;
};

TEST_F(Spilling, HotKeysBypassThePartitions) {
  const uint64_t plain_bytes = SpilledBytes(JoinStrategy::kHash);
  EXPECT_EQ(ran_, JoinStrategy::kHash);
  EXPECT_LT(SpilledBytes(JoinStrategy::kAuto), plain_bytes * 2 / 3);
  EXPECT_EQ(ran_, JoinStrategy::kSkewed);
  EXPECT_LT(SpilledBytes(JoinStrategy::kAuto, /*sampled=*/false), plain_bytes * 2 / 3);
  EXPECT_EQ(ran_, JoinStrategy::kSkewed);
}

TEST(Join, NullKeysAreNeverSpilledWithoutNeed) {
  for (const JoinStrategy strategy : {JoinStrategy::kMerge, JoinStrategy::kHash, JoinStrategy::kSkewed}) {
    Settings settings = test::RoomySettings();
    settings.operator_bytes = 64 * kKiB;
    const TablePtr nulls = test::TableOf(2, Rows(5000, {std::nullopt, std::string(100, 'x')}));
    const JoinKind kind = strategy == JoinStrategy::kMerge ? JoinKind::kInner : JoinKind::kFull;
    const JoinRun run = RunJoin(settings, {ScanOf(nulls), ScanOf(nulls)},
                                {.sides = {{"a", {0}}, {"b", {0}}}, .kind = kind, .strategy = strategy});
    EXPECT_EQ(run.rows.size(), kind == JoinKind::kFull ? 10000 : 0);
    EXPECT_EQ(run.spilled_bytes, 0);
  }
}

}  // namespace
}  // namespace tenon::plan
