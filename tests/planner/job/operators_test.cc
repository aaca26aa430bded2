// The streaming operators, the rules that move them and the sharing of subplans, against plain models.

#include "exec/expr/scalar.h"
#include "planner/logical/builders.h"
#include "planner/optimizer/stages.h"
#include "storage/base/error.h"
#include "tests/planner/job/plans.h"

namespace tenon::plan {
namespace {

Rows First(Rows rows, size_t count) {
  rows.resize(std::min(count, rows.size()));
  return rows;
}

std::string FailureOf(Trial& trial, const NodePtr& plan) {
  try {
    trial.Run(plan);
  } catch (const Error& error) {
    return error.what();
  }
  return "no failure";
}

// Notes how it is scanned.
class WatchedTable final : public Table {
 public:
  WatchedTable(const Rows& rows, bool repeatable) : rows_(test::TableOf(3, rows)), repeatable_(repeatable) {}

  std::string name() const override { return "watched"; }
  const Schema& schema() const override { return rows_->schema(); }
  size_t BufferBytes(const Settings& /*settings*/) const override { return 0; }
  std::optional<Estimate> estimate() const override { return std::nullopt; }
  bool repeatable() const override { return repeatable_; }
  bool CanPassThrough(uint32_t /*column*/, Dialect /*dialect*/) const override { return true; }

  SourcePtr Scan(Context& context, const ScanSpec& spec) const override {
    std::string& columns = scans.emplace_back();
    for (const auto [first, pass_through] : spec.columns)
      columns += pass_through > 0 ? fmt::format("[{}+{}]", first, pass_through) : fmt::format("[{}]", first);
    ScanSpec plain = spec;
    for (ScanColumn& column : plain.columns) column.pass_through = 0;
    return rows_->Scan(context, plain);
  }

  mutable std::vector<std::string> scans;

 private:
  TablePtr rows_;
  bool repeatable_;
};

TEST(Limit, TakesTheFirstRowsAndLetsAUnionGoOn) {
  ForSeeds(60, [](Trial& trial) {
    const Rows a = trial.RandomRows();
    const Rows b = trial.RandomRows();
    const size_t inner = Between(trial.random, 0, 100);
    const size_t outer = Between(trial.random, 0, 300);
    const NodePtr loaded = Load(a);
    const NodePtr plan =
        Limit(Union({Limit(Filter(loaded, Above(At(loaded, 1), 2)), inner), Load(b)}), outer);

    Rows expected = First(Where(a, [](const Row& row) { return IsAbove(row[1], 2); }), inner);
    expected.insert(expected.end(), b.begin(), b.end());
    EXPECT_EQ(trial.Run(plan), First(expected, outer));
  });
}

TEST(Limit, OverASortKeepsTiesInOrder) {
  ForSeeds(60, [](Trial& trial) {
    Rows rows = trial.RandomRows();
    const std::string prefix(trial.random() % 2 == 0 ? 0 : 46, 'p');  // so that some keys are cut short
    for (Row& row : rows) row[0] = prefix + row[0].value_or("k");
    const size_t count = Between(trial.random, 1, 20);
    const NodePtr plan = Limit(Sort(Load(rows), {{0, Type::kBytes}}), count);

    std::ranges::stable_sort(rows, {}, [](const Row& row) { return row[0]; });
    EXPECT_EQ(trial.Run(plan), First(rows, count));
    EXPECT_NE(trial.Explained(plan).find("cannot be among the first"), std::string::npos);
  });
}

TEST(Limit, RefusesACountBelowZero) {
  Trial trial(0);
  EXPECT_EQ(FailureOf(trial, Limit(Load({}), Number(-1))), "the limit -1 is below zero");
}

TEST(Filter, GivesTheSameRowsWhereverItIsMovedInAJoin) {
  for (const JoinKind kind : {JoinKind::kInner, JoinKind::kLeft, JoinKind::kRight, JoinKind::kFull}) {
    ForSeeds(12, [&](Trial& trial) {
      const NodePtr join = Join({Load(trial.RandomRows(40)), Load(trial.RandomRows(40))},
                                {.sides = {{"a", {0}}, {"b", {0}}}, .kind = kind});
      const auto small = [&](uint32_t column) {
        return Or({IsNull(At(join, column)), Not(Above(At(join, column), 6))});
      };
      const NodePtr plan =
          Filter(Filter(join, small(4)),
                 And({small(1), Not(IsNull(Calculate(Arithmetic::kAdd, At(join, 1), Number(0))))}));
      const auto keep = [](const Row& row) { return !IsAbove(row[4], 6) && !IsAbove(row[1], 6) && row[1]; };
      EXPECT_EQ(Sorted(trial.Run(plan)), Sorted(Where(trial.Run(join), keep)));
    });
  }
}

TEST(Filter, RunsBeforeTheJoinAndBeforeCastsThatItDoesNotRead) {
  Trial trial(0);
  const NodePtr scan = ScanOf(test::TableOf(3, {}));
  const NodePtr typed =
      Project(scan, {At(scan, 0), Cast(At(scan, 1), Type::kInt), Cast(At(scan, 2), Type::kDouble)});
  const NodePtr join = Join({typed, Load({})}, {.sides = {{"a", {0}}, {"b", {0}}}});
  const std::string plan = trial.Explained(Filter(join, Above(At(join, 1), 3)));
  EXPECT_LT(plan.find("join"), plan.find("(double)")) << plan;
  EXPECT_LT(plan.find("(double)"), plan.find("filter")) << plan;
  EXPECT_LT(plan.find("filter"), plan.find("(int)")) << plan;
}

TEST(Filter, MovesPastAJoinThatReportsItsCounts) {
  Trial trial(0);
  const NodePtr left = Load({{"a", "1", "x"}, {"b", "7", "y"}, {"c", "8", "z"}});
  const NodePtr join = Join({left, Load({{"a", "0", "p"}, {"b", "0", "q"}})},
                            {.sides = {{"l", {0}}, {"r", {0}}}, .report = 3});
  const Output output{Filter(join, Above(At(join, 1), 5)), RefTo(std::make_shared<Collector>())};
  TestJob test(trial.settings);
  test.job.Run({&output, 1});
  EXPECT_EQ(test.job.sink(output.sink).rows_written(), 1U);
  EXPECT_TRUE(test.job.join(3).Report().inputs == (std::vector<JoinCounts>{{1, 1}, {1, 1}}));
}

TEST(Filter, OnBothSidesOfAnInnerJoinBecomesItsResidualCondition) {
  ForSeeds(30, [](Trial& trial) {
    const NodePtr join = Join({Load(trial.RandomRows(60)), Load(trial.RandomRows(60))},
                              {.sides = {{"a", {0}}, {"b", {0}}}, .strategy = JoinStrategy::kHash});
    const NodePtr plan = Filter(join, Compare(Comparison::kGreater, At(join, 1), At(join, 4)));
    EXPECT_NE(trial.Explained(plan).find("join on c0 = c0 where"), std::string::npos);
    const auto keep = [](const Row& row) { return row[4] && IsAbove(row[1], std::stoi(*row[4])); };
    EXPECT_EQ(Sorted(trial.Run(plan)), Sorted(Where(trial.Run(join), keep)));
  });
}

TEST(Limit, OfMoreRowsThanTheHeapHoldsStillThinsOutASort) {
  Trial trial(0);
  Rows rows;
  for (int i = 0; i < 150'000; ++i) rows.push_back({std::to_string(trial.random() % 1'000'000)});
  const NodePtr sorted = Sort(ScanOf(test::TableOf(1, rows)), {{0, Type::kBytes}});
  Settings settings = test::RoomySettings();
  settings.threads = 1;
  settings.operator_bytes = 256 * kKiB;
  const auto spilled_bytes = [&](const NodePtr& plan, size_t count) {
    const auto collector = std::make_shared<Collector>();
    const Output output{plan, RefTo(collector)};
    TestJob test(settings);
    test.job.Run({&output, 1});
    EXPECT_TRUE(collector->rows == First(Sorted(rows), count));
    return test.job.context().spill().written_bytes();
  };
  EXPECT_LT(spilled_bytes(Limit(sorted, 10'007), 10'007), spilled_bytes(sorted, rows.size()) / 2);
}

TEST(Assert, SeesTheRowsThatALaterFilterDrops) {
  Trial trial(0);
  const NodePtr loaded = Load({{"a", "1", "x"}, {"b", "7", "y"}});
  const auto plan = [&](int32_t least) {
    return Filter(Assert(loaded, Above(At(loaded, 1), least), "too small", "", ""), Above(At(loaded, 1), 5));
  };
  EXPECT_EQ(trial.Run(plan(0)), (Rows{{"b", "7", "y"}}));
  EXPECT_EQ(FailureOf(trial, plan(1)), "assertion violated: too small");
}

TEST(Project, PassesUntouchedColumnsThrough) {
  Trial trial(0);
  const auto scans_for = [&](FunctionRef<Exprs(const NodePtr&)> exprs) {
    const auto table = std::make_shared<WatchedTable>(Rows(), true);
    const NodePtr scan = ScanOf(table);
    const NodePtr kept = Limit(Filter(scan, Above(At(scan, 1), 0)), 5);
    const Output output{Project(kept, exprs(kept)), RefTo(std::make_shared<Collector>(Dialect()))};
    TestJob(trial.settings).job.Run({&output, 1});
    return table->scans.at(0);
  };
  EXPECT_EQ(
      scans_for([](const NodePtr& in) { return Exprs{Cast(At(in, 0), Type::kText), At(in, 1), At(in, 2)}; }),
      "[0+3][1]");
  EXPECT_EQ(scans_for([](const NodePtr& in) { return Exprs{At(in, 0), Number(7), At(in, 1), At(in, 2)}; }),
            "[0+1][1+2][1]");
  EXPECT_EQ(scans_for([](const NodePtr& in) { return Exprs{At(in, 2), At(in, 2)}; }), "[1][2]");
}

TEST(Cross, PairsEveryRow) {
  ForSeeds(40, [](Trial& trial) {
    const Rows a = trial.RandomRows(40);
    const Rows b = trial.RandomRows(40);
    const NodePtr cross = Cross({Load(a), Load(b)});
    Rows pairs;
    for (const Row& left : a) {
      for (const Row& right : b) pairs.push_back(Joined(left, right));
    }
    EXPECT_EQ(Sorted(trial.Run(Filter(cross, Above(At(cross, 4), 4)))),
              Sorted(Where(pairs, [](const Row& row) { return IsAbove(row[4], 4); })));
    EXPECT_EQ(trial.Run(Project(cross, {Number(1)})), Rows(pairs.size(), {"1"}));
  });
}

TEST(Distinct, KeepsOneOfEachRow) {
  ForSeeds(60, [](Trial& trial) {
    const Rows rows = trial.RandomRows(400);
    const NodePtr loaded = Load(rows);
    Rows expected;
    for (const Row& row : Sorted(rows)) {
      if (expected.empty() || expected.back() != Row{row[0], row[1]}) expected.push_back({row[0], row[1]});
    }
    EXPECT_EQ(trial.Run(Distinct(Project(loaded, {At(loaded, 0), At(loaded, 1)}))), expected);
  });
}

TEST(Rank, NumbersRowsWithAndWithoutGaps) {
  ForSeeds(40, [](Trial& trial) {
    Rows rows = trial.RandomRows();
    const NodePtr loaded = Load(rows);
    Rows numbered;
    for (const Row& row : rows) numbered.push_back(Joined({std::to_string(numbered.size() + 1)}, row));
    EXPECT_EQ(trial.Run(Rank(loaded, "n", {}, false)), numbered);

    std::ranges::stable_sort(rows, std::greater(), [](const Row& row) { return row[0]; });
    for (const bool dense : {false, true}) {
      Rows ranked;
      for (size_t i = 0, rank = 0; i < rows.size(); ++i) {
        if (i == 0 || rows[i][0] != rows[i - 1][0]) rank = dense ? rank + 1 : i + 1;
        ranked.push_back(Joined({std::to_string(rank)}, rows[i]));
      }
      EXPECT_EQ(trial.Run(Rank(loaded, "n", {{0, Type::kBytes, true}}, dense)), ranked);
    }
  });
}

TEST(ExpandSubtotals, RepeatsEachRowForEverySubtotal) {
  Trial trial(0);
  const NodePtr loaded = Load({{std::nullopt, "1", "x"}});
  const ExprPtr key = Cast(At(loaded, 0), Type::kText);
  const auto dimensions = [&](const std::vector<CubeClause>& clauses) {
    Rows rows = trial.Run(ExpandSubtotals(loaded, clauses));
    for (Row& row : rows) row.resize(row.size() - 3);
    return BagText(rows);
  };
  EXPECT_EQ(dimensions({{{key, At(loaded, 1)}}}), "{(unknown,1),(unknown,),(,1),(,)}");
  EXPECT_EQ(dimensions({{{key, At(loaded, 1)}, true}, {{At(loaded, 2)}}}),
            "{(unknown,1,x),(unknown,1,),(unknown,,x),(unknown,,),(,,x),(,,)}");
  EXPECT_THROW(ExpandSubtotals(loaded, {{Exprs(13, key)}}), Error);
}

TEST(Scalar, IsTheOneRowOrNullOrAnError) {
  Trial trial(0);
  const Rows rows = {{"a", "1", "x"}, {"b", "2", "y"}, {"c", "3", "z"}};
  const NodePtr loaded = Load(rows);
  const auto scalar = [&](uint32_t above, uint32_t column) {
    return ScalarValue({above, column}, "last", loaded->schema()[column]);
  };
  const auto with_scalars = [&](NodePtr plan, std::initializer_list<uint32_t> numbers) {
    for (const uint32_t above : numbers)
      plan = WithScalar(plan, Filter(loaded, Above(At(loaded, 1), static_cast<int32_t>(above))),
                        {above, "last"});
    return plan;
  };
  EXPECT_EQ(
      trial.Run(with_scalars(Project(Limit(loaded, Calculate(Arithmetic::kSubtract, scalar(2, 1), Number(1))),
                                     {At(loaded, 0), scalar(2, 2), scalar(3, 2)}),
                             {2, 3})),
      (Rows{{"a", "z", std::nullopt}, {"b", "z", std::nullopt}}));
  EXPECT_EQ(FailureOf(trial, with_scalars(Project(loaded, {scalar(1, 0)}), {1})),
            "'last' is used as a scalar, but has more than one row");
}

TEST(Sharing, ReadsAPipeOnceForJustTheColumnsNeeded) {
  ForSeeds(40, [](Trial& trial) {
    const Rows rows = trial.RandomRows();
    const bool repeatable = trial.random() % 2 == 0;
    provisions.tasks = 0;  // The test counts scans.
    const auto table = std::make_shared<WatchedTable>(rows, repeatable);
    const NodePtr scan = ScanOf(table);
    const auto texts = std::make_shared<Collector>();
    const auto numbers = std::make_shared<Collector>();
    const std::array outputs = {Output{Project(scan, {At(scan, 2)}), RefTo(texts)},
                                Output{Project(scan, {At(scan, 1)}), RefTo(numbers)}};
    TestJob(trial.settings).job.Run(outputs);

    using Scans = std::vector<std::string>;
    EXPECT_EQ(table->scans, repeatable ? (Scans{"[2]", "[1]"}) : Scans{"[1][2]"});
    Rows expected_texts;
    Rows expected_numbers;
    for (const Row& row : rows) {
      expected_texts.push_back({row[2]});
      expected_numbers.push_back({row[1]});
    }
    EXPECT_EQ(texts->rows, expected_texts);
    EXPECT_EQ(numbers->rows, expected_numbers);
  });
}

TEST(Sharing, ALadderOfSharedNodesTakesLinearTime) {
  Trial trial(0);
  const Rows rows = {{"a", "1", "x"}};
  NodePtr plan = Load(rows);
  for (int rung = 0; rung < 100; ++rung) plan = Distinct(Union({plan, plan}));
  EXPECT_EQ(trial.Run(plan), rows);
}

TEST(Sharing, RefusesAChainThatIsTooLong) {
  Trial trial(0);
  NodePtr plan = Load({{"a", "1", "x"}});
  for (size_t depth = 2; depth < kDeepestPlan; ++depth) plan = Limit(plan, 1);
  EXPECT_EQ(trial.Run(plan).size(), 1U);
  EXPECT_NE(FailureOf(trial, Limit(plan, 1)).find("a chain of 2,000 operators"), std::string::npos);
}

}  // namespace
}  // namespace tenon::plan
