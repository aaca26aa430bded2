#include "exec/sink/open_partitions.h"

namespace tenon {

const std::vector<std::vector<uint32_t>>& OpenPartitions::Router::Divide(std::span<const Value> keys,
                                                                         Opener open) {
  for (std::vector<uint32_t>& rows : rows_) rows.clear();
  for (uint32_t row = 0; row < keys.size(); ++row) rows_[NumberOf(keys[row].bytes(), open)].push_back(row);
  return rows_;
}

uint32_t OpenPartitions::Router::NumberOf(std::string_view key, Opener open) {
  while (true) {
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
    const auto next = static_cast<uint32_t>(known_.size());
    if (next == shared_.capacity_) return next;
    const std::scoped_lock lock(shared_.mutex_);
    if (next == shared_.keys_.size()) {
      open(next, key);
      shared_.keys_.emplace_back(key);
    }
    known_.emplace(shared_.keys_[next], next);
  }
}

}  // namespace tenon
