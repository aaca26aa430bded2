// A program that is killed cannot clean up, and the kernel's parent-death signal reaches only the first
// process of a pipeline. So each group is led by a watchdog: a shell that waits on a pipe, the lifeline, and
// kills its group when the pipe closes. Until the watchdog is reaped, no other group can take its number.

#include "storage/base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "storage/base/bytes.h"
#include "storage/base/words.h"

namespace tenon {
namespace {

constexpr int kLongestWaitMillis = 50;
constexpr size_t kKeptErrorBytes = 4 * kKiB;
constexpr size_t kShownErrorLines = 10;

struct Pipe {
  static Pipe For(const std::string& name) {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw SystemError("make a pipe for", name);
    return {File(ends[0], name), File(ends[1], name)};
  }

  File reader;
  File writer;
};

File NonBlocking(File file) {
  ::fcntl(file.descriptor(), F_SETFL, O_NONBLOCK);
  return file;
}

std::vector<std::string> EnvironmentOf(const ProcessSpec& spec) {
  std::vector<std::string> entries;
  for (char* const* entry = environ; *entry != nullptr; ++entry) entries.emplace_back(*entry);
  for (const auto& [name, value] : spec.environment) {
    const std::string start = name + "=";
    std::erase_if(entries, [&](const std::string& entry) { return entry.starts_with(start); });
    entries.push_back(start + value);
  }
  return entries;
}

std::vector<char*> PointersTo(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

sigset_t SetOf(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

// Starts a program in `group`, or in a new group if that is 0, with `streams` as its three standard ones.
pid_t Spawn(const ProcessSpec& spec, pid_t group, std::array<int, 3> streams) {
  const std::vector<std::string> environment = EnvironmentOf(spec);
  const std::vector<char*> arguments = PointersTo(spec.arguments);
  const std::vector<char*> variables = PointersTo(environment);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int standard = 0; const int stream : streams)
    posix_spawn_file_actions_adddup2(&actions, stream, standard++);
  if (!spec.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, spec.folder.c_str());

  // A background group that used the terminal would be stopped for ever. With these blocked, it reads an
  // error.
  const sigset_t blocked = SetOf({SIGTTIN, SIGTTOU});
  const sigset_t ignored_here = SetOf({SIGPIPE, SIGXFSZ});
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  posix_spawnattr_setpgroup(&attributes, group);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setsigdefault(&attributes, &ignored_here);

  pid_t child = 0;
  const int error = ::posix_spawnp(&child, spec.arguments.at(0).c_str(), &actions, &attributes,
                                   arguments.data(), variables.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) throw SystemError("run", Printable(spec.arguments[0]));
  return child;
}

void Reap(pid_t child) { TEMP_FAILURE_RETRY(::waitpid(child, nullptr, 0)); }

// What is at hand in a non-blocking pipe. The pipe is closed at its end.
std::string_view ReadReady(std::optional<File>& pipe, std::span<char> block) {
  if (!pipe) return {};
  const ssize_t got = TEMP_FAILURE_RETRY(::read(pipe->descriptor(), block.data(), block.size()));
  if (got < 0 && errno != EAGAIN) throw SystemError("read from", pipe->name());
  if (got == 0) pipe.reset();
  return {block.data(), static_cast<size_t>(std::max<ssize_t>(got, 0))};
}

void WriteReady(std::optional<File>& pipe, std::string_view& bytes) {
  const ssize_t put = TEMP_FAILURE_RETRY(::write(pipe->descriptor(), bytes.data(), bytes.size()));
  if (put >= 0) {
    bytes.remove_prefix(static_cast<size_t>(put));
  } else if (errno == EPIPE) {
    pipe.reset();
  } else if (errno != EAGAIN) {
    throw SystemError("write to", pipe->name());
  }
}

}  // namespace

Process::Process(const ProcessSpec& spec, Listener on_errors)
    : name_(spec.name), on_errors_(std::move(on_errors)), block_(64 * kKiB, '\0') {
  const std::string program = Printable(spec.arguments.at(0));
  Pipe lifeline = Pipe::For(program);
  Pipe input = Pipe::For(program);
  Pipe output = Pipe::For(program);
  Pipe errors = Pipe::For(program);
  input.writer.EnlargePipe();
  output.writer.EnlargePipe();
  lifeline_ = std::move(lifeline.writer);
  input_ = NonBlocking(std::move(input.writer));
  output_ = NonBlocking(std::move(output.reader));
  errors_ = NonBlocking(std::move(errors.reader));

  const int watched = lifeline.reader.descriptor();
  group_ = Spawn({"", {"/bin/sh", "-c", "trap '' HUP INT TERM; read _; kill -s KILL 0"}}, 0,
                 {watched, watched, watched});
  try {
    child_ = Spawn(spec, group_,
                   {input.reader.descriptor(), output.writer.descriptor(), errors.writer.descriptor()});
  } catch (...) {
    lifeline_.reset();
    Reap(group_);
    throw;
  }
}

Process::~Process() {
  ::kill(-group_, SIGKILL);
  Signal(SIGKILL);  // It may have left the group.
  if (!ended()) Reap(child_);
  Reap(group_);
}

void Process::Signal(int signal) const {
  if (!ended()) ::kill(child_, signal);
}

std::string_view Process::Exchange(std::string_view& input) {
  const bool had_input = !input.empty();
  if (input_ && had_input) WriteReady(input_, input);
  if (!output_) CheckExit();
  if (!input_) input = {};
  if (ended()) return {};

  const auto wanted = [](const std::optional<File>& pipe, short event) {
    return pollfd{pipe ? pipe->descriptor() : -1, event, 0};
  };
  std::array pipes = {wanted(output_, POLLIN), wanted(errors_, POLLIN), wanted(input_, POLLOUT)};
  // No descriptor tells of the exit, which mostly comes right after the end of the output.
  int wait_millis = kLongestWaitMillis;
  if (!output_) wait_millis = std::exchange(exit_wait_millis_, std::min(2 * exit_wait_millis_, wait_millis));
  ::poll(pipes.data(), input.empty() ? 2 : 3, had_input && input.empty() ? 0 : wait_millis);
  if (pipes[1].revents != 0) ReadErrors();
  return pipes[0].revents != 0 ? ReadReady(output_, block_) : std::string_view();
}

std::string_view Process::Read() {
  std::string_view nothing;
  return Exchange(nothing);
}

bool Process::ReadErrors() {
  const std::string_view text = ReadReady(errors_, block_);
  if (text.empty()) return false;
  if (on_errors_) {
    on_errors_(text);
  } else {
    std::fwrite(text.data(), 1, text.size(), stderr);
  }
  last_errors_ += text.substr(text.size() - std::min(text.size(), kKeptErrorBytes));
  last_errors_.erase(0, last_errors_.size() - std::min(last_errors_.size(), kKeptErrorBytes));
  return true;
}

void Process::CheckExit() {
  if (ended()) return;
  int status = 0;
  const pid_t found = ::waitpid(child_, &status, WNOHANG);
  if (found < 0) throw SystemError("wait for", name_);
  if (found == 0) return;
  status_ = status;
  input_.reset();
  // The pipe holds no more than this, though a process in the background could go on filling it.
  for (size_t blocks = kMiB / block_.size(); blocks > 0 && ReadErrors();) --blocks;
}

Error Process::Failure() const {
  const int status = status_.value_or(0);
  Error error = WIFSIGNALED(status) ? Error("{} was killed by signal {} ({})", name_, WTERMSIG(status),
                                            sigdescr_np(WTERMSIG(status)))
                                    : Error("{} failed with exit status {}", name_, WEXITSTATUS(status));
  std::string_view rest = last_errors_;
  std::string shown;
  for (size_t lines = 0; lines < kShownErrorLines; ++lines) {
    rest = rest.substr(0, rest.find_last_not_of("\r\n") + 1);
    if (rest.empty()) break;
    const size_t start = rest.rfind('\n') + 1;
    shown.insert(0, "\n    " + Printable(rest.substr(start), kKeptErrorBytes));
    rest = rest.substr(0, start);
  }
  return shown.empty() ? error : std::move(error).Note("its standard error ends with:{}", shown);
}

void RunProcess(const ProcessSpec& spec, std::string_view input, const std::stop_token& stop,
                FunctionRef<void(std::string_view)> on_output) {
  Process process(spec);
  while (!process.ended()) {
    if (stop.stop_requested()) throw Cancelled();
    if (input.empty()) process.CloseInput();
    if (const std::string_view output = process.Exchange(input); !output.empty()) on_output(output);
  }
  if (!process.succeeded()) throw process.Failure();
}

}  // namespace tenon
