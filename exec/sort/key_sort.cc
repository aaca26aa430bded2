// A sort of abbreviated keys.
//
// Most bits of a key say nothing: they are the same in all keys, as are half the bits of a digit. So each
// entry becomes one word: as many of the bits that do vary as fit above its tag. Such words are sorted
// several times as fast as keys.
//
//   key "12" is 0011 0001  0011 0010      Of these keys only the lowest two bits of each byte vary,
//   key "31" is 0011 0011  0011 0001      so they become 01 10 and 11 01.
//
// Usually all the varying bits fit, and that is the whole sort. If not, each group of words with equal bits
// is sorted again, through windows that start where its keys first differ.

#include "exec/sort/key_sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "exec/sort/word_sort.h"
#include "storage/base/cpu.h"
#include "storage/base/error.h"
#include "storage/base/shared_bytes.h"

namespace tenon {
namespace {

constexpr size_t kInsertionRows = 20;

// The bits in which some entries differ.
struct Variety {
  KeyWindow window;
  uint64_t tags;  // These are the bits that any tag has.
  bool keys_go_on;
};

Variety VarietyOf(std::span<const SortEntry> entries) {
  const KeyWindow first = entries[0].window;
  Variety variety{};
  for (const SortEntry& entry : entries) {
    variety.window.high |= entry.window.high ^ first.high;
    variety.window.low |= entry.window.low ^ first.low;
    variety.tags |= entry.tag;
  }
  variety.keys_go_on = first.goes_on() || variety.window.goes_on();
  return variety;
}

// Which bits of a window go where in a word.
class Abbreviation {
 public:
  Abbreviation(KeyWindow varying, int tag_bits) {
    int room = 64 - tag_bits;
    for (size_t half = 0; uint64_t bits : {varying.high, varying.low}) {
      while (bits != 0 && room > 0) {
        const int width = std::min(std::countl_one(bits << std::countl_zero(bits)), room);
        const int from = static_cast<int>(std::bit_width(bits)) - width;
        const uint64_t ones = UINT64_MAX >> (64 - width);
        room -= width;
        fields_[count_++] = {half, ones, static_cast<uint8_t>(from), static_cast<uint8_t>(tag_bits + room)};
        bits &= ~(ones << from);
      }
      whole_ &= bits == 0;
      ++half;
    }
  }

  // Whether it leaves out no bit that varies.
  bool whole() const { return whole_; }

  TENON_VECTORIZED void Apply(std::span<const SortEntry> entries, uint64_t* words) const noexcept {
    constexpr size_t kAtOnce = 128;
    std::array<std::array<uint64_t, kAtOnce>, 2> halves;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    for (size_t first = 0; first < entries.size(); first += kAtOnce, words += kAtOnce) {
      const size_t count = std::min(kAtOnce, entries.size() - first);
      for (size_t i = 0; i < count; ++i) {
        halves[0][i] = entries[first + i].window.high;
        halves[1][i] = entries[first + i].window.low;
        words[i] = entries[first + i].tag;
      }
      for (const auto [half, ones, from, to] : std::span(fields_).first(count_)) {
        for (size_t i = 0; i < count; ++i) words[i] |= (halves[half][i] >> from & ones) << to;
      }
    }
  }

 private:
  struct BitField {
    size_t half;
    uint64_t ones;
    uint8_t from;
    uint8_t to;
  };

  std::array<BitField, 64> fields_;
  size_t count_ = 0;
  bool whole_ = true;
};

class KeySorter {
 public:
  KeySorter(SortEntry* entries, uint64_t* tags, FunctionRef<std::string_view(uint64_t)> key_of)
      : entries_(entries), tags_(tags), key_of_(key_of) {}

  // The latest ties are taken first, while their records are in the cache.
  void Sort(uint32_t count) {
    Sort({0, count, 0});
    for (std::vector<Group> ties; !unsettled_.empty(); ties.clear()) {
      TakeTies(ties);
      for (const Group& group : ties) LoadKeys(group);
      for (Group& group : ties) {
        MoveWindows(group);
        Sort(group);
      }
    }
  }

 private:
  // Entries whose keys agree in their first `depth` bytes, where their windows start.
  struct Group {
    uint32_t first;
    uint32_t count;
    size_t depth;
  };

  // Sorted words that may have ties, and so are not yet cut down to their tags.
  struct Unsettled {
    Group words;
    int tag_bits;
  };

  // Until MoveWindows, each entry has a view of its key in the place of its window.
  void LoadKeys(const Group& group) {
    for (size_t i = group.first; i < group.first + group.count; ++i) {
      const std::string_view key = key_of_(tags_[i]);
      __builtin_prefetch(key.data() + group.depth);
      __builtin_prefetch(key.data() + group.depth + 2 * KeyWindow::kBytes);
      entries_[i] = {std::bit_cast<KeyWindow>(key), tags_[i]};
    }
  }

  void MoveWindows(Group& group) {
    const std::span entries(entries_ + group.first, group.count);
    const auto rest_of = [&](const SortEntry& entry) {
      return std::bit_cast<std::string_view>(entry.window).substr(group.depth);
    };
    std::string_view shared = rest_of(entries[0]);
    for (const SortEntry& entry : entries.subspan(1))
      shared = shared.substr(0, SharedBytes(shared, rest_of(entry)));
    group.depth += shared.size();
    for (SortEntry& entry : entries) entry.window = KeyWindow::Of(rest_of(entry));
  }

  void Sort(const Group& group) {
    const std::span entries(entries_ + group.first, group.count);
    const std::span words(tags_ + group.first, group.count);
    if (group.count <= kInsertionRows) {
      SortFew(entries, group.depth);
      std::ranges::transform(entries, words.begin(), &SortEntry::tag);
      return;
    }
    const Variety variety = VarietyOf(entries);
    const auto tag_bits = static_cast<int>(std::bit_width(variety.tags));
    TENON_CHECK(tag_bits <= SortEntry::kMostTagBits);
    const Abbreviation abbreviation(variety.window, tag_bits);
    abbreviation.Apply(entries, words.data());
    SortWords(words, reinterpret_cast<uint64_t*>(entries.data()));
    if (abbreviation.whole() && !variety.keys_go_on) {
      KeepTags(words, tag_bits);
    } else {
      unsettled_.push_back({group, tag_bits});
    }
  }

  static void KeepTags(std::span<uint64_t> words, int tag_bits) {
    for (uint64_t& word : words) word &= (uint64_t{1} << tag_bits) - 1;
  }

  // Takes several small groups at a time, so that the waits for their records overlap.
  void TakeTies(std::vector<Group>& ties) {
    constexpr size_t kEnoughEntries = 128;
    Group& words = unsettled_.back().words;
    const int tag_bits = unsettled_.back().tag_bits;
    const auto tied = [=](uint64_t a, uint64_t b) { return (a ^ b) >> tag_bits == 0; };
    uint64_t* const begin = tags_ + words.first;
    uint64_t* const end = begin + words.count;
    uint64_t* at = begin;
    for (size_t entries = 0; entries < kEnoughEntries && (at = std::adjacent_find(at, end, tied)) != end;) {
      const uint64_t* const first = at;
      at = std::find_if_not(at + 2, end, [&](uint64_t word) { return tied(word, *first); });
      ties.push_back({static_cast<uint32_t>(first - tags_), static_cast<uint32_t>(at - first), words.depth});
      entries += ties.back().count;
    }
    KeepTags({begin, at}, tag_bits);
    words = {static_cast<uint32_t>(at - tags_), static_cast<uint32_t>(end - at), words.depth};
    if (at == end) unsettled_.pop_back();
  }

  void SortFew(std::span<SortEntry> entries, size_t depth) const {
    SortByInsertion(entries, [&](const SortEntry& a, const SortEntry& b) {
      if (a.window != b.window) return a.window < b.window;
      const int order =
          a.window.goes_on() ? key_of_(a.tag).substr(depth).compare(key_of_(b.tag).substr(depth)) : 0;
      return order != 0 ? order < 0 : a.tag < b.tag;
    });
  }

  SortEntry* entries_;
  uint64_t* tags_;
  FunctionRef<std::string_view(uint64_t)> key_of_;
  std::vector<Unsettled> unsettled_;
};

}  // namespace

void SortByKey(std::span<SortEntry> entries, uint64_t* tags, FunctionRef<std::string_view(uint64_t)> key_of) {
  KeySorter(entries.data(), tags, key_of).Sort(static_cast<uint32_t>(entries.size()));
}

}  // namespace tenon
