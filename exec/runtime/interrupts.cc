#include "exec/runtime/interrupts.h"

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <chrono>
#include <csignal>
#include <future>
#include <mutex>
#include <thread>

#include "storage/base/stop.h"

namespace tenon {
namespace {

constexpr std::chrono::seconds kGrace(2);

void DieOf(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// As under nohup, or in the background of a script.
bool IsIgnored(int signal) {
  struct sigaction action{};
  return ::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

}  // namespace

// The signals have a context and a thread of their own, because a busy pool would delay them.
struct Interrupts::State {
  explicit State(CtrlC mode) : ctrl_c(mode) {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
      if (!IsIgnored(signal)) signals.add(signal);
    }
    SetProcessStopToken(waits.get_token());
    Listen();
    thread = std::jthread([this] { context.run(); });
  }
  ~State() { context.stop(); }

  void Listen() {
    signals.async_wait([this](const boost::system::error_code& error, int signal) {
      if (error) return;
      const std::lock_guard lock(mutex);
      if (signal != SIGINT || ctrl_c == CtrlC::kEndsProcess) {
        if (fatal_signal.exchange(signal) != 0) DieOf(signal);
        DieAfterGrace(signal);
      }
      stop.request_stop();
      waits.request_stop();
      if (fatal_signal == 0) {
        waits = std::stop_source();
        SetProcessStopToken(waits.get_token());
      }
      Listen();
    });
  }

  // Returns once the thread has handled every signal that has arrived so far.
  void AwaitPendingSignals() {
    std::packaged_task<void()> drain([this] { context.poll(); });
    const std::future<void> drained = drain.get_future();
    boost::asio::post(context, [task = std::move(drain)]() mutable { task(); });
    drained.wait();
  }

  void DieAfterGrace(int signal) {
    grace.expires_after(kGrace);
    grace.async_wait([this, signal](const boost::system::error_code&) {
      CriticalSteps::AnyUnderWay() ? DieAfterGrace(signal) : DieOf(signal);
    });
  }

  CtrlC ctrl_c;
  std::mutex mutex;
  std::stop_source stop;
  std::stop_source waits;  // This one ends the waits for servers and pipes, which also occur between jobs.
  std::atomic<int> fatal_signal = 0;
  boost::asio::io_context context{1};
  boost::asio::signal_set signals{context};
  boost::asio::steady_timer grace{context};
  std::jthread thread;
};

Interrupts::Interrupts(CtrlC ctrl_c) : state_(std::make_unique<State>(ctrl_c)) {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

Interrupts::~Interrupts() = default;

std::stop_token Interrupts::Arm() {
  // A Ctrl-C that was typed at the prompt must not stop the job that follows it.
  if (state_->ctrl_c != CtrlC::kEndsProcess) state_->AwaitPendingSignals();
  const std::lock_guard lock(state_->mutex);
  if (state_->fatal_signal == 0) state_->stop = std::stop_source();
  return state_->stop.get_token();
}

void Interrupts::DieIfSignalled() const {
  if (const int signal = state_->fatal_signal; signal != 0) DieOf(signal);
}

}  // namespace tenon
