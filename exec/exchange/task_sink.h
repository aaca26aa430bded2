#pragma once

#include "exec/sink/sink.h"

namespace tenon {

// A sink whose result leaves with its task's frames or report, and so has nothing to commit. A task has one
// worker, so Consume needs no lock.
class TaskSink : public Sink {
 public:
  std::string name() const override { return "an exchange"; }
  size_t BufferBytes(const Settings& /*settings*/) const override { return 0; }
  void Open(Context& /*context*/, const SinkInput& /*input*/) override {}
  void Finish() override {}
  void Commit() override {}
  uint64_t rows_written() const override { return rows_; }

 protected:
  uint64_t rows_ = 0;  // NOLINT(misc-non-private-member-variables-in-classes): each subclass counts its own
};

}  // namespace tenon
