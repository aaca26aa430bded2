#pragma once

// Ends waits for a server or a pipe. Code that waits has no Worker to ask, so each thread has a current stop
// token: that of its innermost StopScope, or else the one that Ctrl-C stops. Thread-safe.

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "storage/base/error.h"

namespace tenon {

// Gives the token of the threads that are in no StopScope.
void SetProcessStopToken(std::stop_token token);

std::stop_token CurrentStopToken();

// These throw Cancelled once the current token is stopped.
void CheckStop();
void SleepUnlessStopped(std::chrono::milliseconds time);

template <typename Predicate>
void WaitUnlessStopped(std::condition_variable_any& changed, std::unique_lock<std::mutex>& lock,
                       Predicate done) {
  if (!changed.wait(lock, CurrentStopToken(), done)) throw Cancelled();
}

// Replaces this thread's token. With an empty one nothing stops the thread, as cleaning up requires.
class StopScope {
 public:
  explicit StopScope(std::stop_token token);
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;
  ~StopScope();

 private:
  std::stop_token token_;
  const std::stop_token* outer_;
};

// Covers steps that would lose data if only some were taken. Nothing stops the thread, and a first signal
// does not end the process before they are done.
class CriticalSteps {
 public:
  CriticalSteps();
  CriticalSteps(const CriticalSteps&) = delete;
  CriticalSteps& operator=(const CriticalSteps&) = delete;
  ~CriticalSteps();

  static bool AnyUnderWay();

 private:
  StopScope unstoppable_{{}};
};

}  // namespace tenon
