#pragma once

// The part of the closing summary that all commands share.

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "exec/runtime/context.h"
#include "exec/sink/sink.h"
#include "planner/job/job.h"

namespace tenon::cli {

struct Cost {
  double seconds = 0;
  uint64_t peak_memory_bytes = 0;  // resident, of the whole process
  uint64_t spilled_bytes = 0;
  uint64_t tasks = 0;  // On a cluster, the peak is that of the largest of these.
};

uint64_t PeakMemoryBytes();

// Times a job from its own construction. Make it before opening the inputs.
class Stopwatch {
 public:
  double seconds() const;
  Cost CostOf(Context& context) const;
  Cost CostOf(plan::Job& job) const;

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

std::string FormatSeconds(double seconds);  // 0.04 s; 12.3 s; 4 min 05 s; 2 h 10 min

// Prints on standard error a line for each entry of the context's warnings, and then `outcome` and the cost:
//
//   orders.csv: 2 empty rows skipped
//   3,987 rows written to out.csv in 1.3 s; peak memory 85 MiB, 1.1 GiB spilled
void PrintSummary(Context& context, std::string_view outcome, const Cost& cost);

// "3,987 rows written to out.csv".
std::string RowsWritten(const Sink& sink, std::string_view noun = "row");

}  // namespace tenon::cli
