#include "storage/io/io_pool.h"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <exception>
#include <thread>
#include <utility>

#include "storage/base/stop.h"
#include "storage/data/memory_guard.h"

namespace tenon {
namespace {

struct IoPool {
  boost::asio::io_context context;
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> stays{context.get_executor()};
  std::mutex mutex;
  size_t idle_threads = 0;
};

}  // namespace

void PostIo(std::function<void()> task) {
  static IoPool& pool = *new IoPool;  // It is never destroyed, so that an exit waits for no task.
  const RefusalPause pause;
  {
    const std::scoped_lock lock(pool.mutex);
    if (pool.idle_threads > 0) {
      --pool.idle_threads;
    } else {
      std::thread([] { pool.context.run(); }).detach();
    }
  }
  boost::asio::post(pool.context, [task = std::move(task)] {
    task();
    const std::scoped_lock lock(pool.mutex);
    ++pool.idle_threads;
  });
}

struct IoGroup::State {
  std::stop_source stop;
  std::mutex mutex;
  std::condition_variable_any task_ended;
  size_t running = 0;
  std::exception_ptr failure;

  std::unique_lock<std::mutex> AwaitFewerThan(size_t count) {
    std::unique_lock lock(mutex);
    WaitUnlessStopped(task_ended, lock, [&] { return running < count || failure; });
    if (failure) std::rethrow_exception(failure);
    return lock;
  }
};

IoGroup::IoGroup(size_t most_running) : most_running_(most_running), state_(std::make_shared<State>()) {}

IoGroup::~IoGroup() { state_->stop.request_stop(); }

void IoGroup::Run(std::function<void()> task) {
  CheckStop();
  const std::unique_lock lock = state_->AwaitFewerThan(most_running_);
  PostIo([state = state_, task = std::move(task)]() mutable {
    std::exception_ptr failure;
    try {
      const StopScope scope(state->stop.get_token());
      std::exchange(task, nullptr)();
    } catch (...) {
      failure = std::current_exception();
    }
    const std::scoped_lock ended(state->mutex);
    if (!state->failure) state->failure = std::move(failure);
    --state->running;
    state->task_ended.notify_all();
  });
  ++state_->running;
}

void IoGroup::Wait() { state_->AwaitFewerThan(1); }

void IoGroup::Stop() {
  constexpr std::chrono::seconds kTimeToFinish(5);
  constexpr std::chrono::milliseconds kTimeToStop(300);
  const auto all_ended = [&] { return state_->running == 0; };
  std::unique_lock lock(state_->mutex);
  if (state_->task_ended.wait_for(lock, CurrentStopToken(), kTimeToFinish, all_ended)) return;
  lock.unlock();
  state_->stop.request_stop();
  lock.lock();
  state_->task_ended.wait_for(lock, kTimeToStop, all_ended);
}

}  // namespace tenon
