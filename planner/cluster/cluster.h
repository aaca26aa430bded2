#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "exec/exchange/frame.h"

namespace tenon::plan::cluster {

// A step as a scheduler sees it. The programs and the frames mean nothing to it.
struct StepRequest {
  // Task i is given the frames that step `step` sent to partition `first_partition + i`; or, for a broadcast,
  // to `first_partition`.
  struct Read {
    uint32_t step = 0;
    uint32_t first_partition = 0;
    bool broadcast = false;
  };

  struct TaskSet {
    std::string program;
    uint32_t tasks = 0;
    bool repeatable = true;  // Otherwise a second attempt may send other frames than the first.
    std::vector<Read> reads = {};
  };

  uint32_t step = 0;        // Step 0 starts a job, and frees what the job before it has left.
  uint32_t partitions = 0;  // of its exchange, if it has one
  std::vector<TaskSet> sets;
};

// Schedules tasks, and keeps the frames that they send to partitions. It may run a task more than once. It
// serves one job at a time.
class Cluster {
 public:
  // If `tasks` is set, it is the number of tasks for every step that can be divided.
  explicit Cluster(std::optional<uint32_t> tasks) : tasks_(tasks) {}
  virtual ~Cluster() = default;

  std::optional<uint32_t> tasks() const { return tasks_; }

  // Runs all tasks of a step. For each, `receive` gets the frames that one successful attempt has sent to the
  // coordinator, and then its report. Throws the Error of a task that keeps failing, or Cancelled.
  virtual void Run(const StepRequest& request, const std::stop_token& stop, const FrameCallback& receive) = 0;

  // A line for the summary, or nothing.
  virtual std::string Remark() const { return {}; }

 private:
  std::optional<uint32_t> tasks_;
};

}  // namespace tenon::plan::cluster
