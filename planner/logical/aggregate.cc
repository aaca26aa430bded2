#include "planner/logical/aggregate.h"

#include "planner/logical/narrowing.h"
#include "planner/physical/lowering.h"

namespace tenon::plan {
namespace {

Schema SchemaOf(const Schema& input, const Aggregation& aggregation) {
  Schema schema;
  for (const KeyPart& part : aggregation.key) schema.push_back(input[part.column]);
  for (const Measure& measure : aggregation.measures) schema.push_back(measure.result);
  return schema;
}

class AggregateNode final : public Node {
 public:
  AggregateNode(const NodePtr& from, Aggregation aggregation)
      : Node(SchemaOf(from->schema(), aggregation), {from}), aggregation_(std::move(aggregation)) {}

  NodePtr WithInputs(std::vector<NodePtr> inputs) const override {
    return AggregateBy(inputs[0], aggregation_);
  }

  std::string Describe() const override {
    const std::string key = ListColumns(schema(), FirstColumns(aggregation_.key.size()));
    if (aggregation_.measures.empty()) return "distinct " + key;
    std::vector<std::string> measures;
    for (const Measure& measure : aggregation_.measures) measures.push_back(measure.result.name);
    return "aggregate " + ListOf(measures) + (key.empty() ? "" : " by " + key);
  }

  Narrowed Narrow(const Needs& needs) const override {
    Aggregation kept{.key = aggregation_.key, .nans_apart = aggregation_.nans_apart};
    Needs given = needs;
    Needs below = Needs::None(input()->schema().size());
    for (size_t part = 0; part < kept.key.size(); ++part) given.columns[part].value = true;
    for (size_t i = 0; i < aggregation_.measures.size(); ++i) {
      if (!needs.columns[kept.key.size() + i].any()) continue;
      const Measure& measure = kept.measures.emplace_back(aggregation_.measures[i]);
      if (measure.reads_column()) below.columns[measure.column].value = true;
    }
    const Narrowed narrowed = NarrowWithKey(input(), below, kept.key);
    for (Measure& measure : kept.measures) {
      if (measure.reads_column()) measure.column = narrowed.slots[measure.column].value;
    }
    return {AggregateBy(narrowed.node, std::move(kept)), SlotsOfNeeded(given)};
  }

  std::optional<Estimate> estimate() const override {
    if (aggregation_.key.empty()) return Estimate{1, sizeof(double) * schema().size()};
    return Node::estimate();
  }

  bool ordered() const override { return true; }
  Holding holding() const override { return Holding::kThenEmits; }

  SourcePtr Lower(Lowering& lowering) const override {
    return AggregateRows(lowering.context(), lowering.Lower(input()), aggregation_, lowering.share_bytes());
  }

 private:
  Aggregation aggregation_;
};

}  // namespace

NodePtr AggregateBy(NodePtr input, Aggregation aggregation) {
  return std::make_shared<AggregateNode>(std::move(input), std::move(aggregation));
}

NodePtr Distinct(NodePtr input) {
  KeySpec key = KeyOn(input->schema(), FirstColumns(input->schema().size()));
  return AggregateBy(std::move(input), {.key = std::move(key)});
}

}  // namespace tenon::plan
