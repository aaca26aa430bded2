#include <unistd.h>

#include <optional>

#include "cli/commands/stats_file.h"
#include "cli/flags/command.h"
#include "cli/flags/output_flags.h"
#include "cli/flags/store_operands.h"
#include "cli/terminal/progress.h"
#include "cli/terminal/shell.h"
#include "cli/terminal/summary.h"
#include "planner/pig/session.h"
#include "storage/base/words.h"
#include "storage/fs/output_file.h"

namespace tenon::cli {
namespace {

using Mode = pig::Session::Mode;

bool HasScript(const Arguments& arguments) {
  return !arguments.operands().empty() || arguments.Has("-execute") || arguments.Has("-file");
}

bool ReadsStatements(const Arguments& arguments) {
  return !HasScript(arguments) && !arguments.Has("-check") && !arguments.Has("-dryrun") &&
         !arguments.Has("--explain");
}

bool IsShell(const Arguments& arguments) { return ReadsStatements(arguments) && isatty(STDIN_FILENO) != 0; }

pig::ScriptPtr ScriptOf(const Invocation& call) {
  std::vector<std::string> words = call.operands();
  if (call.OneOf({"-execute", "-file"}) == "-execute") {
    // As in Pig, the text need not be quoted into one word.
    std::string text = *call.Text("-execute");
    for (const std::string& word : words) text += " " + word;
    return std::make_shared<pig::Script>("-e", std::move(text));
  }
  if (const auto file = call.Text("-file")) words.push_back(*file);
  if (words.size() > 1) {
    throw Error("unexpected argument '{}'", Printable(words[1]))
        .Help("give one script, and parameters as -p NAME=VALUE");
  }
  return pig::ReadScript(words.empty() || words[0] == "-" ? "/dev/stdin" : words[0]);
}

// What all the jobs of a script have done, for --stats.
struct Totals {
  void Add(plan::Job& job, const Cost& job_cost) {
    ++jobs;
    rows_written += job.rows_written();
    cost = {cost.seconds + job_cost.seconds, std::max(cost.peak_memory_bytes, job_cost.peak_memory_bytes),
            cost.spilled_bytes + job_cost.spilled_bytes};
    for (const Warnings::Entry& entry : job.context().warnings().Entries())
      warnings.Add(entry.subject, entry.event, entry.count);
  }

  uint64_t jobs = 0;
  uint64_t rows_written = 0;
  Cost cost;
  Warnings warnings;
};

pig::Host HostFor(const Invocation& call, RelationStore& store, plan::cluster::Cluster* cluster,
                  Totals& totals) {
  using Purpose = pig::Host::Purpose;
  const auto run = [&call, &store, cluster, &totals](Purpose purpose, const std::string& time_zone,
                                                     FunctionRef<std::string(plan::Job&)> work) {
    const Stopwatch stopwatch;
    Settings settings = call.settings();
    settings.time_zone = time_zone;
    plan::Job job(std::move(settings), store, call.Arm(), cluster);
    const bool rows_on_terminal = purpose != Purpose::kStore && isatty(STDOUT_FILENO) != 0;
    const std::string outcome =
        WithProgress(job.context(), "running", !call.quiet() && !rows_on_terminal, [&] { return work(job); });
    if (purpose == Purpose::kExplain) return;
    const Cost cost = stopwatch.CostOf(job);
    totals.Add(job, cost);
    if (!call.quiet()) PrintSummary(job.context(), outcome, cost);
  };
  const auto report = [](const Error& error) { PrintMessage(error.Report()); };
  return {run, PrintOut, report, [&call] { return call.Arm(); }, call.settings()};
}

// Pig's two files beside the script; or, for a script that is no file, the second on standard output.
void DryRun(const Invocation& call, pig::Session& session, const pig::ScriptPtr& script) {
  const auto [substituted, expanded] = session.DryRun(script);
  if (call.Has("-execute") || script->name() == "/dev/stdin") {
    PrintOut(expanded);
    return;
  }
  for (const auto& [suffix, text] :
       {std::pair(".substituted", substituted), std::pair(".expanded", expanded)}) {
    OutputFile file(script->name() + suffix);
    file.Write(text);
    file.Commit();
    if (!call.quiet()) PrintMessage(fmt::format("wrote {}\n", Printable(script->name() + suffix)));
  }
}

int RunSession(const Invocation& call, plan::cluster::Cluster* cluster, Totals& totals) {
  RelationStore store = OpenStore(call);
  pig::Host host = HostFor(call, store, cluster, totals);
  pig::Paths paths;
  for (const std::string& mapping : call.Values("--mount")) paths.Mount(mapping);

  const auto instead = call.OneOf({"-check", "-dryrun", "--explain"});
  const Mode mode = instead == "-check" ? Mode::kCheck : instead == "--explain" ? Mode::kExplain : Mode::kRun;
  const bool batch = !ReadsStatements(call) && !call.Has("-no_multiquery");
  pig::Session session(host, store, std::move(paths),
                       {mode, batch, call.Has("-stop_on_failure"), call.settings().memory_bytes});
  for (const std::string& property : call.Values("-D")) {
    const size_t equals = std::min(property.find('='), property.size());
    session.SetProperty(property.substr(0, equals), property.substr(std::min(equals + 1, property.size())));
  }
  for (const std::string& file : call.Values("-param_file")) session.parameters().AssignFrom(file);
  for (const std::string& assignment : call.Values("-param")) session.parameters().Assign(assignment);
  if (ReadsStatements(call)) return RunShell(session);

  const pig::ScriptPtr script = ScriptOf(call);
  if (instead == "-dryrun") {
    DryRun(call, session, script);
    return 0;
  }
  session.RunScript(script);
  if (mode == Mode::kCheck && !call.quiet())
    PrintMessage(fmt::format("{} syntax OK\n", Printable(script->name())));
  return 0;
}

int RunPig(const Invocation& call) {
  CheckOutputFiles(call, {"--stats"});
  std::optional<OutputFile> stats;
  if (call.Has("--stats")) stats.emplace(*call.Text("--stats"));
  Totals totals;
  const std::unique_ptr<plan::cluster::Cluster> cluster = OpenCluster(call);
  const int status = RunSession(call, cluster.get(), totals);
  if (cluster != nullptr && !call.quiet()) PrintMessage(cluster->Remark());
  if (stats) {
    stats->Write(JobStats(totals.warnings, totals.rows_written, {{"jobs", totals.jobs}}, totals.cost));
    stats->Commit();
  }
  return status;
}

// What Pig's launchers pass that has no meaning here.
FlagGroup IgnoredFlags() {
  FlagGroup group{"Accepted from Pig, with no effect",
                  {{"-4,-log4jconf", "FILE", "Java's logging settings"},
                   {"-b,-brief", "", "Brief logging"},
                   {"-d,-debug", "LEVEL", "The level of logging"},
                   {"-l,-logfile", "FILE", "Where Pig logs errors"},
                   {"-v,-verbose", "", "Print every error"},
                   {"-w,-warning", "", "Print every warning"},
                   {"-t,-optimizer_off", "RULE", "Turn off one of Pig's optimiser rules", {}, true},
                   {"-N,-no_fetch", "", "Start a job even for a simple DUMP"},
                   {"-P,-propertyFile", "FILE", "Hadoop's properties"}}};
  for (Flag& flag : group.flags) flag.listing = Flag::Listing::kManual;
  return group;
}

Command Run() {
  return {
      .name = "run",
      .section = Section::kPig,
      .summary = "Run a Pig Latin script, or start the shell",
      .description =
          "Gives the answers of Apache Pig's local mode, with no Java or Hadoop, on data larger than memory. "
          "The "
          "word 'run' may be left out, and with no script the shell starts.\n"
          "LOAD 'NAME' USING TenonStorage() reads the store, and STORE x INTO 'NAME' USING "
          "TenonStorage('key, ...') writes it.",
      .operands = {{.name = "SCRIPT",
                    .help = "A Pig Latin file, or - for standard input",
                    .optional = true,
                    .repeats = true}},
      .groups =
          {{"Script",
            {{"-e,-execute", "TEXT", "Run these statements"},
             {"-f,-file", "SCRIPT", "Run this file"},
             {"-p,-param", "NAME=VALUE", "Give $NAME a value", {}, true},
             {"-m,-param_file", "FILE", "Read a NAME=VALUE from each line", {}, true},
             {"-D", "NAME=VALUE", "Set a property, as SET does", {}, true},
             {"--mount", "PREFIX=DIR", "Find paths such as hdfs://host:9000/... in another folder", {}, true},
             {"-x,-exectype", "MODE", "Pig's mode, which is ignored; see --cluster"}}},
           {"Running",
            {{"-c,-check", "", "Check syntax, names and types, and run nothing"},
             {"-r,-dryrun", "", "Write SCRIPT.substituted and SCRIPT.expanded, and stop"},
             {"--explain", "", "Print the plan of each STORE and DUMP, and run nothing"},
             {"-M,-no_multiquery", "", "Run each STORE at once, sharing no work"},
             {"-F,-stop_on_failure", "", "When a STORE fails, do not try the others"},
             StatsFlag()}},
           ClusterFlags(),
           IgnoredFlags()},
      .examples = {{"Run a script as Pig would", "tenon -x local -p day=2024-01-31 report.pig"},
                   {"Run a script that names a cluster's paths",
                    "tenon run etl.pig --mount hdfs://localhost:9000=data"},
                   {"Look at a file", "tenon run -e \"A = LOAD 'users.tsv'; B = LIMIT A 5; DUMP B;\""}},
      .run = RunPig,
      .is_shell = IsShell};
}

const Registration kRun(Run);

}  // namespace
}  // namespace tenon::cli
