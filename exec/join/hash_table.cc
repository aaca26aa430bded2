#include "exec/join/hash_table.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <vector>

#include "storage/base/hash.h"

namespace tenon {

std::pair<HashTable::Bucket*, size_t> HashTable::Find(uint64_t hash, std::string_view key) const {
  for (Bucket* bucket = Home(hash);; bucket = After(bucket)) {
    for (unsigned stops = bucket->EmptyOrTagged(Tag(hash)) & 0x5555; stops != 0; stops &= stops - 1) {
      const size_t slot = Bucket::FirstOf(stops);
      const Entry entry = bucket->At(slot);
      if (!entry || SameBytes(Record::At(entry.first()).key, key)) return {bucket, slot};
    }
  }
}

// In MemoryBytes, buckets for all the rows leave links for a fifth of them. If more repeat a key, the first
// try has counted the keys, and the second fits.
void HashTable::Build(std::span<const std::span<char>> blocks, uint64_t rows, uint64_t seed,
                      std::span<char> memory) {
  buckets_ =
      reinterpret_cast<Bucket*>(memory.data() + (0 - std::bit_cast<size_t>(memory.data())) % alignof(Bucket));
  const char* const end = memory.data() + memory.size();
  if (const std::optional<uint64_t> keys = Fill(blocks, rows, seed, end)) Fill(blocks, *keys, seed, end);
}

// A record goes to the front of its key's list, so the last record is taken first.
[[gnu::flatten]] std::optional<uint64_t> HashTable::Fill(std::span<const std::span<char>> blocks,
                                                         uint64_t keys, uint64_t seed, const char* end) {
  bucket_count_ = keys / kKeysPerBucket + 1;
  std::fill_n(buckets_, bucket_count_, Bucket());
  auto* const links = reinterpret_cast<Entry::Link*>(buckets_ + bucket_count_);
  const size_t most_links = static_cast<size_t>(end - reinterpret_cast<char*>(links)) / sizeof(Entry::Link);
  size_t distinct = 0;
  size_t repeats = 0;
  const auto insert = [&](char* record, std::string_view key, uint64_t hash) {
    const auto [bucket, slot] = Find(hash, key);
    const Entry entry = bucket->At(slot);
    if (!entry) [[likely]] {
      bucket->Set(slot, record, Tag(hash));
      ++distinct;
    } else if (repeats++ < most_links) {
      links[repeats - 1] = {record, entry.word_};
      bucket->Set(slot, &links[repeats - 1], Tag(hash) | 1);
    }
  };

  constexpr size_t kGroup = 128;
  std::vector<char*> records;
  std::array<std::string_view, kGroup> group;
  std::array<uint64_t, kGroup> hashes{};
  for (const std::span<char> block : std::views::reverse(blocks)) {
    records.clear();
    for (char* at = block.data(); at != block.data() + block.size(); at += Record::At(at).end() - at) {
      __builtin_prefetch(at + 16 * 64);
      __builtin_prefetch(at + 17 * 64);
      records.push_back(at);
    }
    for (size_t left = records.size(), count = 0; left > 0; left -= count) {
      count = std::min(left, kGroup);
      for (size_t i = 0; i < count; ++i) group[i] = Record::At(records[left - 1 - i]).key;
      HashKeys({group.data(), count}, seed, hashes.data());
      for (size_t i = 0; i < count; ++i) __builtin_prefetch(Home(hashes[i]));
      for (size_t i = 0; i < count; ++i) insert(records[left - 1 - i], group[i], hashes[i]);
    }
  }
  return repeats > most_links ? std::optional(distinct) : std::nullopt;
}

}  // namespace tenon
