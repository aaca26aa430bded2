#include <algorithm>
#include <charconv>

#include "cli/commands/command_job.h"
#include "cli/flags/command.h"
#include "cli/flags/join_flags.h"
#include "cli/flags/output_flags.h"
#include "cli/flags/range_flags.h"
#include "cli/flags/shape_flags.h"
#include "cli/flags/store_operands.h"
#include "cli/terminal/join_report.h"
#include "cli/terminal/progress.h"
#include "cli/terminal/stats.h"
#include "cli/terminal/summary.h"
#include "exec/sink/load_sink.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/text/column_names.h"

namespace tenon::cli {
namespace {

// The relation that -o names, without its '@'.
std::optional<std::string> StoredOutput(const Invocation& call) {
  const std::string output = OutputPath(call);
  return IsStored(output) ? std::optional(RelationName(output)) : std::nullopt;
}

// The flags of each step.
std::vector<const Arguments*> StepsOf(const Invocation& call) {
  std::vector<const Arguments*> steps = {&call};
  for (const Arguments& step : call.later_steps()) steps.push_back(&step);
  return steps;
}

void CheckFlags(const Invocation& call) {
  std::vector<std::string_view> files = {"--left-unmatched", "--right-unmatched", "--stats"};
  if (!StoredOutput(call)) {
    files.insert(files.begin(), "--output");
    for (const std::string_view flag : {"--key", "--replace", "--append", "--upsert"}) {
      if (call.Has(flag)) throw Error("{} is for a result that goes to the store", flag).Help("add -o @NAME");
    }
  } else {
    for (const std::string_view flag : {"--format", "--partition-by", "--bom"}) {
      if (call.Takes(flag) && call.Has(flag))
        throw Error("{} is for a result that goes to a file", flag).Help("give it to `tenon export`");
    }
  }
  CheckOutputFiles(call, files);
  for (const Arguments* step : StepsOf(call)) {
    for (const std::string_view flag : {"--left-unmatched", "--right-unmatched"}) {
      if (!step->Has(flag)) continue;
      if (step->operands().size() > 2) {
        throw Error("{} takes a join of two inputs", flag)
            .Help("use --full --indicator to see which rows match");
      }
    }
  }
}

// The order that the flags ask of the first step. The later steps keep it.
JoinOrder OrderOf(const Invocation& call) {
  const std::optional<std::string_view> flag = call.OneOf({"--sorted", "--keep-order"});
  return !flag ? JoinOrder::kAny : flag == "--sorted" ? JoinOrder::kByKey : JoinOrder::kOfLeft;
}

// A bare number is refused, since 1 could be meant as all or as a hundredth.
std::optional<double> MinMatch(const Invocation& call) {
  const std::optional<std::string> text = call.Text("--min-match");
  if (!text) return std::nullopt;
  double percent = -1;
  const char* const end = text->data() + text->size();
  const std::string_view rest(std::from_chars(text->data(), end, percent).ptr, end);
  if (rest == "%" && percent >= 0 && percent <= 100) return percent;
  throw Error("--min-match takes a percentage from 0% to 100%, not '{}'", Printable(*text))
      .Help("write it as 99% or 99.5%");
}

plan::JoinRequest RequestOf(const Invocation& call) {
  return {.shape = ShapeOf(call),
          .max_rows = call.Count("--max-rows"),
          .min_rows = call.Count("--min-rows"),
          .min_match = MinMatch(call)};
}

// These flags need every row to go through the join.
void RefuseEarlyStop(const Invocation& call) {
  for (const Arguments* step : StepsOf(call)) {
    for (const std::string_view flag : {"--left-unmatched", "--right-unmatched", "--min-match"}) {
      if (!step->Has(flag)) continue;
      throw Error("{} would be incomplete with --limit, which stops the join early", flag)
          .Help("drop one of them");
    }
  }
}

plan::SinkRef RowsSink(const Invocation& call, const plan::JoinCommand& join,
                       const std::vector<OpenedStep>& steps) {
  if (const std::optional<std::string> name = StoredOutput(call)) {
    return join.LoadSink({.name = *name,
                          .mode = LoadModeOf(call),
                          .schema = join.schema(),
                          .key = ResolveColumns(join.schema(), call.Columns("--key"), "--key"),
                          .union_columns = std::ranges::any_of(StepsOf(call), [](const Arguments* step) {
                            return step->Has("--union-columns");
                          })});
  }
  const bool header = std::ranges::any_of(steps, [](const OpenedStep& step) {
    const size_t shown = OnlyFilters(step.request.kind) ? 1 : step.opened.size();
    return std::ranges::any_of(std::span(step.opened).first(shown), &Input::has_header);
  });
  return OutputSink(
      call, {.names = NamesOf(join.schema()), .delimiter = steps[0].opened[0].delimiter, .header = header});
}

plan::JoinSinks SinksOf(const Invocation& call, const plan::JoinCommand& join,
                        const std::vector<OpenedStep>& steps) {
  plan::JoinSinks sinks{RowsSink(call, join, steps)};
  for (const Arguments* flags : StepsOf(call)) {
    const size_t step = sinks.unmatched.size();
    const auto sink = [&](std::string_view flag, size_t input) -> plan::SinkRef {
      const std::optional<std::string> path = flags->Text(flag);
      if (!path) return nullptr;
      const Input& opened = steps[step].opened[input];
      return SideOutputSink(call, *path,
                            {NamesOf(join.steps()[step].request().inputs[input].schema()), opened.delimiter,
                             opened.has_header});
    };
    sinks.unmatched.push_back({sink("--left-unmatched", 0), sink("--right-unmatched", 1)});
  }
  return sinks;
}

void DryRun(const Invocation& call, CommandJob& command, const plan::JoinCommand& join) {
  const KeyCounts counts = WithProgress(command.job.context(), "counting", !call.quiet(),
                                        [&] { return join.DryRun(command.job); });
  PrintOut(DryRunReport(join.steps().back().request(), counts));
  if (!call.quiet()) command.PrintSummary("counted");
}

void Summarise(CommandJob& command, const plan::JoinCommand& join,
               std::span<const plan::StepOutcome> outcomes, const plan::JoinSinks& sinks, bool filters) {
  std::string lines;
  std::string strategies;
  std::string notices;
  for (size_t i = 0; i < outcomes.size(); ++i) {
    const plan::StepRequest& request = join.steps()[i].request();
    const JoinReport& report = outcomes[i].report;
    lines += CountLines(request, report.inputs, report.complete);
    for (const plan::SinkRef& sink : {sinks.unmatched[i].left, sinks.unmatched[i].right}) {
      if (sink) lines += RowsWritten(command.job.sink(sink)) + '\n';
    }
    strategies += fmt::format("{}a {} join", i == 0 ? "" : ", then ", Name(report.strategy));
    const bool is_last = i + 1 == outcomes.size();
    notices += Notices(
        request, outcomes[i],
        is_last ? command.job.sink(sinks.rows).rows_written() : outcomes[i + 1].report.inputs[0].rows());
  }
  PrintMessage(lines);
  command.PrintSummary(fmt::format("{} by {}", RowsWritten(command.job.sink(sinks.rows)), strategies));
  if (!outcomes.back().report.complete)
    PrintMessage("note: the join stopped at the limit, so the counts are partial\n");
  if (filters)
    PrintMessage(
        "note: --where is applied as early as it can be, and the counts are of the rows that reached a "
        "join\n");
  PrintMessage(notices);
}

int RunJoin(const Invocation& call) {
  CheckFlags(call);
  plan::JoinRequest request = RequestOf(call);
  const JoinOrder order = OrderOf(call);
  const std::optional<std::string_view> rehearsal = call.OneOf({"--explain", "--dry-run"});
  CommandJob command(call);
  plan::Job& job = command.job;
  if (StoredOutput(call) && !rehearsal && command.cluster == nullptr) job.LockStore();
  Inputs inputs(call, job);
  const std::vector<OpenedStep> steps = OpenSteps(call, inputs);
  for (const OpenedStep& opened : steps) {
    plan::StepRequest& step = request.steps.emplace_back(opened.request);
    step.order = request.steps.size() == 1 || order == JoinOrder::kAny ? order : JoinOrder::kOfLeft;
    step.diagnose = (!call.quiet() || call.Has("--stats")) && command.cluster == nullptr;
  }
  const plan::JoinCommand join(request);
  if (join.shape().stops_early()) RefuseEarlyStop(call);
  if (rehearsal == "--dry-run") {
    DryRun(call, command, join);
    return 0;
  }

  const plan::JoinSinks sinks = SinksOf(call, join, steps);
  if (rehearsal == "--explain") {
    PrintOut(join.Explain(job, sinks));
    return 0;
  }
  OutputStream* const stats = call.Has("--stats") ? &job.AddReport(*call.Text("--stats")) : nullptr;
  const std::vector<plan::StepOutcome> outcomes =
      WithProgress(job.context(), "joining", !call.quiet() && !OutputIsTerminal(call),
                   [&] { return join.Run(job, sinks); });
  if (stats != nullptr)
    stats->Write(JoinStats(job.context(), join, outcomes, job.sink(sinks.rows), command.cost()));
  job.Commit();
  if (!call.quiet())
    Summarise(command, join, outcomes, sinks, call.Has("--where") && !call.Has("--min-match"));
  return 0;
}

std::string Destination(const Arguments& arguments) {
  return arguments.Has("--explain") || arguments.Has("--dry-run") ? "-" : OutputPath(arguments);
}

Command Join() {
  std::vector<std::string> strategies;
  for (const JoinStrategy strategy : kJoinStrategies) strategies.emplace_back(Name(strategy));
  std::vector<FlagGroup> groups = JoinDefinitionFlags();
  groups.insert(groups.end() - 3, RangeFlags());
  std::vector<Flag>& each = groups[groups.size() - 3].flags;
  each.insert(each.begin(), {"--then", "INPUT",
                             "Then join with INPUT; the key, kind and reading flags after it are its own"});
  each.insert(each.end(),
              {{"--validate", "RULE", "Fail if a key repeats on a 1 side", {"1:1", "1:m", "m:1", "m:m"}},
               {"--left-unmatched", "FILE", "Also write the first input's unmatched rows here"},
               {"--right-unmatched", "FILE", "Also write the second input's unmatched rows here"},
               {"--using", "HOW", "The strategy", strategies, false, Flag::Listing::kManual}});
  groups.back().flags.push_back(LimitFlag());
  groups.push_back({"Checks and plans",
                    {{"--max-rows", "N", "Fail if the join would give more than N rows"},
                     MinRowsFlag(),
                     {"--min-match", "PERCENT", "The same if less of the first input matches, as in 99%"},
                     {"--dry-run", "", "Count the result and show its heaviest keys; write nothing"},
                     {"--explain", "", "Show the plan and why; run nothing"}}});
  FlagGroup output = OutputFlags();
  output.flags.insert(
      output.flags.end(),
      {{"--stats", "FILE", "Also write the summary here, as JSON"},
       {"--key",
        "COLS",
        "With -o @NAME: the key to store by (default: the join's, or on a rewrite its own)",
        {},
        true},
       {"--replace", "", "With -o @NAME: replace the relation", {}, false, Flag::Listing::kManual},
       {"--upsert",
        "",
        "With -o @NAME: replace the rows of the same keys",
        {},
        false,
        Flag::Listing::kManual},
       {"--append", "", "With -o @NAME: add to the relation", {}, false, Flag::Listing::kManual}});
  groups.push_back(std::move(output));
  groups.push_back(SidedInputFlags());
  groups.back().per_step = true;
  groups.push_back(ClusterFlags());
  return {
      .name = "join",
      .section = Section::kJoin,
      .summary = "Join files or stored relations on a key",
      .description =
          "A plain join needs only its key: tenon join orders.csv customers.csv --on customer_id\n"
          "Inputs may be of any size and in any order. Keys match as exact text, an empty key "
          "matches nothing, and values are written as they were read.",
      .operands = {{.name = "A", .help = "A file, a quoted glob, a folder, - or @NAME"},
                   {.name = "B", .help = "One or more to join it with, from left to right", .repeats = true}},
      .groups = std::move(groups),
      .examples = {{"Add each order's customer",
                    "tenon join orders.csv customers.csv --on customer_id --left -o out.csv"},
                   {"Find orders that have no customer",
                    "tenon join orders.csv customers.csv --on customer_id --anti"},
                   {"Match keys of different names and spellings",
                    "tenon join a.csv b.tsv.gz --left-on id --right-on code --numeric"},
                   {"Add two lookups, each on its own key",
                    "tenon join sales.csv shops.csv --on shop --then makers.csv --on maker=code --left"},
                   {"Total the large orders of each country",
                    "tenon join orders.csv customers.csv --on customer_id --where 'total > 100' \\\n    "
                    "--group-by country --select 'country, sum(total) as sales'"},
                   {"Join two stored relations in 256 MiB",
                    "tenon join @items @orders --on order_id --memory 256M -o out.csv"}},
      .run = RunJoin,
      .destination = Destination,
      .step_flag = "--then"};
}

const Registration kJoin(Join);

}  // namespace
}  // namespace tenon::cli
