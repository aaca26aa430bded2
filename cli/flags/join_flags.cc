#include "cli/flags/join_flags.h"

#include <algorithm>
#include <array>

#include "cli/flags/range_flags.h"
#include "cli/flags/shape_flags.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/text/column_names.h"

namespace tenon::cli {
namespace {

constexpr std::array kKinds = {JoinKind::kInner, JoinKind::kLeft, JoinKind::kRight,
                               JoinKind::kFull,  JoinKind::kSemi, JoinKind::kAnti};

JoinKind KindOf(const Arguments& call) {
  const std::string_view flag =
      call.OneOf({"--how", "--inner", "--left", "--right", "--full", "--outer", "--semi", "--anti"})
          .value_or("--inner");
  const std::string name = flag == "--how" ? *call.Text(flag) : std::string(flag.substr(2));
  if (name == "outer") return JoinKind::kFull;
  return *std::ranges::find(kKinds, name, [](JoinKind kind) { return Name(kind); });
}

Error NoKey(const std::vector<Input>& inputs) {
  const Schema& first = inputs[0].table->schema();
  const Schema& second = inputs[1].table->schema();
  const std::vector<std::optional<uint32_t>> partners = PairColumns(first, second);
  Schema shared;
  for (size_t i = 0; i < first.size(); ++i) {
    if (partners[i]) shared.push_back(first[i]);
  }
  Error error("no key is given");
  if (!shared.empty())
    return std::move(error).Help("name it with --on; both inputs have: {}", ListColumns(shared));
  return std::move(error)
      .Note("'{}' has: {}", Printable(inputs[0].table->name()), ListColumns(first))
      .Note("'{}' has: {}", Printable(inputs[1].table->name()), ListColumns(second))
      .Help("name it with --left-on and --right-on");
}

// The key's columns in the first input and in the others.
struct KeyNames {
  std::vector<std::string> left;
  std::vector<std::string> right;
  std::vector<bool> shared;  // for each part, whether --on gave one name for all inputs
};

KeyNames KeyNamesOf(const Arguments& call) {
  for (const std::string_view sided : {"--left-on", "--right-on"}) call.OneOf({"--on", sided});
  if (!call.Has("--on")) {
    if (call.Has("--left-on") == call.Has("--right-on"))
      return {call.Columns("--left-on"), call.Columns("--right-on")};
    throw Error("--left-on and --right-on go together").Help("give both, or --on for a key of the same name");
  }
  KeyNames key;
  for (const std::string& item : call.Columns("--on")) {
    const auto [left, right] = SplitAtEquals(item);
    key.left.push_back(left);
    key.right.push_back(right.value_or(left));
    key.shared.push_back(!right);
  }
  return key;
}

// What the flags of one step ask for, with no inputs yet.
plan::StepRequest StepRequestOf(const Arguments& step) {
  const std::string relation = step.Text("--validate").value_or("m:m");
  return {.kind = KindOf(step),
          .matching = MatchingOf(step),
          .range = RangeRequestOf(step),
          .pair_once = step.Has("--pair-once"),
          .key_once = KeyNamesOf(step).shared,
          .suffix = step.Text("--suffix").value_or(""),
          .indicator = step.Has("--indicator"),
          .strategy = *std::ranges::find(kJoinStrategies, step.Text("--using").value_or("auto"),
                                         [](JoinStrategy strategy) { return Name(strategy); }),
          .unique_first = relation.front() == '1',
          .unique_others = relation.back() == '1'};
}

// Whether the step's flags leave a key as the only way to pair its rows.
KeyIs KeyOfStep(const Arguments& step) { return RangeRequestOf(step) ? KeyIs::kOptional : KeyIs::kRequired; }

// The columns whose names show where an input's header is: its key, or else its ordered columns.
std::vector<std::string> Landmarks(const Arguments& step, size_t input, const std::vector<std::string>& key) {
  const auto range = key.empty() && step.Takes("--asof") ? RangeRequestOf(step) : std::nullopt;
  if (!range) return key;
  // A range that is one point names its column twice.
  std::vector<std::string> ends = range->ends[input];
  if (ends.size() == 2 && LooseName(ends[0]) == LooseName(ends[1])) ends.pop_back();
  return ends;
}

}  // namespace

std::pair<std::string, std::optional<std::string>> SplitAtEquals(std::string_view text) {
  std::pair<std::string, std::optional<std::string>> sides;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '=' && !sides.second) {
      sides.second.emplace();
    } else {
      (sides.second ? *sides.second : sides.first) += text[text.substr(i).starts_with("\\=") ? ++i : i];
    }
  }
  return sides;
}

FlagGroup KeyFlags() {
  return {"Keys",
          {{"--on", "COLS", "The key's columns: names, positions from 1, or LEFT=RIGHT", {}, true},
           {"--left-on", "COLS", "The key in the first input, if the names differ", {}, true},
           {"--right-on", "COLS", "The key in the other inputs", {}, true},
           {"-i,--ignore-case", "", "Match keys whatever their letter case"},
           {"--trim", "", "Match keys whatever spaces are round them"},
           {"--normalize", "", "Match keys whatever their Unicode form"},
           {"--numeric", "", "Match numbers by exact value: 007 = 7 = 7.0"},
           {"--unwrap", "", "Match keys whatever quotes are round them: =\"007\" = '007' = 007"},
           {"--null", "TEXT", "A key that counts as empty, such as NA", {}, true},
           {"--nulls-equal", "", "Let empty keys match each other"}},
          /*per_step=*/true};
}

std::vector<FlagGroup> JoinDefinitionFlags() {
  std::vector<std::string> kinds;
  for (const JoinKind kind : kKinds) kinds.emplace_back(Name(kind));
  kinds.emplace_back("outer");
  return {KeyFlags(),
          {"Kind (default: only rows that match)",
           {{"--left", "", "Keep every row of the first input"},
            {"--right", "", "Keep every row of the last input"},
            {"--full", "", "Keep every row of every input"},
            {"--semi", "", "Only the first input's rows that have a match"},
            {"--anti", "", "Only the first input's rows that have none"},
            {"--inner", "", "Only rows that match", {}, false, Flag::Listing::kManual},
            {"--outer", "", "The same as --full", {}, false, Flag::Listing::kManual},
            {"--how", "KIND", "The kind by name", kinds, false, Flag::Listing::kManual}},
           /*per_step=*/true},
          {"Each join",
           {{"--suffix", "TEXT", "Add this to a name already taken (default: _2, _3)"},
            {"--indicator", "", "Add a column _match: both, left or right"}},
           /*per_step=*/true},
          {"Order",
           {{"--sorted", "", "Write rows in key order"},
            {"--keep-order", "", "Write rows in the first input's order"}}},
          ShapeFlags()};
}

Matching MatchingOf(const Arguments& call) {
  return {.normalization = {.trim = call.Has("--trim"),
                            .ignore_case = call.Has("--ignore-case"),
                            .normalize = call.Has("--normalize"),
                            .numeric = call.Has("--numeric"),
                            .unwrap = call.Has("--unwrap")},
          .nulls = call.Values("--null"),
          .nulls_equal = call.Has("--nulls-equal")};
}

KeyedOperands OpenOperands(const Invocation& call, Inputs& inputs, KeyIs key) {
  const auto [left, right, shared] = KeyNamesOf(call);
  KeyedOperands operands{
      inputs.OpenEach(call.operands(), Landmarks(call, 0, left), Landmarks(call, 1, right))};
  if (left.empty() && key == KeyIs::kRequired) throw NoKey(operands.opened);
  for (const Input& input : operands.opened) {
    operands.inputs.push_back({input.ref, input.table, operands.inputs.empty() ? left : right});
  }
  return operands;
}

std::vector<OpenedStep> OpenSteps(const Invocation& call, Inputs& inputs) {
  // A slip in any step's flags is reported before an input is opened.
  std::vector<OpenedStep> steps = {{StepRequestOf(call)}};
  for (const Arguments& step : call.later_steps()) {
    steps.push_back({StepRequestOf(step)});
    if (KeyNamesOf(step).left.empty() && KeyOfStep(step) == KeyIs::kRequired) {
      throw Error("no key is given for --then {}", Printable(step.operands()[0]))
          .Help("name it after that, with --on COLS or --on LEFT=RIGHT");
    }
  }
  KeyedOperands first = OpenOperands(call, inputs, KeyOfStep(call));
  steps[0].request.inputs = std::move(first.inputs);
  steps[0].opened = std::move(first.opened);
  const Input so_far{.delimiter = steps[0].opened[0].delimiter, .has_header = steps[0].opened[0].has_header};
  for (size_t i = 1; i < steps.size(); ++i) {
    const Arguments& step = call.later_steps()[i - 1];
    const KeyNames key = KeyNamesOf(step);
    const Input input = inputs.OpenStep(step, Landmarks(step, 1, key.right));
    steps[i].request.inputs = {{.key = key.left}, {input.ref, input.table, key.right}};
    steps[i].opened = {so_far, input};
  }
  return steps;
}

}  // namespace tenon::cli
