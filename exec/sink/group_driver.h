#pragma once

#include <cstdint>
#include <memory>

#include "exec/runtime/context.h"
#include "storage/formats/writer.h"

namespace tenon {

// Writes one file of a format whose rows lie in groups. All workers encode groups at once, even if the rows
// must be in the order of their morsels. A worker that is given no rows holds no memory.
class GroupDriver {
 public:
  // The memory that a driver holds, for a format that wants groups of `group_bytes`. If that is 0, so is
  // this.
  static size_t BufferBytes(size_t group_bytes, const Settings& settings);

  // `out` must outlive the driver.
  GroupDriver(Context& context, GroupFormat format, OutputStream& out, bool ordered);
  ~GroupDriver();

  void Write(Worker& worker, const Batch& batch);

  // Ends the file, on the calling thread alone, and returns its number of rows.
  uint64_t Finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tenon
