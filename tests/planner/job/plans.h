#pragma once

// Random relations, and the means to run plans over them.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "exec/expr/operators.h"
#include "exec/functions/functions.h"
#include "planner/job/in_process_cluster.h"
#include "planner/job/job.h"
#include "planner/logical/builders.h"
#include "planner/logical/specs.h"
#include "planner/logical/subtotals.h"
#include "storage/text/pig_text.h"
#include "tests/support/rows.h"

namespace tenon::plan {

using test::Between;
using test::Cell;
using test::Row;
using test::Rows;

// Keeps the rows that it is given, in their order, with each cell as Pig prints it.
class Collector final : public Sink {
 public:
  explicit Collector(std::optional<Dialect> dialect = {}) : dialect_(dialect) {}

  std::string name() const override { return "collector"; }
  std::optional<Dialect> pass_through_dialect() const override { return dialect_; }
  void Commit() override {}
  uint64_t rows_written() const override { return rows.size(); }

  size_t BufferBytes(const Settings& /*settings*/) const override { return 0; }
  void Open(Context& /*context*/, const SinkInput& input) override { schema = input.schema; }

  void Consume(Worker& worker, const Batch& batch) override {
    const std::lock_guard lock(mutex_);
    EXPECT_GT(batch.rows, 0U);
    for (size_t i = 0; i < batch.rows; ++i) {
      Row& row = morsels_[worker.morsel()].emplace_back();
      for (const Value* column : batch.columns)
        row.push_back(column[i].is_null() ? Cell() : PigText(column[i]));
    }
  }

  void Finish() override {
    for (const auto& [morsel, part] : morsels_) rows.insert(rows.end(), part.begin(), part.end());
  }

  Schema schema;
  Rows rows;

 private:
  std::optional<Dialect> dialect_;
  std::mutex mutex_;
  std::map<uint64_t, Rows> morsels_;
};

// The tables and sinks in memory that the plans of the current test name.
struct Provisions {
  std::vector<std::pair<TableRef, TablePtr>> tables;
  std::vector<std::pair<SinkRef, SinkPtr>> sinks;
  uint32_t tasks = 0;  // If it is not 0, jobs are cut into fragments of so many tasks, and each runs twice.
};
inline Provisions
    provisions;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables): tests run one at a time

inline NodePtr ScanOf(const TablePtr& table) {
  const Provided spec{static_cast<uint32_t>(provisions.tables.size())};
  return Scan(provisions.tables.emplace_back(NewTable(spec), table).first, table->schema());
}

inline SinkRef RefTo(const SinkPtr& sink) {
  return provisions.sinks.emplace_back(NewSink(Provided{}), sink).first;
}

inline std::unique_ptr<cluster::Cluster> ClusterFor(const Settings& settings) {
  if (provisions.tasks == 0) return nullptr;
  const auto provide = [](const Provided& table) { return provisions.tables[table.number].second; };
  return MakeInProcessCluster({provisions.tasks, settings.temp_folder, provide, /*repeats_tasks=*/true});
}

// A job that is given all the provisions so far.
struct TestJob {
  explicit TestJob(const Settings& settings)
      : cluster(ClusterFor(settings)), job(settings, unused_store, {}, cluster.get()) {
    for (const auto& [ref, table] : provisions.tables) job.Provide(ref, table);
    for (const auto& [ref, sink] : provisions.sinks) job.Provide(ref, sink);
  }

  RelationStore unused_store{""};
  std::unique_ptr<cluster::Cluster> cluster;
  Job job;
};

// One seed's random numbers and settings.
struct Trial {
  explicit Trial(uint64_t seed) : random(seed), settings(test::RandomSettings(random)) {
    provisions = {};
    settings.reload_plan = seed % 2;
  }

  // A key that repeats, a small number, and a text that no other row has. The first two may be null.
  Rows RandomRows(size_t most = 200) {
    Rows rows(Between(random, 0, random() % 8 == 0 ? 2 : most));
    const size_t keys = Between(random, 1, random() % 2 == 0 ? 4 : 2 * most);
    for (Row& row : rows) {
      row = {"k" + std::to_string(Between(random, 1, keys)), std::to_string(Between(random, 0, 9)),
             "t" + std::to_string(++serial) + std::string(random() % 30 == 0 ? 300 : 0, '.')};
      if (random() % 8 == 0) row[0].reset();
      if (random() % 8 == 0) row[1].reset();
    }
    return rows;
  }

  Rows Run(const NodePtr& plan) {
    const auto collector = std::make_shared<Collector>();
    const Output output{plan, RefTo(collector)};
    TestJob test(settings);
    test.job.Run({&output, 1});
    EXPECT_EQ(collector->schema, plan->schema());
    EXPECT_EQ(test.job.context().budget().used_bytes(), 0U);
    return collector->rows;
  }

  std::string Explained(const NodePtr& plan) const {
    const Output output{plan, RefTo(std::make_shared<Collector>())};
    return TestJob(settings).job.Explain({&output, 1});
  }

  std::mt19937_64 random;
  Settings settings;
  size_t serial = 0;
};

// After `count` seeds in one job, it tries a third as many in fragments.
inline void ForSeeds(uint64_t count, FunctionRef<void(Trial&)> check) {
  for (uint64_t seed = 0; seed < count + count / 3 && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Trial trial(seed);
    if (seed >= count) provisions.tasks = 2 + seed % 3;
    check(trial);
  }
  provisions = {};
}

inline ExprPtr At(const NodePtr& node, uint32_t column) { return Expr::Column(node->schema(), column); }
inline ExprPtr Number(int32_t number) { return Expr::Constant(Value::Int(number)); }
inline ExprPtr Above(const ExprPtr& value, int32_t number) {
  return Compare(Comparison::kGreater, value, Number(number));
}

// Random rows as a relation whose second column is an int.
inline NodePtr Load(const Rows& rows) {
  const NodePtr scan = ScanOf(test::TableOf(3, rows));
  return Project(scan, {At(scan, 0), Cast(At(scan, 1), Type::kInt), At(scan, 2)});
}

inline bool IsAbove(const Cell& cell, int number) { return cell && std::stoi(*cell) > number; }

inline Rows Sorted(Rows rows) {
  std::ranges::sort(rows);
  return rows;
}

template <typename Keep>
Rows Where(Rows rows, Keep keep) {
  std::erase_if(rows, [&](const Row& row) { return !keep(row); });
  return rows;
}

inline Row Joined(Row left, const Row& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

// As Pig prints a bag.
inline std::string BagText(const Rows& tuples) {
  std::string text = "{";
  for (const Row& tuple : tuples) {
    text += text.size() == 1 ? "(" : ",(";
    for (size_t i = 0; i < tuple.size(); ++i) text += (i == 0 ? "" : ",") + tuple[i].value_or("");
    text += ")";
  }
  return text + "}";
}

}  // namespace tenon::plan
