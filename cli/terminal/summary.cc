#include "cli/terminal/summary.h"

#include <fmt/core.h>

#include <cmath>
#include <fstream>

#include "cli/flags/invocation.h"
#include "storage/base/words.h"

namespace tenon::cli {

uint64_t PeakMemoryBytes() {
  // Not getrusage: its figure starts from the size of whichever process forked this one.
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  uint64_t kib = 0;
  status >> kib;
  return kib * kKiB;
}

double Stopwatch::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

Cost Stopwatch::CostOf(Context& context) const {
  return {seconds(), PeakMemoryBytes(), context.spill().written_bytes()};
}

Cost Stopwatch::CostOf(plan::Job& job) const {
  const plan::TaskCosts& tasks = job.task_costs();
  if (tasks.tasks == 0) return CostOf(job.context());
  // Tasks that ran in this process have no peak of their own.
  const uint64_t peak_bytes = tasks.peak_memory_bytes != 0 ? tasks.peak_memory_bytes : PeakMemoryBytes();
  return {seconds(), peak_bytes, tasks.spilled_bytes, tasks.tasks};
}

std::string FormatSeconds(double seconds) {
  if (seconds < 1) return fmt::format("{:.2f} s", seconds);
  if (seconds < 59.95) return fmt::format("{:.1f} s", seconds);
  const int64_t whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

void PrintSummary(Context& context, std::string_view outcome, const Cost& cost) {
  std::string text;
  for (const Warnings::Entry& entry : context.warnings().Entries()) {
    constexpr std::string_view kPlural = "(s)";
    std::string event = entry.event;
    if (const size_t at = event.find(kPlural); at != std::string::npos)
      event.replace(at, kPlural.size(), entry.count == 1 ? "" : "s");
    text += fmt::format("{}: {} {}", Printable(entry.subject), FormatCount(entry.count), event);
    if (!entry.example.empty()) text += fmt::format(" (first: {})", Printable(entry.example));
    text += '\n';
  }
  text += fmt::format("{} in {}; peak memory {}{}, {} spilled\n", outcome, FormatSeconds(cost.seconds),
                      FormatBytes(cost.peak_memory_bytes),
                      cost.tasks == 0 ? "" : " in the largest of " + FormatCount(cost.tasks, "task"),
                      cost.spilled_bytes == 0 ? "nothing" : FormatBytes(cost.spilled_bytes));
  PrintMessage(text);
}

std::string RowsWritten(const Sink& sink, std::string_view noun) {
  return fmt::format("{} written to {}", FormatCount(sink.rows_written(), noun), Printable(sink.name()));
}

}  // namespace tenon::cli
