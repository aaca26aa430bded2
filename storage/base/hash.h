#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace tenon {

// XXH3, whose values are the same on every machine and in every release.
uint64_t HashBytes(std::string_view bytes, uint64_t seed = 0);

// Spreads every bit of `word` over the result.
inline uint64_t Scramble(uint64_t word) {
  const auto product = static_cast<unsigned __int128>(word) * 0x9e3779b97f4a7c15;
  return static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product);
}

// For hash tables and partitions. It is quicker than HashBytes on short keys, and must never be stored.
uint64_t HashKey(std::string_view key, uint64_t seed);

// hashes[i] = HashKey(keys[i], seed), with no call per key.
void HashKeys(std::span<const std::string_view> keys, uint64_t seed, uint64_t* hashes);

// One of `count` partitions, by the high bits of `hash`.
inline uint32_t PartitionOf(uint64_t hash, size_t count) {
  return static_cast<uint32_t>((hash >> 32) * count >> 32);
}

// HashBytes, at the speed of the processor's widest vectors: for blocks of many KiB.
uint64_t Checksum(std::string_view block);

}  // namespace tenon
