#pragma once

// The first phase of the external sort, in which each worker turns its rows into sorted runs.

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "exec/runtime/context.h"
#include "exec/sort/sort_buffer.h"
#include "storage/key/key.h"

namespace tenon {

// One sort's share of the budget, and the sizes that follow from it. Thread-safe.
class SortMemory {
 public:
  SortMemory(Context& context, size_t memory_bytes);

  MemoryBudget& budget() { return budget_; }

  // The share, less what the runs' indexes take; and one worker's part of that.
  size_t room_bytes() const;
  size_t worker_bytes() const { return room_bytes() / workers_; }

  // The size of a worker's buffer once it spills. A tiny share borrows a little of the worker's own memory,
  // since only one sort of a pipeline is filling at a time.
  size_t spilling_buffer_bytes() const;

  // The arguments are RunWriter's.
  RunWriter NewWriter(std::shared_ptr<SpillFile> file, size_t total_bytes) const;

  // Charges the index of a new run.
  void Note(const Run& run);

 private:
  size_t workers_;
  size_t block_bytes_;
  size_t least_buffer_bytes_;
  MemoryBudget budget_;
  std::mutex mutex_;
  Reservation index_;
  std::atomic<size_t> blocks_ = 0;
  std::atomic<size_t> index_bytes_ = 0;
};

// Builds one worker's runs. They stay in memory while they fit in the worker's part of the share. After that
// they go to the worker's own spill file, and the buffer takes the whole part, since fewer runs mean fewer
// passes. Not thread-safe.
class RunBuilder {
 public:
  RunBuilder(SpillArea& spill, SortMemory& memory, const KeySpec& key);

  // Copies the `columns` of `batch`.
  void Add(uint64_t morsel, const Batch& batch, std::span<const uint32_t> columns);

  // Writes the last run, and frees everything but the runs.
  void Finish();

  bool spilled() const { return file_ != nullptr; }

  // Moves held runs to disk first if `spill` is set. Runs that stay in memory are charged until destruction.
  std::vector<Run> TakeRuns(bool spill);

 private:
  void MakeRoom(size_t room);
  void WriteRun();
  void SpillHeldRuns();

  SpillArea& spill_;
  SortMemory& memory_;
  KeyEncoder encoder_;
  std::vector<const Value*> selected_;
  std::vector<uint32_t> sizes_;
  Reservation buffer_memory_;
  Reservation held_memory_;
  SortBuffer buffer_;
  std::shared_ptr<SpillFile> file_;
  std::vector<Run> runs_;
};

}  // namespace tenon
