#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "exec/sort/key_sort.h"
#include "exec/sort/run.h"
#include "storage/key/key.h"

namespace tenon {

// Merges a range of keys from several runs. Holds a block of each spilled run.
class RunMerger {
 public:
  // Among records of one key and rank, those of an earlier run come first. `runs` must outlive the merger.
  // It sorts `step_records` at a time, or at most twice as many, and holds 48 bytes for each.
  RunMerger(std::span<const Run> runs, const KeyRange& range, size_t step_records);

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
    size_t reader;  // from 1; the end of the range has 0
  };

  struct Reader {
    bool ended() const { return at == block_end; }
    void NextBlock();
    void LookAhead(size_t records);

    const Run* run = nullptr;
    size_t next_block = 0;
    const char* at = nullptr;
    const char* block_end = nullptr;

    // The last of the `ahead` records from `at` on that the reader has looked at.
    const char* horizon = nullptr;
    size_t ahead = 0;
    Buffer block;
  };

  void Step();
  std::optional<Position> ChooseReaders();
  size_t Take(size_t number, const Position& bound, size_t count);
  void SortTaken(size_t count);

  std::optional<std::string> end_;
  size_t step_records_;
  std::vector<Reader> readers_;

  // The numbers of the readers that took part in the last step, and a heap of the others' next records.
  std::vector<size_t> chosen_;
  std::vector<Position> waiting_;

  // The records of one step, as they were taken and then in order.
  std::vector<const char*> taken_;
  std::vector<SortEntry> entries_;
  std::vector<uint64_t> tags_;
  std::vector<const char*> merged_;
  std::span<const char*> unread_;
};

}  // namespace tenon
