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
//   5 words        ints(lengths) words, and the words as in dictionary
//
// A pattern fits strings of one length that differ only in digits, such as dates, times and padded ids. Each
// group overwrites one or two digits of the template. For 2024-12-17 the groups are 24, 12 and 17.
//
// Words fit text of a small vocabulary, such as addresses, product names and log messages. Joined with a
// space after each, they are the strings with a space after each.

#include <algorithm>
#include <array>
#include <utility>

#include "storage/base/ascii.h"
#include "storage/base/bytes.h"
#include "storage/base/cpu.h"
#include "storage/base/hash.h"
#include "storage/base/lanes.h"
#include "storage/base/shared_bytes.h"
#include "storage/store/chunk/strings.h"

namespace tenon {
namespace {

constexpr size_t kFewEntries = 64;
constexpr size_t kMostShared = 255;  // so that a few stored bytes cannot stand for a great many
constexpr size_t kMostWordBytes = 384 * kKiB;

void AppendForm(std::string& to, StringForm form) { to.push_back(static_cast<char>(form)); }

// Appends each string from its byte `skipped(i)` on, which comes to `bytes` in all.
template <typename Skipped>
[[gnu::flatten]] void AppendTails(std::string& to, std::span<const std::string_view> strings, size_t bytes,
                                  Skipped skipped) {
  const size_t start = to.size();
  to.resize(start + bytes + kCopySlack);
  char* out = to.data() + start;
  for (size_t i = 0; i < strings.size(); ++i)
    out = CopyPadded<32>(out, {strings[i].begin() + skipped(i), strings[i].end()});
  to.resize(start + bytes);
}

// Appends the digits of `run` to `number`, up to eight at a time. Returns a word that is 0 if all were
// digits.
uint64_t TakeDigits(std::string_view run, uint64_t& number) {
  static constexpr std::array<uint32_t, 9> kPowers = {1,       10,        100,        1000,       10'000,
                                                      100'000, 1'000'000, 10'000'000, 100'000'000};
  uint64_t faults = 0;
  for (size_t at = 0; at < run.size(); at += 8) {
    const size_t count = std::min<size_t>(run.size() - at, 8);
    uint64_t lanes = (Load<uint64_t>(run.data() + at) ^ 0x3030303030303030) << (64 - 8 * count);
    faults |= (lanes | (lanes + 0x7676767676767676)) & 0x8080808080808080;
    lanes = (lanes * 10 + (lanes >> 8)) & 0x00ff00ff00ff00ff;
    lanes = (lanes * 100 + (lanes >> 16)) & 0x0000ffff0000ffff;
    number = number * kPowers[count] + ((lanes * 10000 + (lanes >> 32)) & 0xffffffff);
  }
  return faults;
}

// True if `text` is the one way to write `value` at this scale.
bool ParseNumber(std::string_view text, size_t scale, int64_t& value) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  const size_t tail = scale == 0 ? 0 : scale + 1;
  if (text.size() <= tail) return false;
  const size_t whole = text.size() - tail;
  if (whole + scale > kMostNumberDigits || (text[0] == '0' && whole > 1) ||
      (scale > 0 && text[whole] != '.')) {
    return false;
  }
  uint64_t magnitude = 0;
  uint64_t faults = TakeDigits({text.data(), whole}, magnitude);
  faults |= TakeDigits({text.data() + text.size() - scale, scale}, magnitude);
  value = static_cast<int64_t>(negative ? 0 - magnitude : magnitude);
  return faults == 0 && !(negative && magnitude == 0);
}

// Writes the position of each space in `text`, which has kCopySlack readable bytes after it. Returns their
// number, but stops within 64 of passing `most`. It may write up to 64 more.
TENON_TUNED size_t FindSpaces(std::string_view text, size_t most, uint32_t* positions) noexcept {
  constexpr int kNotedAtOnce = 12;  // Their number is unpredictable, but seldom more.
  uint32_t* to = positions;
  for (size_t block = 0; block < text.size() && to <= positions + most; block += 64) {
    uint64_t spaces = 0;
#pragma GCC unroll 4
    for (size_t at = 0; at < 64; at += sizeof(ByteLanes))
      spaces |= uint64_t{BitsOfLanes(Load<ByteLanes>(text.data() + block + at) == ' ')} << at;
    if (text.size() - block < 64) spaces &= (uint64_t{1} << (text.size() - block)) - 1;
    for (uint32_t* next = std::exchange(to, to + std::popcount(spaces)); next < to;) {
#pragma GCC unroll 12
      for (int i = 0; i < kNotedAtOnce; ++i, spaces &= spaces - 1)
        *next++ = static_cast<uint32_t>(block) + static_cast<uint32_t>(std::countr_zero(spaces));
    }
  }
  return static_cast<size_t>(to - positions);
}

}  // namespace

size_t StringEncoder::Append(std::string& to, Strings strings) {
  const size_t count = strings.size();
  if (TryDictionary(to, strings, std::min(kFewEntries, count / 4))) return 0;
  size_t bytes = 0;
  for (const std::string_view text : strings) bytes += text.size();
  if (TrySorted(to, strings) || TryNumber(to, strings) || TryPattern(to, strings)) return bytes;
  if (RepeatsSoon(strings) && TryDictionary(to, strings, count / 3)) return 0;
  if (TryWords(to, strings, bytes)) return bytes + count;
  AppendForm(to, StringForm::kPlain);
  AppendPlain(to, strings);
  return 0;
}

// Returns their sum.
size_t StringEncoder::AppendLengths(std::string& to, Strings strings) {
  numbers_.resize(strings.size());
  size_t bytes = 0;
  for (size_t i = 0; i < strings.size(); ++i) {
    numbers_[i] = std::ssize(strings[i]);
    bytes += strings[i].size();
  }
  AppendIntegers(to, numbers_);
  return bytes;
}

void StringEncoder::AppendPlain(std::string& to, Strings strings) {
  AppendTails(to, strings, AppendLengths(to, strings), [](size_t) { return size_t{0}; });
}

void StringEncoder::StartDictionary(size_t most_entries) {
  slots_.assign(std::bit_ceil(2 * most_entries + 256), {});
  most_entries_ = most_entries;
  entries_.clear();
  coded_ = 0;
}

// Adds the code of each of `count` strings. False once there are too many entries.
template <typename StringAt>
bool StringEncoder::AddToDictionary(size_t count, StringAt string_at) {
  if (codes_.size() < coded_ + count) codes_.resize(coded_ + count);
  int64_t* code = codes_.data() + std::exchange(coded_, coded_ + count);
  const std::span<Slot> slots = slots_;
  const int shift = std::countl_zero(slots.size() - 1);
  for (size_t i = 0; i < count; ++i) {
    const std::string_view text = string_at(i);
    const bool whole = text.size() <= 16;
    const char* const mask = MaskOfFirstBytes(std::min<size_t>(text.size(), 16));
    const uint64_t low = Load<uint64_t>(text.data()) & Load<uint64_t>(mask);
    const uint64_t high =
        whole ? Load<uint64_t>(text.data() + 8) & Load<uint64_t>(mask + 8) : HashBytes(text);
    const auto length = static_cast<uint32_t>(text.size());
    size_t at = ((low * 0x9e3779b97f4a7c15) ^ (high * 0xc2b2ae3d27d4eb4f)) >> shift;
    for (; slots[at].entry != 0; at = (at + 1) & (slots.size() - 1)) {
      const Slot& slot = slots[at];
      if (slot.low == low && slot.high == high && slot.length == length &&
          (whole || entries_[slot.entry - 1] == text)) [[likely]] {
        break;
      }
    }
    if (slots[at].entry == 0) [[unlikely]] {
      if (entries_.size() == most_entries_) return false;
      entries_.push_back(text);
      slots[at] = {low, high, length, static_cast<uint32_t>(entries_.size())};
    }
    *code++ = slots[at].entry - 1;
  }
  return true;
}

void StringEncoder::AppendDictionary(std::string& to) {
  AppendVarint(to, entries_.size());
  AppendPlain(to, entries_);
  AppendIntegers(to, {codes_.data(), coded_});
}

bool StringEncoder::TryDictionary(std::string& to, Strings strings, size_t most_entries) {
  if (most_entries == 0) return false;
  StartDictionary(most_entries);
  if (!AddToDictionary(strings.size(), [=](size_t i) { return strings[i]; })) return false;
  AppendForm(to, StringForm::kDictionary);
  AppendDictionary(to);
  return true;
}

// Strings that fit a large dictionary all but surely have a repeat among the first few.
bool StringEncoder::RepeatsSoon(Strings strings) {
  constexpr size_t kFew = 128;
  StartDictionary(kFew - 1);
  return AddToDictionary(std::min(kFew, strings.size()), [=](size_t i) { return strings[i]; });
}

// It goes a few strings at a time, so that text of too many words is soon given up.
[[gnu::flatten]] bool StringEncoder::TryWords(std::string& to, Strings strings, size_t bytes) {
  constexpr size_t kMostEntries = 2048;
  constexpr size_t kBytesPerEntry = 64;
  constexpr size_t kStringsAtOnce = 128;
  if (bytes < kBytesPerEntry * kFewEntries || bytes > kMostWordBytes) return false;
  StartDictionary(std::min(bytes / kBytesPerEntry, kMostEntries));
  char* end = joined_.Ensure(bytes + strings.size());
  for (size_t first = 0; first < strings.size(); first += kStringsAtOnce) {
    const char* const start = end;
    for (const std::string_view text :
         strings.subspan(first, std::min(kStringsAtOnce, strings.size() - first))) {
      end = Store(CopyPadded<64>(end, text), ' ');
    }
    const std::string_view joined(start, end);
    // Words of a byte or so would cost more than they save.
    const size_t most_words = joined.size() / 3;
    if (spaces_.size() < most_words + 128) spaces_.resize(most_words + 128);
    const size_t words = FindSpaces(joined, most_words, spaces_.data());
    if (words > most_words) return false;
    const auto word = [start, spaces = spaces_.data()](size_t i) {
      const size_t begin = i == 0 ? 0 : spaces[i - 1] + 1;
      return std::string_view(start + begin, spaces[i] - begin);
    };
    if (!AddToDictionary(words, word)) return false;
  }
  AppendForm(to, StringForm::kWords);
  AppendLengths(to, strings);
  AppendVarint(to, coded_);
  AppendDictionary(to);
  return true;
}

bool StringEncoder::TrySorted(std::string& to, Strings strings) {
  shared_.resize(strings.size());
  numbers_.resize(strings.size());
  size_t saved = 0;
  size_t bytes = 0;
  std::string_view previous = strings[0].substr(0, 0);
  for (size_t i = 0; i < strings.size(); ++i) {
    const std::string_view text = strings[i];
    const size_t shared = std::min(SharedBytes(previous, text), kMostShared);
    // Whether a string repeats the one before cannot be predicted, so one branch tests both conditions.
    const int differs = shared < std::min(previous.size(), text.size()) ? -1 : 0;
    if (((Load<uint8_t>(text.data() + shared) - Load<uint8_t>(previous.data() + shared)) & differs) < 0)
      return false;
    shared_[i] = static_cast<int64_t>(shared);
    numbers_[i] = static_cast<int64_t>(text.size() - shared);
    saved += shared;
    bytes += text.size() - shared;
    previous = text;
  }
  if (saved <= strings.size()) return false;
  AppendForm(to, StringForm::kSorted);
  AppendIntegers(to, shared_);
  AppendIntegers(to, numbers_);
  AppendTails(to, strings, bytes, [&](size_t i) { return static_cast<size_t>(shared_[i]); });
  return true;
}

[[gnu::flatten]] bool StringEncoder::TryNumber(std::string& to, Strings strings) {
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

  const auto all_digits = [&](size_t at) { return IsAsciiDigit(least[at]) && IsAsciiDigit(most[at]); };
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

}  // namespace tenon
