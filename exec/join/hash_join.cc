#include "exec/join/hash_join.h"

#include <algorithm>
#include <atomic>
#include <list>

#include "exec/join/pair_join.h"
#include "exec/join/partitions.h"
#include "storage/base/error.h"
#include "storage/base/hash.h"
#include "storage/base/words.h"

namespace tenon {
namespace {

constexpr uint64_t kSeed = 0;

// Sends a hash to its partition: hot keys to the first, heavy keys to the last, and the rest between.
class Router {
 public:
  static constexpr uint32_t kHot = 0;

  Router(const HashPlan& plan, size_t usual_count) : usual_count_(usual_count) {
    const size_t keys = plan.hot_probe_keys.size() + plan.heavy_build_keys.size();
    if (keys == 0) return;
    // One place for each key, and no search: of two that want the same place, the lesser is routed as usual.
    special_.resize(std::bit_ceil(4 * keys));
    for (size_t i = 0; i < special_.size(); ++i) special_[i].hash = i + 1;  // which cannot land here
    const auto place = [&](const std::vector<HotKey>& list, uint32_t partition) {
      for (size_t i = list.size(); i-- > 0;) {
        const uint64_t hash = HashKey(list[i].key, kSeed);
        special_[hash & (special_.size() - 1)] = {hash, partition};
      }
    };
    place(plan.hot_probe_keys, kHot);
    place(plan.heavy_build_keys, heavy());
  }

  size_t count() const { return usual_count_ + 2; }
  uint32_t heavy() const { return static_cast<uint32_t>(usual_count_ + 1); }

  void Route(std::span<const uint64_t> hashes, uint32_t* partitions) const {
    for (size_t i = 0; i < hashes.size(); ++i) partitions[i] = 1 + PartitionOf(hashes[i], usual_count_);
    if (special_.empty()) return;
    for (size_t i = 0; i < hashes.size(); ++i) {
      const Special special = special_[hashes[i] & (special_.size() - 1)];
      partitions[i] ^=
          (partitions[i] ^ special.partition) & (0U - static_cast<uint32_t>(special.hash == hashes[i]));
    }
  }

 private:
  struct Special {
    uint64_t hash = 0;
    uint32_t partition = 0;
  };

  size_t usual_count_;
  std::vector<Special> special_;
};

// One worker's batch, on its way to the tables or the partitions.
struct LocalState {
  explicit LocalState(const std::array<HashSide, 2>& sides)
      : encoders{KeyEncoder(sides[0].key), KeyEncoder(sides[1].key)} {}

  std::array<KeyEncoder, 2> encoders;
  std::vector<std::string_view> keys;
  std::vector<const Value*> columns;
  std::vector<uint64_t> hashes;
  std::vector<uint32_t> partitions;
  std::vector<const HashTable*> tables;
  std::vector<uint32_t> probed;
  std::vector<uint32_t> stored;
  size_t stored_since_look = 0;
};

JoinShape ShapeOf(const HashJoinSpec& spec, JoinMonitor& monitor) {
  MatchCounter& left = spec.right_input == 1 ? monitor.input(0) : monitor.intermediate();
  return {spec.kind,
          {spec.sides[0].columns.size(), spec.sides[1].columns.size()},
          {&left, &monitor.input(spec.right_input)},
          &monitor.repeated_key(),
          spec.gives_key,
          spec.residual};
}

Error DoesNotFit(const ReplicationRequest& request, size_t share_bytes, size_t limit_bytes, uint64_t rows) {
  return Error("{} does not fit in memory for a replicated join with {}", request.build_name,
               request.probe_name)
      .At(request.location.where, request.location.excerpt)
      .Note("the join may use {} of the {} limit, and that ran out after {}", FormatBytes(share_bytes),
            FormatBytes(limit_bytes), FormatCount(rows, "row"))
      .Help("{} to let the join spill, or raise --memory", HowToDropStrategy(request.location));
}

}  // namespace

class HashJoin::Run {
 public:
  Run(Context& context, std::array<SourcePtr, 2> inputs, HashJoinSpec spec, JoinMonitor& monitor,
      SpareSlabs spare)
      : context_(context),
        spare_(std::move(spare)),
        shape_(ShapeOf(spec, monitor)),
        inputs_(std::move(inputs)),
        sides_(std::move(spec.sides)),
        is_null_(monitor.is_null()),
        plan_(std::move(spec.plan)),
        budget_(context.budget(), plan_.memory_bytes),
        router_(plan_, PartitionCount(plan_.table_bytes.value_or(2 * plan_.memory_bytes), plan_.memory_bytes,
                                      context.settings())),
        locals_(context.executor(), sides_),
        probers_(context.executor(), shape_, context),
        pair_join_(context, shape_, probers_, budget_),
        table_of_(router_.count()) {}

  bool built() const { return memory_ != nullptr; }
  bool spilled() const { return spilled_; }
  Source& left() const { return *inputs_[JoinShape::kLeft]; }

  // Whether the result follows the left side's order if nothing spills. Rows of the right side alone come
  // last, and so do left rows that a residual condition leaves without a partner.
  bool StreamsLeftInOrder() const {
    return plan_.build_side == JoinShape::kRight && !KeepsRight(shape_.kind) &&
           (shape_.residual == nullptr || shape_.kind != JoinKind::kLeft);
  }

  JoinStrategy strategy() const {
    if (!spilled_) return JoinStrategy::kReplicated;
    return recalled_bytes_ > 0 || !plan_.hot_probe_keys.empty() || !plan_.heavy_build_keys.empty()
               ? JoinStrategy::kSkewed
               : JoinStrategy::kHash;
  }

  Demand Build(Consumer out) {
    memory_ = std::make_unique<InMemory>(budget_, context_.settings().spill_block_bytes,
                                         std::exchange(*spare_, {}));
    std::function<void(uint64_t)> refuse;
    if (const std::optional<ReplicationRequest>& request = plan_.must_fit) {
      refuse = [this, &asked = *request](uint64_t rows) {
        throw DoesNotFit(asked, plan_.memory_bytes, context_.settings().memory_bytes, rows);
      };
    }
    Partitions& parts = memory_->build.emplace(context_, memory_->pool, router_.count(), HoldBytes(), refuse);
    if (Scatter(plan_.build_side, parts, out) == Demand::kEnough) return Demand::kEnough;
    memory_->pool.DropSpareSlabs();
    BuildTables(parts);
    return Demand::kMore;
  }

  Demand Finish(Consumer out) {
    const size_t build_side = plan_.build_side;
    Partitions& build = *memory_->build;
    std::vector<Pair> pairs(router_.count());
    pairs[Router::kHot].hot = pairs[router_.heavy()].hot = true;
    std::vector<std::shared_ptr<SpillFile>> files;
    {
      Partitions probe(context_, memory_->pool, router_.count(), /*hold_bytes=*/0);
      if (Scatter(1 - build_side, probe, out) == Demand::kEnough) return Demand::kEnough;
      for (size_t i = 0; i < pairs.size(); ++i) {
        pairs[i].sides[build_side] = std::move(build[i].spilled);
        pairs[i].sides[1 - build_side] = std::move(probe[i].spilled);
      }
      files = std::move(build.files());
      std::ranges::move(probe.files(), std::back_inserter(files));
    }
    if (FinishTables(pairs, out) == Demand::kEnough) return Demand::kEnough;
    if (!spilled_) *spare_ = std::move(memory_->pool).TakeSlabs();
    memory_ = nullptr;
    return pair_join_.Run(std::move(pairs), kSeed, out);
  }

 private:
  // What lasts until the probe side has passed.
  struct InMemory {
    InMemory(MemoryBudget& budget, size_t block_bytes, std::vector<Buffer> spare)
        : pool(budget, block_bytes, std::move(spare)), reserved(budget) {}

    BlockPool pool;
    std::optional<Partitions> build;
    Reservation reserved;
    Buffer index;
    std::vector<HashTable> tables;
    std::list<std::pair<size_t, LoadedTable>> recalled;
  };

  size_t RecallBytes() const { return plan_.recalls_partitions ? plan_.memory_bytes / 8 : 0; }

  size_t HoldBytes() const {
    const Settings& settings = context_.settings();
    const size_t set_aside = router_.count() * settings.threads * settings.spill_block_bytes +
                             memory_->pool.slab_bytes() + RecallBytes();
    const size_t least = plan_.must_fit ? kMiB : plan_.memory_bytes / 8;
    return std::max(plan_.memory_bytes - std::min(plan_.memory_bytes, set_aside), least);
  }

  // Probes with the rows that have a table to probe, and stores the others. While the build side is read,
  // only null keys have a table: the empty one.
  Demand Scatter(size_t side, Partitions& parts, Consumer out) {
    const Demand demand =
        std::exchange(inputs_[side], nullptr)->Produce([&](Worker& worker, const Batch& batch) {
          LocalState& local = locals_[worker];
          const KeyedBatch rows{KeysOf(side, batch, local),
                                Select(batch, sides_[side].columns, local.columns)};
          shape_.counters[side]->Read(worker, {rows.keys, batch.rows});
          const auto [probed, stored] = Divide(rows, local);
          parts.Add(worker, rows, stored, local.partitions.data());
          if (side != plan_.build_side && plan_.recalls_partitions) RecallIfBusy(parts, local, stored.size());
          return probers_[worker].Probe(worker,
                                        {side, rows, probed, local.hashes.data(), local.tables.data()}, out);
        });
    if (demand == Demand::kMore) parts.Finish();
    return demand;
  }

  const std::string_view* KeysOf(size_t side, const Batch& batch, LocalState& local) const {
    if (!sides_[side].encoded_key) return local.encoders[side].Encode(batch).data();
    local.keys.clear();
    for (const Value key : batch.column(*sides_[side].encoded_key)) local.keys.push_back(key.bytes());
    return local.keys.data();
  }

  // The rows to probe with, and the rows to store.
  std::pair<std::span<const uint32_t>, std::span<const uint32_t>> Divide(const KeyedBatch& rows,
                                                                         LocalState& local) const {
    const size_t count = rows.batch.rows;
    local.hashes.resize(count);
    local.partitions.resize(count);
    local.tables.resize(count);
    local.probed.resize(count);
    local.stored.resize(count);
    HashKeys({rows.keys, count}, kSeed, local.hashes.data());
    router_.Route(local.hashes, local.partitions.data());
    const std::atomic<const HashTable*>* const table_of = table_of_.data();
    const std::string_view* const keys = rows.keys;
    const uint32_t* const partitions = local.partitions.data();
    const HashTable** const tables = local.tables.data();
    uint32_t* const to_probe = local.probed.data();
    uint32_t* const to_store = local.stored.data();
    size_t probed = 0;
    for (uint32_t row = 0; row < count; ++row) {
      const HashTable* const table =
          is_null_(keys[row]) ? &empty_ : table_of[partitions[row]].load(std::memory_order_acquire);
      tables[row] = table;
      to_probe[probed] = to_store[row - probed] = row;
      probed += table != nullptr ? 1 : 0;
    }
    return {{local.probed.data(), probed}, {local.stored.data(), count - probed}};
  }

  void BuildTables(Partitions& parts) {
    std::vector<size_t> starts = {0};
    for (size_t i = 0; i < parts.count(); ++i)
      starts.push_back(starts.back() + HashTable::MemoryBytes(parts[i].held_rows));
    memory_->reserved.Resize(starts.back());
    memory_->index = Buffer(starts.back());
    memory_->tables.resize(parts.count());
    context_.executor().ForEach(parts.count(), [&](Worker& /*worker*/, size_t i) {
      if (parts[i].spilled.rows() > 0) return Demand::kMore;
      memory_->tables[i].Build(parts[i].held, parts[i].held_rows, kSeed,
                               memory_->index.span().subspan(starts[i], starts[i + 1] - starts[i]));
      table_of_[i] = &memory_->tables[i];
      return Demand::kMore;
    });
    spilled_ = std::ranges::any_of(table_of_, [](const auto& table) { return table == nullptr; });
  }

  void RecallIfBusy(Partitions& probe, LocalState& local, size_t stored_rows) {
    constexpr size_t kBatchesBetweenLooks = 32;
    constexpr size_t kTimesItsDue = 4;
    if ((local.stored_since_look += stored_rows) < kBatchesBetweenLooks * context_.settings().batch_rows)
      return;
    local.stored_since_look = 0;
    const std::unique_lock lock(recalling_, std::try_to_lock);
    if (!lock.owns_lock()) return;
    Partitions& build = *memory_->build;
    const Partitions::Busiest busiest = probe.FindBusiest([&](size_t i) {
      return table_of_[i] == nullptr && recalled_bytes_ + build[i].spilled.table_bytes() <= RecallBytes();
    });
    const SpilledRows& rows = build[busiest.partition].spilled;
    if (busiest.bytes <= rows.bytes() || busiest.bytes * router_.count() < kTimesItsDue * busiest.total_bytes)
      return;
    recalled_bytes_ += rows.table_bytes();
    memory_->reserved.Resize(memory_->reserved.bytes() + rows.table_bytes());
    LoadedTable& loaded = memory_->recalled.emplace_back(busiest.partition, LoadedTable()).second;
    loaded.Load(rows.Blocks(), kSeed, /*room_bytes=*/RecallBytes() / 16);
    table_of_[busiest.partition].store(&loaded.table(), std::memory_order_release);
  }

  // A recalled table has yet to meet the rows that were spilled before it came back.
  Demand FinishTables(std::vector<Pair>& pairs, Consumer out) {
    const size_t build_side = plan_.build_side;
    std::vector<std::span<char>> blocks;
    for (size_t i = 0; i < pairs.size(); ++i)
      std::ranges::copy((*memory_->build)[i].held, std::back_inserter(blocks));
    for (const auto& [partition, loaded] : memory_->recalled) {
      const Pair pair = std::exchange(pairs[partition], {});
      if (pair_join_.Probe(1 - build_side, pair.sides[1 - build_side].Blocks(), loaded.table(), kSeed,
                           ProbePass::kSettling, out) == Demand::kEnough) {
        return Demand::kEnough;
      }
      std::ranges::copy(loaded.blocks(), std::back_inserter(blocks));
    }
    return pair_join_.Sweep(build_side, blocks, out);
  }

  Context& context_;
  SpareSlabs spare_;
  JoinShape shape_;
  std::array<SourcePtr, 2> inputs_;
  std::array<HashSide, 2> sides_;
  NullTest is_null_;
  HashPlan plan_;
  MemoryBudget budget_;
  Router router_;
  PerWorker<LocalState> locals_;
  PerWorker<Prober> probers_;
  PairJoin pair_join_;

  std::unique_ptr<InMemory> memory_;
  const HashTable empty_;
  std::vector<std::atomic<const HashTable*>> table_of_;  // each partition's, or null
  bool spilled_ = false;
  std::mutex recalling_;
  size_t recalled_bytes_ = 0;
};

HashJoin::HashJoin(Context& context, std::array<SourcePtr, 2> inputs, HashJoinSpec spec, JoinMonitor& monitor,
                   SpareSlabs spare)
    : monitor_(monitor),
      run_(std::make_unique<Run>(context, std::move(inputs), std::move(spec), monitor, std::move(spare))) {}

HashJoin::~HashJoin() = default;

bool HashJoin::BuildToKeepLeftOrder() {
  if (!run_->StreamsLeftInOrder()) return false;
  if (auto* earlier = dynamic_cast<HashJoin*>(&run_->left());
      earlier != nullptr && !earlier->BuildToKeepLeftOrder())
    return false;
  run_->Build([](Worker& /*worker*/, const Batch& batch) {
    TENON_CHECK(batch.rows == 0);
    return Demand::kMore;
  });
  return !run_->spilled();
}

Demand HashJoin::Produce(Consumer out) {
  const std::unique_ptr<Run> run = std::move(run_);
  const Demand demand = run->built() || run->Build(out) == Demand::kMore ? run->Finish(out) : Demand::kEnough;
  monitor_.Ended(run->strategy(), demand);
  return demand;
}

std::string_view HowToDropStrategy(const ScriptLocation& location) {
  return location.where.empty() ? "drop --using" : "drop the USING clause";
}

}  // namespace tenon
