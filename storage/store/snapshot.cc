#include "storage/store/snapshot.h"

#include "storage/store/layout.h"

namespace tenon {

Snapshot::Snapshot(const std::string& folder, Relation relation)
    : relation_(std::move(relation)),
      database_(DataPath(folder), Database::Access::kRead, {folder, relation_.name}, relation_.family) {
  // A lost file would look like keys that no row has, or like rows that were never removed.
  const std::vector<Database::FileInfo> files = database_.Files(relation_.family);
  const auto check = [&](uint32_t number, uint64_t stored_bytes) {
    uint64_t bytes = 0;
    for (const Database::FileInfo& file : files) {
      if (file.first_key.starts_with(LoadPrefix(number))) bytes += file.bytes;
    }
    if (bytes != stored_bytes) throw Damaged("its files are not those that were committed");
  };
  for (const StoredLoad& load : relation_.loads) check(load.number, load.stored_bytes);
  for (const VectorFile& file : relation_.vector_files) check(file.number, file.stored_bytes);
}

Database::Iterator Snapshot::Entries(uint32_t number) const {
  return {database_, relation_.family, LoadPrefix(number + 1)};
}

}  // namespace tenon
