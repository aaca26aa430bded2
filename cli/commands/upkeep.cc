// drop, rename, verify, compact and backup.

#include "exec/sink/upkeep.h"

#include <algorithm>

#include "cli/commands/command_job.h"
#include "cli/commands/stats_file.h"
#include "cli/flags/command.h"
#include "cli/flags/output_flags.h"
#include "cli/flags/store_operands.h"
#include "cli/terminal/progress.h"
#include "storage/base/words.h"
#include "storage/fs/paths.h"
#include "storage/store/backup.h"
#include "storage/store/store_writer.h"

namespace tenon::cli {
namespace {

void Tell(const Invocation& call, std::string_view line) {
  if (!call.quiet()) PrintMessage(fmt::format("{}\n", line));
}

void RequireStore(const RelationStore& store) {
  if (!store.Exists()) throw Error("there is no store here").At(store.folder()).Help("name one with --store");
}

int RunDrop(const Invocation& call) {
  RelationStore store = OpenStore(call);
  const bool lenient = call.Has("--if-exists");
  const std::shared_ptr<StoreWriter> writer = store.Exists() ? store.Write() : nullptr;
  std::vector<std::string> names;
  for (const std::string& operand : call.operands()) {
    const std::string name = RelationName(operand);
    if (std::ranges::count(names, name) == 0 && (!lenient || store.Find(name)))
      names.push_back(store.Get(name).name);
  }
  if (names.empty() || !writer) return 0;
  writer->Drop(names);
  for (const std::string& name : names) Tell(call, fmt::format("@{} dropped", name));
  return 0;
}

int RunRename(const Invocation& call) {
  const std::string to = RelationName(call.operands()[1]);
  CheckRelationName(to);
  RelationStore store = OpenStore(call);
  const std::shared_ptr<StoreWriter> writer = store.Write();
  const std::string from = store.Get(RelationName(call.operands()[0])).name;
  if (store.Find(to))
    throw Error("@{} is in the store already", to)
        .At(store.folder())
        .Help("choose another name, or drop it first");
  writer->Rename(from, to);
  Tell(call, fmt::format("@{} renamed to @{}", from, to));
  return 0;
}

int RunVerify(const Invocation& call) {
  CheckOutputFiles(call, {"--stats"});
  CommandJob command(call);
  const RelationStore& store = command.store;
  RequireStore(store);
  const StatsFile stats(call, command);
  Context& context = command.job.context();
  uint64_t sound = 0;
  uint64_t damaged = 0;
  uint64_t all_rows = 0;
  for (const std::string& name : NamedOrAll(call, store)) {
    try {
      const std::optional<uint64_t> rows = WithProgress(context, "verifying", !call.quiet(),
                                                        [&] { return VerifyRelation(context, store, name); });
      if (!rows) continue;
      PrintOut(fmt::format("@{}: ok, {}\n", name, FormatCount(*rows, "row")));
      ++sound;
      all_rows += *rows;
    } catch (const Error& error) {
      PrintMessage(error.Report());
      ++damaged;
    }
  }
  stats.Write(0, {{"relations_ok", sound}, {"relations_damaged", damaged}, {"rows_read", all_rows}});
  command.job.Commit();
  return damaged > 0 ? kFailure : 0;
}

std::string Outcome(const Compaction& done) {
  if (done.loads == 0) return "compact already";
  std::string merged = done.loads > 1 ? fmt::format("{} loads merged into one", done.loads) : "rewritten";
  if (done.removed_rows == 0) return merged;
  return fmt::format("{}, without {}", merged, FormatCount(done.removed_rows, "removed row"));
}

int RunCompact(const Invocation& call) {
  CheckOutputFiles(call, {"--stats"});
  CommandJob command(call);
  RelationStore& store = command.store;
  RequireStore(store);
  const std::shared_ptr<StoreWriter> writer = store.Write();
  const std::vector<std::string> names = NamedOrAll(call, store);
  const StatsFile stats(call, command);
  Context& context = command.job.context();
  writer->Sweep();
  Compaction all;
  for (const std::string& name : names) {
    const Compaction done = WithProgress(context, "compacting", !call.quiet(),
                                         [&] { return CompactRelation(context, store, name); });
    Tell(call, fmt::format("@{}: {}", name, Outcome(done)));
    all = {all.loads + done.loads, all.rows + done.rows, all.removed_rows + done.removed_rows};
  }
  writer->Purge();
  stats.Write(all.rows, {{"loads_merged", all.loads}, {"rows_erased", all.removed_rows}});
  command.job.Commit();
  return 0;
}

int RunBackup(const Invocation& call) {
  const std::string& folder = call.operands()[0];
  if (folder.empty()) throw Error("backup needs a folder, and was given an empty name");
  if (!SchemeOf(folder).empty()) {
    throw Error("a backup is a store, and so must be on this machine; '{}' is not", InputName(folder))
        .Help("back up to a local folder, and copy that");
  }
  CheckOutputFiles(call, {"--stats"});
  CommandJob command(call);
  RequireStore(command.store);
  const StatsFile stats(call, command);
  const BackupSize size = BackUp(command.store, folder, LockWaitOf(call));
  stats.Write(0, {{"linked_bytes", size.linked_bytes}, {"copied_bytes", size.copied_bytes}});
  command.job.Commit();
  Tell(call, fmt::format("backed up to {}: {} linked, {} copied", Printable(folder),
                         FormatBytes(size.linked_bytes), FormatBytes(size.copied_bytes)));
  return 0;
}

Operand SomeOrAll() {
  return {
      .name = "@NAME", .help = "A stored relation; all, if none is given", .optional = true, .repeats = true};
}

Command Drop() {
  return {.name = "drop",
          .section = Section::kStore,
          .rank = 5,
          .summary = "Remove relations from the store",
          .description = "All of them go, or none. A command that is reading one finishes undisturbed.",
          .operands = {{.name = "@NAME", .help = "A stored relation", .repeats = true}},
          .groups = {{"Options", {{"--if-exists", "", "Pass over names that are not in the store"}}}},
          .examples = {{"Remove two relations", "tenon drop @orders @items"}},
          .run = RunDrop};
}

Command Verify() {
  return {.name = "verify",
          .section = Section::kStore,
          .rank = 6,
          .summary = "Check the store's checksums, order and counts",
          .description =
              "It reads every row and changes nothing. Each damaged relation is named, and makes the "
              "exit status 2.",
          .operands = {SomeOrAll()},
          .groups = {{"Output", {StatsFlag()}}},
          .examples = {{"Check a copy of the store", "tenon verify --store backup/store"}},
          .run = RunVerify};
}

Command Compact() {
  return {.name = "compact",
          .section = Section::kStore,
          .rank = 7,
          .summary = "Merge the loads of relations, and erase the rows that were removed",
          .description =
              "Changes merge loads by themselves before reads grow slow. One load reads a little faster "
              "still, and has exact counts of its keys.\n"
              "Afterwards the store's files hold no byte of the rows that were deleted or replaced in these "
              "relations, or of relations that were dropped.",
          .operands = {SomeOrAll()},
          .groups = {{"Output", {StatsFlag()}}},
          .examples = {{"Compact one relation", "tenon compact @orders"}},
          .run = RunCompact};
}

Command Rename() {
  return {.name = "rename",
          .section = Section::kStore,
          .rank = 5,
          .summary = "Give a relation another name",
          .description = "It copies no rows.",
          .operands = {{.name = "@OLD", .help = "A stored relation"},
                       {.name = "@NEW", .help = "A name that no relation has"}},
          .examples = {{"Keep last year's orders", "tenon rename @orders @orders_2024"}},
          .run = RunRename};
}

Command Backup() {
  return {
      .name = "backup",
      .section = Section::kStore,
      .rank = 8,
      .summary = "Copy the store as it is at one moment",
      .description =
          "The copy is a store of its own, and others may read and write while it is made. On the same "
          "file system it shares the rows' files by hard links, so it takes next to no time or room. Only "
          "a backup on another disk survives the failure of this one.",
      .operands = {{.name = "DIR", .help = "A folder that is empty or does not exist"}},
      .groups = {{"Output", {StatsFlag()}}},
      .examples = {{"Keep the state before a correction", "tenon backup backups/monday"}},
      .run = RunBackup};
}

const Registration kDrop(Drop);
const Registration kRename(Rename);
const Registration kBackup(Backup);
const Registration kVerify(Verify);
const Registration kCompact(Compact);

}  // namespace
}  // namespace tenon::cli
