#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <deque>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "storage/base/function_ref.h"
#include "storage/data/batch.h"

namespace tenon {

// Numbers the first few partitions that rows turn up for, so that their files can stay open. Thread-safe.
class OpenPartitions {
 public:
  // Takes the key of a partition that has just got its number, before any worker learns that.
  using Opener = FunctionRef<void(uint32_t number, std::string_view key)>;

  explicit OpenPartitions(size_t capacity) : capacity_(capacity) {}

  // Divides one worker's batches. It takes a lock only for a key that is new to it, while numbers are left.
  class Router {
   public:
    explicit Router(OpenPartitions& shared) : shared_(shared), rows_(shared.capacity_ + 1) {}

    // For each number, the positions of the keys that have it; and last, those of the keys that have none.
    // The result lasts until the next call.
    const std::vector<std::vector<uint32_t>>& Divide(std::span<const Value> keys, Opener open);

   private:
    uint32_t NumberOf(std::string_view key, Opener open);

    OpenPartitions& shared_;
    boost::unordered_flat_map<std::string_view, uint32_t> known_;  // It views the shared keys.
    std::vector<std::vector<uint32_t>> rows_;
  };

 private:
  size_t capacity_;
  std::mutex mutex_;
  std::deque<std::string> keys_;
};

}  // namespace tenon
