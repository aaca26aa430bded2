// Most text in tables is not prose: it is numbers, dates, codes and categories. Holding those as integers
// makes them smaller than zstd could, and quicker to restore. A form is used only where it is exact for every
// string of the chunk, so one odd value costs its own chunk a little room, and nothing else.
//
// n strings are a byte for the form, then the following. `ints` are as in wire.cc, and other counts varints.
//
//   0 plain        ints(lengths) bytes
//   1 dictionary   entries, the entries as in plain, ints(positions among them)
//   2 sorted       ints(shared) ints(lengths) bytes    each follows `shared` bytes of the one before
//   3 number       scale ints(values)                  -?(0|[1-9][0-9]*), then '.' and `scale` digits, if any
//   4 pattern      length template groups, and for each group: position digits ints(values)
//
// A pattern fits strings of one length that differ only in digits, such as dates, times and padded ids. Each
// group overwrites one or two digits of the template. For 2024-12-17 the groups are 24, 12 and 17.

#include "storage/chunk/strings.h"

#include <algorithm>
#include <array>

#include "storage/base/bytes.h"
#include "storage/base/hash.h"

namespace tenon {
namespace {

constexpr size_t kFewEntries = 64;
constexpr size_t kMostShared = 255;  // so that a few stored bytes cannot stand for a great many
constexpr size_t kMostDigits = 18;
constexpr size_t kLongestPattern = 48;
constexpr uint64_t kEightZeros = 0x3030303030303030;
constexpr uint64_t kEightDigits = 100'000'000;

constexpr auto kDigitPairs = [] {
  std::array<uint16_t, 128> pairs{};
  for (unsigned i = 0; i < pairs.size(); ++i) {
    pairs[i] = static_cast<uint16_t>(('0' + i / 10 % 10) | ('0' + i % 10) << 8);
  }
  return pairs;
}();

void AppendForm(std::string& to, StringForm form) { to.push_back(static_cast<char>(form)); }

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// Appends each string from its byte `skipped(i)` on, which comes to `bytes` in all.
template <typename Skipped>
void AppendTails(std::string& to, std::span<const std::string_view> strings, size_t bytes, Skipped skipped) {
  const size_t start = to.size();
  to.resize(start + bytes + kCopySlack);
  char* out = to.data() + start;
  for (size_t i = 0; i < strings.size(); ++i) out = CopyWide(out, strings[i].substr(skipped(i)));
  to.resize(start + bytes);
}

size_t SharedBytes(std::string_view a, std::string_view b) {
  const size_t most = std::min({a.size(), b.size(), kMostShared});
  for (size_t at = 0; at < most; at += 8) {
    const uint64_t difference = Load<uint64_t>(a.data() + at) ^ Load<uint64_t>(b.data() + at);
    if (difference != 0) return std::min(most, at + static_cast<size_t>(std::countr_zero(difference)) / 8);
  }
  return most;
}

// True if PutNumber gives `text` back from `value`.
bool ParseNumber(std::string_view text, size_t scale, int64_t& value) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  const size_t tail = scale == 0 ? 0 : scale + 1;
  if (text.size() <= tail) return false;
  const size_t whole = text.size() - tail;
  if (whole + scale > kMostDigits || (whole > 1 && text[0] == '0') || (scale > 0 && text[whole] != '.')) {
    return false;
  }
  uint64_t magnitude = 0;
  bool digits = true;
  const auto take = [&](std::string_view run) {
    for (const char c : run) {
      digits &= IsDigit(c);
      magnitude = magnitude * 10 + static_cast<uint8_t>(c - '0');
    }
  };
  take({text.data(), whole});
  take({text.data() + text.size() - scale, scale});
  value = static_cast<int64_t>(negative ? 0 - magnitude : magnitude);
  return digits && !(negative && magnitude == 0);
}

// The digits of a number below 10^8, as bytes of 0 to 9 in the order of writing. Each step halves every lane.
uint64_t SpreadDigits(uint64_t value) {
  const uint64_t fours = value / 10000 | (value % 10000) << 32;
  const uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007f;
  const uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
  const uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000f;
  return tens | (twos - 10 * tens) << 8;
}

char* PutLongNumber(char* to, uint64_t magnitude, size_t scale) {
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

// Writes fewer than kCopySlack bytes.
char* PutNumber(char* to, int64_t value, size_t scale) {
  *to = '-';
  to += value < 0 ? 1 : 0;
  const uint64_t magnitude = value < 0 ? 0 - static_cast<uint64_t>(value) : static_cast<uint64_t>(value);
  if (magnitude >= kEightDigits || scale >= 8) return PutLongNumber(to, magnitude, scale);
  const uint64_t digits = SpreadDigits(magnitude);
  const size_t units = 7 - scale;
  const size_t zeros = static_cast<size_t>(std::countr_zero(digits | uint64_t{1} << 8 * units)) / 8;
  Store(to, (digits | kEightZeros) >> 8 * zeros);
  to += units + 1 - zeros;
  if (scale == 0) return to;
  *to++ = '.';
  Store(to, (digits | kEightZeros) >> 8 * (units + 1));
  return to + scale;
}

std::span<const int64_t> TakeIntegers(WireReader& reader, size_t count, std::vector<int64_t>& storage) {
  if (storage.size() < count) storage.resize(count);
  reader.Integers({storage.data(), count});
  return {storage.data(), count};
}

// The bytes of strings of these lengths.
const char* TakeText(WireReader& reader, std::span<const int64_t> lengths) {
  uint64_t bytes = 0;
  uint64_t bits = 0;
  for (const int64_t length : lengths) {
    bytes += static_cast<uint64_t>(length);
    bits |= static_cast<uint64_t>(length);
  }
  Require(bits <= UINT32_MAX, "a string is too long");
  return reader.Bytes(bytes).data();
}

}  // namespace

size_t StringEncoder::Append(std::string& to, Strings strings) {
  const size_t count = strings.size();
  if (TryDictionary(to, strings, std::min(kFewEntries, count / 4))) return 0;
  if (TrySorted(to, strings) || TryNumber(to, strings) || TryPattern(to, strings)) {
    size_t bytes = 0;
    for (const std::string_view text : strings) bytes += text.size();
    return bytes;
  }
  if (TryDictionary(to, strings, count / 3)) return 0;
  AppendForm(to, StringForm::kPlain);
  AppendPlain(to, strings);
  return 0;
}

void StringEncoder::AppendPlain(std::string& to, Strings strings) {
  numbers_.resize(strings.size());
  size_t bytes = 0;
  for (size_t i = 0; i < strings.size(); ++i) {
    numbers_[i] = std::ssize(strings[i]);
    bytes += strings[i].size();
  }
  AppendIntegers(to, numbers_);
  AppendTails(to, strings, bytes, [](size_t) { return size_t{0}; });
}

bool StringEncoder::TryDictionary(std::string& to, Strings strings, size_t most_entries) {
  constexpr size_t kHashedAtOnce = 96;
  if (most_entries == 0) return false;
  slots_.assign(std::bit_ceil(std::max<size_t>(4 * most_entries, 1024)), 0);
  entries_.clear();
  codes_.resize(strings.size());
  const size_t mask = slots_.size() - 1;
  std::array<uint64_t, kHashedAtOnce> hashes{};
  for (size_t first = 0; first < strings.size(); first += kHashedAtOnce) {
    const Strings some = strings.subspan(first, std::min(kHashedAtOnce, strings.size() - first));
    HashKeys(some, 0, hashes.data());
    for (size_t i = 0; i < some.size(); ++i) {
      size_t slot = hashes[i] & mask;
      while (slots_[slot] != 0 && !SameBytes(entries_[slots_[slot] - 1U], some[i])) slot = (slot + 1) & mask;
      if (slots_[slot] == 0) {
        if (entries_.size() == most_entries) return false;
        entries_.push_back(some[i]);
        slots_[slot] = static_cast<uint16_t>(entries_.size());
      }
      codes_[first + i] = slots_[slot] - 1;
    }
  }
  AppendForm(to, StringForm::kDictionary);
  AppendVarint(to, entries_.size());
  AppendPlain(to, entries_);
  AppendIntegers(to, codes_);
  return true;
}

bool StringEncoder::TrySorted(std::string& to, Strings strings) {
  codes_.resize(strings.size());
  numbers_.resize(strings.size());
  size_t saved = 0;
  size_t bytes = 0;
  std::string_view previous;
  for (size_t i = 0; i < strings.size(); ++i) {
    const std::string_view text = strings[i];
    const size_t shared = SharedBytes(previous, text);
    if (shared < std::min(previous.size(), text.size()) &&
        static_cast<uint8_t>(text[shared]) < static_cast<uint8_t>(previous[shared])) {
      return false;
    }
    codes_[i] = static_cast<int64_t>(shared);
    numbers_[i] = static_cast<int64_t>(text.size() - shared);
    saved += shared;
    bytes += text.size() - shared;
    previous = text;
  }
  if (saved <= strings.size()) return false;
  AppendForm(to, StringForm::kSorted);
  AppendIntegers(to, codes_);
  AppendIntegers(to, numbers_);
  AppendTails(to, strings, bytes, [&](size_t i) { return static_cast<size_t>(codes_[i]); });
  return true;
}

bool StringEncoder::TryNumber(std::string& to, Strings strings) {
  const size_t point = strings[0].find('.');
  const size_t scale = point == std::string_view::npos ? 0 : strings[0].size() - point - 1;
  numbers_.resize(strings.size());
  for (size_t i = 0; i < strings.size(); ++i) {
    if (!ParseNumber(strings[i], scale, numbers_[i])) return false;
  }
  AppendForm(to, StringForm::kNumber);
  AppendVarint(to, scale);
  AppendIntegers(to, numbers_);
  return true;
}

bool StringEncoder::TryPattern(std::string& to, Strings strings) {
  using Lanes = uint8_t __attribute__((vector_size(16)));
  const size_t length = strings[0].size();
  if (length > kLongestPattern ||
      !std::ranges::all_of(strings, [=](std::string_view text) { return text.size() == length; })) {
    return false;
  }
  std::array<char, kLongestPattern> least{};
  std::array<char, kLongestPattern> most{};
  for (size_t at = 0; at < length; at += sizeof(Lanes)) {
    auto low = Load<Lanes>(strings[0].data() + at);
    Lanes high = low;
    for (const std::string_view text : strings) {
      const auto bytes = Load<Lanes>(text.data() + at);
      low = bytes < low ? bytes : low;
      high = bytes > high ? bytes : high;
    }
    Store(&least[at], low);
    Store(&most[at], high);
  }

  const auto all_digits = [&](size_t at) { return IsDigit(least[at]) && IsDigit(most[at]); };
  std::vector<std::pair<size_t, size_t>> groups;  // position and digits
  for (size_t at = length; at-- > 0;) {
    if (least[at] == most[at]) continue;
    if (!all_digits(at)) return false;
    const size_t digits = at > 0 && all_digits(at - 1) ? 2 : 1;
    at -= digits - 1;
    groups.emplace_back(at, digits);
  }

  AppendForm(to, StringForm::kPattern);
  AppendSized(to, strings[0]);
  AppendVarint(to, groups.size());
  numbers_.resize(strings.size());
  for (const auto& [at, digits] : groups) {
    AppendVarint(to, at);
    AppendVarint(to, digits);
    const int tens = digits == 2 ? 10 : 0;
    for (size_t i = 0; i < strings.size(); ++i) {
      numbers_[i] = tens * (strings[i][at] - '0') + (strings[i][at + digits - 1] - '0');
    }
    AppendIntegers(to, numbers_);
  }
  return true;
}

void StringDecoder::Take(WireReader& reader, Type type, std::span<char> room, std::span<Value> cells) {
  switch (static_cast<StringForm>(reader.Byte())) {
    case StringForm::kPlain:
      TakePlain(reader, type, cells);
      return;
    case StringForm::kDictionary:
      TakeDictionary(reader, type, cells);
      return;
    case StringForm::kSorted:
      TakeSorted(reader, type, room, cells);
      return;
    case StringForm::kNumber:
      TakeNumber(reader, type, room, cells);
      return;
    case StringForm::kPattern:
      TakePattern(reader, type, room, cells);
      return;
  }
  throw Malformed("strings have an unknown form");
}

void StringDecoder::TakePlain(WireReader& reader, Type type, std::span<Value> cells) {
  const auto lengths = TakeIntegers(reader, cells.size(), numbers_);
  const char* text = TakeText(reader, lengths);
  for (size_t i = 0; i < cells.size(); ++i) {
    const auto length = static_cast<size_t>(lengths[i]);
    cells[i] = Value::OfBytes(type, {text, length});
    text += length;
  }
}

void StringDecoder::TakeDictionary(WireReader& reader, Type type, std::span<Value> cells) {
  entries_.resize(reader.Varint(cells.size()));
  TakePlain(reader, type, entries_);
  const std::span<const Value> entries = entries_;
  const auto codes = TakeIntegers(reader, cells.size(), numbers_);
  for (size_t i = 0; i < cells.size(); ++i) {
    const auto code = static_cast<size_t>(codes[i]);
    Require(code < entries.size(), "a string is not in its dictionary");
    cells[i] = entries[code];
  }
}

void StringDecoder::TakeSorted(WireReader& reader, Type type, std::span<char> room, std::span<Value> cells) {
  using Lanes = int8_t __attribute__((vector_size(16)));
  constexpr Lanes kPositions = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const auto shares = TakeIntegers(reader, cells.size(), shared_);
  const auto lengths = TakeIntegers(reader, cells.size(), numbers_);
  const char* const first_tail = TakeText(reader, lengths);
  const char* tail = first_tail;
  char* to = room.data();
  size_t size = 0;
  Lanes head{};  // the start of the latest string: loading it back from `to` would wait for the stores
  for (size_t i = 0; i < cells.size(); ++i) {
    const auto shared = static_cast<size_t>(shares[i]);
    const auto length = static_cast<size_t>(lengths[i]);
    Require(shared <= size && shared + length <= static_cast<size_t>(room.data() + room.size() - to),
            "a sorted string is too long");
    if (shared + length <= sizeof(Lanes) && shared <= static_cast<size_t>(tail - first_tail)) {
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
}

void StringDecoder::TakeNumber(WireReader& reader, Type type, std::span<char> room, std::span<Value> cells) {
  const size_t scale = reader.Varint(kMostDigits);
  const auto values = TakeIntegers(reader, cells.size(), numbers_);
  char* to = room.data();
  for (size_t i = 0; i < cells.size(); ++i) {
    char* const end = PutNumber(to, values[i], scale);
    Require(end <= room.data() + room.size(), "numbers are too long");
    cells[i] = Value::OfBytes(type, {to, end});
    to = end;
  }
}

void StringDecoder::TakePattern(WireReader& reader, Type type, std::span<char> room, std::span<Value> cells) {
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
}

}  // namespace tenon
