#include "storage/base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "storage/base/bytes.h"

#ifdef __x86_64__
// From xxh_x86dispatch.h, which cannot be included beside the inlined hash.
extern "C" uint64_t XXH3_64bits_dispatch(const void* input, size_t length);
#endif

namespace tenon {

[[gnu::flatten]] uint64_t HashBytes(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

uint64_t HashKey(std::string_view key, uint64_t seed) {
  uint64_t hash = 0;
  HashKeys({&key, 1}, seed, &hash);
  return hash;
}

void HashKeys(std::span<const std::string_view> keys, uint64_t seed, uint64_t* hashes) {
  const uint64_t start = Scramble(~seed);
  for (const std::string_view key : keys) {
    if (key.size() <= sizeof(ShortBytes)) {
      const auto [low, high] = LoadShort(key);
      *hashes++ = Scramble(Scramble(Scramble(low ^ start) ^ high) + key.size());
    } else {
      *hashes++ = HashBytes(key, seed);
    }
  }
}

uint64_t Checksum(std::string_view block) {
#ifdef __x86_64__
  return XXH3_64bits_dispatch(block.data(), block.size());
#else
  return HashBytes(block);
#endif
}

}  // namespace tenon
