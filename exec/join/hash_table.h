#pragma once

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
// The tag is more bits of the hash, so a probe rarely visits a record in vain. A key with one record points
// straight at it, which makes a hit two cache misses. A key with several points at the last link of a ring,
// so that adding a record takes one step and the records keep their order.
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
    return (2 * rows + 2) * sizeof(uint64_t) + rows * sizeof(Link);
  }

  // `blocks` hold `rows` records, hashed with `seed`. They, and MemoryBytes(rows) at `memory`, must outlast
  // its use. A table that was never built is empty.
  void Build(std::span<const std::span<char>> blocks, uint64_t rows, uint64_t seed, char* memory);

  // A probe is three steps. Take each for a whole batch before the next, so that the cache misses overlap.
  void Prefetch(uint64_t hash) const { __builtin_prefetch(Home(hash), 0, 2); }

  Entry Guess(uint64_t hash) const {
    const uint64_t* slot = Home(hash);
    while (*slot != 0 && !HasTag(*slot, hash)) slot = After(slot);
    const Entry guess(*slot);
    for (const size_t offset : {size_t{0}, record_bytes_ / 2, record_bytes_}) {
      __builtin_prefetch(std::bit_cast<const char*>((*slot >> 16) + offset), 0, 2);
    }
    return guess;
  }

  Entry Confirm(Entry guess, uint64_t hash, std::string_view key) const {
    if (!guess || SameBytes(Record::At(guess.any_record()).key, key)) [[likely]]
      return guess;
    return Entry(*Find(hash, key));
  }

 private:
  static uint64_t Tag(uint64_t hash) { return hash >> 32 & 0xfffe; }
  static bool HasTag(uint64_t slot, uint64_t hash) { return (slot & 0xfffe) == Tag(hash); }

  // The high bits of the hash chose the partition, so the low ones choose the slot.
  uint64_t* Home(uint64_t hash) const {
    return slots_ +
           static_cast<size_t>(static_cast<unsigned __int128>(std::rotl(hash, 32)) * slot_count_ >> 64);
  }
  uint64_t* After(const uint64_t* slot) const {
    const auto next = static_cast<size_t>(slot - slots_) + 1;
    return slots_ + (next == slot_count_ ? 0 : next);
  }

  // The key's slot, or the empty one where it belongs.
  uint64_t* Find(uint64_t hash, std::string_view key) const;

  static inline uint64_t no_slots = 0;

  uint64_t* slots_ = &no_slots;
  size_t slot_count_ = 1;
  size_t record_bytes_ = 0;  // how much of a record is worth fetching ahead
};

}  // namespace tenon
