#pragma once

// The summaries of join and diff as JSON, for --stats.

#include <string>

#include "cli/summary.h"
#include "planner/jobs/diff_job.h"
#include "planner/jobs/join_job.h"

namespace tenon::cli {

std::string JoinStats(Context& context, const plan::JoinRequest& request, const plan::JoinOutcome& outcome,
                      const Target& target, const Cost& cost);

std::string DiffStats(Context& context, const plan::DiffOutcome& outcome, const Target& target,
                      const Cost& cost);

}  // namespace tenon::cli
