#include "planner/physical/memory_plan.h"

#include <algorithm>

#include "planner/logical/traversal.h"
#include "planner/optimizer/estimates.h"
#include "planner/physical/join_strategy.h"
#include "storage/base/error.h"
#include "storage/base/overloaded.h"
#include "storage/base/words.h"
#include "storage/fs/transfers.h"

namespace tenon::plan {
namespace {

enum class Holding : uint8_t {
  kNothing,
  kThenEmits,     // The operator takes in all of its input before it emits, as a sort does.
  kWhileFlowing,  // It may hold rows while an input streams through it, as a join does.
};

// Every operator is listed, so that a new one does not compile until it says what it holds.
Holding HoldingOf(const Node& node) {
  return std::visit(
      Overloaded{
          [](const AnyOf<logical::Join, logical::Cross> auto&) { return Holding::kWhileFlowing; },
          [](const AnyOf<logical::Sort, logical::Aggregate, logical::Cogroup, logical::Diff> auto&) {
            return Holding::kThenEmits;
          },
          [](const AnyOf<logical::Scan, logical::Filter, logical::Project, logical::Limit, logical::Rank,
                         logical::Union, logical::Flatten, logical::Stream, logical::WithScalar> auto&) {
            return Holding::kNothing;
          }},
      node.op());
}

// How many operators of a plan hold rows at once: at the worst moment, and while its root emits.
struct Holders {
  size_t most = 0;
  size_t emitting = 0;
};

// The lookups of `memory` are not counted.
Holders CountHolders(const Node& node, const StageMemory& memory) {
  Holders below;
  for (const NodePtr& input : node.inputs()) {
    const Holders one = CountHolders(*input, memory);
    below = {std::max(below.most, one.most), std::max(below.emitting, one.emitting)};
  }
  switch (memory.lookups.contains(&node) ? Holding::kNothing : HoldingOf(node)) {
    case Holding::kNothing:
      return below;
    case Holding::kThenEmits:  // It holds its earlier inputs while a later one runs.
      return {node.inputs().size() > 1 ? below.most + 1 : std::max(below.most, below.emitting + 1), 1};
    case Holding::kWhileFlowing:
      return {below.most + 1, below.emitting + 1};
  }
  return below;
}

// The memory that `node` needs if it is a join of two inputs that holds the second, which is a table's rows,
// in a hash table. It allows for an estimate that is a third too low, and for the blocks that are being
// filled.
std::optional<uint64_t> LookupBytes(const Node& node, Catalog& catalog, const Settings& settings) {
  const auto* join = node.As<logical::Join>();
  if (join == nullptr || node.inputs().size() > 2 || join->options.order == JoinOrder::kByKey ||
      join->options.strategy == JoinStrategy::kMerge || join->options.range || join->options.pair_once)
    return std::nullopt;
  const Node* source = node.inputs()[1].get();
  while (source->As<logical::Filter>() != nullptr || source->As<logical::Project>() != nullptr)
    source = source->input().get();
  if (source->As<logical::Scan>() == nullptr) return std::nullopt;
  const std::optional<uint64_t> table_bytes = TableBytesOf({.size = EstimateRows(*source, catalog)});
  if (!table_bytes) return std::nullopt;
  const uint64_t bytes = *table_bytes * 3 / 2 + (2 + settings.threads / 2) * kMiB;
  // A join that keeps an order may have to sort, and so must not get less than its share.
  if (join->options.order != JoinOrder::kAny && bytes < settings.operator_bytes / 2) return std::nullopt;
  return bytes;
}

// A table that nearly fits spares its join all or most of a spill, and gains more by memory than a sort or an
// aggregation does. This tells whether `join` would hold its second input, and no other join still needs
// memory.
bool MayComeFirst(const Node& join, const Output& stage, const StageMemory& memory, Catalog& catalog) {
  bool alone = true;
  ForEachNode(stage.plan, [&](const Node& node) {
    alone &= &node == &join || HoldingOf(node) != Holding::kWhileFlowing || memory.lookups.contains(&node);
  });
  const auto bytes = [&](size_t input) {
    return EstimateRows(*join.inputs()[input], catalog).value_or(Estimate{0, UINT64_MAX}).bytes;
  };
  return alone && bytes(1) <= bytes(0);
}

// Adds up the buffers of a stage. Scans run one at a time, so only the largest counts; but a pipe is open
// from the start.
class Buffers {
 public:
  Buffers(Catalog& catalog, Context& context) : catalog_(catalog), context_(context) {}

  size_t total_bytes() const { return held_bytes_ + scan_bytes_; }
  const std::string& largest() const { return largest_; }

  // All remote inputs and outputs share these. Call it after they have been added.
  void AddTransfers() { held_bytes_ += Noted("the access to remote files", TransferBytes()); }

  void Add(const SinkRef& ref) {
    const Sink& sink = catalog_.SinkOf(ref);
    held_bytes_ += Noted(sink.name(), sink.BufferBytes(context_.settings()));
  }

  void Add(const Node& node) {
    for (const NodePtr& input : node.inputs()) Add(*input);
    if (const auto* scan = node.As<logical::Scan>()) {
      const Table& table = catalog_.TableOf(scan->table);
      const size_t bytes = Noted(table.name(), table.BufferBytes(context_.settings()));
      if (table.repeatable()) {
        scan_bytes_ = std::max(scan_bytes_, bytes);
      } else {
        held_bytes_ += bytes;
      }
    }
    if (const auto* join = node.As<logical::Join>()) {
      for (const JoinSide& side : join->options.sides) {
        if (side.unmatched != nullptr) Add(side.unmatched);
      }
      if (join->options.near_misses)
        sample_bytes += NearMissFinder::MemoryBytes(context_.budget().limit_bytes(), node.inputs().size());
    }
    if (const auto* diff = node.As<logical::Diff>(); diff != nullptr && diff->spec.near_misses)
      sample_bytes += NearMissFinder::MemoryBytes(context_.budget().limit_bytes(), node.inputs().size());
  }

  size_t sample_bytes = 0;  // The searches for near misses reserve these themselves.

 private:
  size_t Noted(const std::string& name, size_t bytes) {
    if (bytes > largest_bytes_) largest_ = name;
    largest_bytes_ = std::max(largest_bytes_, bytes);
    return bytes;
  }

  Catalog& catalog_;
  Context& context_;
  size_t held_bytes_ = 0;
  size_t scan_bytes_ = 0;
  size_t largest_bytes_ = 0;
  std::string largest_;
};

size_t ReorderBytes(const Settings& settings) { return settings.threads * settings.reorder_bytes; }

// Tests shrink the budget to make operators spill, so the buffers are held against what the limit itself
// allows.
void RefuseIfTooLarge(const Buffers& buffers, const Settings& settings) {
  constexpr size_t kLeastOperatorBytes = 2 * kMiB;
  const size_t room_bytes = Settings::For(settings.memory_bytes, settings.threads, {}).operator_bytes -
                            ReorderBytes(settings) - kLeastOperatorBytes;
  if (buffers.total_bytes() <= room_bytes) return;
  throw Error("this job's inputs and outputs need {} of buffers, and the {} limit leaves them {}",
              FormatBytes(buffers.total_bytes()), FormatBytes(settings.memory_bytes), FormatBytes(room_bytes))
      .Note("'{}' needs the most", Printable(buffers.largest()))
      .Help("raise --memory to {}M",
            (settings.memory_bytes + 2 * (buffers.total_bytes() - room_bytes)) / kMiB + 8);
}

}  // namespace

StageMemory PlanMemory(const Output& stage, Catalog& catalog, Context& context) {
  Buffers buffers(catalog, context);
  buffers.Add(*stage.plan);
  buffers.Add(stage.sink);
  buffers.AddTransfers();
  RefuseIfTooLarge(buffers, context.settings());

  const size_t sink = catalog.SinkOf(stage.sink).holds_rows() ? 1 : 0;
  size_t free_bytes = context.budget().free_bytes();
  if (stage.plan->ordered()) free_bytes -= std::min(ReorderBytes(context.settings()), free_bytes / 4);
  size_t rest_bytes = free_bytes - std::min(free_bytes, buffers.total_bytes() + buffers.sample_bytes);
  StageMemory memory{buffers.total_bytes()};
  const auto sharers = [&] {
    const Holders holders = CountHolders(*stage.plan, memory);
    return std::max<size_t>({holders.most, holders.emitting + sink, 1});
  };

  std::vector<std::pair<uint64_t, const Node*>> candidates;
  ForEachNode(stage.plan, [&](const Node& node) {
    if (const auto bytes = LookupBytes(node, catalog, context.settings()))
      candidates.emplace_back(*bytes, &node);
  });
  std::ranges::stable_sort(candidates, {}, &std::pair<uint64_t, const Node*>::first);
  for (const auto& [wanted_bytes, join] : candidates) {
    const size_t before = sharers();
    const bool comes_first =
        before == 2 && wanted_bytes < 2 * rest_bytes && MayComeFirst(*join, stage, memory, catalog);
    if (wanted_bytes >= rest_bytes / before && !comes_first) break;
    const size_t bytes = std::min<uint64_t>(wanted_bytes, rest_bytes / 8 * 7);
    memory.lookups[join] = bytes;
    if (sharers() < before) {
      rest_bytes -= bytes;
    } else {
      memory.lookups.erase(join);  // No other operator would gain by it.
    }
  }
  memory.share_bytes = rest_bytes / sharers();
  return memory;
}

}  // namespace tenon::plan
