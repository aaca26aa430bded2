#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/key/key.h"

namespace tenon {

// How the keys of some rows are spread. A key with a null part counts in `null_rows` alone.
struct KeyStatistics {
  static constexpr size_t kSketchBytes = 4096;

  struct Heavy {
    std::string key;  // encoded
    uint64_t rows = 0;

    bool operator==(const Heavy&) const = default;
  };

  uint64_t null_rows = 0;
  uint64_t distinct = 0;

  // HyperLogLog's registers, which estimate the keys of overlapping loads to about 2%.
  std::string sketch = std::string(kSketchBytes, '\0');

  // The few keys with the most rows, most first. None has just one row, or is very long.
  std::vector<Heavy> heaviest;

  // Adds rows that share no key with these.
  void AddDisjoint(const KeyStatistics& other);

  // The statistics of rows that may share keys. With more than one part, only `null_rows` is exact.
  static KeyStatistics Union(std::span<const KeyStatistics> parts);

  bool operator==(const KeyStatistics&) const = default;
};

// Computes the exact statistics of keys that come in order. Not thread-safe.
class KeyCounter {
 public:
  explicit KeyCounter(KeySpec spec) : spec_(std::move(spec)) {}

  void Add(std::span<const std::string_view> keys);
  KeyStatistics Finish() &&;

 private:
  void EndRun(std::string_view key, uint64_t rows);

  KeySpec spec_;
  std::vector<uint32_t> starts_;
  KeyStatistics statistics_;
  uint64_t heavy_rows_ = 2;  // the least that gets a key among the heaviest
  std::string open_key_;
  uint64_t open_rows_ = 0;
};

// What has been removed from the rows that a KeyStatistics describes.
struct RemovedKeys {
  uint64_t rows = 0;
  uint64_t null_rows = 0;
  uint64_t distinct = 0;             // the keys that have no row left
  std::vector<uint64_t> heavy_rows;  // for each of the heaviest keys; empty while `rows` is 0

  // `all` without these rows. Its sketch still counts their keys.
  KeyStatistics From(KeyStatistics all) const;

  bool operator==(const RemovedKeys&) const = default;
};

// Adds rows to a RemovedKeys. It is shown keys in order, and must see all the rows of any key that loses one.
// `spec` and `all` must outlive it. Not thread-safe.
class RemovalCounter {
 public:
  RemovalCounter(const KeySpec& spec, const KeyStatistics& all, RemovedKeys earlier)
      : spec_(spec), all_(all), removed_(std::move(earlier)) {}

  // `removed` are rising positions in `keys`.
  void Add(std::span<const std::string_view> keys, std::span<const uint32_t> removed);
  RemovedKeys Finish() &&;

 private:
  void EndRun(std::string_view key);

  const KeySpec& spec_;
  const KeyStatistics& all_;
  RemovedKeys removed_;
  std::string open_key_;
  uint64_t open_removed_rows_ = 0;
  bool open_survives_ = false;
};

}  // namespace tenon
