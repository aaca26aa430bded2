#pragma once

#include <map>
#include <memory>
#include <stop_token>
#include <vector>

#include "planner/cluster/cluster.h"
#include "planner/cluster/messages.h"
#include "planner/job/job.h"
#include "planner/job/job_catalog.h"
#include "planner/job/run_stage.h"

namespace tenon::plan {

// Runs the stages of a physical plan on a cluster, a step at a time, and adds up what the tasks report. To
// its job, a stage then looks as if it had run here: it has filled the same monitors, warnings and sinks.
class Coordinator {
 public:
  // The objects of the job, which must outlive the coordinator.
  struct Owner {
    cluster::Cluster& cluster;
    Context& context;
    JobCatalog& catalog;
    const RelationStore& store;
    std::stop_token stop;
    DiffCounts& diff_counts;
    TaskCosts& costs;
  };

  // Gives the catalog a PartFolder for each output that tasks will write. `plan` must outlive the
  // coordinator.
  Coordinator(Owner owner, const physical::Plan& plan);

  // The stages must run in order. Returns the sinks that it has finished.
  std::vector<SinkPtr> RunStage(uint32_t stage, const JoinMonitors& monitors);

 private:
  // What the tasks of a step have reported of a broadcast input of a join.
  struct BroadcastCounts {
    JoinCounts counts;
    std::string unmatched;  // a bitmap
  };

  // What is kept of a survey, for each of its tasks.
  struct Survey {
    std::vector<KeySample> samples;
    std::vector<uint64_t> totals;
    std::map<uint32_t, Schema> declared = {};  // for all the tasks, by the numbers of the outputs
  };

  void RunStep(uint32_t number, const JoinMonitors& monitors, std::vector<SinkPtr>& finished);
  void OpenOutputs(cluster::Step& step);
  cluster::StepRequest RequestFor(uint32_t number) const;
  std::vector<int64_t> OffsetsOf(const cluster::Offset& offset, uint32_t tasks) const;
  void Take(uint32_t number, cluster::TaskReport report, const JoinMonitors& monitors);
  void CountBroadcastRows(const JoinMonitors& monitors);
  void FinishOutputs(const cluster::Step& step, const ReceivedBlocks& blocks, std::vector<SinkPtr>& finished);
  const SinkPtr& SinkAt(uint32_t number) { return owner_.catalog.Open(plan_.sinks[number]); }

  Owner owner_;
  const physical::Plan& plan_;
  std::vector<cluster::Step> steps_;
  Settings task_settings_;
  std::map<uint32_t, Survey> surveys_;  // by their steps
  std::map<cluster::JoinInput, BroadcastCounts> broadcasts_;
};

}  // namespace tenon::plan
