#pragma once

#include <functional>
#include <stop_token>
#include <string>
#include <string_view>

#include "planner/job/job.h"
#include "storage/base/error.h"
#include "storage/base/function_ref.h"

namespace tenon::pig {

// What a script needs of the program around it.
struct Host {
  enum class Purpose : uint8_t { kStore, kDump, kExplain };

  // Calls `work` with a new job that has `time_zone` in its settings. `work` returns what to say of the job,
  // if anything.
  std::function<void(Purpose purpose, const std::string& time_zone,
                     FunctionRef<std::string(plan::Job&)> work)>
      run;

  std::function<void(std::string_view)> print;  // on standard output
  std::function<void(const Error&)> report;     // a failure that others follow

  // A token that Ctrl-C sets, for a command that runs outside any job.
  std::function<std::stop_token()> arm;

  // The user's choices, from which each job's settings start.
  Settings settings;
};

}  // namespace tenon::pig
