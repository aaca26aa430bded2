#pragma once

// Loads, stores, copies and comparisons of short byte strings: the innermost steps of every hot loop.

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace tenon {

static_assert(std::endian::native == std::endian::little, "byte formats assume a little-endian processor");

inline constexpr size_t kKiB = size_t{1} << 10;
inline constexpr size_t kMiB = size_t{1} << 20;
inline constexpr size_t kGiB = size_t{1} << 30;

template <typename T>
T Load(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return value;
}

// Returns the end of what it wrote, as do all the writers here.
template <typename T>
char* Store(char* to, T value) {
  std::memcpy(to, &value, sizeof(T));
  return to + sizeof(T);
}

inline constexpr size_t kMaxVarintBytes = 10;

inline char* PutVarint(char* to, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *to++ = static_cast<char>(value | 0x80);
  *to++ = static_cast<char>(value);
  return to;
}

// Checks no bounds: only for bytes that this process wrote.
inline uint64_t TakeVarint(const char*& from) {
  uint64_t value = static_cast<uint8_t>(*from++);
  if (value < 0x80) [[likely]]
    return value;
  value &= 0x7f;
  for (int shift = 7;; shift += 7) {
    const uint64_t byte = static_cast<uint8_t>(*from++);
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
}

inline uint64_t ZigZag(int64_t value) {
  return (static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63);
}
inline int64_t UnZigZag(uint64_t value) { return static_cast<int64_t>((value >> 1) ^ (0 - (value & 1))); }

// Whether `bytes` bytes may be loaded at `from` although fewer belong to its string. Memory is protected by
// the page, so a load that stays in the page of its first byte cannot fault. Sanitizers get the exact path.
inline bool CanOverread([[maybe_unused]] const char* from, [[maybe_unused]] size_t bytes) {
#ifdef TENON_SANITIZE
  return false;
#else
  constexpr size_t kPageBytes = 4096;
  return (reinterpret_cast<uintptr_t>(from) & (kPageBytes - 1)) <= kPageBytes - bytes;
#endif
}

// `from`, with the compiler's knowledge of the object there taken away, so that it makes nothing of an
// overread.
inline const char* Opaque(const char* from) {
  asm("" : "+r"(from));
  return from;
}

// How far past the end of its destination CopyWide may write.
inline constexpr size_t kCopySlack = 64;

// memcpy for short strings of uneven length, with no call and no branch on the exact size. Up to `kShort`
// bytes take one move, and a usual row takes four that overlap. The destination needs kCopySlack spare bytes.
template <size_t kShort = 32>
[[gnu::always_inline]] inline char* CopyWide(char* to, std::string_view text) {
  static_assert(kShort <= kCopySlack);
  const char* from = Opaque(text.data());
  const size_t size = text.size();
  if (size == 0) return to;
  if (size <= kShort && CanOverread(from, kShort)) {
    std::memcpy(to, from, kShort);
  } else if (size >= 32 && size <= 128) {
    const size_t last = size - 32;
    const auto move = [=](size_t at) { std::memcpy(to + at, from + at, 32); };
    move(0);
    move(last < 32 ? last : 32);
    move(last < 64 ? last : 64);
    move(last);
  } else {
    std::memcpy(to, from, size);
  }
  return to + size;
}

// The first eight bytes of `text`, padded with zeros, as a number that orders as the bytes do.
inline uint64_t Prefix64(std::string_view text) {
  const size_t size = text.size();
  if (size == 0) return 0;
  if (size >= 8 || CanOverread(text.data(), 8)) [[likely]] {
    const unsigned spare_bits = size >= 8 ? 0 : 64 - 8 * static_cast<unsigned>(size);
    return __builtin_bswap64(Load<uint64_t>(Opaque(text.data()))) >> spare_bits << spare_bits;
  }
  uint64_t word = 0;
  std::memcpy(&word, text.data(), size);
  return __builtin_bswap64(word);
}

// a == b, without a call for strings of up to 16 bytes.
inline bool SameBytes(std::string_view a, std::string_view b) {
  const size_t size = a.size();
  if (size != b.size()) return false;
  if (size < 8) return Prefix64(a) == Prefix64(b);
  if (size > 16) return std::memcmp(a.data(), b.data(), size) == 0;
  return ((Load<uint64_t>(a.data()) ^ Load<uint64_t>(b.data())) |
          (Load<uint64_t>(a.data() + size - 8) ^ Load<uint64_t>(b.data() + size - 8))) == 0;
}

// a.compare(b), without a call where the first eight bytes decide.
inline int CompareBytes(std::string_view a, std::string_view b) {
  const uint64_t x = Prefix64(a);
  const uint64_t y = Prefix64(b);
  if (x != y) return x < y ? -1 : 1;
  return SameBytes(a, b) ? 0 : a.compare(b);
}

}  // namespace tenon
