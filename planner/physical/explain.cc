#include "planner/physical/explain.h"

#include <fmt/core.h>

#include <algorithm>

#include "planner/logical/columns.h"
#include "planner/physical/join_strategy.h"
#include "storage/base/overloaded.h"
#include "storage/base/words.h"
#include "storage/text/declared_type.h"

namespace tenon::plan {
namespace {

using physical::JoinReason;
using Lines = std::vector<std::string>;  // what an operator does, and then any remarks on it

// "a, b, c", cut short if it is long.
std::string ListOf(const std::vector<std::string>& items) {
  constexpr size_t kShownCharacters = 200;
  std::string list;
  for (const std::string& item : items) list += (list.empty() ? "" : ", ") + item;
  return Printable(list, kShownCharacters);
}

std::string NameOf(const Schema& schema, uint32_t column) {
  return schema[column].name.empty() ? "$" + std::to_string(column) : schema[column].name;
}

std::string ListKey(const Schema& schema, const KeySpec& key) {
  std::vector<std::string> parts;
  for (const KeyPart& part : key)
    parts.push_back(NameOf(schema, part.column) + (part.descending ? " descending" : ""));
  return ListOf(parts);
}

std::string ShowKey(const KeySpec& spec, std::string_view key) {
  std::vector<std::string> parts;
  for (const OwnedValue& part : DecodeKey(spec, key)) {
    const Value value = part.get();
    TextBuffer text;
    if (HoldsBytes(value.type())) text.Append(value.bytes());
    if (!HoldsBytes(value.type()) && !value.is_null()) PrintDeclared(value, text);
    parts.push_back(Printable(text.text(), 40));
  }
  return "'" + ListOf(parts) + "'";
}

std::string ShortName(physical::SideEstimate side) {
  side.size.reset();
  return Described(side);
}

std::string HotKeysRemark(const physical::SideEstimate& side, const KeySpec& spec,
                          std::span<const HotKey> keys) {
  constexpr size_t kShown = 5;
  std::string list;
  for (const HotKey& key : keys.first(std::min(keys.size(), kShown))) {
    list += fmt::format("{}{} ({:.2g}%)", list.empty() ? "" : ", ", ShowKey(spec, key.key),
                        std::min(100 * key.share, 99.0));
  }
  if (keys.size() > kShown) list += fmt::format(" and {} more", keys.size() - kShown);
  return fmt::format("hot keys of {}: {}", ShortName(side), list);
}

std::string Why(const physical::Join& join) {
  switch (join.reason) {
    case JoinReason::kAskedFor:
      return "it was asked for";
    case JoinReason::kAllStored:
      return "every input is stored in key order";
    case JoinReason::kKeyOrder:
      return "the output is wanted in key order";
    case JoinReason::kManyLargeInputs:
      return "it joins this many large inputs in one pass";
    case JoinReason::kSeeks:
      return "one input is stored in key order, and the other keys are few enough to seek in it";
    case JoinReason::kMostlyStored:
      return "most of the data is stored in key order, and the rest does not fit in memory";
    case JoinReason::kFits:
      return fmt::format("all inputs but one fit in the {} that the join may use",
                         FormatBytes(join.memory_bytes));
    case JoinReason::kHotKeys:
      return "the inputs do not fit in memory, and some keys are hot";
    case JoinReason::kTooLarge:
      return fmt::format(
          "no side is known to fit in the {} that the join may use, and no key is known to be hot",
          FormatBytes(join.memory_bytes));
    case JoinReason::kResidual:
      return "the join has a condition besides its key";
    case JoinReason::kPairOnce:
      return "the nth row of a key pairs only with the nth on the other side";
  }
  return {};
}

// "at <= quoted", or the like.
std::string ShowRange(const RangeJoinSpec& spec) {
  const auto end = [&](size_t side, bool high) {
    const std::vector<std::string>& names = spec.sides[side].end_names;
    return Printable(high ? names.back() : names.front());
  };
  const RangeCondition& condition = spec.condition;
  if (condition.as_of) {
    return fmt::format("{} is {} {}{}", end(1, false),
                       condition.as_of == AsOf::kBackward  ? "the latest at or before"
                       : condition.as_of == AsOf::kForward ? "the earliest at or after"
                                                           : "the nearest to",
                       end(0, false),
                       condition.within ? ", within " + Printable(condition.within->text) : "");
  }
  std::string text;
  for (const size_t side : {1, 0}) {
    if (condition.tests[side] == RangeCondition::Test::kNone) continue;
    text +=
        fmt::format("{}{} {} {}", text.empty() ? "" : " and ", end(side, false),
                    condition.tests[side] == RangeCondition::Test::kLess ? "<" : "<=", end(1 - side, true));
  }
  return text;
}

// Describes one operator. One that gives no lines is not worth showing.
class Describer {
 public:
  Describer(const physical::Node& node, const physical::Stage& stage) : node_(node), stage_(stage) {}

  Lines operator()(const physical::Scan& scan) const {
    constexpr size_t kShown = 12;
    std::string line = "scan " + Printable(scan.name);
    for (size_t i = 0; i < std::min(node_.schema.size(), kShown); ++i) {
      const Field& field = node_.schema[i];
      line += fmt::format("{}{}{}", i == 0 ? ": " : ", ", Printable(field.name),
                          field.pass_through > 0 ? " as pass-through text" : "");
    }
    if (node_.schema.size() > kShown) line += ", ...";
    if (scan.estimate)
      line += fmt::format("  (about {}, {})", FormatCount(scan.estimate->rows, "row"),
                          FormatBytes(scan.estimate->bytes));
    if (!scan.spec.bounds.empty()) line += "; skips groups of rows by statistics";
    return {line};
  }

  Lines operator()(const physical::SortedScan& sorted) const {
    return {(*this)(sorted.scan)[0], "stored in key order: neither sorted nor spilled"};
  }

  Lines operator()(const physical::Project& project) const {
    std::vector<std::string> computed;
    for (const ExprPtr& expr : project.exprs) {
      if (!expr->column()) computed.push_back(expr->Describe());
    }
    return computed.empty() ? Lines() : Lines{"compute " + ListOf(computed)};
  }

  Lines operator()(const physical::Filter& filter) const {
    return {"filter by " + ListOf({filter.condition->Describe()})};
  }
  Lines operator()(const physical::Limit& limit) const {
    return {"limit to " + Printable(limit.count->Describe())};
  }
  Lines operator()(const physical::TopN& top) const {
    return {TopNLine(top.count) + (top.group.empty() ? "" : " of their group")};
  }
  Lines operator()(const physical::Sort& sort) const {
    return {sort.key.empty() ? "gather all rows" : "sort by " + ListKey(input(), sort.key)};
  }
  Lines operator()(const physical::Rank& rank) const {
    return {rank.key.empty() ? "number rows" : rank.dense ? "rank densely" : "rank"};
  }
  Lines operator()(const physical::RowNumber& /*numbers*/) const { return {"note the order of the rows"}; }
  Lines operator()(const physical::Union& /*all*/) const { return {"union"}; }
  Lines operator()(const physical::Diff& /*diff*/) const { return {"diff"}; }
  Lines operator()(const physical::DropNullKeys& /*drop*/) const { return {"drop rows with an empty key"}; }

  Lines operator()(const physical::RestoreOrder& order) const {
    Lines lines = {"restore the first input's order",
                   "the rows are sorted only if the join does not keep that order"};
    if (order.spec.first_rows) lines.push_back(TopNLine(*order.spec.first_rows));
    return lines;
  }

  Lines operator()(const physical::Cross& cross) const {
    return {"cross", cross.keeps_left ? "the second input streams past the first"
                                      : "the first input streams past the second"};
  }

  Lines operator()(const physical::Flatten& flatten) const {
    std::vector<std::string> names;
    for (uint32_t i = 0; i < flatten.columns.size(); ++i) {
      if (flatten.columns[i].kind != Flattening::Kind::kKeep) names.push_back(NameOf(input(), i));
    }
    return {"flatten " + ListOf(names)};
  }

  Lines operator()(const physical::Stream& stream) const {
    return {"stream through " + stream.spec.command.name, stream.spec.one_child
                                                              ? "one process is sent all rows, in their order"
                                                              : "one process for each worker"};
  }

  Lines operator()(const physical::Aggregate& aggregate) const {
    const std::string key = ListKey(input(), aggregate.aggregation.key);
    std::vector<std::string> measures;
    for (const Measure& measure : aggregate.aggregation.measures) measures.push_back(measure.result.name);
    if (measures.empty()) return {"distinct " + key};
    return {"aggregate " + ListOf(measures) + (key.empty() ? "" : " by " + key)};
  }

  Lines operator()(const physical::Cogroup& cogroup) const {
    const std::string key = ListKey(node_.schema, cogroup.cogrouping.key);
    return {(node_.inputs.size() == 1 ? "group into bags" : "cogroup into bags") +
            (key.empty() ? "" : " by " + key)};
  }

  Lines operator()(const physical::ForEachPartition& each) const {
    return {fmt::format("for each of {} partitions of the keys", each.count),
            "each partition fits in memory, and the files are scanned for each"};
  }

  Lines operator()(const physical::MergeJoin& merge) const {
    const physical::Join& join = stage_.joins[merge.join];
    Lines lines = JoinLines(join, join.inputs.size());
    for (size_t i = 0; i < join.inputs.size(); ++i) {
      if (merge.spec.sides[i].seeks)
        lines.push_back("the merge seeks in " + Described(join.inputs[i].estimate));
    }
    return lines;
  }

  Lines operator()(const physical::HashJoin& hash) const {
    const physical::Join& join = stage_.joins[hash.join];
    const HashPlan& plan = hash.spec.plan;
    const physical::SideEstimate& build = hash.estimates[plan.build_side];
    const physical::SideEstimate& probe = hash.estimates[1 - plan.build_side];
    Lines lines = JoinLines(join, hash.spec.right_input + 1);
    if (hash.spec.residual != nullptr) lines[0] += " where " + ListOf({hash.spec.residual->Describe()});
    if (plan.recalls_partitions)
      lines.push_back(ShortName(probe) + " cannot be sampled: its hot keys are found as they pass");
    if (!plan.hot_probe_keys.empty())
      lines.push_back(HotKeysRemark(probe, join.monitor.key, plan.hot_probe_keys));
    if (!plan.heavy_build_keys.empty())
      lines.push_back(HotKeysRemark(build, join.monitor.key, plan.heavy_build_keys));
    lines.push_back(
        hash.expected_to_fit
            ? fmt::format("{} is held in memory, and {} streams past it", Described(build), Described(probe))
            : fmt::format("{} is partitioned first, then {}; what does not fit is spilled", Described(build),
                          Described(probe)));
    return lines;
  }

  Lines operator()(const physical::RangeJoin& range) const {
    const RangeJoinSpec& spec = range.spec;
    const std::vector<physical::Join::Input>& inputs = stage_.joins[range.join].inputs;
    const std::string key =
        spec.sides[0].key.empty()
            ? ""
            : fmt::format(" on {} = {}", ListOf(inputs[0].key_names), ListOf(inputs[1].key_names));
    const std::string left = Described(inputs[0].estimate);
    const std::string right = Described(inputs[1].estimate);
    const bool in_order = std::holds_alternative<physical::SortedScan>(node_.inputs[1].op);
    return {fmt::format("{} {} join{} where {}", Name(spec.kind), spec.condition.as_of ? "as-of" : "range",
                        key, ShowRange(spec)),
            spec.expected_to_fit ? fmt::format("{} is indexed in memory, and {} streams past it", right, left)
            : spec.partitions > 1
                ? fmt::format(
                      "{} and {} are split into {} partitions of the keys, each joined in memory if it fits",
                      right, left, spec.partitions)
                : fmt::format("{} is {}cut into chunks that fit in memory, and {} is sorted by those chunks",
                              right, in_order ? "" : "sorted and ", left)};
  }

 private:
  const Schema& input() const { return node_.inputs[0].schema; }

  static std::string TopNLine(uint64_t count) {
    return "top-N: drop rows that cannot be among the first " + FormatCount(count);
  }

  // For the operator that joins the first `inputs` inputs. The last of a join's operators names the strategy.
  static Lines JoinLines(const physical::Join& join, size_t inputs) {
    std::string keys;
    for (const physical::Join::Input& input : std::span(join.inputs).first(inputs))
      keys += (keys.empty() ? "" : " = ") + ListOf(input.key_names);
    Lines lines = {fmt::format("{} join on {}", Name(join.kind), keys)};
    if (inputs == join.inputs.size())
      lines.push_back(fmt::format("strategy: {}, because {}", Name(join.monitor.strategy), Why(join)));
    return lines;
  }

  const physical::Node& node_;
  const physical::Stage& stage_;
};

void Print(const physical::Node& node, const physical::Stage& stage, size_t depth, std::string& out) {
  const Lines lines = std::visit(Describer(node, stage), node.op);
  for (size_t i = 0; i < lines.size(); ++i)
    out += fmt::format("{:{}}{}{}\n", "", 2 * depth, i == 0 ? "" : "  - ", lines[i]);
  for (const physical::Node& input : node.inputs) Print(input, stage, depth + (lines.empty() ? 0 : 1), out);
}

}  // namespace

std::string Explain(const physical::Plan& plan, Catalog& catalog) {
  std::string text;
  for (const physical::Stage& stage : plan.stages) {
    if (plan.stages.size() > 1)
      text += fmt::format("{}{}:\n", text.empty() ? "" : "\n",
                          Printable(catalog.SinkOf(plan.sinks[stage.sink]).name()));
    Print(stage.root, stage, 0, text);
  }
  return text;
}

}  // namespace tenon::plan
