#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <exception>
#include <new>
#include <optional>

#include "cli/flags/command_help.h"
#include "cli/flags/command_line.h"
#include "cli/flags/output_flags.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/data/buffer.h"
#include "storage/data/memory_guard.h"
#include "storage/fs/file_system.h"
#include "storage/fs/paths.h"
#include "storage/fs/transfers.h"

namespace tenon::cli {
namespace {

// A closed standard stream's number would go to the next file opened, and messages would then land in data.
// What holds its place fails on use, as the closed stream would have.
void HoldStandardStreams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

// A reader of the store keeps every table file open.
void RaiseOpenFileLimit() {
  if (rlimit limit{}; ::getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &limit);
  }
}

// A refused allocation may be in a destructor, or on a thread that catches nothing. Nothing that tenon writes
// depends on unwinding, so the process can still end as a failed job does.
void ReportUncaughtRefusals() {
  static const std::terminate_handler kUsual = std::set_terminate([] {
    if (!AllocationWasRefused()) kUsual();
    const RefusalPause pause;
    PrintMessage(MemoryLimitError::ToError().Report());
    std::_Exit(kFailure);
  });
}

// Only the reader of the result may end a job early. If another does, status 0 would hide a missing file.
void RequireResultWasPiped(const Command& command, const Invocation& call) {
  const std::string path = command.destination != nullptr ? command.destination(call) : OutputPath(call);
  if (path == "-" || FileKindAt(path) == FileInfo::Kind::kPipe) return;
  throw Error("the reader of another output went away, so '{}' was not written", Printable(path))
      .Help("send that output to a file, or to a command that reads all of it");
}

// Taken as a local path, a URL would make a folder with a name such as "s3:".
void RequireLocalFolders(const Invocation& call) {
  for (const std::string& folder : {call.store(), call.settings().temp_folder}) {
    if (SchemeOf(folder).empty()) continue;
    throw Error("the store and the folder for spilling must be on this machine, and '{}' is not",
                InputName(folder))
        .Help("give --store and --temp-dir local folders");
  }
}

int Run(std::vector<std::string> words, std::optional<Interrupts>& interrupts) {
  auto [command, arguments] = ParseCommandLine(std::move(words));
  if (arguments.Has("--version")) {
    PrintOut(VersionLine());
    return 0;
  }
  if (arguments.Has("--help")) {
    PrintOut(command == nullptr ? ProgramHelp() : CommandHelp(*command));
    return 0;
  }
  const bool shell = command->is_shell != nullptr && command->is_shell(arguments);
  interrupts.emplace(shell ? Interrupts::CtrlC::kEndsStatement : Interrupts::CtrlC::kEndsProcess);
  const Invocation call(std::move(arguments), *interrupts);
  RequireLocalFolders(call);
  LimitResidentMemory(call.settings().memory_bytes, call.settings().threads);
  ConfigureTransfers(call.settings().memory_bytes, call.settings().temp_folder);
  try {
    return command->run(call);
  } catch (const OutputClosed&) {
    RequireResultWasPiped(*command, call);
    throw;
  }
}

int Fail(const Error& error) {
  PrintMessage(error.Report());
  return kFailure;
}

int RunAndReport(std::vector<std::string> words, std::optional<Interrupts>& interrupts) {
  try {
    return Run(std::move(words), interrupts);
  } catch (const OutputClosed&) {
    return 0;
  } catch (const Cancelled&) {
    return kFailure;
  } catch (const Error& error) {
    return Fail(error);
  } catch (const MemoryLimitError&) {
    return Fail(MemoryLimitError::ToError());
  } catch (const std::bad_alloc&) {
    return Fail(Error("the system refused more memory").Help("set --memory below what the system allows"));
  } catch (const std::exception& error) {  // a library's, such as a thread that could not start
    return Fail(Error("{}", Printable(error.what(), 1000)));
  }
}

}  // namespace
}  // namespace tenon::cli

int main(int count, char** words) {
  tenon::TuneAllocator();
  tenon::cli::ReportUncaughtRefusals();
  tenon::cli::HoldStandardStreams();
  tenon::cli::RaiseOpenFileLimit();
  std::optional<tenon::Interrupts> interrupts;
  const int status = tenon::cli::RunAndReport({words + 1, words + count}, interrupts);
  if (interrupts) interrupts->DieIfSignalled();
  // A request that is no longer wanted may still be under way, in a library that exit would tear down.
  if (tenon::TransferBytes() > 0) std::quick_exit(status);
  return status;
}
