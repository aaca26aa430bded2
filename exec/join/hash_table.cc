#include "exec/join/hash_table.h"

#include <algorithm>
#include <array>

#include "storage/base/hash.h"

namespace tenon {

uint64_t* HashTable::Find(uint64_t hash, std::string_view key) const {
  for (Bucket* bucket = Home(hash);; bucket = After(bucket)) {
    for (unsigned stops = bucket->EmptyOrTagged(Tag(hash)); stops != 0; stops &= stops - 1) {
      uint64_t* const slot = &bucket->slots[static_cast<size_t>(std::countr_zero(stops))];
      if (*slot == 0 || SameBytes(Record::At(Entry(*slot).any_record()).key, key)) return slot;
    }
  }
}

[[gnu::flatten]] void HashTable::Build(std::span<const std::span<char>> blocks, uint64_t rows, uint64_t seed,
                                       char* memory) {
  constexpr size_t kGroup = 128;
  bucket_count_ = BucketCount(rows);
  buckets_ = reinterpret_cast<Bucket*>(memory + (0 - std::bit_cast<size_t>(memory)) % alignof(Bucket));
  std::fill_n(buckets_, bucket_count_, Bucket());
  auto* free_link = reinterpret_cast<Link*>(buckets_ + bucket_count_);

  const auto insert = [&](char* record, std::string_view key, uint64_t hash) {
    uint64_t* const slot = Find(hash, key);
    const Entry entry(*slot);
    if (!entry) [[likely]] {
      *slot = std::bit_cast<uint64_t>(record) << 16 | Tag(hash);
      return;
    }
    Link* const last = entry.repeats() ? entry.last() : free_link++;
    if (!entry.repeats()) *last = {entry.address(), last};
    *free_link = {record, last->next};
    last->next = free_link++;
    *slot = std::bit_cast<uint64_t>(last->next) << 16 | Tag(hash) | 1;
  };

  std::array<char*, kGroup> records{};
  std::array<std::string_view, kGroup> keys;
  std::array<uint64_t, kGroup> hashes{};
  for (std::span<char> block : blocks) {
    while (!block.empty()) {
      size_t count = 0;
      for (; count < kGroup && !block.empty(); ++count) {
        const Record record = Record::At(block.data());
        records[count] = block.data();
        keys[count] = record.key;
        block = block.subspan(static_cast<size_t>(record.end() - block.data()));
      }
      HashKeys({keys.data(), count}, seed, hashes.data());
      for (size_t i = 0; i < count; ++i) __builtin_prefetch(Home(hashes[i]));
      for (size_t i = 0; i < count; ++i) insert(records[i], keys[i], hashes[i]);
    }
  }
}

}  // namespace tenon
