// Nearly all rows of a diff are equal, and reading them twice costs far less than sorting them once. So the
// keys are hashed into buckets. The first reading adds a fingerprint of each old row to its key's bucket, and
// subtracts that of each new row. A bucket that ends at zero has the same rows on both sides, in whatever
// order, and the second reading passes over them.
//
// A fingerprint is 64 bits of XXH3 under a seed drawn for each job. So whatever the data, the chance that a
// bucket's differences add up to zero is about 2^-64.

#include "exec/diff/change_filter.h"

#include <atomic>
#include <random>
#include <utility>

#include "exec/runtime/make_source.h"
#include "storage/base/hash.h"

namespace tenon {
namespace {

// Cells that may be written otherwise get other fingerprints. So do some that are written alike, such as an
// int and a long, which only leaves their rows to the diff.
uint64_t AddToFingerprint(uint64_t fingerprint, Value cell) {
  if (IsString(cell.type())) return HashBytes(cell.bytes(), fingerprint);
  const uint64_t seed = HashBytes({}, fingerprint + 1 + static_cast<uint64_t>(cell.type()));
  if (HoldsBytes(cell.type()) || cell.is_null()) return HashBytes(cell.bytes(), seed);
  const auto bytes = std::bit_cast<std::array<char, sizeof(Value)>>(cell);
  return HashBytes({bytes.data(), bytes.size()}, seed);
}

class ChangeFilter {
 public:
  ChangeFilter(Context& context, std::array<RereadInput, 2> inputs, size_t buckets)
      : context_(context), inputs_(std::move(inputs)), buckets_(buckets), memory_(context.budget()) {}

  // Adds the number of rows that it passes over to `passed`.
  Demand Produce(size_t side, Consumer out, uint64_t& passed) {
    if (side == 0) FindChangedBuckets();
    const Warnings::Muted muted(context_.warnings());  // Expressions have warned in the first reading.
    PerWorker<LocalState> locals(context_.executor(), inputs_[side].key);
    const Demand demand =
        std::exchange(inputs_[side].readings[1], nullptr)->Produce([&](Worker& worker, const Batch& batch) {
          LocalState& local = locals[worker];
          local.HashKeysOf(batch, seed_);
          local.kept.resize(batch.rows);
          size_t count = 0;
          for (uint32_t row = 0; row < batch.rows; ++row) {
            local.kept[count] = row;
            count += changed_[PartitionOf(local.hashes[row], buckets_)] ? 1 : 0;
          }
          local.passed += batch.rows - count;
          return count == 0 ? Demand::kMore
                            : out(worker, local.cells.Gather(batch, {local.kept.data(), count}));
        });
    for (size_t worker = 0; worker < locals.size(); ++worker) passed += locals[worker].passed;
    return demand;
  }

 private:
  struct LocalState {
    explicit LocalState(const KeySpec& key) : encoder(key) {}

    std::span<const std::string_view> HashKeysOf(const Batch& batch, uint64_t seed) {
      const std::span<const std::string_view> keys = encoder.Encode(batch);
      hashes.resize(batch.rows);
      HashKeys(keys, seed, hashes.data());
      return keys;
    }

    KeyEncoder encoder;
    std::vector<uint64_t> hashes;
    std::vector<uint64_t> fingerprints;
    std::vector<uint32_t> kept;
    BatchBuffer cells;
    uint64_t passed = 0;
  };

  void FindChangedBuckets() {
    memory_.Resize(buckets_ * kFingerprintBytes);
    const Buffer room(buckets_ * kFingerprintBytes);
    const std::span sums(reinterpret_cast<uint64_t*>(room.data()), buckets_);
    std::ranges::fill(sums, 0);
    AddFingerprints(inputs_[0], 1, sums);
    AddFingerprints(inputs_[1], UINT64_MAX, sums);
    changed_.resize(buckets_);
    for (size_t bucket = 0; bucket < buckets_; ++bucket) changed_[bucket] = sums[bucket] != 0;
    memory_.Resize(buckets_ / 8);
  }

  void AddFingerprints(RereadInput& input, uint64_t sign, std::span<uint64_t> sums) {
    PerWorker<LocalState> locals(context_.executor(), input.key);
    std::exchange(input.readings[0], nullptr)->Produce([&](Worker& worker, const Batch& batch) {
      LocalState& local = locals[worker];
      const std::span<const std::string_view> keys = local.HashKeysOf(batch, seed_);
      const auto sum_of = [&](size_t row) -> uint64_t& {
        return sums[PartitionOf(local.hashes[row], buckets_)];
      };
      local.fingerprints.resize(batch.rows);
      for (size_t row = 0; row < batch.rows; ++row) {
        __builtin_prefetch(&sum_of(row), 1);
        // The bucket's hash is too weak to start from: two keys that shared it would cancel each other.
        uint64_t fingerprint = HashBytes(keys[row], seed_);
        for (const uint32_t column : input.compared)
          fingerprint = AddToFingerprint(fingerprint, batch.columns[column][row]);
        local.fingerprints[row] = fingerprint;
      }
      for (size_t row = 0; row < batch.rows; ++row)
        std::atomic_ref(sum_of(row)).fetch_add(sign * local.fingerprints[row], std::memory_order_relaxed);
      return Demand::kMore;
    });
  }

  static uint64_t RandomSeed() {
    std::random_device device;
    return std::uniform_int_distribution<uint64_t>()(device);
  }

  Context& context_;
  std::array<RereadInput, 2> inputs_;
  size_t buckets_;
  uint64_t seed_ = RandomSeed();
  Reservation memory_;
  std::vector<bool> changed_;
};

}  // namespace

std::array<SourcePtr, 2> ChangedKeys(Context& context, std::array<RereadInput, 2> inputs, size_t buckets,
                                     std::shared_ptr<DiffCounts> counts) {
  const auto filter = std::make_shared<ChangeFilter>(context, std::move(inputs), buckets);
  return {MakeSource([filter, counts = std::move(counts)](Consumer out) {
            return filter->Produce(0, out, counts->unchanged);
          }),
          MakeSource([filter](Consumer out) {
            uint64_t as_many_again = 0;
            return filter->Produce(1, out, as_many_again);
          })};
}

}  // namespace tenon
