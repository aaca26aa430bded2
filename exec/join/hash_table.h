#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "storage/base/lanes.h"
#include "storage/spill/record.h"

namespace tenon {

// An index from keys to records that lie elsewhere. Once built, any number of threads may read it.
//
// Open addressing over buckets of one cache line, five eighths full, with an entry for each distinct key:
//
//   entry := address[48] tag[15] repeats[1]
//
// A probe compares a bucket's eight tags at once, since it cannot predict which of them ends its search. The
// tag is more bits of the hash, and never 0, so a probe rarely visits a record in vain. A key with one record
// points straight at it, which makes a hit two cache misses. A key with several points at a list, which has a
// link for each record but the last. So a record takes either a place in a bucket or a link, never both.
class HashTable {
 public:
  // The records of one key, or of none.
  class Entry {
   public:
    explicit Entry(uint64_t word = 0) : word_(word) {}

    explicit operator bool() const { return word_ != 0; }
    bool repeats() const { return (word_ & 1) != 0; }

    // The record, unless it repeats.
    char* address() const { return std::bit_cast<char*>(word_ >> 16); }

    // The first record, and those that follow it.
    char* first() const { return repeats() ? link().record : address(); }
    Entry rest() const { return Entry(repeats() ? link().rest : 0); }

   private:
    friend class HashTable;

    struct Link {
      char* record;
      uint64_t rest;
    };

    const Link& link() const { return *std::bit_cast<const Link*>(word_ >> 16); }

    uint64_t word_;
  };

  // There is room to align the buckets, and to round their number up.
  static constexpr size_t MemoryBytes(uint64_t rows) {
    return rows * sizeof(Entry::Link) + 2 * sizeof(Bucket);
  }

  // With this much, a table of keys that often repeat is built in one pass and not two.
  static constexpr size_t AmpleBytes(uint64_t rows) {
    return MemoryBytes(rows) + rows / kKeysPerBucket * sizeof(Bucket);
  }

  // `blocks` hold `rows` records, hashed with `seed`. They, and `memory` of at least MemoryBytes(rows), must
  // outlast its use. A key's records keep their order. A table that was never built is empty.
  void Build(std::span<const std::span<char>> blocks, uint64_t rows, uint64_t seed, std::span<char> memory);

  // A probe is a guess and its confirmation. Take each for a whole batch, prefetching, so that misses
  // overlap. A guess reads the key's home bucket, and for a few keys the next one too.
  const void* FirstRead(uint64_t hash) const { return Home(hash); }
  const void* SecondRead(uint64_t hash) const { return After(Home(hash)); }

  // Guesses from the home bucket alone, with no branch. Returns false if that does not suffice.
  bool GuessAtHome(uint64_t hash, Entry& guess) const {
    constexpr unsigned kLastSlot = 1U << 14;
    const Bucket* const bucket = Home(hash);
    const unsigned stops = bucket->EmptyOrTagged(Tag(hash));
    guess = bucket->At(Bucket::FirstOf(stops | kLastSlot));
    return stops != 0;
  }

  Entry Guess(uint64_t hash) const {
    const Bucket* bucket = Home(hash);
    unsigned stops = 0;
    while ((stops = bucket->EmptyOrTagged(Tag(hash))) == 0) bucket = After(bucket);
    return bucket->At(Bucket::FirstOf(stops));
  }

  Entry Confirm(Entry guess, uint64_t hash, std::string_view key) const {
    if (!guess || SameBytes(Record::At(guess.first()).key, key)) [[likely]]
      return guess;
    const auto [bucket, slot] = Find(hash, key);
    return bucket->At(slot);
  }

 private:
  static constexpr uint16_t kTagBits = 0xfffe;
  static constexpr size_t kKeysPerBucket = 5;

  // The low words of eight entries, and then their addresses. They fill in order.
  struct alignas(64) Bucket {
    static constexpr size_t kAddressBytes = 6;
    using Tags [[gnu::vector_size(16)]] = uint16_t;

    // Two bits for each such entry.
    unsigned EmptyOrTagged(uint16_t tag) const {
      const Tags tags = Load<Tags>(bytes.data()) & kTagBits;
      return BitsOfLanes((tags == 0) | (tags == tag));
    }
    static size_t FirstOf(unsigned stops) { return static_cast<size_t>(std::countr_zero(stops)) / 2; }

    Entry At(size_t slot) const {
      const auto high = Load<uint64_t>(&bytes[sizeof(Tags) + slot * kAddressBytes - 2]);
      return Entry(high >> 16 << 16 | Load<uint16_t>(&bytes[2 * slot]));
    }
    void Set(size_t slot, const void* address, uint16_t low_word) {
      Store(&bytes[2 * slot], low_word);
      std::memcpy(&bytes[sizeof(Tags) + slot * kAddressBytes], &address, kAddressBytes);
    }

    std::array<char, 64> bytes;
  };

  static uint16_t Tag(uint64_t hash) { return static_cast<uint16_t>((hash >> 32 & kTagBits) | 2); }

  // The high bits of the hash chose the partition, so the low ones choose the bucket.
  Bucket* Home(uint64_t hash) const {
    return buckets_ +
           static_cast<size_t>(static_cast<unsigned __int128>(std::rotl(hash, 32)) * bucket_count_ >> 64);
  }
  Bucket* After(const Bucket* bucket) const {
    const auto next = static_cast<size_t>(bucket - buckets_) + 1;
    return buckets_ + (next == bucket_count_ ? 0 : next);
  }

  // The key's place, or the empty one where it belongs.
  std::pair<Bucket*, size_t> Find(uint64_t hash, std::string_view key) const;

  // Makes buckets for `keys` keys, and links of what is left up to `end`. Returns how many keys there are if
  // the links ran out.
  std::optional<uint64_t> Fill(std::span<const std::span<char>> blocks, uint64_t keys, uint64_t seed,
                               const char* end);

  static inline Bucket no_entries = {};

  Bucket* buckets_ = &no_entries;
  size_t bucket_count_ = 1;
};

}  // namespace tenon
