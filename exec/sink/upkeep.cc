#include "exec/sink/upkeep.h"

#include <new>

#include "exec/scan/stored_input.h"
#include "exec/sink/merge_policy.h"
#include "exec/sink/write_load.h"
#include "storage/store/load_cursor.h"

namespace tenon {
namespace {

// Merges as many of the newest loads as `choose` says.
Compaction MergeNewest(Context& context, RelationStore& store, std::string_view name, size_t memory_bytes,
                       size_t (*choose)(std::span<const StoredLoad>)) {
  const std::shared_ptr<StoreWriter> writer = store.Write();
  const SnapshotPtr snapshot = store.Read(name);
  const Relation& before = snapshot->relation();
  const auto loads = std::span(before.loads).last(choose(before.loads));
  Compaction done{.loads = loads.size()};
  if (loads.empty()) return done;
  for (const StoredLoad& load : loads) {
    done.rows += load.rows - load.removed.rows;
    done.removed_rows += load.removed.rows;
  }
  Relation relation = before;
  SortedInputPtr rows =
      MergeLoads(context, snapshot, loads, WholeScan(snapshot->relation().schema.size()), memory_bytes);
  rows->Prepare();
  const std::vector<StagedFile> files =
      WriteLoad(context, *writer, rows, loads.size(), /*disjoint=*/true, relation);
  rows = nullptr;
  writer->Commit(std::move(relation), before, files);
  return done;
}

size_t AllUnlessCompact(std::span<const StoredLoad> loads) {
  return loads.size() == 1 && loads[0].removed.rows == 0 ? 0 : loads.size();
}

}  // namespace

Compaction CompactRelation(Context& context, RelationStore& store, std::string_view name) {
  return MergeNewest(context, store, name, context.settings().operator_bytes, AllUnlessCompact);
}

void FoldChanges(Context& context, RelationStore& store, std::string_view name, size_t memory_bytes) {
  const auto warn = [&](const std::exception& failure) {
    context.warnings().Add(fmt::format("@{}", name), "compaction failed after the change was committed", 1,
                           failure.what());
  };
  try {
    MergeNewest(context, store, name, memory_bytes, LoadsToFold);
  } catch (const Error& failure) {
    warn(failure);
  } catch (const std::bad_alloc& failure) {
    warn(failure);
  }
}

std::optional<uint64_t> VerifyRelation(Context& context, const RelationStore& store, std::string_view name) {
  const SnapshotPtr snapshot = store.TryRead(name);
  if (snapshot == nullptr) return std::nullopt;
  const Relation& relation = snapshot->relation();
  NoteLargeRows(context, relation.loads);
  context.progress().input_total += relation.Total(&StoredLoad::text_bytes);
  context.executor().ForEach(relation.loads.size(), [&](Worker& worker, size_t index) {
    const StoredLoad& load = relation.loads[index];
    VerifyLoad(*snapshot, load, [&] {
      worker.CheckCancelled();
      context.progress().input_done += load.text_bytes / load.chunks;
    });
    return Demand::kMore;
  });
  return relation.Rows();
}

}  // namespace tenon
