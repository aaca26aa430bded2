#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "exec/runtime/context.h"
#include "exec/runtime/source.h"
#include "storage/key/key.h"
#include "storage/spill/spool.h"

namespace tenon {

// Rows, divided among consecutive ranges of their keys. Each worker has a spool for each partition, and each
// spool goes to disk by itself once it has filled its part of `memory_bytes`.
class RangePartitions {
 public:
  RangePartitions(Context& context, const KeySpec& key, size_t width, size_t memory_bytes);

  // Cuts the keys into up to `count` ranges, as far as the memory allows, by a sample of them. It does
  // nothing after the first call, or once a row has been added. Thread-safe.
  void Divide(size_t count, FunctionRef<std::vector<std::string>(size_t keys)> sample);

  // Copies the rows. Workers call it at the same time.
  void Add(Worker& worker, const Batch& batch);

  // The rest may be called once all rows are in.
  size_t size() const { return bounds_.size() + 1; }
  size_t held_bytes() const;
  uint64_t rows(size_t partition) const;
  uint64_t bytes(size_t partition) const;

  // Gives `use` the rows of a partition, at most `most_rows` at a time. Thread-safe.
  void Read(size_t partition, size_t most_rows, FunctionRef<void(const Batch&)> use) const;

  // The same rows, for all workers to share. This object must outlive the source.
  SourcePtr Scan(size_t partition) const;

 private:
  struct LocalState {
    LocalState(const KeySpec& key, MemoryBudget& budget) : encoder(key), memory(budget) {}

    KeyEncoder encoder;
    Reservation memory;
    std::vector<Spool> spools;  // empty until the worker has a row
    std::vector<uint32_t> sizes;
    std::vector<uint32_t> partitions;
  };

  uint64_t Sum(size_t partition, uint64_t (Spool::*count)() const) const;
  void SetBounds(std::vector<std::string> sample, size_t count);
  void FindPartitions(std::span<const std::string_view> keys,
                      uint32_t* partitions) const;  // which start as 0

  Context& context_;
  size_t width_;
  size_t worker_bytes_;
  std::once_flag divided_;
  std::vector<std::string> bounds_;  // the least key of each partition but the first
  std::string shared_start_;         // of all the bounds

  // The KeyWindow on the rest of each bound. The list is padded to one less than a power of two.
  std::vector<unsigned __int128> prefixes_;
  PerWorker<LocalState> locals_;
};

}  // namespace tenon
