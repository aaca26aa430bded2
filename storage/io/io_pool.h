#pragma once

// Runs the reads and writes that wait for a server, a disk or a pipe, so that the workers need not.
//
// The tasks run on a Boost.Asio context of their own, which has a thread for each task that is under way. A
// task may therefore wait for another, and whoever posts tasks bounds their number. A job that the page cache
// serves posts none, and starts no thread.

#include <exception>
#include <functional>
#include <memory>
#include <utility>

namespace tenon {

// `task` must not throw, and must own all that it uses.
void PostIo(std::function<void()> task);

// Destroys `object` on the pool, or here if no task can be posted. It is for a destructor that takes long.
template <typename T>
void DestroyBehind(T object) noexcept {
  try {
    PostIo([last = std::make_shared<T>(std::move(object))] {});
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

// A bounded number of tasks that succeed or fail together. Each has the group's stop token as its current one
// (storage/base/stop.h). Thread-safe.
class IoGroup {
 public:
  explicit IoGroup(size_t most_running);
  IoGroup(const IoGroup&) = delete;
  IoGroup& operator=(const IoGroup&) = delete;

  // Asks the tasks to stop, but does not wait for them.
  ~IoGroup();

  // Run waits until there is room for `task`, and Wait until all have ended. Both rethrow the first failure
  // of any task, and throw Cancelled if the calling thread is stopped.
  void Run(std::function<void()> task);
  void Wait();

  // Comes before the removal of what the tasks write. A server may yet carry out a request that is broken
  // off, so this gives them a few seconds to finish, unless the calling thread is stopped. Then it stops
  // them, and waits a moment more. A request to a stalled server may outlast that.
  void Stop();

 private:
  struct State;

  size_t most_running_;
  std::shared_ptr<State> state_;
};

}  // namespace tenon
