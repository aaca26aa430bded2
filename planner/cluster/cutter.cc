// The plan was made as for one machine with a task's memory, so its strategies, its shares and its
// pass-through columns are settled. This pass goes up each tree with the fragments that compute the rows so
// far. An operator that works row by row joins each of them. One that must see certain rows together ends
// them at an exchange, and starts a new fragment:
//
//   hash        joins; groups whose order nobody reads
//   range       sorts, merges, diffs and ordered groups. A survey samples the keys first, unless an input is
//               stored in key order, and then that input is not moved.
//   broadcast   the small inputs of a join; the kept side of a cross
//   one task    the end of a LIMIT or a top-N; a group of all rows; a STREAM that must see all rows

#include "planner/cluster/cutter.h"

#include <algorithm>
#include <set>

#include "exec/expr/operators.h"
#include "exec/expr/scalar.h"
#include "exec/scan/key_split.h"
#include "exec/scan/stored_table.h"
#include "planner/cluster/join_cutter.h"
#include "planner/cluster/part_folder.h"
#include "planner/logical/columns.h"
#include "storage/base/error.h"
#include "storage/base/overloaded.h"
#include "storage/fs/paths.h"
#include "storage/fs/secrets.h"

namespace tenon::plan::cluster {
namespace {

using Kind = ExchangeSpec::Kind;

constexpr uint64_t kPigTaskBytes = 32 * kMiB;

ExprPtr LongConstant(int64_t number) { return Expr::Constant(Value::Long(number)); }

void RequireReachable(const std::string& path) {
  if (NamesOwnStream(path)) {
    throw Error("a job on a cluster cannot read this process's own input")
        .At(InputName(path))
        .Help("name a file in a folder that all the nodes see");
  }
  if (WithoutSecrets(path) != path) {
    throw Error("a URL's password or token is not sent to a cluster")
        .At(WithoutSecrets(path))
        .Help("give the executors credentials of their own, and leave these out");
  }
}

// A RestoreOrder spares its sort only if it stands right on its join. So it does the work of the projection
// that drops the numbers of broadcast rows.
void PutOnJoin(physical::Node& restore) {
  const auto* project = std::get_if<physical::Project>(&restore.inputs[0].op);
  if (project == nullptr) return;
  const auto below = [project](uint32_t column) {
    return project->exprs[column]->column().value_or(kNoColumn);
  };
  RestoreOrderSpec& spec = std::get<physical::RestoreOrder>(restore.op).spec;
  for (KeyPart& part : spec.key) part.column = below(part.column);
  for (uint32_t& column : spec.columns) column = below(column);
  restore.inputs = std::exchange(restore.inputs[0].inputs, {});
}

class Cutter {
 public:
  Cutter(const physical::Plan& plan, Catalog& catalog, const Settings& settings,
         std::optional<uint32_t> tasks)
      : plan_(plan), catalog_(catalog), steps_(plan, settings, tasks) {}

  std::vector<Step> Cut() && {
    for (uint32_t i = 0; i < plan_.stages.size(); ++i) {
      steps_.StartStage(i);
      CutStage(plan_.stages[i]);
    }
    return std::move(steps_).Finish();
  }

 private:
  struct Materialized {
    uint32_t step = 0;
    uint32_t tasks = 0;
    std::vector<uint32_t> columns;
  };

  void CutStage(const physical::Stage& stage) {
    const auto& sink = plan_.sinks[stage.sink]->is;
    const auto* files = std::get_if<FileSinkSpec>(&sink);
    // On a cluster, Pig too leaves groups in no order across part files.
    const bool is_pig_store = files != nullptr && files->folder && files->options.style == WriteStyle::kPig;
    const bool counts_keys = std::holds_alternative<KeyCountRules>(sink);
    Flow flow = CutNode(stage.root, stage.ordered && !is_pig_store && !counts_keys);

    if (const auto* result = std::get_if<MaterializeSinkSpec>(&sink)) {
      const uint32_t tasks = CountTasks(flow);
      const ExchangeSpec spec{.kind = Kind::kByTask, .partitions = tasks};
      materialized_[result->number] = {steps_.End(std::move(flow), stage.sink, spec), tasks, result->columns};
      return;
    }
    // Pig's loaders take the header of a later part for a row, unless they are told to skip headers. Pig
    // gives a small result one part, and scripts come to rely on that.
    if (is_pig_store && files->options.header && BytesOf(flow) <= kPigTaskBytes)
      flow = steps_.Gather(std::move(flow));
    // Two rows are enough to show that a relation is no scalar.
    if (std::holds_alternative<ScalarSinkSpec>(sink))
      flow = Apply(std::move(flow), physical::Limit{LongConstant(2)});
    for (Fragment& fragment : flow) fragment.stage.ordered = stage.ordered;
    steps_.End(std::move(flow), stage.sink, OutputFor(stage.sink, stage.root.schema, stage.ordered));
  }

  Output OutputFor(uint32_t sink, const Schema& schema, bool ordered) const {
    return std::visit(
        Overloaded{[&](const FileSinkSpec& files) -> Output {
                     if (IsStreamOutput(files)) return Collected{schema, ordered};
                     RequireReachable(files.path);
                     return Parts{AsFolder(files), schema};
                   },
                   [](KeyCountRules rules) -> Output {
                     rules.max_rows.reset();  // The coordinator checks the total.
                     return rules;
                   },
                   [](const AnyOf<LoadSinkSpec, DeleteSpec> auto&) -> Output {
                     throw Error("a job on a cluster cannot write to the store")
                         .Help("write a folder, and then load that with `tenon load`");
                   },
                   [&](const AnyOf<MaterializeSinkSpec, ScalarSinkSpec, Provided> auto&) -> Output {
                     return Collected{schema, ordered};
                   }},
        plan_.sinks[sink]->is);
  }

  // `ordered` says whether anything reads the order of the groups that the node may give.
  Flow CutNode(const physical::Node& node, bool ordered) {
    const auto input = [&](bool keeps_order) { return CutNode(node.inputs[0], keeps_order); };
    return std::visit(
        Overloaded{[&](const physical::Scan& scan) { return Flow{CutScan(node, scan)}; },
                   [&](const physical::SortedScan& sorted) { return Flow{CutScan(node, sorted.scan)}; },
                   [&](const AnyOf<physical::Filter, physical::Project, physical::Flatten, physical::TopN,
                                   physical::DropNullKeys> auto&) {
                     return Apply(input(ordered), node.op, node.schema);
                   },
                   [&](const physical::Stream& stream) {
                     return Apply(stream.spec.one_child ? steps_.Gather(input(true)) : input(false), stream,
                                  node.schema);
                   },
                   [&](const physical::Union&) { return CutUnion(node, ordered); },
                   [&](const physical::Limit& limit) { return CutLimit(input(limit.ordered), limit); },
                   [&](const physical::Sort& sort) {
                     const auto* top = std::get_if<physical::TopN>(&node.inputs[0].op);
                     return CutSort(input(false), sort, node.schema, top != nullptr && top->group.empty());
                   },
                   [&](const physical::Rank& rank) {
                     return CutRank(Apply(CutRanked(node.inputs[0], rank), rank, node.schema), rank);
                   },
                   [&](const physical::RowNumber& number) {
                     return CutRowNumber(Apply(input(true), number, node.schema));
                   },
                   [&](const physical::RestoreOrder& order) { return CutRestoreOrder(node, order.spec); },
                   [&](const physical::Aggregate& aggregate) {
                     return CutAggregate(input(false), aggregate, node, ordered);
                   },
                   [&](const physical::Cross& cross) { return CutCross(node, cross); },
                   [&](const physical::Cogroup&) { return CutMerge(node, ordered); },
                   [&](const physical::Diff&) { return CutMerge(node, true); },
                   [&](const physical::MergeJoin& merge) {
                     return WithSideOutputs(CutMerge(node, true), merge.join);
                   },
                   [&](const AnyOf<physical::HashJoin, physical::RangeJoin> auto& join) {
                     return CutHashed(node, join.join).flow;
                   },
                   [](const physical::ForEachPartition&) -> Flow {
                     CheckFailed("a task counts on no page cache", __FILE__, __LINE__);
                   }},
        node.op);
  }

  Fragment CutScan(const physical::Node& node, const physical::Scan& scan) {
    const TableRef& ref = plan_.tables[scan.table];
    if (const auto* result = std::get_if<MaterializedTableSpec>(&ref->is))
      return ReadMaterialized(materialized_.at(result->number), scan, node.schema);

    const Table& table = catalog_.TableOf(ref);
    if (!table.repeatable()) {
      throw Error("a job on a cluster cannot read a pipe")
          .At(table.name())
          .Help("save it in a folder that all the nodes see");
    }
    TableInput input{.table = scan.table, .spec = ref, .reports = scanned_.insert(scan.table).second};
    const auto* files = std::get_if<FileTableSpec>(&ref->is);
    if (const auto* opened = dynamic_cast<const FileTable*>(&table); files != nullptr && opened != nullptr) {
      for (const std::string& location : files->locations) RequireReachable(location);
      FileTableSpec listed = *files;
      listed.listing = opened->files().listing();
      input.spec = NewTable(std::move(listed));
    } else if (std::holds_alternative<StoredTableSpec>(ref->is) ||
               std::holds_alternative<KeyRangeTableSpec>(ref->is)) {
      input.digest = DigestOfStored(table);
    }
    const std::optional<std::string> rejects = input.reports ? RejectsPathOf(*ref) : std::nullopt;
    const uint32_t channel = steps_.NewNumber();
    if (rejects) input.rejects = channel;

    const uint32_t tasks =
        table.divisible() ? steps_.TasksFor(table.estimate().value_or(Estimate()).bytes) : 1;
    Fragment fragment = steps_.Start(node, std::move(input), tasks, scan.estimate.value_or(Estimate()).bytes);
    if (rejects) fragment.outputs.emplace(channel, Rejects{*rejects});
    return fragment;
  }

  Fragment ReadMaterialized(const Materialized& result, const physical::Scan& scan, const Schema& schema) {
    Fragment fragment = steps_.Read(result.step, 0, result.tasks);
    std::vector<ScanColumn>& columns = std::get<physical::Scan>(fragment.stage.root.op).spec.columns;
    columns = scan.spec.columns;
    for (ScanColumn& column : columns)
      column.first =
          static_cast<uint32_t>(std::ranges::find(result.columns, column.first) - result.columns.begin());
    fragment.stage.root.schema = schema;
    return fragment;
  }

  // No row moves: each input keeps its own tasks.
  Flow CutUnion(const physical::Node& node, bool ordered) {
    Flow all;
    for (const physical::Node& input : node.inputs)
      std::ranges::move(CutNode(input, ordered), std::back_inserter(all));
    for (Fragment& fragment : all) fragment.stage.root.schema = node.schema;
    return all;
  }

  Flow CutLimit(Flow flow, const physical::Limit& limit) {
    if (CountTasks(flow) > 1) flow = steps_.Gather(Apply(std::move(flow), limit));
    return Apply(std::move(flow), limit);
  }

  // Brings equal keys together: in ranges that follow each other if `ordered`, and else by hash.
  std::vector<Flow> Partition(std::vector<Flow> flows, const std::vector<KeySpec>& keys, bool ordered) {
    uint64_t bytes = 0;
    for (const Flow& flow : flows) bytes += BytesOf(flow);
    const uint32_t partitions = keys[0].empty() ? 1 : steps_.TasksFor(bytes);
    std::vector<uint32_t> samples;
    for (size_t i = 0; ordered && partitions > 1 && i < flows.size(); ++i)
      samples.push_back(steps_.SampleKeys(flows[i], keys[i], partitions));
    for (size_t i = 0; i < flows.size(); ++i) {
      flows[i] = steps_.Exchange(std::move(flows[i]),
                                 {ordered ? Kind::kRange : Kind::kHash, keys[i], partitions}, samples);
    }
    return flows;
  }

  Flow CutSort(Flow flow, const physical::Sort& sort, const Schema& schema, bool few_rows) {
    flow = few_rows ? steps_.Gather(std::move(flow)) : Partition({std::move(flow)}, {sort.key}, true)[0];
    return Apply(std::move(flow), sort, schema);
  }

  // Adds `weight` times the task's offset to the first column.
  Flow AddOffsets(Flow flow, std::optional<uint32_t> totals, int64_t weight) {
    const uint32_t scalar = steps_.NewNumber();
    uint32_t first_task = 0;
    for (Fragment& fragment : flow)
      fragment.offsets.push_back({scalar, std::exchange(first_task, first_task + fragment.tasks), totals});
    ExprPtr offset = ScalarValue({scalar, 0}, "the earlier tasks' total", {.type = Type::kLong});
    if (weight != 1) offset = Calculate(Arithmetic::kMultiply, offset, LongConstant(weight));
    Exprs columns = ColumnsOf(flow[0].stage.root.schema);
    columns[0] = Calculate(Arithmetic::kAdd, columns[0], offset)->WithField(columns[0]->field());
    return Apply(std::move(flow), physical::Project{std::move(columns)});
  }

  // The rows in order, with those that tie in one task. The rank's key may be only the start of the sort's.
  Flow CutRanked(const physical::Node& rows, const physical::Rank& rank) {
    if (rank.key.empty()) return CutNode(rows, true);
    const auto* sort = std::get_if<physical::Sort>(&rows.op);
    if (sort == nullptr) return steps_.Gather(CutNode(rows, true));
    KeySpec ties = sort->key;
    ties.resize(std::min(ties.size(), rank.key.size()));
    return Apply(Partition({CutNode(rows.inputs[0], false)}, {ties}, true)[0], *sort, rows.schema);
  }

  // Each task ranks its own rows.
  Flow CutRank(Flow flow, const physical::Rank& rank) {
    if (CountTasks(flow) == 1) return flow;
    const uint32_t totals = steps_.Survey(flow, RankTotal{rank.dense});
    return AddOffsets(std::move(flow), totals, 1);
  }

  // Row numbers start with their morsel, and count down.
  Flow CutRowNumber(Flow flow) {
    constexpr int64_t kMorselsPerTask = int64_t{1} << 32;
    return CountTasks(flow) == 1 ? flow : AddOffsets(std::move(flow), std::nullopt, -kMorselsPerTask);
  }

  Flow CutRestoreOrder(const physical::Node& node, const RestoreOrderSpec& spec) {
    const physical::Node& join = node.inputs[0];
    JoinedFlow joined =
        std::visit(Overloaded{[&](const AnyOf<physical::HashJoin, physical::RangeJoin> auto& op) {
                                return CutHashed(join, op.join);
                              },
                              [&](const auto& /*merge*/) { return JoinedFlow{CutNode(join, false)}; }},
                   join.op);
    if (joined.in_left_order) {
      Flow flow = Apply(std::move(joined.flow), node.op, node.schema);
      for (Fragment& fragment : flow) PutOnJoin(fragment.stage.root);
      return flow;
    }
    if (spec.first_rows)
      joined.flow = Apply(std::move(joined.flow), physical::TopN{spec.key, *spec.first_rows});
    return CutSort(std::move(joined.flow), {spec.key, spec.columns, spec.memory_bytes}, node.schema,
                   spec.first_rows.has_value());
  }

  // Each task aggregates its own rows to partial states, and only those are exchanged.
  Flow CutAggregate(Flow flow, physical::Aggregate last, const physical::Node& node, bool ordered) {
    if (CountTasks(flow) == 1 && steps_.TasksFor(BytesOf(flow)) == 1)
      return Apply(std::move(flow), last, node.schema);
    physical::Aggregate first = last;
    Schema states = node.schema;
    uint32_t column = 0;
    for (KeyPart& part : last.aggregation.key) part.column = column++;
    for (size_t i = 0; i < last.aggregation.measures.size(); ++i, ++column) {
      Measure& partial = first.aggregation.measures[i];
      partial.gives_state = true;
      states[column] = partial.result = {partial.result.name};
      last.aggregation.measures[i].column = column;
      last.aggregation.measures[i].takes_states = true;
    }
    flow = Partition({Apply(std::move(flow), first, states)}, {last.aggregation.key}, ordered)[0];
    if (last.aggregation.key.empty()) flow[0].bytes = 0;
    return Apply(std::move(flow), last, node.schema);
  }

  Flow CutCross(const physical::Node& node, const physical::Cross& cross) {
    std::vector<Flow> inputs = {CutNode(node.inputs[0], false), CutNode(node.inputs[1], false)};
    const size_t kept = cross.keeps_left ? 0 : 1;
    if (CountTasks(inputs[0]) > 1 || CountTasks(inputs[1]) > 1)
      inputs[kept] = steps_.Broadcast(std::move(inputs[kept]));
    return Combine(std::move(inputs), 1 - kept, node);
  }

  JoinedFlow CutHashed(const physical::Node& node, uint32_t join) {
    std::vector<Flow> inputs;
    for (const physical::Node* input : InputsOfJoin(node)) inputs.push_back(CutNode(*input, false));
    JoinedFlow joined = CutJoin(steps_, node, std::move(inputs));
    joined.flow = WithSideOutputs(std::move(joined.flow), join);
    return joined;
  }

  // `flow` has just been given the operators of `join`.
  Flow WithSideOutputs(Flow flow, uint32_t join) const {
    const std::vector<physical::Join::Input>& inputs = steps_.stage().joins[join].inputs;
    for (uint32_t i = 0; i < inputs.size(); ++i) {
      const std::optional<uint32_t> sink = inputs[i].unmatched_sink;
      if (!sink) continue;
      for (Fragment& fragment : flow) {
        fragment.outputs.emplace(*sink, OutputFor(*sink, inputs[i].unmatched_schema, false));
        fragment.side_outputs[{join, i}] = *sink;
      }
    }
    return flow;
  }

  // For an operator whose inputs are each a Sort or a SortedScan.
  Flow CutMerge(const physical::Node& node, bool ordered) {
    std::vector<Flow> inputs;
    std::vector<KeySpec> keys;
    const physical::Scan* largest_stored = nullptr;
    uint64_t largest_bytes = 0;
    for (const physical::Node& input : node.inputs) {
      const auto* stored = std::get_if<physical::SortedScan>(&input.op);
      inputs.push_back(CutNode(stored != nullptr ? input : input.inputs[0], false));
      keys.push_back(stored != nullptr ? KeySpec() : std::get<physical::Sort>(input.op).key);
      if (stored == nullptr || BytesOf(inputs.back()) < largest_bytes) continue;
      largest_stored = &stored->scan;
      largest_bytes = BytesOf(inputs.back());
    }
    inputs = largest_stored != nullptr ? PartitionAsStored(std::move(inputs), keys, node, *largest_stored)
                                       : Partition(std::move(inputs), keys, ordered);
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (std::holds_alternative<physical::Sort>(node.inputs[i].op))
        inputs[i] = Apply(std::move(inputs[i]), node.inputs[i].op, node.inputs[i].schema);
    }
    return Combine(std::move(inputs), 0, node);
  }

  // The catalog of one stored input gives the ranges. Every stored input is then read where it lies.
  std::vector<Flow> PartitionAsStored(std::vector<Flow> inputs, const std::vector<KeySpec>& keys,
                                      const physical::Node& node, const physical::Scan& stored) {
    uint64_t bytes = 0;
    for (const Flow& flow : inputs) bytes += BytesOf(flow);
    const uint32_t partitions = steps_.TasksFor(bytes);
    const std::vector<std::string> bounds =
        BoundsOfSplits(RelationOf(catalog_.TableOf(plan_.tables[stored.table])).loads, partitions);
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (std::holds_alternative<physical::Sort>(node.inputs[i].op)) {
        inputs[i] = steps_.Exchange(std::move(inputs[i]), {Kind::kRange, keys[i], partitions, bounds});
        continue;
      }
      auto input = std::get<TableInput>(inputs[i][0].inputs.begin()->second);
      input.bounds = bounds;
      inputs[i] = {steps_.Start(node.inputs[i], std::move(input), partitions, BytesOf(inputs[i]))};
    }
    return inputs;
  }

  const physical::Plan& plan_;
  Catalog& catalog_;
  StepBuilder steps_;
  std::map<uint32_t, Materialized> materialized_;
  std::set<uint32_t> scanned_;
};

}  // namespace

std::vector<Step> CutIntoSteps(const physical::Plan& plan, Catalog& catalog, const Settings& settings,
                               std::optional<uint32_t> tasks) {
  return Cutter(plan, catalog, settings, tasks).Cut();
}

}  // namespace tenon::plan::cluster
