#pragma once

// The second half of a hash join: the partitions that went to disk, each beside its partner from the other
// side.
//
// Whichever side of a pair is smaller becomes the table, so a key that is huge on one side costs no memory.
// One worker joins a usual pair. A large one gets all of the memory and all of the workers. One that is too
// large even so is partitioned again under another seed, with its commonest key set apart, so that each round
// makes progress. A key that is too large on both sides is joined a tableful at a time.

#include <array>
#include <span>
#include <vector>

#include "exec/join/partitions.h"
#include "exec/join/prober.h"
#include "storage/spill/spill_reader.h"

namespace tenon {

// Spilled records, read back and indexed.
class LoadedTable {
 public:
  // Replaces what it held, in the same memory if that is enough. Meanwhile it may take `room_bytes` to fetch
  // ahead.
  void Load(std::span<const SpilledBlock> blocks, uint64_t seed, size_t room_bytes);

  // The same, where `blocks` are the next that `reader` gives.
  void Load(std::span<const SpilledBlock> blocks, uint64_t seed, SpillReader& reader);

  const HashTable& table() const { return table_; }
  std::span<const std::span<char>> blocks() const { return blocks_; }

 private:
  Buffer memory_;
  std::vector<std::span<char>> blocks_;
  HashTable table_;
};

struct Pair {
  std::array<SpilledRows, 2> sides;  // left, right
  bool hot = false;                  // it may make far more work than its size suggests
  bool one_key = false;
};

class PairJoin {
 public:
  PairJoin(Context& context, const JoinShape& shape, PerWorker<Prober>& probers, MemoryBudget& budget)
      : context_(context), shape_(shape), probers_(probers), budget_(budget) {}

  // The pairs were made by hashing with `seed`.
  Demand Run(std::vector<Pair> pairs, uint64_t seed, Consumer out);

  // Streams spilled rows of `side` past a table, and settles a table's blocks, on all workers.
  Demand Probe(size_t side, std::span<const SpilledBlock> blocks, const HashTable& table, uint64_t seed,
               ProbePass pass, Consumer out);
  Demand Sweep(size_t side, std::span<const std::span<char>> blocks, Consumer out);

 private:
  Demand JoinSmall(std::span<const Pair> pairs, uint64_t seed, Consumer out);
  Demand JoinInTurn(Worker& worker, std::span<const Pair> pairs, uint64_t seed, LoadedTable& loaded,
                    Buffer& room, Consumer out);
  Demand JoinLarge(const Pair& pair, uint64_t seed, Consumer out);
  Demand JoinByTablefuls(const Pair& pair, size_t held, ProbePass first_pass, uint64_t seed, Consumer out);
  Demand Split(const Pair& pair, uint64_t seed, Consumer out);
  Demand ForEachBlock(std::span<const SpilledBlock> blocks,
                      FunctionRef<Demand(Worker&, std::string_view)> use);
  size_t TableBytes() const;
  size_t RoomBytes() const;

  Context& context_;
  const JoinShape& shape_;
  PerWorker<Prober>& probers_;
  MemoryBudget& budget_;
};

}  // namespace tenon
