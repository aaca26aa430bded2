#include "storage/base/stop.h"

#include <atomic>
#include <utility>

namespace tenon {
namespace {

std::mutex process_token_mutex;
std::stop_token process_token;
thread_local const std::stop_token* scope_token = nullptr;
std::atomic<int> critical_steps = 0;

}  // namespace

void SetProcessStopToken(std::stop_token token) {
  const std::scoped_lock lock(process_token_mutex);
  process_token = std::move(token);
}

std::stop_token CurrentStopToken() {
  if (scope_token != nullptr) return *scope_token;
  const std::scoped_lock lock(process_token_mutex);
  return process_token;
}

void CheckStop() {
  if (CurrentStopToken().stop_requested()) throw Cancelled();
}

void SleepUnlessStopped(std::chrono::milliseconds time) {
  const std::stop_token token = CurrentStopToken();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  if (std::condition_variable_any().wait_for(lock, token, time, [&] { return token.stop_requested(); }))
    throw Cancelled();
}

StopScope::StopScope(std::stop_token token)
    : token_(std::move(token)), outer_(std::exchange(scope_token, &token_)) {}

StopScope::~StopScope() { scope_token = outer_; }

CriticalSteps::CriticalSteps() { ++critical_steps; }
CriticalSteps::~CriticalSteps() { --critical_steps; }
bool CriticalSteps::AnyUnderWay() { return critical_steps > 0; }

}  // namespace tenon
