#include "planner/job/job_catalog.h"

#include "exec/scan/look_up.h"
#include "exec/scan/stored_table.h"
#include "storage/base/error.h"
#include "storage/base/overloaded.h"

namespace tenon::plan {

const TablePtr& JobCatalog::Open(const TableRef& table) {
  if (const auto provided = provided_tables_.find(table); provided != provided_tables_.end())
    return provided->second;
  TablePtr& opened = tables_[table];
  if (opened == nullptr) opened = Make(*table);
  return opened;
}

const SinkPtr& JobCatalog::Open(const SinkRef& sink) {
  SinkPtr& opened = sinks_[sink];
  if (opened == nullptr) opened = Make(*sink);
  return opened;
}

void JobCatalog::Reopen(const TableRef& ref, const TableSpec& copy) {
  if (!provided_tables_.contains(ref) && TableOf(ref).repeatable()) tables_[ref] = Make(copy);
}

void JobCatalog::Reopen(const SinkRef& ref, const SinkSpec& copy) {
  if (!std::holds_alternative<Provided>(copy.is)) sinks_[ref] = Make(copy);
}

void JobCatalog::DoneWith(const TableRef& table) {
  if (const auto* spec = std::get_if<MaterializedTableSpec>(&table->is)) *Materialized(spec->number) = {};
}

RejectsFile& JobCatalog::RejectsAt(const std::string& path) {
  std::unique_ptr<RejectsFile>& file = rejects_[path];
  if (file == nullptr) file = std::make_unique<RejectsFile>(path);
  return *file;
}

void JobCatalog::CommitRejects(const std::set<std::string>& unfinished) {
  for (auto& [path, file] : rejects_) {
    if (file != nullptr && !unfinished.contains(path)) std::exchange(file, nullptr)->Commit();
  }
}

TablePtr JobCatalog::Make(const TableSpec& spec) {
  return std::visit(Overloaded{[&](const FileTableSpec& files) { return OpenFiles(files); },
                               [&](const StoredTableSpec& stored) { return OpenStored(stored); },
                               [&](const KeyRangeTableSpec& part) {
                                 return RestrictStoredTable(TableOf(part.whole), part.ranges);
                               },
                               [&](const MaterializedTableSpec& result) {
                                 return MakeMaterializedTable(result, Materialized(result.number));
                               },
                               [](const SingleRowSpec&) { return MakeSingleRowTable(); },
                               [](const Provided&) -> TablePtr {
                                 CheckFailed("the table was provided", __FILE__, __LINE__);
                               }},
                    spec.is);
}

SinkPtr JobCatalog::Make(const SinkSpec& spec) {
  return std::visit(
      Overloaded{
          [](const FileSinkSpec& file) { return MakeFileSink(file); },
          [&](const LoadSinkSpec& load) { return MakeLoadSink(store_, load.load, InputsOf(load.sources)); },
          [&](const DeleteSpec& deletion) { return MakeDeleteSink(store_, deletion); },
          [](const KeyCountRules& rules) -> SinkPtr { return std::make_shared<KeyCountSink>(rules); },
          [&](const MaterializeSinkSpec& result) {
            return MakeMaterializeSink(result, Materialized(result.number));
          },
          [](const ScalarSinkSpec& scalar) { return MakeScalarSink(scalar); },
          [](const Provided&) -> SinkPtr { CheckFailed("the sink was provided", __FILE__, __LINE__); }},
      spec.is);
}

TablePtr JobCatalog::OpenFiles(const FileTableSpec& spec) {
  if (!spec.rejects_path) return OpenFileTable(context_, spec);
  return OpenFileTable(context_, spec,
                       [&file = RejectsAt(*spec.rejects_path)](const RejectedRow& row) { file.Add(row); });
}

TablePtr JobCatalog::OpenStored(const StoredTableSpec& spec) {
  has_read_store_ = true;
  return spec.keys.empty() ? OpenStoredTable(store_, spec.name) : LookUp(store_, spec.name, spec.keys);
}

LoadInputs JobCatalog::InputsOf(const TableRef& sources) {
  if (sources == nullptr) return {};
  const TablePtr table = Open(sources);
  const auto* files = dynamic_cast<const FileTable*>(table.get());
  if (files == nullptr)
    return {1, [table](size_t) { return ListedFile{table->name()}; },
            [this, sources](size_t) { return HasRows(*sources); }, /*stored=*/true};

  const auto file = [table, files](size_t i) { return files->files().listing()[i]; };
  const auto has_rows = [this, sources, file](size_t i) {
    FileTableSpec one = std::get<FileTableSpec>(sources->is);
    one.locations = {file(i).path};
    return HasRows({std::move(one)});
  };
  return {files->files().size(), file, has_rows, /*stored=*/false,
          std::get<FileTableSpec>(sources->is).options};
}

// The scan that loads the table will report its skipped and rejected rows, so this one does not.
bool JobCatalog::HasRows(const TableSpec& spec) {
  const Warnings::Muted muted(context_.warnings());
  const auto* files = std::get_if<FileTableSpec>(&spec.is);
  const TablePtr table = files != nullptr ? OpenFileTable(context_, *files) : Make(spec);
  const auto stop = [](Worker& /*worker*/, const Batch& /*batch*/) { return Demand::kEnough; };
  return table->Scan(context_, {})->Produce(stop) == Demand::kEnough;
}

std::shared_ptr<MaterializedRows> JobCatalog::Materialized(uint32_t number) {
  return materialized_.try_emplace(number, std::make_shared<MaterializedRows>()).first->second;
}

}  // namespace tenon::plan
