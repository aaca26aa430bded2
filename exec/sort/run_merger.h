#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "exec/sort/key_sort.h"
#include "exec/sort/run.h"
#include "storage/key/key.h"
#include "storage/spill/spill_reader.h"

namespace tenon {

// Merges a range of keys from several runs.
class RunMerger {
 public:
  // The memory that it needs for the blocks of `runs`, and the part of that which is the least `room`.
  static size_t ReadingBytes(std::span<const Run> runs);
  static size_t LeastRoom(std::span<const Run> runs);

  // Among records of one key and rank, those of an earlier run come first. It sorts `step_records` at a time,
  // or at most twice as many, and holds 48 bytes for each. The disk fetches direct blocks ahead into `room`,
  // and starts at once. That and `runs` must outlive the merger.
  RunMerger(std::span<const Run> runs, const KeyRange& range, size_t step_records, std::span<char> room = {});

  // The starts of the next records, at most `most` of them: none at the end. They last until the next call.
  std::span<const char*> Next(size_t most);

 private:
  // A place in the merged order.
  struct Position {
    static Position Of(const char* record, size_t reader);
    bool operator<(const Position& other) const;

    KeyWindow window;
    std::string_view key;
    uint64_t rank;

    // Readers count from 1, so that the range's end, with 0, precedes every record of its key.
    size_t reader;
  };

  struct Reader {
    bool ended() const { return at == block_end; }
    void NextBlock();
    void LookAhead(size_t records);

    const Run* run = nullptr;
    size_t next_block = 0;
    size_t end_block = 0;
    std::unique_ptr<SpillReader> spilled;  // null if the run is held
    const char* at = nullptr;
    const char* block_end = nullptr;

    // The last of the `ahead` records from `at` on that the reader has looked at.
    const char* horizon = nullptr;
    size_t ahead = 0;
  };

  void SeekBegin();
  void Step();
  std::optional<Position> ChooseReaders();
  size_t Take(size_t number, const Position& bound, size_t count);
  void SortTaken(size_t count);

  std::optional<std::string> begin_;  // until the readers stand there
  std::optional<std::string> end_;
  size_t step_records_;
  std::vector<Reader> readers_;

  // The numbers of the readers that took part in the last step, and a heap of the others' next records.
  std::vector<size_t> chosen_;
  std::vector<Position> waiting_;
  size_t overlapping_runs_ = 0;  // an estimate, by which the runs share the records of a step

  // The records of one step, as they were taken and then in order.
  std::vector<const char*> taken_;
  std::vector<SortEntry> entries_;
  std::vector<uint64_t> tags_;
  std::vector<const char*> merged_;
  std::span<const char*> unread_;
};

}  // namespace tenon
