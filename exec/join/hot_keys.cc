#include "exec/join/hot_keys.h"

#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "storage/base/hash.h"

namespace tenon {

std::vector<HotKey> FindHotKeys(Source& sample, const KeySpec& key, const NullTest& is_null) {
  constexpr uint64_t kLeastHits = 4;
  constexpr uint64_t kMostSeen = 32768;
  constexpr size_t kMostKeys = 512;
  struct Seen {
    uint64_t hits = 0;
    size_t listed_at = 0;
  };

  std::mutex mutex;
  KeyEncoder encoder(key);
  std::unordered_map<uint64_t, Seen> seen;
  std::vector<HotKey> hot;
  uint64_t rows = 0;
  sample.Produce([&](Worker& /*worker*/, const Batch& batch) {
    const std::lock_guard lock(mutex);
    for (const std::string_view bytes : encoder.Encode(batch)) {
      ++rows;
      if (is_null(bytes) || (seen.size() >= kMostSeen && !seen.contains(HashBytes(bytes)))) continue;
      Seen& one = seen[HashBytes(bytes)];
      if (++one.hits == kLeastHits) {
        one.listed_at = hot.size();
        hot.push_back({std::string(bytes), 0});
      }
      if (one.hits >= kLeastHits) hot[one.listed_at].share = static_cast<double>(one.hits);
    }
    return Demand::kMore;
  });
  for (HotKey& one : hot) one.share /= static_cast<double>(rows);
  std::ranges::stable_sort(hot, std::greater(), &HotKey::share);
  hot.resize(std::min(hot.size(), kMostKeys));
  return hot;
}

}  // namespace tenon
