#include "planner/physical/operator_builder.h"

#include <map>

#include "exec/aggregate/top_n_per_group.h"
#include "exec/diff/change_filter.h"
#include "exec/join/drop_null_keys.h"
#include "exec/join/range_join.h"
#include "exec/relational/cross.h"
#include "exec/relational/filter.h"
#include "exec/relational/limit.h"
#include "exec/relational/project.h"
#include "exec/relational/rank.h"
#include "exec/relational/row_number.h"
#include "exec/relational/top_n.h"
#include "exec/relational/union.h"
#include "exec/runtime/make_source.h"
#include "exec/sort/external_sort.h"
#include "storage/base/overloaded.h"

namespace tenon::plan {
namespace {

// Which partition of the keys the scans under a ForEachPartition give.
struct Partition {
  uint32_t index = 0;
  uint32_t count = 1;
  std::map<const physical::Scan*, std::vector<SourcePtr>>* slices = nullptr;
  std::map<const physical::HashJoin*, SpareSlabs>* spares = nullptr;
};

// Builds the operator of one node, and through it those of its inputs.
class Builder {
 public:
  Builder(const physical::Node& node, const StageBindings& bindings, Partition partition)
      : node_(node), bindings_(bindings), context_(bindings.context), partition_(partition) {}

  SourcePtr Build() const { return std::visit(*this, node_.op); }

  SourcePtr operator()(const physical::Scan& scan) const {
    const Table& table = bindings_.table_at(scan.table);
    if (!scan.partition_key) return table.Scan(context_, scan.spec);
    auto& slices = (*partition_.slices)[&scan];
    // The scans of all partitions are made at once, so that the progress bar knows its total from the start.
    for (ScanSpec spec = scan.spec; slices.size() < partition_.count;) {
      spec.partition =
          HashPartition{*scan.partition_key, static_cast<uint32_t>(slices.size()), partition_.count};
      slices.push_back(table.Scan(context_, spec));
    }
    return std::move(slices[partition_.index]);
  }

  SourcePtr operator()(const AnyOf<physical::SortedScan, physical::Sort> auto& /*sorted*/) const {
    return ReadInOrder(context_, BuildSorted());
  }

  SourcePtr operator()(const physical::Filter& filter) const {
    return FilterRows(context_, Input(), filter.condition);
  }
  SourcePtr operator()(const physical::Project& project) const {
    return ProjectRows(context_, Input(), project.exprs);
  }
  SourcePtr operator()(const physical::Limit& limit) const {
    return LimitRows(context_, Input(), limit.count, limit.ordered);
  }
  SourcePtr operator()(const physical::TopN& top) const {
    if (top.group.empty()) return TopNRows(context_, Input(), top.key, top.count);
    return TopNPerGroup(context_, Input(), top.group, top.key, top.count, top.memory_bytes);
  }
  SourcePtr operator()(const physical::Rank& rank) const { return RankRows(Input(), rank.key, rank.dense); }
  SourcePtr operator()(const physical::RowNumber& /*numbers*/) const { return NumberRows(context_, Input()); }
  SourcePtr operator()(const physical::RestoreOrder& order) const {
    return RestoreOrder(context_, Input(), order.spec);
  }
  SourcePtr operator()(const physical::Flatten& flatten) const {
    return FlattenRows(context_, Input(), flatten.columns);
  }
  SourcePtr operator()(const physical::Stream& stream) const {
    return StreamRows(context_, Input(), node_.inputs[0].schema, stream.spec);
  }
  SourcePtr operator()(const physical::Aggregate& aggregate) const {
    return AggregateRows(context_, Input(), aggregate.aggregation, aggregate.memory_bytes);
  }
  SourcePtr operator()(const physical::Cogroup& cogroup) const {
    return CogroupRows(context_, SortedInputs(), cogroup.cogrouping);
  }
  SourcePtr operator()(const physical::Diff& diff) const {
    return Diff(context_, diff.buckets == 0 ? SortedInputs() : SortedChanges(diff), diff.spec,
                bindings_.diff_counts);
  }

  SourcePtr operator()(const physical::Union& /*all*/) const {
    std::vector<SourcePtr> inputs;
    for (size_t i = 0; i < node_.inputs.size(); ++i) inputs.push_back(Input(i));
    return ConcatenateRows(std::move(inputs));
  }

  SourcePtr operator()(const physical::Cross& cross) const {
    CrossInput left{Input(0), node_.inputs[0].schema.size()};
    CrossInput right{Input(1), node_.inputs[1].schema.size()};
    return CrossRows(context_, std::move(left), std::move(right), cross.keeps_left, cross.memory_bytes);
  }

  SourcePtr operator()(const physical::HashJoin& hash) const {
    SpareSlabs own;
    SpareSlabs& spare = partition_.spares != nullptr ? (*partition_.spares)[&hash] : own;
    if (spare == nullptr) spare = std::make_shared<std::vector<Buffer>>();
    return std::make_unique<HashJoin>(context_, std::array{Input(0), Input(1)}, hash.spec,
                                      *bindings_.monitors[hash.join], spare);
  }

  SourcePtr operator()(const physical::MergeJoin& merge) const {
    return MergeJoin(context_, SortedInputs(), merge.spec, *bindings_.monitors[merge.join]);
  }

  SourcePtr operator()(const physical::RangeJoin& range) const {
    return RangeJoin(context_, {Input(0), Input(1)}, range.spec, *bindings_.monitors[range.join]);
  }

  SourcePtr operator()(const physical::DropNullKeys& drop) const {
    return DropNullKeys(context_, Input(), drop.key, *bindings_.monitors[drop.join], drop.input);
  }

  SourcePtr operator()(const physical::ForEachPartition& each) const {
    std::vector<SourcePtr> runs;
    std::map<const physical::Scan*, std::vector<SourcePtr>> slices;
    std::map<const physical::HashJoin*, SpareSlabs> spares;
    for (uint32_t index = 0; index < each.count; ++index)
      runs.push_back(Builder(node_.inputs[0], bindings_, {index, each.count, &slices, &spares}).Build());
    return ConcatenateRows(std::move(runs));
  }

 private:
  SourcePtr Input(size_t index = 0) const {
    return Builder(node_.inputs[index], bindings_, partition_).Build();
  }

  SortedInputPtr BuildSorted() const {
    if (const auto* sort = std::get_if<physical::Sort>(&node_.op))
      return ExternalSort(context_, Input(), sort->key, sort->columns, sort->memory_bytes);
    const auto& [scan, memory_bytes] = std::get<physical::SortedScan>(node_.op);
    return bindings_.table_at(scan.table).ScanSorted(context_, scan.spec, memory_bytes);
  }

  std::vector<SortedInputPtr> SortedInputs() const {
    std::vector<SortedInputPtr> inputs;
    for (const physical::Node& input : node_.inputs)
      inputs.push_back(Builder(input, bindings_, partition_).BuildSorted());
    return inputs;
  }

  std::vector<SortedInputPtr> SortedChanges(const physical::Diff& diff) const {
    const auto sort_of = [&](size_t side) -> const auto& {
      return std::get<physical::Sort>(node_.inputs[side].op);
    };
    std::array<RereadInput, 2> inputs;
    for (size_t side = 0; side < 2; ++side) {
      const Builder sort(node_.inputs[side], bindings_, partition_);
      inputs[side] = {{sort.Input(), sort.Input()}, sort_of(side).key};
      for (const auto& run : diff.spec.runs)
        inputs[side].compared.push_back(sort_of(side).columns[run[side]]);
    }
    std::vector<SortedInputPtr> sorted;
    for (SourcePtr& rows : ChangedKeys(context_, std::move(inputs), diff.buckets, bindings_.diff_counts)) {
      const physical::Sort& sort = sort_of(sorted.size());
      sorted.push_back(ExternalSort(context_, std::move(rows), sort.key, sort.columns, sort.memory_bytes));
    }
    return sorted;
  }

  const physical::Node& node_;
  const StageBindings& bindings_;
  Context& context_;
  Partition partition_;
};

}  // namespace

SourcePtr BuildOperators(const physical::Node& root, const StageBindings& bindings) {
  return Builder(root, bindings, {}).Build();
}

}  // namespace tenon::plan
