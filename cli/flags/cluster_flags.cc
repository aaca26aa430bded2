#include "cli/flags/cluster_flags.h"

#include "planner/cluster/spark.h"
#include "planner/job/in_process_cluster.h"
#include "storage/base/error.h"

namespace tenon::cli {
namespace {

constexpr std::string_view kInProcess = "in-process";
constexpr uint64_t kMostTasksAsked = 100'000;

void CheckClusterFlags(const Invocation& call, const std::string& master) {
  if (master.empty())
    throw Error("--cluster needs Spark's master").Help("give yarn, spark://HOST:PORT or the like");
  if (call.Count("--threads", 1).value_or(1) > 1) {
    throw Error("--threads cannot be used with --cluster, where each task has one thread")
        .Help("set the cores with --spark-conf spark.executor.cores=N");
  }
  if (call.Text("--memory").value_or("").ends_with('%'))
    throw Error("with --cluster, --memory limits each task, and cannot be a share of this machine")
        .Help("give a size: 1G");
  // A setting may be a secret, so no message shows one.
  for (const std::string& setting : call.Values("--spark-conf")) {
    if (setting.find('=') == std::string::npos)
      throw Error("--spark-conf takes NAME=VALUE").Help("write it as spark.executor.cores=8");
    if (setting == "spark.submit.deployMode=cluster")
      throw Error("Spark's driver must run on this machine").Help("leave spark.submit.deployMode out");
  }
}

}  // namespace

FlagGroup ClusterFlags() {
  return {"On a cluster",
          {{"--cluster", "MASTER", "Run on Apache Spark; -o names a folder, and --memory limits each task"},
           {"--spark-conf", "NAME=VALUE", "Pass a setting to Spark", {}, true, Flag::Listing::kManual},
           {"--tasks",
            "N",
            "Tasks in each stage (default: one for each 128 MiB)",
            {},
            false,
            Flag::Listing::kManual}}};
}

std::unique_ptr<plan::cluster::Cluster> OpenCluster(const Invocation& call) {
  if (!call.Takes("--cluster")) return nullptr;
  const std::optional<std::string> master = call.Text("--cluster");
  if (!master) {
    for (const std::string_view flag : {"--spark-conf", "--tasks"}) {
      if (call.Has(flag)) throw Error("{} is for a job on a cluster", flag).Help("add --cluster MASTER");
    }
    return nullptr;
  }
  CheckClusterFlags(call, *master);
  const std::optional<uint32_t> tasks = call.Count("--tasks", 1, kMostTasksAsked);
  const Settings& settings = call.settings();
  if (master == kInProcess) return plan::MakeInProcessCluster({tasks, settings.temp_folder});
  return plan::cluster::MakeSparkCluster(
      {*master, call.Values("--spark-conf"), settings.memory_bytes, settings.temp_folder, tasks});
}

}  // namespace tenon::cli
