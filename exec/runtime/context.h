#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "exec/runtime/executor.h"
#include "exec/runtime/scratch_pool.h"
#include "exec/runtime/sequences.h"
#include "storage/data/memory_budget.h"
#include "storage/data/value.h"
#include "storage/spill/spill_file.h"

namespace tenon {

// The sizes that a job works with. Users choose a memory limit and a number of threads; the rest follows from
// those, and tests shrink it to reach the paths that only large inputs take.
struct Settings {
  static constexpr size_t kLeastMemoryBytes = 64 * kMiB;

  // Divides `memory_bytes`, the limit on the resident memory of the whole process. It may run fewer threads
  // than asked, if the limit cannot feed them.
  static Settings For(size_t memory_bytes, size_t threads, std::string temp_folder);

  size_t memory_bytes = 0;
  size_t threads = 1;
  std::string temp_folder;
  std::string time_zone;          // the zone of datetimes that name none; if empty, the machine's
  size_t cache_bytes = SIZE_MAX;  // the memory that the limit leaves to the page cache

  // The instant that CurrentTime gives, so that the processes of one job can agree on it. If it is 0, the
  // Context sets it from the clock.
  int64_t start_millis = 0;

  uint32_t task = 0;  // This is the job's number, if it is one task of a cluster.
  uint64_t random_seed =
      0;  // If not 0, RANDOM draws from it, so that a task that runs again gives the same rows.

  // What is left for operators that hold rows, after the program itself, each worker's buffers and room for
  // a few of the largest rows. An ordered output takes its `reorder_bytes` from this.
  size_t operator_bytes = 0;

  // The most that the batches of all streaming operators take together. It is not set aside: an ordinary
  // pipeline stays within the workers' buffers, and a very long one borrows from the room for large rows.
  size_t scratch_bytes = 8 * kMiB;

  size_t max_row_bytes = 0;
  size_t reorder_bytes = 0;  // the output that a worker may hold while it waits for its turn
  size_t batch_rows = 1024;
  size_t text_block_bytes = 512 * kKiB;  // a morsel of a text scan
  size_t spill_block_bytes = 64 * kKiB;
  size_t inline_bag_bytes = 256 * kKiB;  // for BagBuilder
  size_t reload_plan = 0;                // If set, a job writes its plan out and runs what it reads back.
  SpillOptions spill;

  // Overrides sizes by name, from text such as "batch_rows=1,operator_bytes=4096".
  void Tune(std::string_view assignments);

  // How many rows of `columns` cells a batch should have, so that wide batches stay small.
  size_t BatchRows(size_t columns) const;
};

// How far a job has come, in bytes. Thread-safe.
struct Progress {
  std::atomic<uint64_t> input_total = 0;  // a scan adds its size when it is made
  std::atomic<uint64_t> input_done = 0;
  std::atomic<bool> open_ended = false;      // some input's size is not known
  std::atomic<uint64_t> spill_expected = 0;  // the planner's guess at what will be spilled and read back
};

// Counts what the closing summary should mention, such as skipped lines and failed casts. Thread-safe.
class Warnings {
 public:
  struct Entry {
    std::string subject;  // an input or a field
    std::string event;    // what happened, to follow a count, which settles the "(s)": "empty row(s) skipped"
    uint64_t count = 0;
    std::string example;  // the first given
  };

  // While one of these lives, Add does nothing. Make it while no worker runs.
  class Muted {
   public:
    explicit Muted(Warnings& warnings) : warnings_(warnings) { warnings_.muted_ = true; }
    Muted(const Muted&) = delete;
    Muted& operator=(const Muted&) = delete;
    ~Muted() { warnings_.muted_ = false; }

   private:
    Warnings& warnings_;
  };

  void Add(std::string_view subject, std::string_view event, uint64_t count, std::string_view example = {});
  std::vector<Entry> Entries() const;

 private:
  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
  bool muted_ = false;
};

// The values of the relations that a job uses as scalars, by relation and column. A stage writes them before
// the stages that read them start.
using ScalarValues = std::map<std::pair<uint32_t, uint32_t>, OwnedValue>;

// What the operators of one job share. It outlives them all.
class Context {
 public:
  explicit Context(Settings settings, std::stop_token stop = {});

  const Settings& settings() const { return settings_; }
  Executor& executor() { return executor_; }
  MemoryBudget& budget() { return budget_; }
  ScratchPool& scratch() { return scratch_; }
  SpillArea& spill() { return spill_; }
  Progress& progress() { return progress_; }
  Warnings& warnings() { return warnings_; }
  ScalarValues& scalars() { return scalars_; }
  Sequences& sequences() { return sequences_; }

  // A scan says that it has met a row of `bytes`. Each worker may come to hold several copies of such a row,
  // so the rest of the job runs on no more workers than the limit has room for. Thread-safe.
  void NoteLargeRow(size_t bytes);

  // Whether the job spills, and the page cache cannot hold both that and its input. The spill will be read
  // again and the input will not, which the kernel cannot know. Thread-safe.
  bool SpillCrowdsCache() const {
    return progress_.input_total > settings_.cache_bytes / 2 &&
           spill_.written_bytes() > settings_.cache_bytes / 64;
  }

 private:
  Settings settings_;
  MemoryBudget budget_;
  ScratchPool scratch_;
  SpillArea spill_;
  Progress progress_;
  Warnings warnings_;
  ScalarValues scalars_;
  Sequences sequences_;
  Executor executor_;
};

}  // namespace tenon
