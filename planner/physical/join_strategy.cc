#include "planner/physical/join_strategy.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "planner/logical/scan.h"
#include "planner/physical/join_skew.h"
#include "planner/physical/stage_side.h"
#include "storage/base/error.h"
#include "storage/base/words.h"

namespace tenon::plan {
namespace {

constexpr size_t kLeft = JoinShape::kLeft;
constexpr size_t kRight = JoinShape::kRight;

// Reading a file again costs about a fifth of partitioning it, and a ninth of sorting it.
constexpr size_t kMostSlicesForOneTable = 5;
constexpr size_t kMostSlicesForSeveral = 9;

// The rest of the memory goes to the blocks that are being filled.
bool Fits(std::optional<uint64_t> table_bytes, size_t memory_bytes) {
  return table_bytes && *table_bytes <= memory_bytes / 8 * 7;
}

class Chooser {
 public:
  Chooser(Context& context, std::span<const JoinCandidate> inputs, const JoinOptions& options,
          size_t memory_bytes)
      : context_(context), inputs_(inputs), options_(options), memory_bytes_(memory_bytes) {
    for (size_t i = 0; i < inputs.size(); ++i)
      sides_.push_back({Printable(options.sides[i].name), inputs[i].node->estimate(), &inputs[i]});
    choice_.plan = {.kind = options.kind,
                    .strategy = options.strategy,
                    .order = options.order,
                    .nulls_equal = options.nulls_equal,
                    .report = options.report,
                    .observer = options.observer};
  }

  JoinChoice Choose() && {
    std::string reason = "it was asked for";
    if (options_.strategy == JoinStrategy::kAuto) reason = WhyMerge();
    if (options_.strategy == JoinStrategy::kMerge ||
        (options_.strategy == JoinStrategy::kAuto && !reason.empty())) {
      PlanMerge();
    } else {
      PlanStages();
      PlanSlices();
      if (reason.empty()) reason = WhyStages();
    }
    choice_.remarks.insert(choice_.remarks.begin(),
                           fmt::format("strategy: {}, because {}", Name(choice_.plan.strategy), reason));
    return std::move(choice_);
  }

 private:
  bool IsStored(const StageSide& side) const {
    return options_.order != JoinOrder::kOfLeft && StoredOn(side.input->node, side.input->key) != nullptr;
  }

  // Each stage has buffers of its own, however small its table.
  size_t MostStages() const {
    return context_.settings().memory_bytes / (2 * kMiB * context_.settings().threads);
  }

  // Whether all stages but one would stay in memory.
  bool StagesFit() const {
    std::vector<uint64_t> bytes;
    for (const StageSide& side : sides_) bytes.push_back(side.table_bytes().value_or(memory_bytes_));
    std::ranges::sort(bytes, std::greater());
    return std::accumulate(bytes.begin() + 2, bytes.end(), uint64_t{0}) <= memory_bytes_ / 2;
  }

  // Each stage that spills partitions the whole result so far again, where a merge sorts each input once.
  bool StagesCostLessThanSorting() const {
    constexpr double kSortingOverPartitioning = 1.8;  // by the byte
    uint64_t partitioned_bytes = 0;
    uint64_t sorted_bytes = 0;
    std::optional<Estimate> so_far;
    for (const StageSide& side : sides_) {
      if (!side.size) return false;
      if (so_far) partitioned_bytes += so_far->bytes + side.bytes();
      if (!IsStored(side)) sorted_bytes += side.bytes();
      so_far = so_far ? EstimateJoin(options_.kind, so_far, side.size) : side.size;
    }
    return static_cast<double>(partitioned_bytes) <
           kSortingOverPartitioning * static_cast<double>(sorted_bytes);
  }

  // How many slices of the keys would each fit, if reading the inputs that often costs less than spilling
  // them; otherwise 1. The inputs must be files that stay in the page cache, and most of whose columns are
  // wanted.
  size_t Slices() const {
    const size_t most = StagesFit() ? kMostSlicesForOneTable : kMostSlicesForSeveral;
    uint64_t file_bytes = 0;
    uint64_t kept_bytes = 0;
    uint64_t largest_table_bytes = 0;
    std::optional<StageSide> so_far;
    for (const StageSide& side : sides_) {
      std::vector<uint32_t> none;
      const Scan* const scan = ScanUnder(side.input->node, none);
      if (scan == nullptr || !side.size || !scan->table()->sliceable()) return 1;
      file_bytes += scan->table()->estimate().value_or(Estimate()).bytes;
      kept_bytes += side.bytes();
      if (so_far)
        largest_table_bytes =
            std::max(largest_table_bytes, std::min(so_far->table_bytes(), side.table_bytes()).value_or(0));
      so_far = {.size = so_far ? EstimateJoin(options_.kind, so_far->size, side.size) : side.size};
    }
    // A slice that overflows by a tenth costs less than one more slice.
    const uint64_t slices =
        largest_table_bytes * 9 / 10 * (sides_.size() - 1) / std::max<size_t>(memory_bytes_, 1) + 1;
    const bool pays = slices <= most && kept_bytes >= file_bytes / 4 * 3 &&
                      file_bytes <= context_.settings().cache_bytes / 2;
    return pays && options_.order == JoinOrder::kAny ? slices : 1;
  }

  // Empty if a hash table is better.
  std::string WhyMerge() const {
    if (std::ranges::all_of(sides_, [&](const StageSide& side) { return IsStored(side); }))
      return "every input is stored in key order";
    if (options_.order == JoinOrder::kByKey) return "the output is wanted in key order";
    if (sides_.size() - 1 > MostStages() || !(StagesFit() || StagesCostLessThanSorting() || Slices() > 1))
      return "it joins this many large inputs in one pass";
    uint64_t stored_bytes = 0;
    StageSide others{.size = Estimate()};
    for (const StageSide& side : sides_) {
      if (!side.size) return {};
      if (IsStored(side)) stored_bytes += side.bytes();
      if (!IsStored(side)) others.size = {others.size->rows + side.size->rows, others.bytes() + side.bytes()};
    }
    if (stored_bytes <= others.bytes()) return {};
    for (size_t i = 0; i < sides_.size(); ++i) {
      if (WorthSeeking(inputs_, i))
        return fmt::format("{} is stored in key order, and the other keys are few enough to seek in it",
                           sides_[i].Described());
    }
    return Fits(others.table_bytes(), memory_bytes_)
               ? ""
               : "most of the data is stored in key order, and the rest does not fit in memory";
  }

  std::string WhyStages() const {
    if (choice_.plan.strategy == JoinStrategy::kReplicated)
      return fmt::format("all inputs but one fit in the {} that the join may use",
                         FormatBytes(memory_bytes_));
    if (choice_.plan.strategy == JoinStrategy::kSkewed)
      return "the inputs do not fit in memory, and some keys are hot";
    return fmt::format(
        "no side is known to fit in the {} that the join may use, and no key is known to be hot",
        FormatBytes(memory_bytes_));
  }

  void SetAsideForOrder(size_t part) {
    choice_.plan.order_bytes = memory_bytes_ / part;
    memory_bytes_ -= choice_.plan.order_bytes;
  }

  void PlanMerge() {
    JoinPlan& plan = choice_.plan;
    plan.strategy = JoinStrategy::kMerge;
    if (options_.order == JoinOrder::kOfLeft) SetAsideForOrder(3);
    plan.long_key_bytes = memory_bytes_ / 16;
    plan.input_bytes = (memory_bytes_ - plan.long_key_bytes) / sides_.size();
  }

  void PlanStages() {
    if (sides_.size() - 1 > MostStages()) {
      throw Error("a {} join of {} inputs does not fit in memory: this limit allows {}",
                  Name(options_.strategy), sides_.size(), MostStages() + 1)
          .At(options_.where, options_.excerpt)
          .Help("{} to merge them in one pass, or raise --memory", options_.way_out);
    }
    if (options_.order != JoinOrder::kAny) SetAsideForOrder(3);
    if (options_.strategy == JoinStrategy::kAuto) choice_.plan.strategy = JoinStrategy::kReplicated;
    // Every stage holds its table at once. Each takes what it needs, if that leaves the later ones a fair
    // part.
    size_t left_bytes = memory_bytes_;
    StageSide so_far = sides_[0];
    for (size_t i = 1; i < sides_.size(); ++i) {
      size_t later_bytes = 0;
      for (size_t j = i + 1; j < sides_.size(); ++j) {
        later_bytes += std::min<uint64_t>(2 * sides_[j].table_bytes().value_or(memory_bytes_) + 4 * kMiB,
                                          left_bytes / (sides_.size() - i));
      }
      left_bytes -= choice_.plan.stages.emplace_back(PlanStage({so_far, sides_[i]}, left_bytes - later_bytes))
                        .memory_bytes;
      so_far = {"the result so far", EstimateJoin(options_.kind, so_far.size, sides_[i].size)};
    }
  }

  void PlanSlices() {
    JoinPlan& plan = choice_.plan;
    // Hot keys spare one stage most of its spilling, but not a chain of them.
    const HashPlan& first = plan.stages.front();
    const bool has_hot_keys = !first.hot_probe_keys.empty() || !first.heavy_build_keys.empty();
    if (plan.strategy == JoinStrategy::kReplicated || (has_hot_keys && StagesFit())) return;
    if (plan.slices = Slices(); plan.slices == 1) return;
    if (options_.strategy == JoinStrategy::kAuto) plan.strategy = JoinStrategy::kHash;
    for (HashPlan& stage : plan.stages)
      stage = {stage.build_side, stage.table_bytes.value_or(0) / plan.slices, stage.memory_bytes};
    choice_.spill_bytes = 0;
    choice_.remarks = {fmt::format(
        "the keys are joined in {} slices that fit in memory, and the files are read for each", plan.slices)};
  }

  HashPlan PlanStage(const std::array<StageSide, 2>& sides, size_t memory_bytes) {
    HashPlan stage{.build_side = BuildSide(sides, memory_bytes), .memory_bytes = memory_bytes};
    const bool fits = Fits(sides[stage.build_side].table_bytes(), memory_bytes);
    const bool is_auto = options_.strategy == JoinStrategy::kAuto;
    if (is_auto && !fits) choice_.plan.strategy = std::max(choice_.plan.strategy, JoinStrategy::kHash);
    if (options_.strategy == JoinStrategy::kSkewed || (is_auto && !fits)) {
      for (std::string& remark : PlanSkew(context_, sides, inputs_[0].key, options_.nulls_equal, fits, stage))
        choice_.remarks.push_back(std::move(remark));
      if (!stage.hot_probe_keys.empty() || !stage.heavy_build_keys.empty())
        choice_.plan.strategy = JoinStrategy::kSkewed;
    }

    const StageSide& build = sides[stage.build_side];
    const StageSide& probe = sides[1 - stage.build_side];
    stage.table_bytes = build.table_bytes();
    if (options_.strategy == JoinStrategy::kReplicated) stage.overflow = Refusal(build, probe, memory_bytes);
    if (!fits && !stage.overflow) choice_.spill_bytes += build.bytes() + probe.bytes();
    choice_.remarks.push_back(
        fits || stage.overflow ? fmt::format("{} is held in memory, and {} streams past it",
                                             build.Described(), probe.Described())
                               : fmt::format("{} is partitioned first, then {}; what does not fit is spilled",
                                             build.Described(), probe.Described()));
    return stage;
  }

  size_t BuildSide(const std::array<StageSide, 2>& sides, size_t memory_bytes) const {
    const std::optional<uint64_t> left = sides[kLeft].table_bytes();
    const std::optional<uint64_t> right = sides[kRight].table_bytes();
    // Streaming the left side keeps its order, which is wanted, or at least natural where it costs nothing.
    if (Fits(right, options_.order == JoinOrder::kOfLeft ? memory_bytes : std::min(memory_bytes, kMiB)))
      return kRight;
    if (left && right) return *left < *right ? kLeft : kRight;
    // A pipe that did not end at once may be of any size, and only the probe side's hot keys can be tracked.
    return left ? kLeft : kRight;
  }

  std::function<void(uint64_t)> Refusal(const StageSide& build, const StageSide& probe,
                                        size_t memory_bytes) const {
    Error error =
        Error("{} does not fit in memory for a replicated join with {}", build.Described(), probe.Described())
            .At(options_.where, options_.excerpt);
    return [error = std::move(error), way_out = options_.way_out, memory_bytes,
            limit_bytes = context_.settings().memory_bytes](uint64_t rows) {
      throw Error(error)
          .Note("the join may use {} of the {} limit, and that ran out after {}", FormatBytes(memory_bytes),
                FormatBytes(limit_bytes), FormatCount(rows, "row"))
          .Help("{} to let the join spill, or raise --memory", way_out);
    };
  }

  Context& context_;
  std::span<const JoinCandidate> inputs_;
  const JoinOptions& options_;
  size_t memory_bytes_;
  std::vector<StageSide> sides_;
  JoinChoice choice_;
};

}  // namespace

JoinChoice ChooseJoin(Context& context, std::span<const JoinCandidate> inputs, const JoinOptions& options,
                      size_t memory_bytes) {
  return Chooser(context, inputs, options, memory_bytes).Choose();
}

// With a key for every few hundred rows, nearly every chunk would be read anyway.
bool WorthSeeking(std::span<const JoinCandidate> inputs, size_t input) {
  constexpr uint64_t kRowsPerSeek = 256;
  const StoredKey* stored = StoredOn(inputs[input].node, inputs[input].key);
  if (stored == nullptr) return false;
  uint64_t seeks = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (i != input) seeks += inputs[i].node->estimate().value_or(Estimate()).rows;
  }
  return seeks * kRowsPerSeek < stored->rows;
}

// Most joins pair each row of the larger side with one of the smaller.
std::optional<Estimate> EstimateJoin(JoinKind kind, std::optional<Estimate> left,
                                     std::optional<Estimate> right) {
  if (OnlyFilters(kind)) return left;
  if (!left || !right) return std::nullopt;
  const uint64_t rows = std::max(left->rows, right->rows);
  const auto row_bytes = [](Estimate size) { return size.bytes / std::max<uint64_t>(size.rows, 1); };
  return Estimate{rows, rows * (row_bytes(*left) + row_bytes(*right))};
}

}  // namespace tenon::plan
