// The process that Spark's executors start for each task. It prints frames (exec/exchange/frame.h).

#include "planner/job/task.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <deque>
#include <tuple>

#include "cli/flags/command.h"
#include "cli/terminal/summary.h"
#include "storage/base/words.h"
#include "storage/data/memory_guard.h"

namespace tenon::cli {
namespace {

// Spark holds these rows in the heaps of an executor and of the driver.
constexpr size_t kMostCollectedBytes = 64 * kMiB;

plan::cluster::Program ReadProgramAt(const std::string& path) {
  const File file = File::Open(path, O_RDONLY);
  std::string bytes(file.RegularSize().value_or(0), '\0');
  bytes.resize(file.ReadAt(0, bytes));
  return plan::cluster::ReadProgram(bytes);
}

plan::cluster::TaskReport RunOwnTask(const Invocation& call, const File& out) {
  plan::cluster::Program program = ReadProgramAt(call.operands()[0]);
  std::deque<File> files;
  std::vector<const File*> received;
  for (const std::string& path : std::span(call.operands()).subspan(1))
    received.push_back(&files.emplace_back(File::Open(path, O_RDONLY)));
  // A node that lacks the folder can still serve a job that names no relative path.
  std::ignore = ::chdir(program.working_folder.c_str());

  size_t collected_bytes = 0;
  const auto send = [&](std::string_view frame) {
    if (DestinationOf(frame) == kToCoordinator && (collected_bytes += frame.size()) > kMostCollectedBytes) {
      throw Error("a task has over {} of rows to print or to set aside, which is too much to send back",
                  FormatBytes(kMostCollectedBytes))
          .Help("write the result to a folder, or raise --tasks");
    }
    out.Write(frame);
  };
  const auto index = static_cast<uint32_t>(call.Count("--index", 0, UINT32_MAX).value_or(0));
  plan::cluster::TaskReport report =
      plan::RunTask(std::move(program), index, {received, send, call.settings().temp_folder, call.Arm()});
  report.peak_memory_bytes = PeakMemoryBytes();
  return report;
}

int RunTaskCommand(const Invocation& call) {
  ::prctl(PR_SET_PDEATHSIG, SIGTERM);  // Nobody wants the rows of an executor that has died.
  const File out = File::Duplicate(STDOUT_FILENO, "standard output", "write to");
  out.EnlargePipe();
  try {
    out.Write(MakeFrame(kTaskReport, plan::cluster::WriteReport(RunOwnTask(call, out))));
    return 0;
  } catch (const Error& error) {
    out.Write(MakeFrame(kTaskFailure, plan::cluster::WriteFailure(error)));
    throw;
  } catch (const MemoryLimitError&) {
    out.Write(MakeFrame(kTaskFailure, plan::cluster::WriteFailure(MemoryLimitError::ToError())));
    throw;
  }
}

Command TaskCommand() {
  return {.name = "cluster-task",
          .section = Section::kHidden,
          .summary = "Run one task of a job on a cluster",
          .operands = {{.name = "PROGRAM", .help = "The file that describes the task's fragment"},
                       {.name = "BLOCKS",
                        .help = "A file for each exchange that it reads",
                        .optional = true,
                        .repeats = true}},
          .groups = {{"Task", {{"--index", "N", "Which of the fragment's tasks to run"}}}},
          .run = RunTaskCommand};
}

const Registration kTask(TaskCommand);

}  // namespace
}  // namespace tenon::cli
