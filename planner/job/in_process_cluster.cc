#include "planner/job/in_process_cluster.h"

#include <ranges>

#include "planner/job/task.h"
#include "storage/base/hash.h"

namespace tenon::plan {
namespace {

class InProcessCluster final : public cluster::Cluster {
 public:
  explicit InProcessCluster(InProcessOptions options)
      : Cluster(options.tasks), options_(std::move(options)) {}

  // The tasks run from the last to the first, since nothing may count on their order.
  void Run(const cluster::StepRequest& request, const std::stop_token& stop,
           const FrameCallback& receive) override {
    exchanges_.resize(request.step);
    std::vector<File>& partitions = exchanges_.emplace_back();
    while (partitions.size() < request.partitions)
      partitions.push_back(File::Anonymous(options_.temp_folder));
    const auto deliver = [&](std::string_view frame) {
      DestinationOf(frame) < 0 ? receive(frame) : partitions[DestinationOf(frame)].Write(frame);
    };
    for (const auto& set : std::views::reverse(request.sets)) {
      for (uint32_t index = set.tasks; index-- > 0;) {
        const Attempt kept = RunAttempt(set, index, stop, deliver);
        if (options_.repeats_tasks)
          TENON_CHECK(RunAttempt(set, index, stop, [](std::string_view /*frame*/) {}).digest == kept.digest);
        receive(MakeFrame(kTaskReport, cluster::WriteReport(kept.report)));
      }
    }
  }

 private:
  struct Attempt {
    cluster::TaskReport report;
    uint64_t digest = 0;  // of its frames
  };

  Attempt RunAttempt(const cluster::StepRequest::TaskSet& set, uint32_t index, const std::stop_token& stop,
                     const FrameCallback& deliver) const {
    std::vector<const File*> received;
    for (const cluster::StepRequest::Read& read : set.reads)
      received.push_back(&exchanges_[read.step][read.first_partition + (read.broadcast ? 0 : index)]);
    Attempt attempt;
    const auto send = [&](std::string_view frame) {
      if (options_.repeats_tasks) attempt.digest = HashBytes(frame, attempt.digest);
      deliver(frame);
    };
    attempt.report = RunTask(cluster::ReadProgram(set.program), index,
                             {received, send, options_.temp_folder, stop, options_.provide});
    return attempt;
  }

  InProcessOptions options_;
  std::vector<std::vector<File>> exchanges_;  // by step and partition
};

}  // namespace

std::unique_ptr<cluster::Cluster> MakeInProcessCluster(InProcessOptions options) {
  return std::make_unique<InProcessCluster>(std::move(options));
}

}  // namespace tenon::plan
