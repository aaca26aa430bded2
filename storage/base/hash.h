#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace tenon {

// XXH3, whose values are the same on every machine and in every release.
uint64_t HashBytes(std::string_view bytes, uint64_t seed = 0);

// hashes[i] = HashBytes(keys[i], seed), with no call per key.
void HashKeys(std::span<const std::string_view> keys, uint64_t seed, uint64_t* hashes);

// HashBytes, at the speed of the processor's widest vectors: for blocks of many KiB.
uint64_t Checksum(std::string_view block);

}  // namespace tenon
