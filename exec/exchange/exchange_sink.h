#pragma once

#include <string>
#include <vector>

#include "exec/exchange/block.h"
#include "exec/sink/sink.h"
#include "storage/key/key.h"

namespace tenon {

// Says to which partition each row of a step goes. The choice depends only on the task's number and its rows,
// so a task that is run again fills the same partitions.
struct ExchangeSpec {
  enum class Kind : uint8_t {
    kHash,
    kRange,
    kByTask,  // Each task fills the partition of its own number.
  };

  // A hot key of a join has partitions of its own beside its usual one. They come after the usual ones.
  struct HotKey {
    std::string key;  // encoded
    uint32_t first_partition = 0;
    uint32_t partitions = 0;
  };

  Kind kind = Kind::kHash;
  KeySpec key = {};
  uint32_t partitions = 1;

  // Under kRange, the first key of each partition but the first. Partitions past the last get no rows.
  std::vector<std::string> bounds = {};

  // Under kHash, rows with a null in the key have no partners, so they need not meet in one partition.
  bool scatters_null_keys = false;

  // Under kHash, the rows of a hot key are dealt out among its partitions, starting with the usual one; or
  // else each is copied to them all.
  std::vector<HotKey> hot_keys = {};
  bool copies_hot_keys = false;

  uint32_t all_partitions() const {
    return hot_keys.empty() ? partitions : hot_keys.back().first_partition + hot_keys.back().partitions;
  }
};

// These send blocks of `channel` through `sender`, which must outlive them: to the partitions of an exchange,
// or to the coordinator.
SinkPtr MakeExchangeSink(ExchangeSpec spec, const Sender& sender, uint32_t channel);
SinkPtr MakeCollectingSink(const Sender& sender, uint32_t channel);

}  // namespace tenon
