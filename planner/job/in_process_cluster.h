#pragma once

#include <functional>
#include <memory>

#include "planner/cluster/cluster.h"
#include "planner/logical/specs.h"

namespace tenon::plan {

struct InProcessOptions {
  std::optional<uint32_t> tasks;
  std::string temp_folder;

  // For tests: the tables that are Provided; and whether to run each task twice, and fail unless both runs
  // send the same frames.
  std::function<TablePtr(const Provided&)> provide = nullptr;
  bool repeats_tasks = false;
};

// Runs the tasks one after another in this process, from the same bytes that Spark would be given. Each
// partition is a temporary file.
std::unique_ptr<cluster::Cluster> MakeInProcessCluster(InProcessOptions options);

}  // namespace tenon::plan
