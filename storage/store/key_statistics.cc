#include "storage/store/key_statistics.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "storage/base/hash.h"

namespace tenon {
namespace {

constexpr size_t kMostHeavyKeys = 16;
constexpr size_t kLongestHeavyKey = 1024;
constexpr int kSketchBits = std::countr_zero(KeyStatistics::kSketchBytes);

void Rank(std::vector<KeyStatistics::Heavy>& keys) {
  std::ranges::sort(keys, [](const KeyStatistics::Heavy& a, const KeyStatistics::Heavy& b) {
    return a.rows != b.rows ? a.rows > b.rows : a.key < b.key;
  });
  keys.resize(std::min(keys.size(), kMostHeavyKeys));
}

// Flajolet's harmonic mean; or, while many registers are empty, the count that would leave that many so.
double EstimateDistinct(std::string_view sketch) {
  const auto registers = static_cast<double>(sketch.size());
  double sum = 0;
  for (const char rank : sketch) sum += std::ldexp(1.0, -rank);
  const double estimate = 0.7213 / (1 + 1.079 / registers) * registers * registers / sum;
  const auto empty = static_cast<double>(std::ranges::count(sketch, '\0'));
  return estimate <= 2.5 * registers && empty > 0 ? registers * std::log(registers / empty) : estimate;
}

void Accumulate(KeyStatistics& total, const KeyStatistics& part) {
  total.null_rows += part.null_rows;
  total.distinct += part.distinct;
  for (size_t i = 0; i < total.sketch.size(); ++i)
    total.sketch[i] = std::max(total.sketch[i], part.sketch[i]);
  for (const KeyStatistics::Heavy& heavy : part.heaviest) {
    const auto known = std::ranges::find(total.heaviest, heavy.key, &KeyStatistics::Heavy::key);
    if (known == total.heaviest.end()) {
      total.heaviest.push_back(heavy);
    } else {
      known->rows += heavy.rows;
    }
  }
}

}  // namespace

void KeyStatistics::AddDisjoint(const KeyStatistics& other) {
  Accumulate(*this, other);
  Rank(heaviest);
}

KeyStatistics KeyStatistics::Union(std::span<const KeyStatistics> parts) {
  KeyStatistics total;
  uint64_t least_distinct = 0;
  for (const KeyStatistics& part : parts) {
    Accumulate(total, part);
    least_distinct = std::max(least_distinct, part.distinct);
  }
  Rank(total.heaviest);
  const auto estimate = static_cast<uint64_t>(std::llround(EstimateDistinct(total.sketch)));
  total.distinct = std::clamp(estimate, least_distinct, total.distinct);
  return total;
}

// The runs' ends are found first, and with no branch, because they cannot be predicted.
void KeyCounter::Add(std::span<const std::string_view> keys) {
  starts_.resize(std::max(starts_.size(), keys.size()));
  uint32_t* const starts = starts_.data();
  size_t count = 0;
  std::string_view previous = open_key_;
  for (uint32_t row = 0; row < keys.size(); ++row) {
    starts[count] = row;
    count += SameBytes(keys[row], std::exchange(previous, keys[row])) ? 0 : 1;
  }
  std::string_view run = open_key_;
  uint64_t begin = 0 - open_rows_;
  for (const uint32_t start : std::span(starts, count))
    EndRun(std::exchange(run, keys[start]), start - std::exchange(begin, start));
  open_key_ = run;
  open_rows_ = keys.size() - begin;
}

KeyStatistics KeyCounter::Finish() && {
  EndRun(open_key_, open_rows_);
  return std::move(statistics_);
}

void KeyCounter::EndRun(std::string_view key, uint64_t rows) {
  if (rows == 0 || spec_.empty()) return;
  if (HasNullPart(spec_, key)) {
    statistics_.null_rows += rows;
    return;
  }
  ++statistics_.distinct;
  const uint64_t hash = HashBytes(key);
  char& rank = statistics_.sketch[hash >> (64 - kSketchBits)];
  rank = std::max(rank, static_cast<char>(std::countl_zero(hash << kSketchBits | 1) + 1));

  if (rows < heavy_rows_ || key.size() > kLongestHeavyKey) return;
  statistics_.heaviest.push_back({std::string(key), rows});
  Rank(statistics_.heaviest);
  if (statistics_.heaviest.size() == kMostHeavyKeys) heavy_rows_ = statistics_.heaviest.back().rows + 1;
}

KeyStatistics RemovedKeys::From(KeyStatistics all) const {
  all.null_rows -= null_rows;
  all.distinct -= distinct;
  for (size_t i = 0; i < heavy_rows.size(); ++i) all.heaviest[i].rows -= heavy_rows[i];
  std::erase_if(all.heaviest, [](const KeyStatistics::Heavy& heavy) { return heavy.rows < 2; });
  return all;
}

void RemovalCounter::Add(std::span<const std::string_view> keys, std::span<const uint32_t> removed) {
  std::string_view run = open_key_;
  auto next = removed.begin();
  for (size_t row = 0; row < keys.size(); ++row) {
    if (!SameBytes(keys[row], run)) EndRun(std::exchange(run, keys[row]));
    if (next != removed.end() && *next == row) {
      ++next;
      ++open_removed_rows_;
    } else {
      open_survives_ = true;
    }
  }
  open_key_ = run;
}

RemovedKeys RemovalCounter::Finish() && {
  EndRun(open_key_);
  return std::move(removed_);
}

void RemovalCounter::EndRun(std::string_view key) {
  const bool survives = std::exchange(open_survives_, false);
  const uint64_t rows = std::exchange(open_removed_rows_, 0);
  if (rows == 0) return;
  removed_.rows += rows;
  removed_.heavy_rows.resize(all_.heaviest.size());
  if (spec_.empty()) return;
  if (HasNullPart(spec_, key)) {
    removed_.null_rows += rows;
    return;
  }
  if (!survives) ++removed_.distinct;
  for (size_t i = 0; i < all_.heaviest.size(); ++i) {
    if (all_.heaviest[i].key == key) removed_.heavy_rows[i] += rows;
  }
}

}  // namespace tenon
