#include "planner/physical/join_skew.h"

#include <algorithm>
#include <span>

#include "exec/join/hot_keys.h"
#include "planner/logical/scan.h"
#include "storage/text/declared_type.h"

namespace tenon::plan {
namespace {

// Nothing if the side cannot be sampled.
std::optional<std::vector<HotKey>> HotKeysOf(Context& context, const StageSide& side,
                                             const NullTest& is_null) {
  if (side.input == nullptr) return std::nullopt;
  if (const StoredKey* stored = StoredOn(side.input->node, side.input->key)) {
    std::vector<HotKey> hot;
    for (const auto& [key, rows] : stored->heaviest) {
      if (rows > 1 && !is_null(key))
        hot.push_back({key, static_cast<double>(rows) / static_cast<double>(stored->rows)});
    }
    return hot;
  }
  std::vector<uint32_t> columns;
  for (const KeyPart& part : side.input->key) columns.push_back(part.column);
  const Scan* scan = ScanUnder(side.input->node, columns);
  if (scan == nullptr) return std::nullopt;
  ScanSpec spec;
  KeySpec key = side.input->key;
  for (uint32_t i = 0; i < key.size(); ++i) {
    spec.columns.push_back(scan->spec().columns[columns[i]]);
    key[i].column = i;
  }
  const SourcePtr sample = scan->table()->Sample(context, spec);
  return sample ? std::optional(FindHotKeys(*sample, key, is_null)) : std::nullopt;
}

struct SampledSide {
  SampledSide(Context& context, const StageSide& side, const NullTest& is_null)
      : bytes(static_cast<double>(side.bytes())) {
    std::optional<std::vector<HotKey>> found = HotKeysOf(context, side, is_null);
    known = found.has_value();
    if (found) hot = *std::move(found);
  }

  double bytes;
  bool known = false;
  std::vector<HotKey> hot;  // the hottest first
};

// The hot keys of a probe side whose partners can all stay in memory, so that their rows are never spilled.
struct Bypass {
  std::vector<std::string> keys;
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
    bypass.keys.push_back(key.key);
    bypass.share += key.share;
  }
  return bypass;
}

std::string ShowKey(const KeySpec& spec, std::string_view key) {
  std::string shown;
  for (const OwnedValue& part : DecodeKey(spec, key)) {
    const Value value = part.get();
    TextBuffer text;
    if (HoldsBytes(value.type())) text.Append(value.bytes());
    if (!HoldsBytes(value.type()) && !value.is_null()) PrintDeclared(value, text);
    shown += fmt::format("{}{}", shown.empty() ? "" : ", ", Printable(text.text(), 40));
  }
  return "'" + shown + "'";
}

std::string HotKeysRemark(const StageSide& side, const KeySpec& spec, std::span<const HotKey> keys) {
  constexpr size_t kShown = 5;
  std::string list;
  for (const HotKey& key : keys.first(std::min(keys.size(), kShown))) {
    list += fmt::format("{}{} ({:.2g}%)", list.empty() ? "" : ", ", ShowKey(spec, key.key),
                        std::min(100 * key.share, 99.0));
  }
  if (keys.size() > kShown) list += fmt::format(" and {} more", keys.size() - kShown);
  return fmt::format("hot keys of {}: {}", side.name, list);
}

}  // namespace

std::vector<std::string> PlanSkew(Context& context, const std::array<StageSide, 2>& sides, const KeySpec& key,
                                  bool nulls_equal, bool fits, HashPlan& stage) {
  constexpr double kLeastHotShare = 0.02;
  const NullTest is_null(key, nulls_equal);
  const SampledSide left(context, sides[0], is_null);
  const SampledSide right(context, sides[1], is_null);
  const std::array sampled = {&left, &right};
  std::array bypass = {ChooseBypass(left, right, stage.memory_bytes),
                       ChooseBypass(right, left, stage.memory_bytes)};

  // What is spilled with `build` as the build side: all that does not bypass, less the part that stays.
  const auto spill_bytes = [&](size_t build) {
    const double stays =
        static_cast<double>(stage.memory_bytes) / 2 / static_cast<double>(*sides[build].table_bytes());
    return (sampled[build]->bytes + sampled[1 - build]->bytes * (1 - bypass[1 - build].share)) * (1 - stays);
  };
  if (!fits && sides[0].size && sides[1].size &&
      spill_bytes(1 - stage.build_side) < spill_bytes(stage.build_side)) {
    stage.build_side = 1 - stage.build_side;
  }

  const size_t build = stage.build_side;
  const size_t probe = 1 - build;
  const size_t worker_bytes = stage.memory_bytes / (2 * context.settings().threads);
  for (const HotKey& hot : sampled[build]->hot) {
    if (!fits && hot.share * sampled[build]->bytes > static_cast<double>(worker_bytes))
      stage.heavy_build_keys.push_back(hot.key);
  }
  if (bypass[probe].share >= kLeastHotShare) stage.hot_probe_keys = std::move(bypass[probe].keys);
  stage.recalls_partitions = !sampled[probe]->known;

  std::vector<std::string> remarks;
  if (stage.recalls_partitions)
    remarks.push_back(sides[probe].name + " cannot be sampled: its hot keys are found as they pass");
  if (!stage.hot_probe_keys.empty()) remarks.push_back(HotKeysRemark(sides[probe], key, sampled[probe]->hot));
  if (const size_t heavy = stage.heavy_build_keys.size(); heavy > 0)
    remarks.push_back(HotKeysRemark(sides[build], key, std::span(sampled[build]->hot).first(heavy)));
  return remarks;
}

}  // namespace tenon::plan
