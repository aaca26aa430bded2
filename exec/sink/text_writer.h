#pragma once

#include "exec/runtime/context.h"
#include "exec/runtime/source.h"
#include "storage/fs/segment.h"
#include "storage/text/text_buffer.h"

namespace tenon {

// Prints rows on all workers, compresses them there if the stream allows, and writes them to one stream. One
// worker's line is never written inside another's. If `ordered`, the lines are in the order of their morsels.
// Each worker holds at most kUnorderedBytes of text, or Settings::reorder_bytes if `ordered`. The
// job has that room only once, so a writer that is `one_of_many` keeps to the former.
class TextWriter {
 public:
  static constexpr size_t kUnorderedBytes = kMiB;

  // `out` must outlive the writer.
  TextWriter(Context& context, std::unique_ptr<RowFormat> format, SegmentedStream& out, bool ordered,
             bool one_of_many = false);
  ~TextWriter();

  void Write(Worker& worker, const Batch& batch);

  // Writes the text that the workers still hold, and returns the number of rows.
  uint64_t Finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tenon
