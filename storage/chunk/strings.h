#pragma once

// The strings of one column of one chunk, in whichever form suits them. Every form gives back the same bytes.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/chunk/wire.h"
#include "storage/data/value.h"

namespace tenon {

// The numbers are stored: add to the end only.
enum class StringForm : uint8_t { kPlain, kDictionary, kSorted, kNumber, kPattern };

// Not thread-safe.
class StringEncoder {
 public:
  // Appends `strings`, of which there are 1 to 65,535, and each of which has kCopySlack readable bytes after
  // it. Returns the room that decoding them will need.
  size_t Append(std::string& to, std::span<const std::string_view> strings);

 private:
  using Strings = std::span<const std::string_view>;

  // Each appends nothing and returns false unless its form fits.
  bool TryDictionary(std::string& to, Strings strings, size_t most_entries);
  bool TrySorted(std::string& to, Strings strings);
  bool TryNumber(std::string& to, Strings strings);
  bool TryPattern(std::string& to, Strings strings);

  void AppendPlain(std::string& to, Strings strings);

  std::vector<int64_t> numbers_;
  std::vector<int64_t> codes_;
  std::vector<std::string_view> entries_;
  std::vector<uint16_t> slots_;
};

// Not thread-safe.
class StringDecoder {
 public:
  // Fills `cells` with values of `type` that view the reader's bytes or `room`, whose size is what Append
  // returned. Both must be followed by kCopySlack spare bytes. Throws Malformed.
  void Take(WireReader& reader, Type type, std::span<char> room, std::span<Value> cells);

 private:
  void TakePlain(WireReader& reader, Type type, std::span<Value> cells);
  void TakeDictionary(WireReader& reader, Type type, std::span<Value> cells);
  void TakeSorted(WireReader& reader, Type type, std::span<char> room, std::span<Value> cells);
  void TakeNumber(WireReader& reader, Type type, std::span<char> room, std::span<Value> cells);
  void TakePattern(WireReader& reader, Type type, std::span<char> room, std::span<Value> cells);

  std::vector<int64_t> numbers_;
  std::vector<int64_t> shared_;
  std::vector<Value> entries_;
};

}  // namespace tenon
