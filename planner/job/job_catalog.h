#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "exec/relational/materialized_table.h"
#include "exec/sink/rejects_file.h"
#include "planner/logical/specs.h"
#include "planner/optimizer/catalog.h"
#include "storage/store/store.h"

namespace tenon::plan {

// The open tables and sinks of one job. This is the one place where a spec becomes an object, and it does so
// once for each TableRef and SinkRef.
class JobCatalog final : public Catalog {
 public:
  // Both must outlive the catalog.
  JobCatalog(Context& context, RelationStore& store) : context_(context), store_(store) {}

  const TablePtr& Open(const TableRef& table);
  const SinkPtr& Open(const SinkRef& sink);

  const Table& TableOf(const TableRef& table) override { return *Open(table); }
  const Sink& SinkOf(const SinkRef& sink) override { return *Open(sink); }

  void Provide(const TableRef& ref, TablePtr table) { provided_tables_[ref] = std::move(table); }
  void Provide(const SinkRef& ref, SinkPtr sink) { sinks_[ref] = std::move(sink); }

  // Opens `copy` in place of what is open for `ref`, if that can be done: a pipe stays as it is.
  void Reopen(const TableRef& ref, const TableSpec& copy);
  void Reopen(const SinkRef& ref, const SinkSpec& copy);

  // Frees a materialized result that will not be scanned again. Any other table stays open.
  void DoneWith(const TableRef& table);

  bool has_read_store() const { return has_read_store_; }

  // The file for the rows that tables set aside at `path`.
  RejectsFile& RejectsAt(const std::string& path);

  // Publishes the files of the rows that the tables set aside, except those at the `unfinished` paths.
  void CommitRejects(const std::set<std::string>& unfinished);

 private:
  TablePtr Make(const TableSpec& spec);
  SinkPtr Make(const SinkSpec& spec);
  TablePtr OpenFiles(const FileTableSpec& spec);
  TablePtr OpenStored(const StoredTableSpec& spec);
  LoadInputs InputsOf(const TableRef& sources);
  bool HasRows(const TableSpec& spec);
  std::shared_ptr<MaterializedRows> Materialized(uint32_t number);

  Context& context_;
  RelationStore& store_;
  bool has_read_store_ = false;
  std::map<std::string, std::unique_ptr<RejectsFile>> rejects_;  // by their paths
  std::map<uint32_t, std::shared_ptr<MaterializedRows>> materialized_;
  std::map<TableRef, TablePtr> provided_tables_;
  std::map<TableRef, TablePtr> tables_;
  std::map<SinkRef, SinkPtr> sinks_;
};

}  // namespace tenon::plan
