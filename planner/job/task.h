#pragma once

#include <functional>
#include <span>
#include <stop_token>

#include "planner/cluster/messages.h"

namespace tenon::plan {

// Where a task runs.
struct TaskHost {
  std::span<const File* const> received;  // the frames of each ExchangeInput, in the order of their numbers
  FrameCallback send;
  std::string temp_folder;
  std::stop_token stop = {};
  std::function<TablePtr(const Provided&)> provide = nullptr;
};

// Runs one of the tasks of `program`, on one thread. Given the same frames, every run of a task sends the
// same ones, unless it runs users' code that varies. That is what lets a cluster run a lost task again, after
// others have used part of its rows.
cluster::TaskReport RunTask(cluster::Program program, uint32_t index, const TaskHost& host);

}  // namespace tenon::plan
