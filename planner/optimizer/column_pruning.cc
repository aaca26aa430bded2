// Column pruning is one walk from the root down. Each node is told which of its columns are needed. It adds
// those that it reads itself, asks its inputs for them, and rebuilds itself over what they give. A projection
// that only renames or reorders columns disappears, since its parent can refer to the input's columns as
// well.

#include <algorithm>

#include "planner/logical/builders.h"
#include "planner/optimizer/passes.h"
#include "storage/base/error.h"

namespace tenon::plan {
namespace {

using Needed = std::vector<bool>;

// A node that has at least the needed columns of another.
struct Pruned {
  NodePtr node;
  std::vector<uint32_t> positions;  // where each needed column of the original is now

  std::vector<uint32_t> Moved(std::vector<uint32_t> columns) const {
    for (uint32_t& column : columns) column = positions[column];
    return columns;
  }

  KeySpec Moved(KeySpec key) const {
    for (KeyPart& part : key) part.column = positions[part.column];
    return key;
  }
};

Pruned Prune(const NodePtr& node, const Needed& needed);

Needed With(Needed needed, const std::vector<uint32_t>& columns) {
  for (const uint32_t column : columns) needed[column] = true;
  return needed;
}

// `node` pruned to at least the columns of both lists.
Pruned PruneTo(const NodePtr& node, const std::vector<uint32_t>& columns,
               const std::vector<uint32_t>& more = {}) {
  return Prune(node, With(With(Needed(node->schema().size()), columns), more));
}

// The items whose columns are needed. The first item is column `first`.
template <typename Item>
std::vector<Item> KeepNeeded(const std::vector<Item>& items, const Needed& needed, size_t first = 0) {
  std::vector<Item> kept;
  for (size_t i = 0; i < items.size(); ++i) {
    if (needed[first + i]) kept.push_back(items[i]);
  }
  return kept;
}

// The positions in a node that has exactly the needed columns, in their order.
std::vector<uint32_t> Packed(const Needed& needed) {
  std::vector<uint32_t> positions;
  uint32_t next = 0;
  for (const bool kept : needed) positions.push_back(kept ? next++ : kNoColumn);
  return positions;
}

class Pruner {
 public:
  Pruner(const Node& node, const Needed& needed) : node_(node), needed_(needed) {}

  Pruned operator()(const logical::Scan& scan) const {
    return {MakeNode(logical::Scan{scan.table, KeepNeeded(scan.columns, needed_),
                                   KeepNeeded(scan.fields, needed_)},
                     {}),
            Packed(needed_)};
  }

  Pruned operator()(const logical::Filter& filter) const {
    const Pruned input = Prune(node_.input(), With(needed_, ColumnsRead({&filter.condition, 1})));
    return {Filter(input.node, RemapColumns(filter.condition, input.positions)), input.positions};
  }

  Pruned operator()(const logical::Project& project) const {
    Exprs exprs = KeepNeeded(project.exprs, needed_);
    const Pruned input = PruneTo(node_.input(), ColumnsRead(exprs));
    const auto is_bare = [&](const ExprPtr& expr) {
      return SameColumn(*expr, node_.input()->schema()).has_value();
    };
    if (std::ranges::all_of(exprs, is_bare)) {
      std::vector<uint32_t> positions(needed_.size(), kNoColumn);
      for (size_t i = 0; i < needed_.size(); ++i) {
        if (needed_[i]) positions[i] = input.positions[project.exprs[i]->column().value_or(0)];
      }
      return {input.node, std::move(positions)};
    }
    return {Project(input.node, RemapColumns(exprs, input.positions)), Packed(needed_)};
  }

  Pruned operator()(const logical::Limit& limit) const {
    const Pruned input = Prune(node_.input(), needed_);
    return {Limit(input.node, limit.count), input.positions};
  }

  Pruned operator()(const logical::Sort& sort) const {
    const std::vector<uint32_t> columns = KeepNeeded(sort.columns, needed_);
    const Pruned input = PruneTo(node_.input(), columns, KeyColumns(sort.key));
    return {
        MakeNode(logical::Sort{input.Moved(sort.key), input.Moved(columns), sort.first_rows}, {input.node}),
        Packed(needed_)};
  }

  Pruned operator()(const logical::Rank& rank) const {
    const Pruned input =
        Prune(node_.input(), With({needed_.begin() + 1, needed_.end()}, KeyColumns(rank.key)));
    std::vector<uint32_t> positions = {0};
    for (const uint32_t position : input.positions)
      positions.push_back(position == kNoColumn ? kNoColumn : position + 1);
    return {MakeNode(logical::Rank{rank.name, input.Moved(rank.key), rank.dense}, {input.node}),
            std::move(positions)};
  }

  Pruned operator()(const logical::Stream& stream) const {
    const NodePtr& input = node_.input();
    return {MakeNode(stream, {PruneColumns(input, FirstColumns(input->schema().size()))}), {0}};
  }

  Pruned operator()(const logical::Union& /*all*/) const {
    const std::vector<uint32_t> columns = KeepNeeded(FirstColumns(needed_.size()), needed_);
    std::vector<NodePtr> inputs;
    for (const NodePtr& input : node_.inputs()) inputs.push_back(PruneColumns(input, columns));
    return {Union(std::move(inputs)), Packed(needed_)};
  }

  Pruned operator()(const logical::Cross& /*cross*/) const {
    std::vector<NodePtr> inputs;
    size_t first = 0;
    for (const NodePtr& input : node_.inputs()) {
      inputs.push_back(PruneColumns(input, KeepNeeded(FirstColumns(input->schema().size()), needed_, first)));
      first += input->schema().size();
    }
    return {Cross(inputs), Packed(needed_)};
  }

  // A bag or a map decides the number of rows, so it is read even if none of its fields is.
  Pruned operator()(const logical::Flatten& flatten) const {
    using Kind = Flattening::Kind;
    std::vector<uint32_t> read;
    logical::Flatten kept;
    Needed given(needed_.size());
    for (uint32_t i = 0, first = 0; i < flatten.columns.size(); first += flatten.columns[i++].width) {
      Flattening column = flatten.columns[i];
      while (column.kind != Kind::kMember && column.width > 0 && !needed_[first + column.width - 1])
        --column.width;
      const bool multiplies = column.kind != Kind::kKeep && node_.input()->schema()[i].type != Type::kTuple;
      if (column.width == 0 && !multiplies) continue;
      std::fill_n(given.begin() + first, column.width, true);
      read.push_back(i);
      kept.columns.push_back(column);
    }
    const NodePtr input = PruneColumns(node_.input(), read);
    const bool idle = std::ranges::count(kept.columns, Kind::kKeep, &Flattening::kind) == std::ssize(read);
    return {idle ? input : MakeNode(std::move(kept), {input}), Packed(given)};
  }

  Pruned operator()(const logical::Aggregate& aggregate) const {
    Aggregation kept = aggregate.aggregation;
    kept.measures = KeepNeeded(kept.measures, needed_, kept.key.size());
    std::vector<uint32_t> read;
    for (const Measure& measure : kept.measures) {
      if (measure.reads_column()) read.push_back(measure.column);
    }
    const Pruned input = PruneTo(node_.input(), read, KeyColumns(kept.key));
    kept.key = input.Moved(kept.key);
    for (Measure& measure : kept.measures) {
      if (measure.reads_column()) measure.column = input.positions[measure.column];
    }
    std::vector<uint32_t> positions = Packed(With(needed_, FirstColumns(kept.key.size())));
    return {AggregateBy(input.node, std::move(kept)), std::move(positions)};
  }

  Pruned operator()(const logical::Cogroup& cogroup) const {
    CogroupOptions options = cogroup.options;
    std::vector<NodePtr> inputs;
    for (size_t bag = cogroup.key_parts(); CogroupSide & side : options.sides) {
      side.has_bag = side.has_bag && needed_[bag++];
      if (!side.has_bag) side.columns.clear();
      inputs.push_back(PruneSide(inputs.size(), side.columns, side.key));
    }
    return {Cogroup(std::move(inputs), std::move(options)),
            Packed(With(needed_, FirstColumns(cogroup.key_parts())))};
  }

  Pruned operator()(const logical::Join& original) const {
    logical::Join join = original;
    Needed kept = needed_;  // over the columns of all inputs, even where the result has only the first's
    size_t first = 0;
    for (size_t i = 0; i < join.columns.size(); first += join.columns[i++].size()) {
      kept.resize(std::max(kept.size(), first + join.columns[i].size()));
      kept = With(std::move(kept), ColumnRange(first, join.options.sides[i].unmatched_columns));
    }
    if (ExprPtr& residual = join.options.residual; residual != nullptr) {
      kept = With(std::move(kept), ColumnsRead({&residual, 1}));
      residual = RemapColumns(residual, Packed(kept));
    }
    std::vector<NodePtr> inputs;
    first = 0;
    for (size_t i = 0; i < join.columns.size(); first += original.columns[i++].size()) {
      join.columns[i] = KeepNeeded(join.columns[i], kept, first);
      JoinSide& side = join.options.sides[i];
      std::vector<uint32_t> read = side.key;
      read.insert(read.end(), side.ends.begin(), side.ends.end());
      inputs.push_back(PruneSide(i, join.columns[i], read));
      side.ends.assign(read.begin() + std::ssize(side.key), read.end());
      side.key.assign(read.begin(), read.begin() + std::ssize(side.key));
    }
    kept.resize(needed_.size());
    return {MakeNode(std::move(join), std::move(inputs)), Packed(kept)};
  }

  Pruned operator()(const logical::Diff& original) const {
    logical::Diff diff = original;
    std::vector<NodePtr> inputs;
    for (logical::Diff::Side& side : diff.sides)
      inputs.push_back(PruneSide(inputs.size(), side.columns, side.key));
    return {MakeNode(std::move(diff), std::move(inputs)), FirstColumns(needed_.size())};
  }

  // Cutting a plan into stages removes these.
  Pruned operator()(const logical::WithScalar& /*scalar*/) const {
    CheckFailed("a scalar is a stage", __FILE__, __LINE__);
  }

 private:
  // Prunes an input to the columns that are kept of it and to its key, and renumbers both lists.
  NodePtr PruneSide(size_t input, std::vector<uint32_t>& columns, std::vector<uint32_t>& key) const {
    const Pruned pruned = PruneTo(node_.inputs()[input], columns, key);
    columns = pruned.Moved(std::move(columns));
    key = pruned.Moved(std::move(key));
    return pruned.node;
  }

  const Node& node_;
  const Needed& needed_;
};

Pruned Prune(const NodePtr& node, const Needed& needed) {
  return std::visit(Pruner(*node, needed), node->op());
}

}  // namespace

NodePtr PruneColumns(const NodePtr& plan, const std::vector<uint32_t>& columns) {
  const Pruned pruned = PruneTo(plan, columns);
  return Pick(pruned.node, pruned.Moved(columns));
}

}  // namespace tenon::plan
