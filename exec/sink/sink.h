#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "exec/runtime/context.h"
#include "exec/runtime/source.h"
#include "storage/text/dialect.h"

namespace tenon {

// Describes the rows that a sink is about to be given.
struct SinkInput {
  Schema schema;            // It has pass-through columns only if the sink has a dialect for them.
  bool ordered = false;     // The rows must be written in the order of their morsels.
  size_t memory_bytes = 0;  // The sink's share of the budget, if it holds rows.
};

// Where a plan's rows end: a file, a terminal, the store. Rows are pushed to it, and the calls come in the
// order Prepare, Open, Consume, Finish, Commit. Workers call Consume at the same time; every other call comes
// from the coordinating thread.
//
// Making a sink touches no file and takes no lock, so a plan that is only explained can ask it questions. A
// sink that is destroyed before Commit leaves nothing behind, where its destination allows that.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual std::string name() const = 0;

  // The dialect in which the sink takes pass-through columns, if it takes them.
  virtual std::optional<Dialect> pass_through_dialect() const { return std::nullopt; }

  // The columns that it needs as values all the same, each by itself.
  virtual std::vector<uint32_t> columns_read() const { return {}; }

  // Whether the sink needs a share of the budget, as a load does for its sort.
  virtual bool holds_rows() const { return false; }

  // The memory that the sink holds from Open to Finish, apart from its share and each worker's text. A
  // compressor is the usual case. The planner takes this out of the budget before it makes the shares.
  virtual size_t BufferBytes(const Settings& settings) const = 0;

  // Throws Error if the destination cannot be written. A job prepares all of its sinks before it reads a row,
  // so that a bad path costs no work.
  virtual void Prepare() {}

  // `context` outlives the call of Finish.
  virtual void Open(Context& context, const SinkInput& input) = 0;
  virtual void Consume(Worker& worker, const Batch& batch) = 0;

  // Writes what is still held, and frees the sink's memory. It is the last step that needs room on the disk.
  virtual void Finish() = 0;

  // Publishes the rows.
  virtual void Commit() = 0;

  // Valid after Finish.
  virtual uint64_t rows_written() const = 0;
};

using SinkPtr = std::shared_ptr<Sink>;

// Opens `sink`, pushes all of `rows` to it, and finishes it. `rows` is freed before the sink finishes.
inline void Drain(Context& context, SourcePtr rows, const SinkInput& input, Sink& sink) {
  sink.Open(context, input);
  rows->Produce([&](Worker& worker, const Batch& batch) {
    sink.Consume(worker, batch);
    return Demand::kMore;
  });
  rows = nullptr;
  sink.Finish();
}

}  // namespace tenon
