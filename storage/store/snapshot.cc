#include "storage/store/snapshot.h"

#include "storage/store/layout.h"

namespace tenon {

Snapshot::Snapshot(const std::string& folder, Relation relation)
    : relation_(std::move(relation)),
      database_(DataPath(folder), Database::Access::kRead, {folder, relation_.name}, relation_.family) {
  // To a reader of a range, a lost file would look like keys that no row has.
  const std::vector<Database::FileInfo> files = database_.Files(relation_.family);
  for (const StoredLoad& load : relation_.loads) {
    uint64_t bytes = 0;
    for (const Database::FileInfo& file : files) {
      if (file.first_key.starts_with(LoadPrefix(load.number))) bytes += file.bytes;
    }
    if (bytes != load.stored_bytes) throw Damaged("its files are not those that were committed");
  }
}

ScanSpec Snapshot::AllColumns() const {
  ScanSpec spec;
  for (uint32_t column = 0; column < relation_.schema.size(); ++column) spec.columns.push_back({column});
  return spec;
}

Database::Iterator Snapshot::Chunks(const StoredLoad& load) const {
  return {database_, relation_.family, LoadPrefix(load.number + 1)};
}

}  // namespace tenon
