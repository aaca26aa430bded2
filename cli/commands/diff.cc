#include <algorithm>

#include "cli/commands/command_job.h"
#include "cli/flags/command.h"
#include "cli/flags/join_flags.h"
#include "cli/flags/output_flags.h"
#include "cli/terminal/join_report.h"
#include "cli/terminal/progress.h"
#include "cli/terminal/stats.h"
#include "cli/terminal/summary.h"
#include "planner/command/diff_command.h"
#include "storage/base/error.h"
#include "storage/base/words.h"

namespace tenon::cli {
namespace {

constexpr int kDifferent = 1;

std::string ListLine(std::string_view title, const std::vector<std::string>& items) {
  std::string line;
  for (const std::string& item : items)
    line += (line.empty() ? std::string(title) + ": " : ", ") + Printable(item);
  return line.empty() ? line : line + '\n';
}

std::string DifferenceLines(const plan::DiffRequest& request, const plan::DiffOutcome& outcome) {
  const DiffCounts& counts = outcome.counts;
  std::string lines =
      fmt::format("{}: {} read\n{}: {} read\n{} added, {} removed, {} changed, {} unchanged\n",
                  Printable(request.inputs[0].table->name()), FormatCount(counts.old_rows(), "row"),
                  Printable(request.inputs[1].table->name()), FormatCount(counts.new_rows(), "row"),
                  FormatCount(counts.added), FormatCount(counts.removed), FormatCount(counts.changed),
                  FormatCount(counts.unchanged));
  std::vector<std::string> changes;
  for (const auto& [column, count] : outcome.changed_columns)
    changes.push_back(column + " " + FormatCount(count));
  lines += ListLine("changes by column", changes) + ListLine("columns added", outcome.added_columns) +
           ListLine("columns removed", outcome.removed_columns);
  if (counts.unpaired_keys > 0) {
    lines += fmt::format(
        "note: for {}, empty or repeated, rows that differ cannot be paired, and show as "
        "removals and additions\n",
        FormatCount(counts.unpaired_keys, "key"));
  }
  return lines;
}

std::vector<std::pair<std::string, std::string>> ComparedOf(const Invocation& call) {
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const std::string& item : call.Columns("--compare")) {
    const auto [before, after] = SplitAtEquals(item);
    if (!after) {
      throw Error("--compare takes OLD=NEW, not '{}'", Printable(item))
          .Help("columns of the same name are compared already; leave any out with --ignore-columns");
    }
    pairs.emplace_back(before, *after);
  }
  return pairs;
}

std::vector<plan::DiffRequest::Tolerance> TolerancesOf(const Invocation& call) {
  std::vector<plan::DiffRequest::Tolerance> tolerances;
  for (const std::string& item : call.Columns("--tolerance")) {
    const auto [first, second] = SplitAtEquals(item);
    const std::optional<Distance> distance = Distance::Parse(second.value_or(first));
    if (!distance) {
      throw Error("--tolerance takes a number from 0 up, such as 0.01, or a span, such as 3d, not '{}'",
                  Printable(second.value_or(first)))
          .Help("a span is in ms, s, m, h or d; for single columns, write amount=0.01,posted=3d");
    }
    tolerances.push_back({second ? std::optional(first) : std::nullopt, *distance});
  }
  return tolerances;
}

int RunDiff(const Invocation& call) {
  CheckOutputFiles(call, {"--output", "--stats"});
  if (call.Has("--values") && !call.Has("--cells"))
    throw Error("--values is for --cells").Help("add --cells; without it, rows are written whole");
  CommandJob command(call);
  plan::Job& job = command.job;
  Inputs inputs(call, job);
  const auto [opened, keyed] = OpenOperands(call, inputs, KeyIs::kOptional);
  const plan::DiffRequest request{.inputs = keyed,
                                  .matching = MatchingOf(call),
                                  .ignored = call.Columns("--ignore-columns"),
                                  .compared = ComparedOf(call),
                                  .tolerances = TolerancesOf(call),
                                  .cells = call.Has("--cells"),
                                  .lone_values = call.Has("--values"),
                                  .diagnose = !call.quiet() && command.cluster == nullptr,
                                  .delimiter = opened[0].delimiter};
  const plan::DiffCommand diff(request);
  const plan::SinkRef sink = OutputSink(call, {.names = NamesOf(diff.schema()),
                                               .delimiter = opened[0].delimiter,
                                               .row_colours = {{"added", Colour::kGreen},
                                                               {"removed", Colour::kRed},
                                                               {"before", Colour::kYellow},
                                                               {"after", Colour::kCyan}}});
  OutputStream* const stats = call.Has("--stats") ? &job.AddReport(*call.Text("--stats")) : nullptr;

  const plan::DiffOutcome outcome =
      WithProgress(job.context(), "comparing", !call.quiet() && !OutputIsTerminal(call),
                   [&] { return diff.Run(job, sink); });
  if (stats != nullptr) stats->Write(DiffStats(job.context(), outcome, job.sink(sink), command.cost()));
  job.Commit();
  if (!call.quiet()) {
    PrintMessage(DifferenceLines(request, outcome));
    command.PrintSummary(RowsWritten(job.sink(sink)));
    PrintMessage(NearMissHints(request.inputs, outcome.counts.near_misses, outcome.counts.by_key));
  }
  return outcome.differs() ? kDifferent : 0;
}

Command Diff() {
  FlagGroup output = OutputFlags();
  output.flags.push_back({"--stats", "FILE", "Also write the summary here, as JSON"});
  return {
      .name = "diff",
      .section = Section::kJoin,
      .rank = 1,
      .summary = "Show what was added, removed and changed between two tables",
      .description =
          "Rows pair by key and columns by name, each in any order. Without --on, whole rows are "
          "compared. The exit status is 1 if there are differences, and 0 if there are none.",
      .operands = {{.name = "OLD", .help = "A file, a quoted glob, a folder, - or @NAME"},
                   {.name = "NEW", .help = "The one to compare it with"}},
      .groups =
          {KeyFlags(),
           {"Comparing",
            {{"--ignore-columns", "COLS", "Write these columns, but do not compare them", {}, true},
             {"--compare", "OLD=NEW", "Pair columns of different names", {}, true},
             {"--tolerance", "X", "Values this close are equal: 0.01, or amount=0.01,posted=3d", {}, true},
             {"--cells", "", "Write a line for each changed cell, not whole rows"},
             {"--values", "", "With --cells: also a line for each cell of an added or removed row"}}},
           std::move(output),
           SidedInputFlags(),
           ClusterFlags()},
      .examples = {{"Compare two exports", "tenon diff monday.csv tuesday.csv --on id"},
                   {"List the changed cells, but for a timestamp",
                    "tenon diff old.csv new.csv --on id --cells --ignore-columns updated_at"},
                   {"Check that two files hold the same rows",
                    "tenon diff a.csv b.csv -q -o /dev/null && echo same"}},
      .run = RunDiff};
}

const Registration kDiff(Diff);

}  // namespace
}  // namespace tenon::cli
