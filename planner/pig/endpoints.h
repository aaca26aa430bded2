#pragma once

// What LOAD reads and STORE writes: files through Pig's loaders, or the store through TenonStorage.

#include <string>
#include <vector>

#include "exec/sink/sink.h"
#include "planner/pig/load_functions.h"
#include "planner/pig/paths.h"
#include "planner/pig/relation.h"
#include "planner/pig/syntax.h"
#include "storage/store/store.h"

namespace tenon::pig {

// The path and the function of a LOAD or a STORE. Constructing one opens no file.
class Endpoint {
 public:
  enum class Use : uint8_t { kLoad, kStore };

  // `function` must already be resolved by Definitions::Resolve.
  Endpoint(Use use, const Word& path, FunctionSpec function, const Paths& paths, RelationStore& store);

  const Word& path() const { return path_; }
  bool in_store() const { return in_store_; }

  // For Paths::AnyOverlap. A stored relation has a place of its own, under the store's folder.
  const std::vector<std::string>& places() const { return places_; }

  // Whether Load reads the data for its schema even if there is an AS clause.
  bool always_reads_schema() const { return in_store_ || ReadsSchemaOfData(function_.name.text); }

  // `record_delimiter` is empty unless the script has set one.
  Relation Load(std::optional<Schema> as, const std::string& record_delimiter,
                const Settings& settings) const;

  // `relation` in the form that Store takes.
  Relation Prepare(Relation relation) const;

  // The output that writes `relation` here. It throws if that cannot be done, whatever the state of the disk.
  plan::Output Store(const Relation& relation) const;

  // Throws if something is in the way of an output that Store gave.
  void CheckFree(const plan::Output& output) const;

 private:
  Relation LoadFiles(const std::optional<Schema>& as, const std::string& record_delimiter,
                     const Settings& settings, plan::NodePtr& scan) const;

  Word path_;
  FunctionSpec function_;
  const Paths* paths_;
  RelationStore* store_;
  bool in_store_;
  std::vector<std::string> local_;  // for the store, the relation's name
  std::vector<std::string> places_;
};

}  // namespace tenon::pig
