#include <algorithm>
#include <array>
#include <utility>

#include "storage/base/bytes.h"
#include "storage/base/cpu.h"
#include "storage/base/digits.h"
#include "storage/store/chunk/strings.h"

namespace tenon {
namespace {

constexpr auto kDigitPairs = [] {
  std::array<uint16_t, 128> pairs{};
  for (unsigned i = 0; i < pairs.size(); ++i) {
    pairs[i] = static_cast<uint16_t>(('0' + i / 10 % 10) | ('0' + i % 10) << 8);
  }
  return pairs;
}();

uint64_t MagnitudeOf(int64_t value) {
  return value < 0 ? 0 - static_cast<uint64_t>(value) : static_cast<uint64_t>(value);
}

// Writes fewer than kCopySlack bytes.
char* PutNumber(char* to, int64_t value, size_t scale) {
  *to = '-';
  to += value < 0 ? 1 : 0;
  const uint64_t magnitude = MagnitudeOf(value);
  constexpr size_t kDigits = 24;
  const uint64_t high = SpreadDigits(magnitude / kEightDigits / kEightDigits);
  const uint64_t middle = SpreadDigits(magnitude / kEightDigits % kEightDigits);
  const uint64_t low = SpreadDigits(magnitude % kEightDigits);
  std::array<char, 2 * kDigits> digits{};
  Store(Store(Store(digits.data(), high | kEightZeros), middle | kEightZeros), low | kEightZeros);
  const int zero_bits = high != 0     ? std::countr_zero(high)
                        : middle != 0 ? 64 + std::countr_zero(middle)
                                      : 128 + std::countr_zero(low);
  const size_t zeros = std::min(static_cast<size_t>(zero_bits) / 8, kDigits - scale - 1);
  std::memcpy(to, digits.data() + zeros, kDigits);
  to += kDigits - scale - zeros;
  if (scale == 0) return to;
  *to++ = '.';
  std::memcpy(to, digits.data() + kDigits - scale, kDigits);
  return to + scale;
}

// The text of some numbers of up to eight digits, in pieces that are made for many at once.
struct ShortNumbers {
  static constexpr size_t kMost = 128;

  std::array<uint64_t, kMost> whole;  // the digits before the point
  std::array<uint64_t, kMost> whole_bytes;
  std::array<uint64_t, kMost> fraction;  // the point, and the digits after it
};

// Returns false if any number is not short. `scale` is below 8.
TENON_VECTORIZED bool SpellShortNumbers(std::span<const int64_t> values, size_t scale,
                                        ShortNumbers& __restrict numbers) noexcept {
  uint64_t greatest = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const uint64_t magnitude = MagnitudeOf(values[i]);
    greatest = std::max(greatest, magnitude);
    const uint64_t digits = SpreadDigits(magnitude);
    // This counts the bytes below the lowest digit that is not zero, or below the units.
    const uint64_t marked = digits | uint64_t{1} << 8 * (7 - scale);
    uint64_t zeros = (~marked & (marked - 1)) >> 7 & 0x0101010101010101;
    zeros += zeros >> 32;
    zeros += zeros >> 16;
    zeros = (zeros + (zeros >> 8)) & 0xff;
    numbers.whole[i] = (digits | kEightZeros) >> 8 * zeros;
    numbers.whole_bytes[i] = 8 - scale - zeros;
    numbers.fraction[i] = ((digits | kEightZeros) >> 8 * (7 - scale) & ~uint64_t{0xff}) | '.';
  }
  return greatest < kEightDigits;
}

std::span<const int64_t> TakeIntegers(WireReader& reader, size_t count, std::vector<int64_t>& storage) {
  if (storage.size() < count) storage.resize(count);
  reader.Integers({storage.data(), count});
  return {storage.data(), count};
}

// The bytes of strings that have these lengths.
std::string_view TakeText(WireReader& reader, std::span<const int64_t> lengths) {
  uint64_t bytes = 0;
  uint64_t bits = 0;
  for (const int64_t length : lengths) {
    bytes += static_cast<uint64_t>(length);
    bits |= static_cast<uint64_t>(length);
  }
  Require(bits <= UINT32_MAX, "a string is too long");
  return reader.Bytes(bytes);
}

}  // namespace

Alphabet StringDecoder::Take(WireReader& reader, Type type, std::span<char> room, std::span<Value> cells) {
  switch (static_cast<StringForm>(reader.Byte())) {
    case StringForm::kPlain:
      return {TakePlain(reader, type, cells)};
    case StringForm::kDictionary:
      return {TakeDictionary(reader, type, cells)};
    case StringForm::kSorted:
      return {TakeSorted(reader, type, room, cells)};
    case StringForm::kNumber:
      TakeNumber(reader, type, room, cells);
      return {.implied = "-.0123456789"};
    case StringForm::kPattern:
      return {TakePattern(reader, type, room, cells), "0123456789"};
    case StringForm::kWords:
      return {TakeWords(reader, type, room, cells), " "};
  }
  throw Malformed("strings have an unknown form");
}

std::string_view StringDecoder::TakePlain(WireReader& reader, Type type, std::span<Value> cells) {
  const auto lengths = TakeIntegers(reader, cells.size(), numbers_);
  const std::string_view all = TakeText(reader, lengths);
  const char* text = all.data();
  for (size_t i = 0; i < cells.size(); ++i) {
    const auto length = static_cast<size_t>(lengths[i]);
    cells[i] = Value::OfBytes(type, {text, length});
    text += length;
  }
  return all;
}

std::string_view StringDecoder::TakeDictionary(WireReader& reader, Type type, std::span<Value> cells) {
  entries_.resize(reader.Varint(cells.size()));
  const std::string_view all = TakePlain(reader, type, entries_);
  const std::span<const Value> entries = entries_;
  const auto codes = TakeIntegers(reader, cells.size(), numbers_);
  for (size_t i = 0; i < cells.size(); ++i) {
    const auto code = static_cast<size_t>(codes[i]);
    Require(code < entries.size(), "a string is not in its dictionary");
    cells[i] = entries[code];
  }
  return all;
}

std::string_view StringDecoder::TakeSorted(WireReader& reader, Type type, std::span<char> room,
                                           std::span<Value> cells) {
  using Lanes = int8_t __attribute__((vector_size(16)));
  constexpr Lanes kPositions = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const auto shares = TakeIntegers(reader, cells.size(), shared_);
  const auto lengths = TakeIntegers(reader, cells.size(), numbers_);
  const std::string_view tails = TakeText(reader, lengths);
  const char* tail = tails.data();
  char* to = room.data();
  size_t size = 0;
  Lanes head{};  // the start of the latest string: loading it back from `to` would wait for the stores
  for (size_t i = 0; i < cells.size(); ++i) {
    const auto shared = static_cast<size_t>(shares[i]);
    const auto length = static_cast<size_t>(lengths[i]);
    Require(shared <= size && shared + length <= static_cast<size_t>(room.data() + room.size() - to),
            "a sorted string is too long");
    if (shared + length <= sizeof(Lanes) && shared <= static_cast<size_t>(tail - tails.data())) {
      head = kPositions < static_cast<int8_t>(shared) ? head : Load<Lanes>(tail - shared);
      Store(to, head);
    } else {
      std::memcpy(to, to - size, shared);
      std::memcpy(to + shared, tail, length);
      head = Load<Lanes>(to);
    }
    size = shared + length;
    cells[i] = Value::OfBytes(type, {to, size});
    to += size;
    tail += length;
  }
  return tails;
}

void StringDecoder::TakeNumber(WireReader& reader, Type type, std::span<char> room, std::span<Value> cells) {
  const size_t scale = reader.Varint(kMostNumberDigits);
  const auto values = TakeIntegers(reader, cells.size(), numbers_);
  const size_t fraction_bytes = scale == 0 ? 0 : scale + 1;
  char* to = room.data();
  const auto add = [&](size_t i, char* end) {
    Require(end <= room.data() + room.size(), "numbers are too long");
    cells[i] = Value::OfBytes(type, {std::exchange(to, end), end});
  };
  ShortNumbers numbers;  // NOLINT(cppcoreguidelines-pro-type-member-init): it is filled before each use
  size_t first = 0;
  for (size_t count = 0; first < cells.size() && scale < 8; first += count) {
    count = std::min(cells.size() - first, ShortNumbers::kMost);
    if (!SpellShortNumbers(values.subspan(first, count), scale, numbers)) break;
    for (size_t i = 0; i < count; ++i) {
      char* const digits = to + (values[first + i] < 0 ? 1 : 0);
      char* const point = digits + numbers.whole_bytes[i];
      *to = '-';
      Store(digits, numbers.whole[i]);
      Store(point, numbers.fraction[i]);
      add(first + i, point + fraction_bytes);
    }
  }
  for (size_t i = first; i < cells.size(); ++i) add(i, PutNumber(to, values[i], scale));
}

std::string_view StringDecoder::TakePattern(WireReader& reader, Type type, std::span<char> room,
                                            std::span<Value> cells) {
  const std::string_view sample = reader.Sized();
  const size_t length = sample.size();
  Require(length <= kLongestPattern && length * cells.size() == room.size(),
          "a pattern has the wrong length");
  std::array<char, kLongestPattern> pattern{};
  sample.copy(pattern.data(), length);
  char* to = room.data();
  for (Value& cell : cells) {
    std::memcpy(to, pattern.data(), 16);
    if (length > 16) std::memcpy(to + 16, &pattern[16], kLongestPattern - 16);
    cell = Value::OfBytes(type, {to, length});
    to += length;
  }
  for (size_t groups = reader.Varint(length); groups > 0; --groups) {
    const size_t at = reader.Varint(length);
    const size_t digits = reader.Varint(2);
    Require(digits > 0 && at + digits <= length, "digits lie outside their pattern");
    size_t offset = at;
    for (const int64_t value : TakeIntegers(reader, cells.size(), numbers_)) {
      const uint16_t pair = kDigitPairs[static_cast<size_t>(value) % kDigitPairs.size()];
      if (digits == 2) {
        Store(room.data() + offset, pair);
      } else {
        room[offset] = static_cast<char>(pair >> 8);
      }
      offset += length;
    }
  }
  return sample;
}

std::string_view StringDecoder::TakeWords(WireReader& reader, Type type, std::span<char> room,
                                          std::span<Value> cells) {
  size_t used = 0;
  const auto lengths = TakeIntegers(reader, cells.size(), numbers_);
  for (size_t i = 0; i < cells.size(); ++i) {
    const auto length = static_cast<size_t>(lengths[i]);
    Require(length < room.size() - used, "words are too long");
    cells[i] = Value::OfBytes(type, {room.data() + used, length});
    used += length + 1;
  }

  const size_t words = reader.Varint(room.size());
  entries_.resize(reader.Varint(words));
  const std::string_view all = TakePlain(reader, type, entries_);
  const std::span<const int64_t> codes = TakeIntegers(reader, words, numbers_);
  const bool all_short =
      std::ranges::all_of(entries_, [](Value word) { return word.bytes().size() < ShortWord::kBytes; });
  const char* const end = all_short ? JoinShortWords(codes, room) : JoinWords(codes, room);
  Require(end == room.data() + room.size(), "words do not fill their strings");
  return all;
}

// These two write each word and a space, and return the end.
char* StringDecoder::JoinWords(std::span<const int64_t> codes, std::span<char> room) const {
  const std::span<const Value> entries = entries_;
  char* to = room.data();
  for (const int64_t code : codes) {
    Require(static_cast<size_t>(code) < entries.size(), "a word is not in its dictionary");
    const std::string_view word = entries[static_cast<size_t>(code)].bytes();
    Require(std::ssize(word) < room.data() + room.size() - to, "words are too long");
    to = Store(to + word.copy(to, word.size()), ' ');
  }
  return to;
}

char* StringDecoder::JoinShortWords(std::span<const int64_t> codes, std::span<char> room) {
  short_words_.resize(entries_.size());
  const std::span<ShortWord> words = short_words_;
  for (size_t i = 0; i < words.size(); ++i) {
    const size_t size = entries_[i].bytes().copy(words[i].bytes.data(), ShortWord::kBytes);
    words[i].bytes[size] = ' ';
    words[i].size = static_cast<uint8_t>(size + 1);
  }
  char* to = room.data();
  for (const char* const end = to + room.size(); const int64_t code : codes) {
    Require(static_cast<size_t>(code) < words.size() && to < end, "a word is out of place");
    const ShortWord& word = words[static_cast<size_t>(code)];
    const size_t size = word.size;
    std::memcpy(std::exchange(to, to + size), &word, sizeof(word));
  }
  return to;
}

}  // namespace tenon
