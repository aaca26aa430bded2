// export and get: the rows of any input, or those of some keys of a stored relation.

#include "cli/commands/command_job.h"
#include "cli/commands/stats_file.h"
#include "cli/flags/command.h"
#include "cli/flags/input_flags.h"
#include "cli/flags/key_flags.h"
#include "cli/flags/output_flags.h"
#include "cli/flags/shape_flags.h"
#include "cli/flags/store_operands.h"
#include "cli/terminal/progress.h"
#include "cli/terminal/summary.h"
#include "planner/job/job.h"
#include "planner/logical/builders.h"
#include "planner/logical/specs.h"
#include "planner/query/guards.h"
#include "planner/query/unfit_place.h"
#include "storage/base/words.h"

namespace tenon::cli {
namespace {

FlagGroup ResultFlags() {
  FlagGroup group = ShapeFlags();
  group.flags.insert(group.flags.end(), {LimitFlag(), MinRowsFlag(), StatsFlag()});
  return group;
}

// Writes `rows`, which are all or some of those of `input`, in their own order, as the flags say, and says
// how many were `verb`.
void WriteRows(const Invocation& call, const Arguments& output_flags, CommandJob& command, const Input& input,
               const plan::NodePtr& rows, std::string_view verb) {
  plan::Job& job = command.job;
  const plan::CommandInput source{input.ref, input.table};
  const plan::Shape shape(ShapeOf(call), source.schema());
  const plan::Output output{shape.Apply(rows), OutputSink(output_flags, {NamesOf(shape.schema()),
                                                                         input.delimiter, input.has_header})};
  const StatsFile stats(call, command);
  try {
    WithProgress(job.context(), "exporting", !call.quiet() && !OutputIsTerminal(call),
                 [&] { plan::RunGuarded(job, {output}, call.Count("--min-rows")); });
  } catch (const UnfitValue& unfit) {
    const uint32_t column = unfit.details().column.value_or(UINT32_MAX);
    if (column >= source.schema().size()) throw;
    throw plan::WithPlace(unfit, source, column, call.settings());
  }
  stats.Write(job.sink(output.sink).rows_written());
  job.Commit();
  if (!call.quiet())
    command.PrintSummary(
        fmt::format("{} {}", FormatCount(job.sink(output.sink).rows_written(), "row"), verb));
}

// A stored relation has no delimiter or header for these flags to describe, so they describe the output.
Arguments FlagsForRelation(const Invocation& call) {
  Arguments flags =
      call.WithMoved("--delimiter", "--output-delimiter").WithMoved("--no-header", "--no-output-header");
  RefuseReadFlags(flags, InputSide::kOnly, "@" + RelationName(call.operands()[0]));
  return flags;
}

Input OpenRelation(plan::Job& job, plan::StoredTableSpec relation) {
  const plan::TableRef ref = plan::NewTable(std::move(relation));
  return {ref, job.Open(ref)};
}

int RunExport(const Invocation& call) {
  const std::string& operand = call.operands()[0];
  const bool stored = MeansRelation(operand);
  const Arguments flags = stored ? FlagsForRelation(call) : static_cast<const Arguments&>(call);
  CheckOutputFiles(call, {"--output", "--stats"});
  CommandJob command(call);
  Inputs inputs(call, command.job);
  const Input input =
      stored ? OpenRelation(command.job, {RelationName(operand)}) : inputs.OpenAsOne({operand}, {});
  WriteRows(call, flags, command, input, plan::Scan(input.ref, input.table->schema()), "exported");
  if (!call.quiet() && flags.Has("--delimiter") && !flags.Has("--output-delimiter") &&
      input.table->schema().size() == 1)
    PrintMessage(
        "hint: -d is the input's delimiter, and leaves it one column; for the output's, give "
        "--output-delimiter\n");
  return 0;
}

int RunGet(const Invocation& call) {
  const std::vector<std::string>& operands = call.operands();
  CheckKeyChoice(call);
  const Arguments flags = call.Has("--keys") ? static_cast<const Arguments&>(call) : FlagsForRelation(call);
  CheckOutputFiles(call, {"--output", "--stats"});
  CommandJob command(call);
  const Input input =
      OpenRelation(command.job, {RelationName(operands[0]), {operands.begin() + 1, operands.end()}});
  WriteRows(call, flags, command, input, ChosenRows(call, command.job, input.ref), "found");
  return 0;
}

Command Export() {
  return {
      .name = "export",
      .section = Section::kStore,
      .rank = 3,
      .summary = "Write out, convert, filter, sort or count any one input",
      .description =
          "A file's rows come in its own order. A stored relation's come in key order, and those of one key "
          "in the order in which they were loaded; there -d and --no-header describe the output.",
      .operands = {{.name = "INPUT", .help = "A file, a quoted glob, a folder, - or @NAME"}},
      .groups = {ResultFlags(), OutputFlags(), InputFlags(), ClusterFlags()},
      .examples = {{"Keep a compressed copy", "tenon export @orders -o orders.csv.zst"},
                   {"Count the rows of each status",
                    "tenon export orders.csv --group-by status --select 'status, count(*) as n'"},
                   {"Keep each customer's latest order",
                    "tenon export orders.csv --sort-by 'ordered desc' --distinct-on customer_id"}},
      .run = RunExport};
}

Command Get() {
  return {
      .name = "get",
      .section = Section::kStore,
      .rank = 4,
      .summary = "Look up the rows of some keys",
      .description =
          "It reads only the chunks that hold the keys, so it is as quick on a relation of any size. A key "
          "that no row has is not an error.\n"
          "For a key of several columns, give the parts one after another, or each key as one word with "
          "commas. Fewer parts than the key has find every key that starts with them.",
      .operands = {{.name = "@NAME", .help = "A stored relation"},
                   {.name = "KEY", .help = "A value of its key", .optional = true, .repeats = true}},
      .groups = {KeyChoiceFlags(), ResultFlags(), OutputFlags(), InputFlags()},
      .examples = {{"Find two orders", "tenon get @orders 1041 2286"},
                   {"Find a range", "tenon get @orders --from 1000 --to 1999"},
                   {"Find a key of two columns", "tenon get @sales north 2024-03-01"}},
      .run = RunGet};
}

const Registration kExport(Export);
const Registration kGet(Get);

}  // namespace
}  // namespace tenon::cli
