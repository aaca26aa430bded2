#pragma once

#include <memory>
#include <string>
#include <vector>

#include "planner/cluster/cluster.h"

namespace tenon::plan::cluster {

struct SparkOptions {
  std::string master;
  std::vector<std::string> settings;  // each NAME=VALUE
  size_t task_memory_bytes = 0;
  std::string log_folder;
  std::optional<uint32_t> tasks;
};

// Runs tasks on Apache Spark, through the driver in spark/. Spark starts with the first step, and stops when
// the cluster is destroyed or a step is cancelled.
std::unique_ptr<Cluster> MakeSparkCluster(SparkOptions options);

}  // namespace tenon::plan::cluster
