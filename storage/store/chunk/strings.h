#pragma once

// The strings of one column of one chunk, in whichever form suits them. Every form gives back the same bytes.
// string_encoder.cc draws them.

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/base/wire.h"
#include "storage/data/buffer.h"
#include "storage/data/value.h"

namespace tenon {

// Stores keep these numbers, so add new forms only at the end.
enum class StringForm : uint8_t { kPlain, kDictionary, kSorted, kNumber, kPattern, kWords };

inline constexpr size_t kMostNumberDigits = 18;
inline constexpr size_t kLongestPattern = 48;

// Not thread-safe.
class StringEncoder {
 public:
  // Appends `strings`, of which there are some, and each of which has kCopySlack readable bytes after it.
  // Returns the room that decoding them will need.
  size_t Append(std::string& to, std::span<const std::string_view> strings);

 private:
  using Strings = std::span<const std::string_view>;

  // A string of up to 16 bytes; or the first eight of a longer one, and its hash.
  struct Slot {
    uint64_t low = 0;
    uint64_t high = 0;
    uint32_t length = 0;
    uint32_t entry = 0;  // from 1
  };

  // Each appends nothing and returns false unless its form fits.
  bool TryDictionary(std::string& to, Strings strings, size_t most_entries);
  bool TrySorted(std::string& to, Strings strings);
  bool TryNumber(std::string& to, Strings strings);
  bool TryPattern(std::string& to, Strings strings);
  bool TryWords(std::string& to, Strings strings, size_t bytes);

  bool RepeatsSoon(Strings strings);
  void StartDictionary(size_t most_entries);
  template <typename StringAt>
  bool AddToDictionary(size_t count, StringAt string_at);
  void AppendDictionary(std::string& to);
  size_t AppendLengths(std::string& to, Strings strings);
  void AppendPlain(std::string& to, Strings strings);

  std::vector<int64_t> numbers_;
  std::vector<int64_t> shared_;
  std::vector<int64_t> codes_;  // The first `coded_` are the dictionary's.
  size_t coded_ = 0;
  std::vector<std::string_view> entries_;
  std::vector<Slot> slots_;
  size_t most_entries_ = 0;
  Buffer joined_;
  std::vector<uint32_t> spaces_;
};

// Every byte of some decoded strings is in one of these, which are often far shorter than the strings.
struct Alphabet {
  std::string_view stored;
  std::string_view implied;

  bool Has(char byte) const {
    return stored.find(byte) != std::string_view::npos || implied.find(byte) != std::string_view::npos;
  }
};

// Not thread-safe.
class StringDecoder {
 public:
  // Fills `cells` with values of `type` that view the reader's bytes or `room`, whose size is what Append
  // returned. Both must be followed by kCopySlack spare bytes. Throws Malformed.
  Alphabet Take(WireReader& reader, Type type, std::span<char> room, std::span<Value> cells);

 private:
  // A word with its space, which one move copies.
  struct ShortWord {
    static constexpr size_t kBytes = 31;

    std::array<char, kBytes> bytes;
    uint8_t size;
  };

  std::string_view TakePlain(WireReader& reader, Type type, std::span<Value> cells);
  std::string_view TakeDictionary(WireReader& reader, Type type, std::span<Value> cells);
  std::string_view TakeSorted(WireReader& reader, Type type, std::span<char> room, std::span<Value> cells);
  void TakeNumber(WireReader& reader, Type type, std::span<char> room, std::span<Value> cells);
  std::string_view TakePattern(WireReader& reader, Type type, std::span<char> room, std::span<Value> cells);
  std::string_view TakeWords(WireReader& reader, Type type, std::span<char> room, std::span<Value> cells);
  char* JoinWords(std::span<const int64_t> codes, std::span<char> room) const;
  char* JoinShortWords(std::span<const int64_t> codes, std::span<char> room);

  std::vector<int64_t> numbers_;
  std::vector<int64_t> shared_;
  std::vector<Value> entries_;
  std::vector<ShortWord> short_words_;
};

}  // namespace tenon
