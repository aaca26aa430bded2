// A run of n integers. Arithmetic wraps at 64 bits, and signed varints are zigzag.
//
//   width      base  bits     each is base + its bits
//   80+width   base  first  bits     first, then n - 1 more: each is the one before + base + its bits
//
// Width is 0 to 56, or 64. Bits are packed from the lowest of each byte up, and the last byte is padded.

#include "storage/base/wire.h"

#include <algorithm>
#include <array>
#include <vector>

#include "storage/base/bytes.h"
#include "storage/base/cpu.h"

namespace tenon {
namespace {

constexpr uint8_t kDeltaFlag = 0x80;
constexpr unsigned kWidestUnaligned = 56;  // with a shift of up to 7, it fits one load

int64_t Minus(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) - static_cast<uint64_t>(b));
}

struct Range {
  int64_t least = INT64_MAX;
  int64_t most = INT64_MIN;

  void Add(int64_t value) {
    least = std::min(least, value);
    most = std::max(most, value);
  }
  unsigned Width() const {
    const auto width = static_cast<unsigned>(std::bit_width(static_cast<uint64_t>(Minus(most, least))));
    return width > kWidestUnaligned ? 64 : width;
  }
};

TENON_VECTORIZED Range RangeOf(std::span<const int64_t> values) noexcept {
  Range range;
  for (const int64_t value : values) range.Add(value);
  return range;
}

// Eight values fill whole bytes, so within each eight the shifts are constants. Writes up to 8 bytes too
// many.
template <unsigned kWidth>
void PackBits(std::span<const int64_t> values, int64_t base, char* to) {
  const int64_t* from = values.data();
  for (size_t eights = values.size() / 8; eights > 0; --eights, from += 8, to += kWidth) {
    uint64_t pending = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) {
      const size_t shift = i * kWidth % 8;
      pending |= static_cast<uint64_t>(Minus(from[i], base)) << shift;
      Store(to + i * kWidth / 8, pending);
      pending >>= (shift + kWidth) / 8 * 8;
    }
  }
  for (size_t i = 0; i < values.size() % 8; ++i) {
    char* const at = to + i * kWidth / 8;
    const uint64_t kept = i * kWidth % 8 == 0 ? 0 : static_cast<uint8_t>(*at);
    Store(at, kept | static_cast<uint64_t>(Minus(from[i], base)) << (i * kWidth % 8));
  }
}

template <unsigned kWidth>
void UnpackBits(const char* from, uint64_t base, std::span<int64_t> values) {
  constexpr uint64_t kMask = (uint64_t{1} << kWidth) - 1;
  const auto at = [&](size_t i) {
    return static_cast<int64_t>(base + (Load<uint64_t>(from + i * kWidth / 8) >> (i * kWidth % 8) & kMask));
  };
  int64_t* to = values.data();
  for (size_t eights = values.size() / 8; eights > 0; --eights, from += kWidth, to += 8) {
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; ++i) to[i] = at(i);
  }
  for (size_t i = 0; i < values.size() % 8; ++i) to[i] = at(i);
}

// Eight values of up to a byte lie in one word, and are shifted out of it at once.
TENON_VECTORIZED void UnpackFewBits(const char* from, unsigned width, uint64_t base,
                                    std::span<int64_t> values) noexcept {
  using Eight [[gnu::vector_size(64)]] = uint64_t;
  const Eight shifts = Eight{0, 1, 2, 3, 4, 5, 6, 7} * width;
  const uint64_t mask = (uint64_t{1} << width) - 1;
  for (; values.size() >= 8; from += width, values = values.subspan(8)) {
    const Eight eight = base + ((Eight{} + Load<uint64_t>(from)) >> shifts & mask);
    std::memcpy(values.data(), &eight, sizeof(eight));
  }
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<int64_t>(base + (Load<uint64_t>(from) >> i * width & mask));
}

struct Kernel {
  void (*pack)(std::span<const int64_t> values, int64_t base, char* to);
  void (*unpack)(const char* from, uint64_t base, std::span<int64_t> values);
};

// The table is indexed by the width in bits.
constexpr auto kKernels = []<unsigned... kWidths>(std::integer_sequence<unsigned, kWidths...>) {
  return std::array{Kernel{PackBits<kWidths>, UnpackBits<kWidths>}...};
}(std::make_integer_sequence<unsigned, kWidestUnaligned + 1>());

void AppendBits(std::string& to, std::span<const int64_t> values, Range range) {
  const unsigned width = range.Width();
  if (width == 0) return;
  const size_t start = to.size();
  const size_t bytes = (values.size() * width + 7) / 8;
  to.resize(start + bytes + sizeof(uint64_t));
  char* out = &to[start];
  if (width == 64) {
    for (const int64_t value : values) out = Store(out, Minus(value, range.least));
  } else {
    kKernels[width].pack(values, range.least, out);
  }
  to.resize(start + bytes);
}

// The differences between neighbours, if they are narrower than `width`. Most runs show at once that they are
// not.
std::vector<int64_t> NarrowerSteps(std::span<const int64_t> values, unsigned width) {
  constexpr size_t kTried = 16;
  Range tried;
  for (size_t i = 1; i < std::min(values.size(), kTried); ++i) tried.Add(Minus(values[i], values[i - 1]));
  if (values.size() < 2 || tried.Width() >= width) return {};
  std::vector<int64_t> steps(values.size() - 1);
  for (size_t i = 0; i < steps.size(); ++i) steps[i] = Minus(values[i + 1], values[i]);
  if (RangeOf(steps).Width() >= width) steps.clear();
  return steps;
}

}  // namespace

void AppendVarint(std::string& to, uint64_t value) {
  std::array<char, kMaxVarintBytes> bytes{};
  to.append(bytes.data(), PutVarint(bytes.data(), value));
}

void AppendSized(std::string& to, std::string_view bytes) {
  AppendVarint(to, bytes.size());
  to += bytes;
}

void AppendIntegers(std::string& to, std::span<const int64_t> values) {
  if (values.empty()) return;
  Range range = RangeOf(values);
  const std::vector<int64_t> steps = NarrowerSteps(values, range.Width());
  const bool delta = !steps.empty();
  if (delta) range = RangeOf(steps);
  to.push_back(static_cast<char>((delta ? kDeltaFlag : 0) | range.Width()));
  AppendVarint(to, ZigZag(range.least));
  if (delta) AppendVarint(to, ZigZag(values[0]));
  AppendBits(to, delta ? steps : values, range);
}

uint64_t WireReader::Varint(uint64_t most) {
  uint64_t value = 0;
  for (unsigned shift = 0;; shift += 7) {
    Require(shift < 64, "a number is too long");
    const uint64_t byte = Byte();
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) break;
  }
  Require(value <= most, "a number is out of range");
  return value;
}

std::string_view WireReader::Bytes(uint64_t size) {
  Require(size <= rest_.size(), "it ends too soon");
  const std::string_view bytes = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return bytes;
}

void WireReader::Integers(std::span<int64_t> values) {
  if (values.empty()) return;
  const uint8_t head = Byte();
  const bool delta = (head & kDeltaFlag) != 0;
  const unsigned width = head & (kDeltaFlag - 1U);
  Require(width <= kWidestUnaligned || width == 64, "integers have an unknown width");
  const auto base = static_cast<uint64_t>(UnZigZag(Varint()));
  if (delta) values[0] = UnZigZag(Varint());
  const std::span<int64_t> packed = values.subspan(delta ? 1 : 0);
  const char* const bits = Bytes((packed.size() * width + 7) / 8).data();
  if (width == 64) {
    for (size_t i = 0; i < packed.size(); ++i) {
      packed[i] = static_cast<int64_t>(base + Load<uint64_t>(bits + 8 * i));
    }
  } else if (width <= 8) {
    UnpackFewBits(bits, width, base, packed);
  } else {
    kKernels[width].unpack(bits, base, packed);
  }
  if (!delta) return;
  auto sum = static_cast<uint64_t>(values[0]);
  for (int64_t& value : packed) value = static_cast<int64_t>(sum += static_cast<uint64_t>(value));
}

bool WireReader::Constant(int64_t& value) {
  if (!rest_.starts_with('\0')) return false;
  rest_.remove_prefix(1);
  value = UnZigZag(Varint());
  return true;
}

}  // namespace tenon
