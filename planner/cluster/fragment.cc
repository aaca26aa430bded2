#include "planner/cluster/fragment.h"

#include "exec/scan/stored_table.h"
#include "storage/base/hash.h"

namespace tenon::plan::cluster {

uint32_t CountTasks(const std::vector<Fragment>& fragments) {
  uint32_t tasks = 0;
  for (const Fragment& fragment : fragments) tasks += fragment.tasks;
  return tasks;
}

uint64_t DigestOfStored(const Table& table) { return HashBytes(RelationOf(table).Encode()); }

}  // namespace tenon::plan::cluster
