#include "exec/aggregate/range_partitions.h"

#include <algorithm>
#include <array>
#include <bit>

#include "exec/runtime/make_source.h"
#include "storage/data/memory_guard.h"
#include "storage/data/packed.h"
#include "storage/key/key_window.h"

namespace tenon {
namespace {

using Prefix = unsigned __int128;

Prefix PrefixOf(std::string_view key, size_t offset) {
  return KeyWindow::Of({key.begin() + offset, key.end()}).number();
}

}  // namespace

RangePartitions::RangePartitions(Context& context, const KeySpec& key, size_t width, size_t memory_bytes)
    : context_(context),
      width_(width),
      worker_bytes_(memory_bytes / context.executor().workers()),
      locals_(context.executor(), key, context.budget()) {}

void RangePartitions::Divide(size_t count, FunctionRef<std::vector<std::string>(size_t)> sample) {
  // More partitions would not stay in the cache while rows are scattered among them.
  constexpr size_t kMostPartitions = 256;
  constexpr size_t kKeysPerPartition = 32;
  const size_t least_block_bytes = context_.settings().spill_block_bytes / 4 + 1;
  count = std::min({count, worker_bytes_ / least_block_bytes, kMostPartitions});
  std::call_once(divided_, [&] {
    if (count > 1) SetBounds(sample(count * kKeysPerPartition), count);
  });
}

void RangePartitions::SetBounds(std::vector<std::string> sample, size_t count) {
  std::ranges::sort(sample);
  for (size_t i = 1; i < count && !sample.empty(); ++i) bounds_.push_back(sample[i * sample.size() / count]);
  bounds_.erase(std::ranges::unique(bounds_).begin(), bounds_.end());
  if (bounds_.empty()) return;
  shared_start_.assign(bounds_.front().begin(), std::ranges::mismatch(bounds_.front(), bounds_.back()).in1);
  for (const std::string_view bound : bounds_) prefixes_.push_back(PrefixOf(bound, shared_start_.size()));
  prefixes_.resize(std::bit_ceil(size()) - 1, ~Prefix{0});
}

// A binary search with no branches, in which many keys take each step together so that none waits for its own
// last comparison. Whole keys are compared only where their prefixes are equal.
void RangePartitions::FindPartitions(std::span<const std::string_view> keys, uint32_t* partitions) const {
  constexpr size_t kAtOnce = 64;
  const size_t shared = shared_start_.size();
  const Prefix* const bounds = prefixes_.data();
  std::array<Prefix, kAtOnce> prefixes;
  for (size_t first = 0; first < keys.size(); first += kAtOnce) {
    const std::span some = keys.subspan(first, std::min(kAtOnce, keys.size() - first));
    uint32_t* const at = partitions + first;
    for (size_t i = 0; i < some.size(); ++i) {
      const bool shares = shared == 0 || SameBytes(some[i].substr(0, shared), shared_start_);
      prefixes[i] = shares ? PrefixOf(some[i], shared) : some[i] < shared_start_ ? 0 : ~Prefix{0};
    }
    for (auto step = static_cast<uint32_t>(prefixes_.size() + 1) / 2; step > 0; step /= 2) {
      for (size_t i = 0; i < some.size(); ++i)
        at[i] += step & (0 - static_cast<uint32_t>(bounds[at[i] + step - 1] < prefixes[i]));
    }
    for (size_t i = 0; i < some.size(); ++i) {
      if (at[i] < bounds_.size() && bounds[at[i]] == prefixes[i]) [[unlikely]]
        at[i] = static_cast<uint32_t>(std::upper_bound(bounds_.begin() + at[i], bounds_.end(), some[i]) -
                                      bounds_.begin());
    }
  }
}

void RangePartitions::Add(Worker& worker, const Batch& batch) {
  PollMemory();
  LocalState& local = locals_[worker];
  if (local.spools.empty()) {
    std::call_once(divided_, [] {});
    const size_t spool_bytes = worker_bytes_ / size();
    const std::shared_ptr<SpillFile> file = context_.spill().NewFile();
    const size_t block_bytes = std::clamp(spool_bytes, context_.settings().spill_block_bytes / 16,
                                          context_.settings().spill_block_bytes);
    while (local.spools.size() < size())
      local.spools.emplace_back(context_.spill(), spool_bytes, block_bytes).ShareFile(file);
  }
  local.partitions.assign(batch.rows, 0);
  if (size() > 1) FindPartitions(local.encoder.Encode(batch), local.partitions.data());
  PackedRowSizes(batch, local.sizes);
  for (size_t row = 0; row < batch.rows; ++row)
    PackRow(local.spools[local.partitions[row]].AddRow(local.sizes[row]), batch, row);
  size_t held = 0;
  for (Spool& spool : local.spools) {
    spool.ShrinkOpenBlock();
    held += spool.held_bytes() + spool.index_bytes();
  }
  local.memory.Resize(held);
}

size_t RangePartitions::held_bytes() const {
  size_t sum = 0;
  for (size_t i = 0; i < locals_.size(); ++i) sum += locals_[i].memory.bytes();
  return sum;
}

uint64_t RangePartitions::Sum(size_t partition, uint64_t (Spool::*count)() const) const {
  uint64_t sum = 0;
  for (size_t i = 0; i < locals_.size(); ++i)
    sum += locals_[i].spools.empty() ? 0 : (locals_[i].spools[partition].*count)();
  return sum;
}

uint64_t RangePartitions::rows(size_t partition) const { return Sum(partition, &Spool::rows); }
uint64_t RangePartitions::bytes(size_t partition) const { return Sum(partition, &Spool::bytes); }

void RangePartitions::Read(size_t partition, size_t most_rows, FunctionRef<void(const Batch&)> use) const {
  SpoolReader reader(
      width_, std::min<uint64_t>({most_rows, context_.settings().BatchRows(width_), rows(partition) + 1}));
  for (size_t i = 0; i < locals_.size(); ++i) {
    if (locals_[i].spools.empty()) continue;
    reader.Open(locals_[i].spools[partition]);
    for (Batch batch = reader.Next(); batch.rows > 0; batch = reader.Next()) use(batch);
  }
}

SourcePtr RangePartitions::Scan(size_t partition) const {
  return MakeSource([this, partition](Consumer out) {
    std::vector<std::pair<const Spool*, size_t>> blocks;
    for (size_t i = 0; i < locals_.size(); ++i) {
      if (locals_[i].spools.empty()) continue;
      const Spool& spool = locals_[i].spools[partition];
      for (size_t block = 0; block < spool.blocks(); ++block) blocks.emplace_back(&spool, block);
    }
    PerWorker<SpoolReader> readers(context_.executor(), width_, context_.settings().BatchRows(width_));
    return context_.executor().ForEach(blocks.size(), [&](Worker& worker, size_t index) {
      const auto [spool, block] = blocks[index];
      SpoolReader& reader = readers[worker];
      reader.Open(*spool, block, block + 1);
      for (Batch batch = reader.Next(); batch.rows > 0; batch = reader.Next()) {
        worker.CheckCancelled();
        if (out(worker, batch) == Demand::kEnough) return Demand::kEnough;
      }
      return Demand::kMore;
    });
  });
}

}  // namespace tenon
