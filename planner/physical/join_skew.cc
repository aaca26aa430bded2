#include "planner/physical/join_skew.h"

#include <algorithm>

#include "exec/join/hot_keys.h"
#include "planner/logical/columns.h"

namespace tenon::plan {
namespace {

// Nothing if the input cannot be sampled.
std::optional<std::vector<HotKey>> HotKeysOf(const JoinInput& input, bool nulls_equal, Catalog& catalog,
                                             Context& context) {
  const NullTest is_null(input.key, nulls_equal);
  if (const StoredKey* stored = StoredOn(*input.node, input.key, catalog)) {
    std::vector<HotKey> hot;
    for (const auto& [key, rows] : stored->heaviest) {
      if (rows > 1 && !is_null(key))
        hot.push_back({key, static_cast<double>(rows) / static_cast<double>(stored->rows)});
    }
    return hot;
  }
  std::vector<uint32_t> columns = KeyColumns(input.key);
  const logical::Scan* scan = TraceToScan(*input.node, columns);
  if (scan == nullptr) return std::nullopt;
  ScanSpec spec;
  KeySpec key = input.key;
  for (uint32_t i = 0; i < key.size(); ++i) {
    spec.columns.push_back({columns[i]});
    key[i].column = i;
  }
  const SourcePtr sample = catalog.TableOf(scan->table).Sample(context, spec);
  return sample ? std::optional(FindHotKeys(*sample, key, is_null)) : std::nullopt;
}

struct SampledSide {
  double bytes = 0;
  bool sampled = false;
  std::vector<HotKey> hot;  // the hottest first
};

// The hot keys of a probe side whose partners can all stay in memory, so that their rows are never spilled.
struct Bypass {
  std::vector<HotKey> keys;
  double share = 0;  // of the probe side's rows
};

Bypass ChooseBypass(const SampledSide& probe, const SampledSide& build, size_t memory_bytes) {
  Bypass bypass;
  double room = static_cast<double>(memory_bytes) / 4;
  for (const HotKey& key : probe.hot) {
    const auto partner = std::ranges::find(build.hot, key.key, &HotKey::key);
    const double partner_bytes = partner == build.hot.end() ? 0 : partner->share * build.bytes;
    if (partner_bytes > room) continue;
    room -= partner_bytes;
    bypass.keys.push_back(key);
    bypass.share += key.share;
  }
  return bypass;
}

}  // namespace

void PlanSkew(std::array<const JoinInput*, 2> inputs, bool nulls_equal, Catalog& catalog, Context& context,
              HashStep& step) {
  constexpr double kLeastHotShare = 0.02;
  HashPlan& plan = step.plan;
  std::array<SampledSide, 2> sides;
  for (size_t i = 0; i < sides.size(); ++i) {
    auto hot = inputs[i] == nullptr ? std::nullopt : HotKeysOf(*inputs[i], nulls_equal, catalog, context);
    sides[i] = {static_cast<double>(BytesOf(step.sides[i])), hot.has_value(),
                std::move(hot).value_or(std::vector<HotKey>())};
  }
  std::array bypass = {ChooseBypass(sides[0], sides[1], plan.memory_bytes),
                       ChooseBypass(sides[1], sides[0], plan.memory_bytes)};

  // With `build` as the build side, all that does not bypass is spilled, less the part that stays in memory.
  const auto spill_bytes = [&](size_t build) {
    const double stays = static_cast<double>(plan.memory_bytes) / 2 /
                         static_cast<double>(TableBytesOf(step.sides[build]).value_or(1));
    return (sides[build].bytes + sides[1 - build].bytes * (1 - bypass[1 - build].share)) * (1 - stays);
  };
  if (!step.fits && step.sides[0].size && step.sides[1].size &&
      spill_bytes(1 - plan.build_side) < spill_bytes(plan.build_side)) {
    plan.build_side = 1 - plan.build_side;
  }

  const SampledSide& build = sides[plan.build_side];
  const size_t probe = 1 - plan.build_side;
  const size_t worker_bytes = plan.memory_bytes / (2 * context.settings().threads);
  for (const HotKey& hot : build.hot) {
    if (!step.fits && hot.share * build.bytes > static_cast<double>(worker_bytes))
      plan.heavy_build_keys.push_back(hot);
  }
  if (bypass[probe].share >= kLeastHotShare) plan.hot_probe_keys = std::move(bypass[probe].keys);
  // A table that nearly fits has more use for the memory that recalled partitions would need.
  plan.recalls_partitions =
      !sides[probe].sampled && !NearlyFits(step.sides[plan.build_side], plan.memory_bytes);
}

}  // namespace tenon::plan
