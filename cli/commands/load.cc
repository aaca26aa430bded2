#include <algorithm>

#include "cli/commands/command_job.h"
#include "cli/commands/stats_file.h"
#include "cli/flags/command.h"
#include "cli/flags/input_flags.h"
#include "cli/flags/output_flags.h"
#include "cli/flags/store_operands.h"
#include "cli/terminal/progress.h"
#include "cli/terminal/summary.h"
#include "planner/job/job.h"
#include "planner/logical/builders.h"
#include "planner/logical/specs.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/fs/listing.h"
#include "storage/store/relation.h"
#include "storage/text/column_names.h"
#include "storage/text/declared_type.h"

namespace tenon::cli {
namespace {

std::vector<DeclaredColumn> DeclaredTypesOf(const Relation& relation) {
  std::vector<DeclaredColumn> types;
  for (const Field& field : relation.schema) {
    if (field.type != Type::kBytes && !IsNested(field.type)) types.push_back({field.name, field.type});
  }
  return types;
}

// `operands` without the files that the relation `name` holds, or that repeat an earlier one.
std::vector<std::string> WithoutHeldFiles(plan::Job& job, const std::string& name, bool exists,
                                          const std::vector<std::string>& operands, ReadOptions reading) {
  if (std::ranges::any_of(operands, IsStored))
    throw Error("--if-new compares files, and a stored relation is none").Help("leave --if-new out");
  Listing files;
  for (const std::string& operand : operands) files.AddMatches(operand, GlobRule::kShell);
  LoadSources sources(
      job.store(), name,
      {.count = files.size(), .file = [&](size_t i) { return files[i]; }, .reading = std::move(reading)});
  sources.Prepare(exists ? LoadSources::Held::kKept : LoadSources::Held::kDropped);
  sources.Examine(job.context());
  const std::vector<bool> held = sources.FindRepeats();
  if (std::ranges::count(held, true) == 0) return operands;
  std::vector<std::string> rest;
  for (size_t i = 0; i < files.size(); ++i) {
    if (held[i]) {
      job.context().warnings().Add("@" + name, "file(s) already held and passed over", 1, files[i].path);
    } else {
      rest.push_back(files[i].path);
    }
  }
  return rest;
}

LoadSpec SpecOf(const Invocation& call) {
  LoadSpec spec{.name = RelationName(call.operands()[0]),
                .mode = LoadModeOf(call),
                .force = call.Has("--force"),
                .unique = call.Has("--unique"),
                .union_columns = call.Has("--union-columns")};
  CheckRelationName(spec.name);
  call.OneOf({"--if-new", "--force"});
  call.OneOf({"--if-new", "--replace"});
  if (call.Has("--if-new") && spec.mode == LoadMode::kCreate) spec.mode = LoadMode::kAppend;
  return spec;
}

int RunLoad(const Invocation& call) {
  LoadSpec spec = SpecOf(call);
  const std::string_view verb = spec.mode == LoadMode::kUpsert ? "upserted into" : "appended to";
  CheckOutputFiles(call, {"--stats"});
  std::vector<std::string> operands(call.operands().begin() + 1, call.operands().end());
  KeepReportsOffInputs(call, operands, {"--stats"});
  CommandJob command(call);
  plan::Job& job = command.job;
  job.LockStore();
  const StatsFile stats(call, command);
  const std::optional<Relation> base = AddsRows(spec.mode) ? job.store().Find(spec.name) : std::nullopt;
  if (call.Has("--if-new"))
    operands = WithoutHeldFiles(job, spec.name, base.has_value(), operands,
                                FileTableSpecOf(call, InputSide::kOnly, operands, {}).options);
  if (operands.empty()) {
    stats.Write(0);
    job.Commit();
    if (!call.quiet()) command.PrintSummary(fmt::format("0 rows {} @{}", verb, spec.name));
    return 0;
  }
  const bool has_key = call.Has("--key");
  if (!has_key && !base) {
    throw Error("@{} needs a key", spec.name).Help("name the columns that it will be joined on: --key COLS");
  }
  const std::vector<std::string> key = has_key ? call.Columns("--key") : base->KeyNames();
  Inputs inputs(call, job);
  const std::vector<DeclaredColumn> types = base ? DeclaredTypesOf(*base) : std::vector<DeclaredColumn>();
  const Input input = inputs.OpenAsOne(operands, key, types);
  spec.schema = input.table->schema();
  if (has_key) spec.key = ResolveColumns(spec.schema, key, input.table->name());

  const plan::NodePtr rows = plan::Scan(input.ref, spec.schema);
  const plan::Output output{rows, plan::NewLoadSink(rows, std::move(spec), input.ref)};
  WithProgress(job.context(), "loading", !call.quiet(), [&] {
    job.Run({&output, 1});
    stats.Write(job.sink(output.sink).rows_written());
    job.Commit();
  });
  if (!call.quiet()) {
    const Sink& sink = job.sink(output.sink);
    command.PrintSummary(fmt::format("{} {} {}", FormatCount(sink.rows_written(), "row"),
                                     base ? verb : "loaded into", sink.name()));
  }
  return 0;
}

std::string LoadedInto(const Arguments& arguments) { return "@" + RelationName(arguments.operands()[0]); }

Command Load() {
  return {.name = "load",
          .section = Section::kStore,
          .rank = 0,
          .summary = "Keep files in the store, sorted on the key that they will be joined on",
          .description =
              "Relations that are stored on the join key are merged as they lie, with no sorting and no "
              "spilling. "
              "A load shows whole or not at all, whatever happens to the process.\n"
              "An append or an upsert takes the relation's key and types, and pairs columns by name.",
          .operands = {{.name = "NAME", .help = "What to call the relation; other commands know it as @NAME"},
                       {.name = "FILE", .help = "A file, a glob, a folder, - or @NAME", .repeats = true}},
          .groups = {{"Relation",
                      {{"-k,--key", "COLS", "The columns to sort on: names, or positions from 1", {}, true},
                       {"--append", "", "Add the rows to the relation, or start it"},
                       {"--replace", "", "Put the rows in the place of the relation, or start it"},
                       {"--upsert", "", "Put the rows in the place of all rows with their keys"},
                       {"--unique", "", "Refuse, now and later, a second row of a key"},
                       {"--if-new", "", "Pass over the files that the relation already holds"},
                       {"--force", "", "Append a file even if the relation already holds it"},
                       StatsFlag()}},
                     InputFlags()},
          .examples = {{"Store a table", "tenon load orders orders.csv --key order_id --types quantity:int"},
                       {"Add a day's file", "tenon load orders today.csv --append"},
                       {"Correct some rows", "tenon load orders corrections.csv --upsert"},
                       {"Key a relation anew", "tenon load by_customer @orders --key customer_id"}},
          .run = RunLoad,
          .destination = LoadedInto};
}

const Registration kLoad(Load);

}  // namespace
}  // namespace tenon::cli
