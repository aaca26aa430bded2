// A hash or range join is distributed in one of two ways.
//
// If all inputs but one fit in memory, they are broadcast, and the large one is joined where it is read. A
// task cannot tell that a broadcast row has no partner in any other, so inputs whose unmatched rows are
// wanted are never broadcast. For the summary's counts, each task reports the numbers of the rows that it did
// not match.
//
// Otherwise all inputs are partitioned by a hash of the key. A key with more rows than one task should take
// gets further partitions. Its rows are dealt out among them, and its partners are copied to each:
//
//   partition   usual          further
//   dealt       k k a b        k k      k k
//   copied      K A B          K        K

#include "planner/cluster/join_cutter.h"

#include <algorithm>
#include <cmath>

#include "planner/logical/columns.h"
#include "planner/physical/stage_planner.h"

namespace tenon::plan::cluster {
namespace {

// The operators of one join, from the first.
std::vector<const physical::Node*> ChainOf(const physical::Node& last) {
  std::vector<const physical::Node*> chain = {&last};
  while (true) {
    const auto* hash = std::get_if<physical::HashJoin>(&chain.front()->op);
    if (hash == nullptr || !hash->spec.sides[kLeft].encoded_key) return chain;
    chain.insert(chain.begin(), chain.front()->inputs.data());
  }
}

void ShiftKey(KeySpec& key) {
  for (KeyPart& part : key) ++part.column;
}

// Numbers the rows of one side of `join`, and keeps that number first, where a side output finds it. `shown`
// has the places of the join's own columns in its result.
template <typename Spec>
void NumberSide(physical::Node& join, Spec& spec, size_t side, std::vector<uint32_t>& shown) {
  const Field number{"number", Type::kLong};
  physical::Node& input = join.inputs[side];
  Schema numbered = Concatenated({number}, input.schema);
  input = Over(std::move(input), physical::Rank{}, std::move(numbered));

  const size_t left_width = spec.sides[kLeft].columns.size();
  const size_t place = side == kLeft ? 0 : left_width;
  const auto make_room = [place](std::vector<uint32_t>& columns) {
    for (uint32_t& column : columns) column += column >= place ? 1 : 0;
  };
  if constexpr (std::is_same_v<Spec, RangeJoinSpec>) {
    ShiftKey(spec.sides[side].ends);
  } else if (spec.residual != nullptr) {
    std::vector<uint32_t> moved = FirstColumns(left_width + spec.sides[kRight].columns.size());
    make_room(moved);
    spec.residual = RemapColumns(spec.residual, moved);
  }
  ShiftKey(spec.sides[side].key);
  std::vector<uint32_t>& kept = spec.sides[side].columns;
  for (uint32_t& column : kept) ++column;
  kept.insert(kept.begin(), 0);
  if (OnlyFilters(spec.kind)) return;
  join.schema.insert(join.schema.begin() + static_cast<ptrdiff_t>(place), number);
  make_room(shown);
}

// The planner's guesses were for whole inputs.
void PlanForPartition(physical::Operator& op, uint32_t partitions) {
  if (auto* range = std::get_if<physical::RangeJoin>(&op)) {
    range->spec.expected_to_fit = true;
    range->spec.partitions = 1;
    return;
  }
  auto& hash = std::get<physical::HashJoin>(op);
  HashPlan& plan = hash.spec.plan;
  if (plan.table_bytes) *plan.table_bytes /= partitions;
  hash.expected_to_fit = plan.table_bytes.value_or(UINT64_MAX) <= plan.memory_bytes;
  for (physical::SideEstimate& side : hash.estimates) {
    if (side.size) side.size = {side.size->rows / partitions, side.size->bytes / partitions};
  }
}

class JoinCutter {
 public:
  JoinCutter(StepBuilder& steps, const physical::Node& node, std::vector<Flow> inputs)
      : steps_(steps),
        chain_(ChainOf(node)),
        hash_(std::get_if<physical::HashJoin>(&chain_[0]->op)),
        range_(std::get_if<physical::RangeJoin>(&chain_[0]->op)),
        number_(hash_ != nullptr ? hash_->join : range_->join),
        join_(steps.stage().joins[number_]),
        inputs_(std::move(inputs)) {}

  JoinedFlow Cut() && {
    uint64_t bytes = 0;
    for (const Flow& input : inputs_) bytes += BytesOf(input);
    const uint32_t partitions = KeyOf(0).empty() ? 1 : steps_.TasksFor(bytes);
    const bool is_small = partitions == 1 && std::ranges::all_of(inputs_, [](const Flow& flow) {
                            return CountTasks(flow) == 1;
                          });
    if (const std::optional<size_t> streamed = StreamedInput(); streamed && !is_small)
      return {Broadcast(*streamed), *streamed == 0};
    return {Partition(partitions), partitions == 1};
  }

 private:
  const KeySpec& KeyOf(size_t input) const {
    if (range_ != nullptr) return range_->spec.sides[input].key;
    const auto& step = std::get<physical::HashJoin>(chain_[std::max<size_t>(input, 1) - 1]->op);
    return step.spec.sides[input == 0 ? kLeft : kRight].key;
  }

  // The input that can stay where it is while the others are broadcast, if there is one. A join with no key
  // has no other way to use several tasks.
  std::optional<size_t> StreamedInput() const {
    size_t streamed = 0;
    if (range_ != nullptr && !range_->spec.expected_to_fit && !KeyOf(0).empty()) return std::nullopt;
    if (hash_ != nullptr && join_.monitor.strategy != JoinStrategy::kReplicated) return std::nullopt;
    for (size_t i = 0; hash_ != nullptr && i < chain_.size(); ++i) {
      if (std::get<physical::HashJoin>(chain_[i]->op).spec.plan.build_side == kLeft) streamed = i + 1;
    }
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const bool shows_alone =
          i == 0 ? KeepsLeft(join_.kind) || OnlyFilters(join_.kind) : KeepsRight(join_.kind) && i > streamed;
      if (i != streamed && (shows_alone || join_.inputs[i].unmatched_sink)) return std::nullopt;
    }
    return streamed;
  }

  Flow Broadcast(size_t streamed) {
    std::vector<std::optional<uint32_t>> numbers(inputs_.size());
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (i == streamed) continue;
      inputs_[i] = steps_.Broadcast(std::move(inputs_[i]));
      if (join_.report) numbers[i] = steps_.NewNumber();
    }
    return Combine(std::move(inputs_), streamed, [&](std::vector<physical::Node> trees, Fragment& fragment) {
      for (uint32_t i = 0; i < numbers.size(); ++i) {
        if (!numbers[i]) continue;
        fragment.outputs.emplace(*numbers[i], UnmatchedNumbers{{number_, i}});
        fragment.side_outputs[{number_, i}] = *numbers[i];
      }
      return Build(std::move(trees), 1, [&](size_t input) { return numbers[input].has_value(); });
    });
  }

  Flow Partition(uint32_t partitions) {
    ExchangeSpec spec{.partitions = partitions, .scatters_null_keys = !join_.monitor.nulls_equal};
    const size_t dealt = ChooseHotKeys(spec);
    for (size_t i = 0; i < inputs_.size(); ++i) {
      spec.key = KeyOf(i);
      spec.copies_hot_keys = i != dealt;
      inputs_[i] = steps_.Exchange(std::move(inputs_[i]), spec);
    }
    const auto build = [&](std::vector<physical::Node> trees, Fragment& /*fragment*/) {
      return Build(std::move(trees), partitions, [](size_t /*input*/) { return false; });
    };
    Flow flow = Combine(inputs_, 0, build);
    if (spec.hot_keys.empty()) return flow;

    std::vector<Flow> further;
    for (const Flow& input : inputs_) {
      const uint32_t step = std::get<ExchangeInput>(input[0].inputs.begin()->second).step;
      further.push_back({steps_.Read(step, partitions, spec.all_partitions() - partitions)});
    }
    std::get<ExchangeInput>(further[1 - dealt][0].inputs.begin()->second).only_with =
        further[dealt][0].inputs.begin()->first;
    flow.push_back(Combine(std::move(further), 0, build).front());
    flow.back().copied = {{number_, static_cast<uint32_t>(1 - dealt)}};
    return flow;
  }

  // Lists in `spec` the keys that are worth spreading, and returns the input whose rows are dealt out. Under
  // a residual condition, a copied row could have a partner in one task and none in another.
  size_t ChooseHotKeys(ExchangeSpec& spec) const {
    if (hash_ == nullptr || chain_.size() > 1 || hash_->spec.residual != nullptr) return 0;
    const HashPlan& plan = hash_->spec.plan;
    const auto hottest = [](const std::vector<HotKey>& keys) { return keys.empty() ? 0 : keys[0].share; };
    const bool deals_build = hottest(plan.heavy_build_keys) > hottest(plan.hot_probe_keys);
    const size_t dealt = deals_build ? plan.build_side : 1 - plan.build_side;
    if (dealt != kLeft && OnlyFilters(join_.kind)) return 0;
    for (const HotKey& hot : deals_build ? plan.heavy_build_keys : plan.hot_probe_keys) {
      const auto tasks = static_cast<uint32_t>(std::ceil(hot.share * spec.partitions));
      if (tasks > 1) spec.hot_keys.push_back({hot.key, spec.all_partitions(), tasks - 1});
    }
    return dealt;
  }

  // The join's operators over `trees`, for one of `partitions` partitions.
  physical::Node Build(std::vector<physical::Node> trees, uint32_t partitions,
                       FunctionRef<bool(size_t input)> is_numbered) const {
    physical::Node result = std::move(trees[0]);
    for (size_t i = 0; i < chain_.size(); ++i) {
      result = Over(std::move(result), chain_[i]->op, chain_[i]->schema);
      result.inputs.push_back(std::move(trees[i + 1]));
      if (partitions > 1) PlanForPartition(result.op, partitions);

      std::vector<uint32_t> shown = FirstColumns(result.schema.size());
      for (const size_t side : {kLeft, kRight}) {
        if (side == kLeft ? i > 0 || !is_numbered(0) : !is_numbered(i + 1)) continue;
        if (auto* hash = std::get_if<physical::HashJoin>(&result.op)) {
          NumberSide(result, hash->spec, side, shown);
        } else {
          NumberSide(result, std::get<physical::RangeJoin>(result.op).spec, side, shown);
        }
      }
      if (shown.size() == result.schema.size()) continue;
      physical::Project project{ColumnsOf(result.schema, shown)};
      result = Over(std::move(result), std::move(project), chain_[i]->schema);
    }
    return result;
  }

  StepBuilder& steps_;
  std::vector<const physical::Node*> chain_;
  const physical::HashJoin* hash_;  // One of these two is the first of the chain, and the other is null.
  const physical::RangeJoin* range_;
  uint32_t number_;
  const physical::Join& join_;
  std::vector<Flow> inputs_;
};

}  // namespace

std::vector<const physical::Node*> InputsOfJoin(const physical::Node& node) {
  const std::vector<const physical::Node*> chain = ChainOf(node);
  std::vector<const physical::Node*> inputs = {&chain[0]->inputs[kLeft]};
  for (const physical::Node* step : chain) inputs.push_back(&step->inputs[kRight]);
  return inputs;
}

JoinedFlow CutJoin(StepBuilder& steps, const physical::Node& node, std::vector<Flow> inputs) {
  return JoinCutter(steps, node, std::move(inputs)).Cut();
}

}  // namespace tenon::plan::cluster
