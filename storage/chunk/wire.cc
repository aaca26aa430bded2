// A run of n integers. Arithmetic wraps at 64 bits, and signed varints are zigzag.
//
//   width      base  bits     each is base + its bits
//   80+width   base  first  bits     first, then n - 1 more: each is the one before + base + its bits
//
// Width is 0 to 56, or 64. Bits are packed from the lowest of each byte up, and the last byte is padded.

#include "storage/chunk/wire.h"

#include <algorithm>
#include <array>

#include "storage/base/bytes.h"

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

template <typename At>
void AppendBits(std::string& to, size_t count, unsigned width, At at) {
  if (width == 0) return;
  const size_t size = to.size() + (count * width + 7) / 8;
  char* out = &*to.insert(to.end(), size - to.size() + 8, '\0');
  if (width == 64) {
    for (size_t i = 0; i < count; ++i) out = Store(out, at(i));
  } else {
    uint64_t pending = 0;
    unsigned bits = 0;
    for (size_t i = 0; i < count; ++i) {
      pending |= static_cast<uint64_t>(at(i)) << bits;
      Store(out, pending);
      bits += width;
      out += bits / 8;
      pending >>= bits & ~7U;
      bits %= 8;
    }
  }
  to.resize(size);
}

// Eight values fill whole bytes, so within each eight the shifts are constants.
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

template <unsigned... kWidths>
constexpr auto Unpackers(std::integer_sequence<unsigned, kWidths...> /*widths*/) {
  return std::array{&UnpackBits<kWidths>...};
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
  const int64_t* const data = values.data();
  Range range;
  Range steps;
  range.Add(data[0]);
  for (size_t i = 1; i < values.size(); ++i) {
    range.Add(data[i]);
    steps.Add(Minus(data[i], data[i - 1]));
  }
  if (values.size() > 1 && steps.Width() < range.Width()) {
    to.push_back(static_cast<char>(kDeltaFlag | steps.Width()));
    AppendVarint(to, ZigZag(steps.least));
    AppendVarint(to, ZigZag(data[0]));
    AppendBits(to, values.size() - 1, steps.Width(),
               [=](size_t i) { return Minus(Minus(data[i + 1], data[i]), steps.least); });
  } else {
    to.push_back(static_cast<char>(range.Width()));
    AppendVarint(to, ZigZag(range.least));
    AppendBits(to, values.size(), range.Width(), [=](size_t i) { return Minus(data[i], range.least); });
  }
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
  static constexpr auto kUnpackers = Unpackers(std::make_integer_sequence<unsigned, kWidestUnaligned + 1>());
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
  } else {
    kUnpackers[width](bits, base, packed);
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
