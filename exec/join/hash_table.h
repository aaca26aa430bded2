#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "storage/spill/record.h"

namespace tenon {

// An index from keys to records that lie elsewhere. Once built, any number of threads may read it.
//
// Open addressing, at most half full, with a slot for each distinct key:
//
//   slot := address[48] tag[15] chained[1]
//
// A probe compares a bucket of four slots at once, since it cannot predict which of them ends its search.
// The tag is more bits of the hash, and never 0, so a probe rarely visits a record in vain. A key with one
// record points straight at it, which makes a hit two cache misses. A key with several points at the last
// link of a ring, so that adding a record takes one step and the records keep their order.
class HashTable {
 public:
  struct Link {
    char* record;
    Link* next;
  };

  // The records of one key, or of none.
  class Entry {
   public:
    explicit Entry(uint64_t slot = 0) : slot_(slot) {}

    explicit operator bool() const { return slot_ != 0; }
    bool repeats() const { return (slot_ & 1) != 0; }
    char* address() const { return std::bit_cast<char*>(slot_ >> 16); }
    Link* last() const { return std::bit_cast<Link*>(slot_ >> 16); }  // if it repeats
    char* any_record() const { return repeats() ? last()->record : address(); }

   private:
    uint64_t slot_;
  };

  static constexpr size_t MemoryBytes(uint64_t rows) {
    return (BucketCount(rows) + 1) * sizeof(Bucket) + rows * sizeof(Link);  // with room to align them
  }

  // `blocks` hold `rows` records, hashed with `seed`. They, and MemoryBytes(rows) at `memory`, must outlast
  // its use. A table that was never built is empty.
  void Build(std::span<const std::span<char>> blocks, uint64_t rows, uint64_t seed, char* memory);

  // A probe is a guess and its confirmation. Take each for a whole batch, prefetching, so that misses
  // overlap.
  const void* FirstRead(uint64_t hash) const { return Home(hash); }

  Entry Guess(uint64_t hash) const {
    const Bucket* bucket = Home(hash);
    unsigned stops = 0;
    while ((stops = bucket->EmptyOrTagged(Tag(hash))) == 0) bucket = After(bucket);
    return Entry(bucket->slots[static_cast<size_t>(std::countr_zero(stops))]);
  }

  Entry Confirm(Entry guess, uint64_t hash, std::string_view key) const {
    if (!guess || SameBytes(Record::At(guess.any_record()).key, key)) [[likely]]
      return guess;
    return Entry(*Find(hash, key));
  }

 private:
  static constexpr uint32_t kTagBits = 0xfffe;

  struct alignas(32) Bucket {
    std::array<uint64_t, 4> slots;

    // A bit for each such slot. Slots fill in order.
    unsigned EmptyOrTagged(uint32_t tag) const {
#ifdef __SSE2__
      const auto* const halves = reinterpret_cast<const float*>(slots.data());
      const __m128 low_words = _mm_shuffle_ps(_mm_load_ps(halves), _mm_load_ps(halves + 4), 0b10'00'10'00);
      const __m128i tags = _mm_and_si128(_mm_castps_si128(low_words), _mm_set1_epi32(kTagBits));
      const __m128i stops = _mm_or_si128(_mm_cmpeq_epi32(tags, _mm_setzero_si128()),
                                         _mm_cmpeq_epi32(tags, _mm_set1_epi32(static_cast<int>(tag))));
      return static_cast<unsigned>(_mm_movemask_ps(_mm_castsi128_ps(stops)));
#else
      unsigned stops = 0;
      for (size_t i = 0; i < slots.size(); ++i)
        stops |= static_cast<unsigned>(slots[i] == 0 || (slots[i] & kTagBits) == tag) << i;
      return stops;
#endif
    }
  };

  static constexpr size_t BucketCount(uint64_t rows) { return rows / 2 + 1; }
  static uint32_t Tag(uint64_t hash) { return (static_cast<uint32_t>(hash >> 32) & kTagBits) | 2; }

  // The high bits of the hash chose the partition, so the low ones choose the bucket.
  Bucket* Home(uint64_t hash) const {
    return buckets_ +
           static_cast<size_t>(static_cast<unsigned __int128>(std::rotl(hash, 32)) * bucket_count_ >> 64);
  }
  Bucket* After(const Bucket* bucket) const {
    const auto next = static_cast<size_t>(bucket - buckets_) + 1;
    return buckets_ + (next == bucket_count_ ? 0 : next);
  }

  // The key's slot, or the empty one where it belongs.
  uint64_t* Find(uint64_t hash, std::string_view key) const;

  static inline Bucket no_slots = {};

  Bucket* buckets_ = &no_slots;
  size_t bucket_count_ = 1;
};

}  // namespace tenon
