// Aggregation in two steps, with partitions between them.
//
// Each worker folds its rows into a private hash table of partial states. When the table fills, or the input
// ends, it is emptied into the partitions, one row for each group. A worker whose table combines little stops
// hashing for a while, and passes each row on as a group of its own.
//
// The partitions are ranges of keys, cut by a sample of the first table that is emptied. In the second step a
// worker merges one partition in a table that fits its cache, and sorts the finished groups. So the
// partitions in turn give all groups in key order, and no row is ever sorted.
//
//   rows         a 1, x 2, a 3 | a 5, x 1      two workers
//   partial      a 4, x 2      | a 5, x 1
//   partitions   a 4, a 5      | x 2, x 1      ->  a 9 | x 3
//
// A partition that is too large for one worker is aggregated by all of them, in the same two steps. If it has
// much of the input, as when the keys arrive in order, the sample has failed, and its partial rows are
// sorted.

#include "exec/aggregate/aggregation.h"

#include <algorithm>

#include "exec/aggregate/hash_aggregator.h"
#include "exec/aggregate/range_partitions.h"
#include "exec/aggregate/sort_aggregation.h"
#include "exec/runtime/make_source.h"

namespace tenon {
namespace {

// The aggregation that finishes the partial rows of `spec`.
Aggregation OfPartialRows(Aggregation spec) {
  spec.key = LeadingKey(std::move(spec.key));
  auto column = static_cast<uint32_t>(spec.key.size());
  for (Measure& measure : spec.measures) {
    measure.column = column++;
    measure.takes_states = true;
  }
  return spec;
}

// One worker's first step.
class PartialAggregator {
 public:
  PartialAggregator(Context& context, const Aggregation& spec, RangePartitions& partitions,
                    size_t memory_bytes)
      : spec_(spec), partitions_(partitions), memory_bytes_(memory_bytes), groups_(context, spec) {}

  HashAggregator& groups() { return groups_; }

  void Add(Worker& worker, const Batch& batch) {
    const size_t most_rows = groups_.most_batch_rows();
    for (size_t first = 0; first < batch.rows; first += most_rows)
      AddSlice(worker, Slice(batch, first, std::min(most_rows, batch.rows - first), slice_));
  }

  void Flush(Worker& worker) {
    groups_.EmitPartials(worker, [&](Worker& same, const Batch& rows) { return Partition(same, rows); });
    rows_folded_ = 0;
  }

 private:
  static constexpr uint64_t kPassesPerTry = 32;

  Demand Partition(Worker& worker, const Batch& rows) {
    partitions_.Add(worker, rows);
    return Demand::kMore;
  }

  void FlushEarly(Worker& worker) {
    partitions_.Divide(SIZE_MAX, [&](size_t keys) { return groups_.SampleKeys(keys); });
    Flush(worker);
  }

  void AddSlice(Worker& worker, const Batch& batch) {
    if (rows_to_pass_ > 0 || HasLargeKey(batch)) {
      rows_to_pass_ -= std::min<uint64_t>(rows_to_pass_, batch.rows);
      if (groups_.groups() > 0) FlushEarly(worker);
      groups_.PassOn(worker, batch, [&](Worker& same, const Batch& rows) { return Partition(same, rows); });
      return;
    }
    groups_.Add(batch);
    rows_folded_ += batch.rows;

    // The table may fill only half of its memory, since the next batch may make its arrays double.
    if (groups_.bytes() <= memory_bytes_ / 2 && groups_.groups() < GroupTable::kMostGroups) return;
    if (groups_.groups() > rows_folded_ / 2) rows_to_pass_ = kPassesPerTry * rows_folded_;
    FlushEarly(worker);
  }

  // The table would hold several copies of such a key.
  bool HasLargeKey(const Batch& batch) const {
    return std::ranges::any_of(spec_.key, [&](const KeyPart& part) {
      return HoldsBytes(part.type) && std::ranges::any_of(batch.column(part.column), [](Value cell) {
               return cell.bytes().size() > kGroupBatchBytes;
             });
    });
  }

  const Aggregation& spec_;
  RangePartitions& partitions_;
  size_t memory_bytes_;
  HashAggregator groups_;
  std::vector<const Value*> slice_;
  uint64_t rows_folded_ = 0;
  uint64_t rows_to_pass_ = 0;
};

class PartitionedAggregation {
 public:
  // The partitions take a quarter of the memory. The tables of the first step take a little less than the
  // rest, since an array that doubles is held twice for a moment.
  PartitionedAggregation(Context& context, const Aggregation& spec, size_t memory_bytes)
      : context_(context),
        executor_(context.executor()),
        spec_(spec),
        merging_(OfPartialRows(spec)),
        memory_bytes_(memory_bytes),
        partitions_(context, merging_.key, spec.key.size() + spec.measures.size(), memory_bytes / 4) {}

  Demand Run(SourcePtr input, Consumer out) {
    Partition(std::move(input));
    memory_bytes_ -= std::min(partitions_.held_bytes(), memory_bytes_ / 2);
    for (size_t first = 0; first < partitions_.size();) {
      size_t end = first;
      while (end < partitions_.size() && FitsOneWorker(end)) ++end;
      const Demand demand = end > first ? FinishEach(first, end, out) : FinishLarge(end++, out);
      if (demand == Demand::kEnough) return demand;
      first = end;
    }
    return Demand::kMore;
  }

 private:
  void Partition(SourcePtr input) {
    constexpr size_t kGroupsPerPartition = 2048;
    PerWorker<PartialAggregator> partials(executor_, context_, spec_, partitions_,
                                          memory_bytes_ / 8 * 5 / executor_.workers());
    input->Produce([&](Worker& worker, const Batch& batch) {
      partials[worker].Add(worker, batch);
      return Demand::kMore;
    });

    // If no table has filled, the number of partitions can suit the number of groups.
    HashAggregator* largest = &partials[size_t{0}].groups();
    size_t groups = 0;
    size_t bytes = 0;
    for (size_t i = 0; i < partials.size(); ++i) {
      HashAggregator& own = partials[i].groups();
      if (own.groups() > largest->groups()) largest = &own;
      groups += own.groups();
      bytes += own.bytes();
    }
    const uint64_t to_fit =
        HashAggregator::MostBytesFor(merging_, groups, bytes) / (WorkerBytes(executor_.workers()) + 1);
    partitions_.Divide(1 + std::max<uint64_t>(groups / kGroupsPerPartition, to_fit),
                       [&](size_t keys) { return largest->SampleKeys(keys); });
    executor_.ForEach(partials.size(), [&](Worker& worker, size_t index) {
      partials[index].Flush(worker);
      return Demand::kMore;
    });
  }

  // The sort of a table's groups counts them in 32 bits.
  size_t WorkerBytes(size_t workers) const { return std::min(memory_bytes_ / workers, kGiB); }

  uint64_t TableBytes(size_t partition) const {
    return HashAggregator::MostBytesFor(merging_, partitions_.rows(partition), partitions_.bytes(partition));
  }

  // Aggregating a partition on all workers has serial steps, so of very many workers some rather stay idle.
  bool FitsOneWorker(size_t partition) const {
    constexpr size_t kEnoughWorkers = 16;
    return TableBytes(partition) <= WorkerBytes(std::min(executor_.workers(), kEnoughWorkers));
  }

  Demand FinishEach(size_t first, size_t end, Consumer out) {
    uint64_t largest_bytes = 1;
    for (size_t i = first; i < end; ++i) largest_bytes = std::max(largest_bytes, TableBytes(i));
    PerWorker<HashAggregator> tables(executor_, context_, merging_);
    const auto finish = [&](Worker& worker, size_t index) {
      HashAggregator& table = tables[worker];
      table.Reserve(partitions_.rows(first + index) / 2);
      partitions_.Read(first + index, table.most_batch_rows(), [&](const Batch& batch) {
        worker.CheckCancelled();
        table.Add(batch);
      });
      return table.EmitResults(worker, out);
    };
    return executor_.ForEach(end - first, finish, std::max<uint64_t>(memory_bytes_ / largest_bytes, 1));
  }

  Demand FinishLarge(size_t partition, Consumer out) {
    uint64_t all_rows = 0;
    for (size_t i = 0; i < partitions_.size(); ++i) all_rows += partitions_.rows(i);
    if (partitions_.rows(partition) > all_rows / 4)
      return MergeBySorting(context_, partitions_.Scan(partition), merging_, memory_bytes_, out);
    return PartitionedAggregation(context_, merging_, memory_bytes_).Run(partitions_.Scan(partition), out);
  }

  Context& context_;
  Executor& executor_;
  const Aggregation& spec_;
  Aggregation merging_;
  size_t memory_bytes_;
  RangePartitions partitions_;
};

}  // namespace

SourcePtr AggregateRows(Context& context, SourcePtr input, Aggregation aggregation, size_t memory_bytes) {
  return MakeSource([&context, input = std::move(input), spec = std::move(aggregation),
                     memory_bytes](Consumer out) mutable {
    return PartitionedAggregation(context, spec, memory_bytes).Run(std::move(input), out);
  });
}

}  // namespace tenon
