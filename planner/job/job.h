#pragma once

#include <map>
#include <memory>
#include <set>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "exec/diff/diff.h"
#include "exec/join/join_monitor.h"
#include "exec/scan/table.h"
#include "planner/logical/node.h"
#include "storage/fs/stream.h"

namespace tenon {
class OutputFile;
class RelationStore;
class StoreWriter;
}  // namespace tenon

namespace tenon::plan {

class Coordinator;
class JobCatalog;

namespace cluster {
class Cluster;
}

namespace physical {
struct Plan;
}

// What the tasks of a job on a cluster have used.
struct TaskCosts {
  uint64_t tasks = 0;
  uint64_t peak_memory_bytes = 0;  // of the largest
  uint64_t spilled_bytes = 0;
};

// Runs plans, for every front end. A job owns its memory budget, its pool of workers, its settings and time
// zone, the store's writer lock, its open inputs, and the commit of all its outputs:
//
//   Job job(settings, store, stop);
//   const TablePtr table = job.Open(input);  // if binding needs to know the columns
//   job.Run({{Output{Scan(input, table->schema()), sink}}});
//   job.Commit();
//
// A job that is destroyed before Commit publishes nothing. All calls come from one thread.
class Job {
 public:
  enum class Commits : uint8_t {
    kTogether,    // Nothing is published before Commit.
    kEachOutput,  // Each output is published once it is written, so a later failure does not undo it.
  };

  // `store` must outlive the job, and so must `cluster`. If there is one, the job runs its plans there, and
  // `settings` are those of each task.
  Job(Settings settings, RelationStore& store, std::stop_token stop = {},
      cluster::Cluster* cluster = nullptr);
  ~Job();

  Context& context() { return context_; }
  const RelationStore& store() const { return store_; }

  // Waits for the store's writer lock, and keeps it until the job is destroyed. Run does this if it has to,
  // before it opens any table. A front end that calls Open for a job that will write the store must call this
  // first, so that no other writer can come between the job's read and its write.
  void LockStore();

  // The table, which is the same each time that this job opens it. It must not outlive the job, unless it is
  // a stored relation.
  TablePtr Open(const TableRef& table);

  // Makes the job use an object of the caller's for a table or a sink.
  void Provide(const TableRef& ref, TablePtr table);
  void Provide(const SinkRef& ref, SinkPtr sink);

  // Starts a file for a report on the job, which Commit publishes after the outputs.
  OutputStream& AddReport(const std::string& path);

  // Words the plan that Run would run. It takes no lock and writes nothing.
  std::string Explain(std::span<const Output> outputs);

  // Optimizes, plans and runs. The outputs are written in order, and what they share is computed once.
  void Run(std::span<const Output> outputs, Commits commits = Commits::kTogether);

  // Makes Commit publish a sink that the caller has finished itself.
  void Adopt(SinkPtr sink);

  void Commit();

  // Whether Run got as far as reading rows, and how many of its outputs have been published.
  bool started() const { return started_; }
  size_t committed_outputs() const { return committed_outputs_; }

  // The rows of all the outputs that Run has finished.
  uint64_t rows_written() const { return rows_written_; }

  // What Run has done: a sink of the plan, the join that reports under `number`, and the counts of a diff.
  const Sink& sink(const SinkRef& ref);
  JoinMonitor& join(uint32_t number) { return *joins_.at(number); }
  const DiffCounts& diff_counts() const { return *diff_counts_; }
  const TaskCosts& task_costs() const { return task_costs_; }

 private:
  physical::Plan Plan(std::span<const Output> outputs);
  void CommitOutputs(const std::set<std::string>& unfinished_rejects);
  void Reload(physical::Plan& plan);
  void RunStageAt(const physical::Plan& plan, uint32_t index, Coordinator* coordinator);

  RelationStore& store_;
  std::stop_token stop_;
  cluster::Cluster* cluster_;
  std::shared_ptr<StoreWriter> store_lock_;
  Context context_;
  std::unique_ptr<JobCatalog> catalog_;
  std::vector<SinkPtr> uncommitted_;
  std::vector<std::unique_ptr<OutputFile>> reports_;
  std::map<uint32_t, std::shared_ptr<JoinMonitor>> joins_;
  std::shared_ptr<DiffCounts> diff_counts_ = std::make_shared<DiffCounts>();
  TaskCosts task_costs_;
  bool started_ = false;
  uint64_t rows_written_ = 0;
  size_t committed_outputs_ = 0;
};

}  // namespace tenon::plan
