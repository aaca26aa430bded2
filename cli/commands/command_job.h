#pragma once

#include <string>

#include "cli/flags/cluster_flags.h"
#include "cli/flags/store_operands.h"
#include "cli/terminal/summary.h"
#include "planner/job/job.h"

namespace tenon::cli {

// The job of one command, with its store and the time that it has taken. Make it before opening the inputs.
struct CommandJob {
  explicit CommandJob(const Invocation& call)
      : store(OpenStore(call)),
        cluster(OpenCluster(call)),
        job(call.settings(), store, call.Arm(), cluster.get()) {}

  Cost cost() { return stopwatch.CostOf(job); }

  // Prints the job's warnings, and then `outcome` and the cost.
  void PrintSummary(std::string_view outcome) {
    cli::PrintSummary(job.context(), outcome, cost());
    if (cluster != nullptr) PrintMessage(cluster->Remark());
  }

  Stopwatch stopwatch;
  RelationStore store;
  std::unique_ptr<plan::cluster::Cluster> cluster;
  plan::Job job;
};

}  // namespace tenon::cli
