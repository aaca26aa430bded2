#pragma once

#include <string>

#include "storage/formats/scan_spec.h"
#include "storage/store/database.h"
#include "storage/store/relation.h"

namespace tenon {

// A relation with its files open, so that no later commit affects it. It must outlive its readers.
// Thread-safe.
class Snapshot {
 public:
  // Make it inside the gate.
  Snapshot(const std::string& folder, Relation relation);

  const Relation& relation() const { return relation_; }
  Error Damaged(std::string_view cause) const { return database_.subject().Damaged(cause); }

  // Walks the load or the vector file of that number. Seek it to LoadPrefix or ChunkSeekKey.
  Database::Iterator Entries(uint32_t number) const;

  // Shows `use` the value of a key in the relation's family. False if there is none.
  bool Get(std::string_view key, FunctionRef<void(std::string_view)> use) const {
    return database_.Get(relation_.family, key, use);
  }

 private:
  Relation relation_;
  Database database_;
};

}  // namespace tenon
