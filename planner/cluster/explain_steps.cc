#include "planner/cluster/explain_steps.h"

#include "planner/physical/explain.h"
#include "storage/base/overloaded.h"
#include "storage/base/words.h"

namespace tenon::plan::cluster {
namespace {

std::string KeyNames(const KeySpec& key, const Schema& schema) {
  std::string names;
  for (const KeyPart& part : key) {
    const std::string& name = schema[part.column].name;
    names += (names.empty() ? "" : ", ") + (name.empty() ? fmt::format("${}", part.column) : name);
  }
  return Printable(names);
}

std::string DescribeExchange(const ExchangeSpec& spec, const Schema& schema) {
  if (spec.kind == ExchangeSpec::Kind::kByTask) return "kept for later stages";
  if (spec.partitions == 1) return "into one partition";
  std::string text =
      fmt::format("into {} by {} of {}", FormatCount(spec.partitions, "partition"),
                  spec.kind == ExchangeSpec::Kind::kHash ? "a hash" : "ranges", KeyNames(spec.key, schema));
  if (spec.hot_keys.empty()) return text;
  return fmt::format("{}; the rows of {} are {} {} more", text, FormatCount(spec.hot_keys.size(), "hot key"),
                     spec.copies_hot_keys ? "copied to" : "spread over",
                     spec.all_partitions() - spec.partitions);
}

std::string DescribeDestination(const Step& step, const physical::Plan& plan, Catalog& catalog) {
  const Schema& schema = step.fragments[0].stage.root.schema;
  const auto sink = [&] { return Printable(catalog.SinkOf(plan.sinks[step.output]).name()); };
  return std::visit(
      Overloaded{[&](const ExchangeSpec& spec) { return DescribeExchange(spec, schema); },
                 [&](const Sample& sample) { return "to sample " + KeyNames(sample.key, schema); },
                 [](const Digits&) { return std::string("to size the decimals"); },
                 [](const RankTotal&) { return std::string("to count the rows"); },
                 [&](const Parts&) { return "into part files of " + sink(); },
                 [&](const auto& /*other*/) { return "back to this machine, for " + sink(); }},
      step.destination());
}

}  // namespace

std::string ExplainSteps(std::span<const Step> steps, const physical::Plan& plan, Catalog& catalog) {
  std::string text;
  for (size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    text += fmt::format("{}stage {}: {}, {}\n", i == 0 ? "" : "\n", i + 1,
                        FormatCount(CountTasks(step.fragments), "task"),
                        DescribeDestination(step, plan, catalog));
    for (const Fragment& fragment : step.fragments) {
      const bool several = step.fragments.size() > 1;
      if (several) text += fmt::format("  in {} of them:\n", fragment.tasks);
      const std::string tree = Explain({.stages = {fragment.stage}}, catalog);
      for (size_t start = 0; start < tree.size(); start = tree.find('\n', start) + 1)
        text += (several ? "    " : "  ") + tree.substr(start, tree.find('\n', start) + 1 - start);
    }
  }
  return text;
}

}  // namespace tenon::plan::cluster
