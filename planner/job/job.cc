#include "planner/job/job.h"

#include <algorithm>

#include "planner/cluster/cutter.h"
#include "planner/cluster/explain_steps.h"
#include "planner/job/coordinator.h"
#include "planner/job/job_catalog.h"
#include "planner/job/run_stage.h"
#include "planner/logical/traversal.h"
#include "planner/optimizer/key_seek.h"
#include "planner/optimizer/stages.h"
#include "planner/physical/explain.h"
#include "planner/physical/plan_codec.h"
#include "planner/physical/planner.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/fs/output_file.h"

namespace tenon::plan {
namespace {

bool WritesStore(const Output& output) {
  return std::holds_alternative<LoadSinkSpec>(output.sink->is) ||
         std::holds_alternative<DeleteSpec>(output.sink->is);
}

// A script may have bound a table long before the job opens it.
void CheckColumnsAsBound(const Node& node, Catalog& catalog) {
  const auto* scan = node.As<logical::Scan>();
  if (scan == nullptr) return;
  const Table& table = catalog.TableOf(scan->table);
  const auto same = [](const Field& a, const Field& b) { return a.name == b.name && a.type == b.type; };
  if (!std::ranges::equal(table.schema(), scan->fields, same)) {
    throw Error("the columns of {} have changed since it was loaded", Printable(table.name()))
        .Help("LOAD it again");
  }
}

// Sets last_stages[t] to `stage` for each table t that is scanned at or below `node`.
void NoteScans(const physical::Node& node, size_t stage, std::vector<size_t>& last_stages) {
  if (const auto* scan = std::get_if<physical::Scan>(&node.op)) last_stages[scan->table] = stage;
  for (const physical::Node& input : node.inputs) NoteScans(input, stage, last_stages);
}

// A task has one thread, so that it gives the same rows whenever it runs. It sees its input once, so the plan
// may not count on a page cache.
Settings ForTasks(Settings settings) {
  settings.threads = 1;
  settings.cache_bytes = 0;
  return settings;
}

}  // namespace

Job::Job(Settings settings, RelationStore& store, std::stop_token stop, cluster::Cluster* cluster)
    : store_(store),
      stop_(std::move(stop)),
      cluster_(cluster),
      context_(cluster != nullptr ? ForTasks(std::move(settings)) : std::move(settings), stop_),
      catalog_(std::make_unique<JobCatalog>(context_, store)) {}

Job::~Job() = default;

void Job::LockStore() {
  if (store_lock_ != nullptr) return;
  TENON_CHECK(!catalog_->has_read_store());
  store_lock_ = store_.Write();
}

TablePtr Job::Open(const TableRef& table) { return catalog_->Open(table); }
void Job::Provide(const TableRef& ref, TablePtr table) { catalog_->Provide(ref, std::move(table)); }
void Job::Provide(const SinkRef& ref, SinkPtr sink) { catalog_->Provide(ref, std::move(sink)); }
const Sink& Job::sink(const SinkRef& ref) { return catalog_->SinkOf(ref); }

OutputStream& Job::AddReport(const std::string& path) {
  return *reports_.emplace_back(std::make_unique<OutputFile>(path));
}

physical::Plan Job::Plan(std::span<const Output> outputs) {
  for (const Output& output : outputs)
    ForEachNode(output.plan, [&](const Node& node) { CheckColumnsAsBound(node, *catalog_); });
  std::vector<Output> stages = Optimize(outputs, *catalog_);
  for (Output& stage : stages) stage.plan = SeekKeys(stage.plan, *catalog_, context_);
  Reservation blocks(context_.budget());
  if (cluster_ != nullptr) blocks.Resize(BlockWriter::MemoryBytes(context_.settings()));
  return PlanPhysical(stages, *catalog_, context_);
}

std::string Job::Explain(std::span<const Output> outputs) {
  const physical::Plan plan = Plan(outputs);
  if (cluster_ == nullptr) return plan::Explain(plan, *catalog_);
  return ExplainSteps(cluster::CutIntoSteps(plan, *catalog_, context_.settings(), cluster_->tasks()), plan,
                      *catalog_);
}

void Job::Run(std::span<const Output> outputs, Commits commits) {
  if (cluster_ == nullptr && std::ranges::any_of(outputs, WritesStore)) LockStore();
  physical::Plan plan = Plan(outputs);
  if (context_.settings().reload_plan != 0) Reload(plan);
  std::optional<Coordinator> coordinator;
  if (cluster_ != nullptr)
    coordinator.emplace(
        Coordinator::Owner{*cluster_, context_, *catalog_, store_, stop_, *diff_counts_, task_costs_}, plan);
  for (const SinkRef& sink : plan.sinks) catalog_->Open(sink)->Prepare();

  std::vector<size_t> last_stages(plan.tables.size());
  for (size_t i = 0; i < plan.stages.size(); ++i) NoteScans(plan.stages[i].root, i, last_stages);
  started_ = true;
  for (uint32_t i = 0; i < plan.stages.size(); ++i) {
    RunStageAt(plan, i, coordinator ? &*coordinator : nullptr);
    for (size_t table = 0; table < plan.tables.size(); ++table) {
      if (last_stages[table] == i) catalog_->DoneWith(plan.tables[table]);
    }
    const SinkRef& written = plan.sinks[plan.stages[i].sink];
    if (std::ranges::count(outputs, written, &Output::sink) == 0) continue;
    rows_written_ += catalog_->SinkOf(written).rows_written();
    if (commits == Commits::kTogether) continue;
    std::set<std::string> unfinished_rejects;
    for (size_t table = 0; table < plan.tables.size(); ++table) {
      const std::optional<std::string> path = RejectsPathOf(*plan.tables[table]);
      if (path && last_stages[table] > i) unfinished_rejects.insert(*path);
    }
    CommitOutputs(unfinished_rejects);
    ++committed_outputs_;
  }
}

// Nothing of the original plan survives but the addresses by which the caller knows its tables and sinks.
void Job::Reload(physical::Plan& plan) {
  physical::Plan copy = ReadPlan(WritePlan(plan));
  for (size_t i = 0; i < plan.tables.size(); ++i) catalog_->Reopen(plan.tables[i], *copy.tables[i]);
  for (size_t i = 0; i < plan.sinks.size(); ++i) catalog_->Reopen(plan.sinks[i], *copy.sinks[i]);
  plan.stages = std::move(copy.stages);
}

void Job::RunStageAt(const physical::Plan& plan, uint32_t index, Coordinator* coordinator) {
  const physical::Stage& stage = plan.stages[index];
  const JoinMonitors monitors = NewMonitors(context_, stage);
  for (size_t i = 0; i < monitors.size(); ++i) {
    if (const std::optional<uint32_t> report = stage.joins[i].report) joins_[*report] = monitors[i];
  }
  const auto table_at = [&](uint32_t table) -> const Table& { return catalog_->TableOf(plan.tables[table]); };
  const auto sink_at = [&](uint32_t sink) { return catalog_->Open(plan.sinks[sink]); };
  const std::vector<SinkPtr> finished =
      coordinator != nullptr ? coordinator->RunStage(index, monitors)
                             : RunStage(stage, {context_, table_at, monitors, diff_counts_}, sink_at);
  uncommitted_.insert(uncommitted_.end(), finished.begin(), finished.end());
}

void Job::Adopt(SinkPtr sink) { uncommitted_.push_back(std::move(sink)); }

// The rejected rows come first, so that no row is left out of a result without a record of it.
void Job::CommitOutputs(const std::set<std::string>& unfinished_rejects) {
  catalog_->CommitRejects(unfinished_rejects);
  for (const SinkPtr& sink : std::exchange(uncommitted_, {})) sink->Commit();
}

// All that still needs room on the disk comes before any rows appear.
void Job::Commit() {
  for (const auto& report : reports_) report->Finish();
  CommitOutputs({});
  for (const auto& report : std::exchange(reports_, {})) report->Commit();
}

}  // namespace tenon::plan
