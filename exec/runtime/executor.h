#pragma once

// Runs pipelines on a Boost.Asio thread pool.
//
// Work comes in morsels: a block of a file, a range of keys, a partition. A worker claims a morsel and pushes
// its rows through the whole pipeline, from read to write, while they are in its cache. No queue stands
// between stages, so back-pressure is the call stack: a worker that waits on a slow pipe claims nothing more.
// Where the page cache serves a read, the worker reads for itself. A slow or serial source is run ahead, and
// an upload behind, by the tasks of storage/io/io_pool.h.
//
// Morsels are numbered as they are claimed, and that is the order of an ordered pipeline's rows. A stage that
// needs the order waits for its turn. The earliest running morsel never waits, so this cannot deadlock.

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>
#include <vector>

#include "storage/base/function_ref.h"

namespace tenon {

// kEnough asks upstream to stop early, as LIMIT does.
enum class Demand : uint8_t { kMore, kEnough };

class Executor;

// The thread that is running a morsel. Only that thread uses it.
class alignas(64) Worker {
 public:
  Worker(Executor& executor, size_t index) : executor_(executor), index_(index) {}

  // From 0 to Executor::workers() - 1.
  size_t index() const { return index_; }

  // Rises through the whole job.
  uint64_t morsel() const { return morsel_; }

  // Throws Cancelled after Ctrl-C, or once an earlier morsel has failed, and polls the memory guard. Call it
  // once per batch produced.
  void CheckCancelled() const;

  // Whether every earlier morsel has ended; and a wait until then, which may throw Cancelled.
  bool HasTurn() const;
  void AwaitTurn() const;

  // Says that rows of this morsel are going into a result that may be cut short, as under a limit. From now
  // on, a failure of this morsel or an earlier one fails the run, even if a still earlier morsel has enough.
  void EnterResult() const;

  // Runs `action` when the current morsel's task returns, as part of the morsel.
  void AtMorselEnd(std::function<void()> action) { at_end_.push_back(std::move(action)); }

 private:
  friend class Executor;

  Executor& executor_;
  size_t index_;
  uint64_t morsel_ = 0;
  std::vector<std::function<void()>> at_end_;
};

// Its calls come from one coordinating thread, never from inside a task. Each returns once all of its tasks
// have. If any threw, it rethrows the failure of the earliest morsel, so errors do not depend on timing. A
// failure is ignored only if an earlier morsel had enough, and neither the failed morsel nor a later one has
// entered the result.
class Executor {
 public:
  Executor(size_t workers, std::stop_token stop);
  ~Executor();

  size_t workers() const;

  // Whether any morsel of the present run has awaited its turn. If so, a long morsel holds up the later ones.
  bool takes_turns() const;

  // From now on, at most `count` of them claim morsels. Any thread may call it, at any time.
  void LimitWorkers(size_t count);

  // Each worker calls `claim`, then `task`, until `claim` returns false or a task has had enough. Calls of
  // `claim` never overlap; it leaves what it took in the worker's own state.
  Demand Run(FunctionRef<bool(Worker&)> claim, FunctionRef<Demand(Worker&)> task);

  // Morsels 0 to count - 1, in order, on at most `max_workers` workers.
  Demand ForEach(size_t count, FunctionRef<Demand(Worker&, size_t)> task, size_t max_workers = SIZE_MAX);

 private:
  friend class Worker;
  struct State;

  Demand RunOn(size_t workers, FunctionRef<bool(Worker&)> claim, FunctionRef<Demand(Worker&)> task);
  void Work(Worker& worker, FunctionRef<bool(Worker&)> claim, FunctionRef<Demand(Worker&)> task);

  std::unique_ptr<State> state_;
};

// A T for each worker, on separate cache lines, each made from the same arguments.
template <typename T>
class PerWorker {
 public:
  template <typename... Args>
  explicit PerWorker(const Executor& executor, Args&&... args) {
    for (size_t i = 0; i < executor.workers(); ++i) slots_.push_back(std::make_unique<Slot>(args...));
  }

  T& operator[](const Worker& worker) { return slots_[worker.index()]->value; }
  T& operator[](size_t index) { return slots_[index]->value; }
  const T& operator[](size_t index) const { return slots_[index]->value; }
  size_t size() const { return slots_.size(); }

 private:
  struct alignas(64) Slot {
    template <typename... Args>
    explicit Slot(Args&... args) : value(args...) {}
    T value;
  };

  std::vector<std::unique_ptr<Slot>> slots_;
};

}  // namespace tenon
