#pragma once

#include <memory>
#include <vector>

#include "storage/formats/csv/text_decoder.h"

namespace tenon {

// Makes the scans of the hash partitions of one plain file cheaper than a full pass each. The scan of the
// first partition notes where the rows of the others lie, and their scans pick out only those rows.
class PartitionScans {
 public:
  // Returns null if there is nothing to gain, because the first partition has not been scanned to its end.
  std::unique_ptr<FormatScan> Scan(TextPassSpec pass, SpillArea& spill);

  struct Notes;

 private:
  std::vector<std::shared_ptr<Notes>> notes_;  // for each spec whose last partition is still to come
};

}  // namespace tenon
