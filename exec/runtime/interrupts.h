#pragma once

#include <memory>
#include <stop_token>

namespace tenon {

// Turns Ctrl-C, SIGTERM and SIGHUP into a request to stop, on a thread of its own. While it lives, a closed
// pipe and a file size limit are errors from write, not signals. One per process.
//
// A job that is blocked in a write cannot see the request. No output becomes visible for want of unwinding,
// so a job that has not ended after a short grace dies of the signal, unless it is taking CriticalSteps.
class Interrupts {
 public:
  enum class CtrlC : uint8_t { kEndsProcess, kEndsStatement };

  explicit Interrupts(CtrlC ctrl_c = CtrlC::kEndsProcess);
  ~Interrupts();

  // A token for the next job. Earlier signals are forgotten, unless they end the process.
  std::stop_token Arm();

  // If a signal asked the process to end, dies of it, so that the calling shell knows.
  void DieIfSignalled() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tenon
