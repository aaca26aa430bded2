// Each worker sorts a buffer of its rows at a time into a run (run_builder.h). Once all rows are in, merge
// passes leave few enough runs that every worker can hold some blocks of each (merge_pass.h). Reading merges
// those runs, one range of keys to a cursor, so the last pass is parallel and is never written.

#include "exec/sort/external_sort.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <optional>

#include "exec/sort/merge_pass.h"
#include "exec/sort/run_builder.h"
#include "exec/sort/run_merger.h"
#include "storage/data/packed.h"

namespace tenon {
namespace {

// The buffers into which a sort's cursors fetch ahead. They are handed on, since a cursor lasts only a few
// milliseconds, and new pages would cost as much. Thread-safe.
class RoomPool {
 public:
  std::shared_ptr<Buffer> Take(MemoryBudget& budget, size_t bytes) {
    Room& room = TakeFree(budget, bytes);
    return {&room.buffer, [&room](Buffer* /*buffer*/) { room.taken = false; }};
  }

 private:
  struct Room {
    Room(MemoryBudget& budget, size_t bytes) : memory(budget), buffer(bytes) { memory.Resize(bytes); }

    Reservation memory;
    Buffer buffer;
    std::atomic<bool> taken = true;
  };

  Room& TakeFree(MemoryBudget& budget, size_t bytes) {
    const std::lock_guard lock(mutex_);
    for (Room& room : rooms_) {
      if (!room.taken.exchange(true)) return room;
    }
    return rooms_.emplace_back(budget, bytes);
  }

  std::mutex mutex_;
  std::deque<Room> rooms_;
};

class RunCursor final : public SortedCursor {
 public:
  RunCursor(std::span<const Run> runs, const KeyRange& range, size_t width, size_t batch_rows,
            Reservation memory, std::shared_ptr<Buffer> room)
      : memory_(std::move(memory)),
        room_(std::move(room)),
        merger_(std::in_place, runs, range, batch_rows, room_->span()),
        keys_(batch_rows),
        cells_(width, batch_rows) {}

  KeyedBatch Next() override {
    const std::span<const char*> records = merger_ ? merger_->Next(keys_.size()) : std::span<const char*>();
    if (records.empty()) {  // The cursor that takes this one's place can then have its room.
      merger_.reset();
      room_ = nullptr;
    }
    const size_t rows = records.size();
    for (size_t i = 0; i < rows; ++i) {
      const Record record = Record::At(records[i]);
      keys_[i] = record.key;
      records[i] = record.body.data();
      TakeVarint(records[i]);
    }
    UnpackRows(records, cells_.columns());
    return {keys_.data(), cells_.First(rows)};
  }

 private:
  Reservation memory_;
  std::shared_ptr<Buffer> room_;
  std::optional<RunMerger> merger_;
  std::vector<std::string_view> keys_;
  BatchBuffer cells_;
};

class Sorter final : public ExternalSorter {
 public:
  Sorter(Context& context, SourcePtr input, const KeySpec& key, std::vector<uint32_t> columns,
         size_t memory_bytes)
      : context_(context),
        input_(std::move(input)),
        columns_(std::move(columns)),
        memory_(context, memory_bytes),
        builders_(context.executor(), context.spill(), memory_, key) {}

  void Add(Worker& worker, const Batch& batch) override {
    builders_[worker].Add(worker.morsel(), batch, columns_);
  }

  void Prepare() override {
    if (const SourcePtr input = std::move(input_)) {
      input->Produce([&](Worker& worker, const Batch& batch) {
        Add(worker, batch);
        return Demand::kMore;
      });
    }
    context_.executor().ForEach(builders_.size(), [&](Worker& /*worker*/, size_t i) {
      builders_[i].Finish();
      return Demand::kMore;
    });
    // If one worker has spilled, all do, to leave the memory to the cursors.
    bool some_spilled = false;
    for (size_t i = 0; i < builders_.size(); ++i) some_spilled |= builders_[i].spilled();
    // The workers' runs alternate, so that a merge meets most records of one key in the order of their ranks.
    std::multimap<size_t, Run> by_number;
    for (size_t i = 0; i < builders_.size(); ++i) {
      for (size_t number = 0; Run & run : builders_[i].TakeRuns(some_spilled))
        by_number.emplace(number++, std::move(run));
    }
    for (auto& [number, run] : by_number) runs_.push_back(std::move(run));
    while (MergePass()) {
    }
  }

  std::vector<Fence> Fences() const override {
    constexpr size_t kMostFences = 4096;
    std::vector<std::pair<std::string_view, uint64_t>> marks;
    uint64_t total = 0;
    for (const Run& run : runs_) {
      for (const Run::IndexKey& mark : run.index) marks.emplace_back(mark.key, run.bytes / run.index.size());
      total += run.bytes;
    }
    std::ranges::sort(marks);
    std::vector<Fence> fences;
    uint64_t bytes = 0;
    for (const auto& [key, weight] : marks) {
      if ((bytes += weight) >= total / kMostFences)
        fences.push_back({std::string(key), std::exchange(bytes, 0)});
    }
    return fences;
  }

  uint64_t open_cost_bytes() const override {
    uint64_t total = 0;
    for (const Run& run : runs_) total += run.index_stride * (run.bytes / run.blocks.size());
    return total;
  }

  std::unique_ptr<SortedCursor> Open(const KeyRange& range) const override {
    // Larger reads cost less, so each run fetches several blocks at once if the memory allows.
    constexpr size_t kMostBlocksAtOnce = 4;
    const size_t least_bytes = RunMerger::ReadingBytes(runs_);
    const size_t least_room = RunMerger::LeastRoom(runs_);
    const size_t blocks_at_once =
        std::clamp<size_t>(memory_.worker_bytes() / 2 / (least_bytes + 1), 1, kMostBlocksAtOnce);
    Reservation memory(memory_.budget());
    memory.Resize(least_bytes - least_room);
    return std::make_unique<RunCursor>(runs_, range, columns_.size(), CursorRows(), std::move(memory),
                                       rooms_.Take(memory_.budget(), blocks_at_once * least_room));
  }

 private:
  // A sort that is one of very many has a small share, and its batches take at most a quarter of that.
  size_t CursorRows() const {
    constexpr size_t kLeastCells = 64;
    const size_t cells = std::max(memory_.worker_bytes() / 4 / sizeof(Value), kLeastCells);
    const size_t cells_per_row = columns_.size() + 4;  // with its key, and what the merger holds for it
    return std::clamp<size_t>(cells / cells_per_row, 1, context_.settings().BatchRows(columns_.size()));
  }

  // False if no pass is needed.
  bool MergePass() {
    const std::vector<std::span<Run>> groups = PlanMergePass(runs_, memory_.worker_bytes());
    if (groups.empty()) return false;
    size_t largest_group_bytes = 1;
    for (const std::span<Run> group : groups)
      largest_group_bytes = std::max(largest_group_bytes, RunMerger::ReadingBytes(group));
    PerWorker<std::shared_ptr<SpillFile>> files(context_.executor());
    context_.executor().ForEach(
        groups.size(),
        [&](Worker& worker, size_t i) {
          if (!files[worker]) files[worker] = context_.spill().NewStreamedFile(memory_.worker_bytes());
          Reservation memory(memory_.budget());
          memory.Resize(RunMerger::ReadingBytes(groups[i]));
          MergeGroup(groups[i], memory_.NewWriter(files[worker], 0));
          return Demand::kMore;
        },
        std::max<size_t>(memory_.room_bytes() / largest_group_bytes, 1));
    for (size_t i = 0; i < files.size(); ++i) {
      if (files[i]) files[i]->Flush();
    }
    EndMergePass(runs_);
    return true;
  }

  Context& context_;
  SourcePtr input_;
  std::vector<uint32_t> columns_;
  mutable SortMemory memory_;
  PerWorker<RunBuilder> builders_;
  std::vector<Run> runs_;
  mutable RoomPool rooms_;
};

}  // namespace

std::unique_ptr<ExternalSorter> ExternalSorter::Make(Context& context, const KeySpec& key,
                                                     std::vector<uint32_t> columns, size_t memory_bytes) {
  return std::make_unique<Sorter>(context, nullptr, key, std::move(columns), memory_bytes);
}

SortedInputPtr ExternalSort(Context& context, SourcePtr input, const KeySpec& key,
                            std::vector<uint32_t> columns, size_t memory_bytes) {
  return std::make_unique<Sorter>(context, std::move(input), key, std::move(columns), memory_bytes);
}

}  // namespace tenon
