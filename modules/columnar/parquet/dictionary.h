#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "storage/base/hash.h"
#include "storage/data/buffer.h"

namespace tenon::columnar {

// Numbers the distinct values of a chunk, which are words or strings, in the order in which they come. Every
// value that is written is looked up here, so the table has slots of two bytes, which stay in the processor's
// cache, and is at most a quarter full, so that the first slot nearly always decides.
template <typename Item>
class Dictionary {
 public:
  static constexpr size_t kMostAtOnce = 256;

  // Sets the index of each item, and enters those that are new. There may never be 65,535 entries.
  [[gnu::flatten]] void LookUp(std::span<const Item> items, std::span<uint16_t> indexes) {
    std::array<uint64_t, kMostAtOnce> hashes;
    HashAll(items, hashes.data());
    for (size_t i = 0; i < items.size(); ++i) {
      uint16_t* slot = &SlotOf(items[i], hashes[i]);
      if (*slot == kEmpty) [[unlikely]]
        slot = Enter(items[i], hashes[i]);
      indexes[i] = *slot;
    }
  }

  std::span<const Item> entries() const { return entries_; }

  size_t held_bytes() const {
    return slots_.size() * sizeof(uint16_t) + entries_.size() * sizeof(Item) + bytes_.used_bytes();
  }

 private:
  static constexpr bool kStrings = std::is_same_v<Item, std::string_view>;
  static constexpr uint16_t kEmpty = UINT16_MAX;

  static void HashAll(std::span<const Item> items, uint64_t* hashes) {
    if constexpr (kStrings) {
      HashKeys(items, 0, hashes);
    } else {
      std::ranges::transform(items, hashes, [](uint64_t word) { return Scramble(Scramble(word)); });
    }
  }

  static bool Same(Item a, Item b) {
    if constexpr (kStrings) {
      return SameBytes(a, b);
    } else {
      return a == b;
    }
  }

  // The slot that has the item, or else the empty one in which it belongs.
  uint16_t& SlotOf(Item item, uint64_t hash) {
    for (const size_t mask = slots_.size() - 1;; ++hash) {
      uint16_t& slot = slots_[hash & mask];
      if (slot == kEmpty || Same(entries_[slot], item)) [[likely]]
        return slot;
    }
  }

  [[gnu::noinline]] uint16_t* Enter(Item item, uint64_t hash) {
    if (4 * entries_.size() >= slots_.size()) {
      std::vector<uint64_t> hashes(entries_.size());
      HashAll(entries_, hashes.data());
      slots_.assign(4 * slots_.size(), kEmpty);
      for (size_t i = 0; i < entries_.size(); ++i) SlotOf(entries_[i], hashes[i]) = static_cast<uint16_t>(i);
    }
    if constexpr (kStrings) item = bytes_.Copy(item);
    uint16_t& slot = SlotOf(item, hash);
    slot = static_cast<uint16_t>(entries_.size());
    entries_.push_back(item);
    return &slot;
  }

  std::vector<uint16_t> slots_ = std::vector<uint16_t>(256, kEmpty);
  std::vector<Item> entries_;
  Arena bytes_;
};

}  // namespace tenon::columnar
