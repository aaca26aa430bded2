#pragma once

// Runs other programs. Each child has a process group of its own, and that whole group is killed when its
// Process is destroyed or this program ends, however it ends.

#include <sys/types.h>

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "storage/base/error.h"
#include "storage/base/file.h"
#include "storage/base/function_ref.h"

namespace tenon {

// A program and what it is started with. No shell reads the arguments, unless the program is one.
struct ProcessSpec {
  std::string name;                    // for messages, as in "the command 'sort -n'"
  std::vector<std::string> arguments;  // The first is the program, which is sought on the PATH.
  std::vector<std::pair<std::string, std::string>> environment = {};  // It overrides this program's.
  std::string folder = {};                                            // If empty, the current one.
};

// A child whose three standard streams are pipes. Every wait serves all three, so a child cannot deadlock
// with its parent, whatever it reads or writes. SIGPIPE must be ignored, as it is under Interrupts. It holds
// about 70 KiB. Not thread-safe.
class Process {
 public:
  using Listener = std::function<void(std::string_view)>;

  // `on_errors` gets what the child writes on its standard error. If it is null, that is copied to this
  // program's. Throws Error if the program cannot be started.
  explicit Process(const ProcessSpec& spec, Listener on_errors = nullptr);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // Writes what the child will take from the front of `input`, and returns what it has printed, which may be
  // nothing and lasts until the next call. It waits no more than 50 ms, so that the caller can look for a
  // request to stop, and not at all once it has written the last of `input`. Input for a child that has
  // closed its end is dropped.
  std::string_view Exchange(std::string_view& input);
  std::string_view Read();

  void CloseInput() { input_.reset(); }
  bool takes_input() const { return input_.has_value(); }

  // Sends `signal` to the child alone, unless it has ended.
  void Signal(int signal) const;

  // Whether the child has exited, and all of its output has been returned.
  bool ended() const { return status_.has_value(); }

  // Only after that may these be called. The error gives the status and the end of the standard error.
  bool succeeded() const { return status_ == 0; }
  Error Failure() const;

 private:
  bool ReadErrors();
  void CheckExit();

  std::string name_;
  Listener on_errors_;
  pid_t group_ = 0;
  pid_t child_ = 0;
  std::optional<File> lifeline_;
  std::optional<File> input_;
  std::optional<File> output_;
  std::optional<File> errors_;
  std::string block_;
  std::string last_errors_;
  int exit_wait_millis_ = 1;
  std::optional<int> status_;  // as waitpid gives it
};

// Runs a program to its end, with `input` as all of its input. Throws Error if it fails, and Cancelled once a
// stop is requested.
void RunProcess(const ProcessSpec& spec, std::string_view input, const std::stop_token& stop,
                FunctionRef<void(std::string_view)> on_output);

}  // namespace tenon
