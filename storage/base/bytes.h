#pragma once

// Loads, stores, copies and comparisons of short byte strings: the innermost steps of every hot loop.

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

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
  static_assert(kShort == 16 || kShort == 32);
  const char* from = Opaque(text.data());
  const size_t size = text.size();
  if (size - 1 < kShort && CanOverread(from, kShort)) {
    std::memcpy(to, from, kShort);
  } else if (size >= 32 && size <= 128) {
    const size_t last = size - 32;
    const auto move = [=](size_t at) { std::memcpy(to + at, from + at, 32); };
    move(0);
    move(last < 32 ? last : 32);
    move(last < 64 ? last : 64);
    move(last);
  } else if (size != 0) {
    std::memcpy(to, from, size);
  }
  return to + size;
}

// CopyWide for text that has kCopySlack readable bytes after it, and so with no branch for up to `kUsual`
// bytes.
template <size_t kUsual>
[[gnu::always_inline]] inline char* CopyPadded(char* to, std::string_view text) {
  static_assert(kUsual <= kCopySlack);
  std::memcpy(to, text.data(), kUsual);
  if (text.size() > kUsual) std::memcpy(to, text.data(), text.size());
  return to + text.size();
}

// Sixteen bytes, of which the first `size` are all ones and the rest zeros.
inline const char* MaskOfFirstBytes(size_t size) {
  static constexpr std::array<uint64_t, 4> kOnesThenZeros = {UINT64_MAX, UINT64_MAX, 0, 0};
  return reinterpret_cast<const char*>(kOnesThenZeros.data()) + 16 - size;
}

// Up to 16 bytes, padded with zeros.
struct ShortBytes {
  uint64_t low;
  uint64_t high;
};

// It does not branch on the size, which in a column of keys cannot be predicted.
[[gnu::always_inline]] inline ShortBytes LoadShort(std::string_view text) {
  if (!text.empty() && CanOverread(text.data(), 16)) [[likely]] {
    const char* const from = Opaque(text.data());
    const char* const mask = MaskOfFirstBytes(text.size());
    return {Load<uint64_t>(from) & Load<uint64_t>(mask), Load<uint64_t>(from + 8) & Load<uint64_t>(mask + 8)};
  }
  std::array<char, 16> padded{};
  text.copy(padded.data(), padded.size());
  return std::bit_cast<ShortBytes>(padded);
}

// One to eight bytes as a number, the first lowest.
[[gnu::always_inline]] inline uint64_t LoadFewBytes(const char* from, size_t size) {
  if (CanOverread(from, 8)) [[likely]]
    return Load<uint64_t>(Opaque(from)) & (UINT64_MAX >> (64 - 8 * size));
  uint64_t word = 0;
  for (size_t i = 0; i < size; ++i) word |= uint64_t{Load<uint8_t>(from + i)} << 8 * i;
  return word;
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

// a == b, without a call or a branch on the size for strings of up to 16 bytes.
inline bool SameBytes(std::string_view a, std::string_view b) {
#ifdef __SSE2__
  if (a.size() - 1 < 16 && !b.empty() && CanOverread(a.data(), 16) && CanOverread(b.data(), 16)) [[likely]] {
    const int same =
        _mm_movemask_epi8(_mm_cmpeq_epi8(Load<__m128i>(Opaque(a.data())), Load<__m128i>(Opaque(b.data()))));
    const auto shared = static_cast<size_t>(std::countr_one(static_cast<unsigned>(same)));
    return ((a.size() ^ b.size()) | static_cast<size_t>(shared < a.size())) == 0;
  }
#endif
  return a == b;
}

// a.compare(b), without a call where the first eight bytes decide.
inline int CompareBytes(std::string_view a, std::string_view b) {
  const uint64_t x = Prefix64(a);
  const uint64_t y = Prefix64(b);
  if (x != y) return x < y ? -1 : 1;
  return SameBytes(a, b) ? 0 : a.compare(b);
}

}  // namespace tenon
