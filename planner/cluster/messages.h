#pragma once

// What the coordinator and its tasks tell each other. Only processes of one build read these bytes.

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "exec/exchange/summaries.h"
#include "planner/cluster/fragment.h"
#include "planner/cluster/part_folder.h"

namespace tenon::plan::cluster {

// All that the tasks of one fragment need.
struct Program {
  Fragment fragment;
  bool survey = false;
  uint32_t first_task = 0;  // their place in the step

  Settings settings;
  std::string working_folder;
  std::string store_folder;

  // The job's scalars so far, each as its tokens (portable_value.h); and by its number, each task's offset.
  std::map<std::pair<uint32_t, uint32_t>, std::vector<std::string>> scalars = {};
  std::map<uint32_t, std::vector<int64_t>> offsets = {};
};

// What a task has done.
struct TaskReport {
  // The members that suit the kind of output are set.
  struct OfOutput {
    uint64_t rows = 0;
    StagedFiles files;
    KeySample sample;
    Schema declared;
    std::string bitmap;
    KeyCounts key_counts;
  };

  uint32_t task = 0;  // its place in the step
  std::map<uint32_t, OfOutput> outputs;
  std::vector<JoinReport> joins;
  DiffCounts diff;
  std::vector<Warnings::Entry> warnings;
  uint64_t spilled_bytes = 0;
  uint64_t peak_memory_bytes = 0;
};

std::string WriteProgram(const Program& program);
Program ReadProgram(std::string_view bytes);

std::string WriteReport(const TaskReport& report);
TaskReport ReadReport(std::string_view bytes);

// The second throws, in another process, the error that the first was given.
std::string WriteFailure(const Error& error);
[[noreturn]] void ThrowFailure(std::string_view bytes);

}  // namespace tenon::plan::cluster
