#pragma once

#include <memory>

#include "cli/flags/command.h"
#include "planner/cluster/cluster.h"

namespace tenon::cli {

FlagGroup ClusterFlags();

// The cluster that those flags name, which has not started yet. Null if there is none, or if the command does
// not take them.
std::unique_ptr<plan::cluster::Cluster> OpenCluster(const Invocation& call);

}  // namespace tenon::cli
