#pragma once

#include <string>
#include <utility>
#include <vector>

namespace tenon::pig {

// Text that knows which of its parts are foreign: not written by the script's author, but given as a
// parameter or printed by a command.
struct MarkedText {
  static MarkedText Of(std::string text, bool is_foreign);

  // Appends a range of `other`, with its marks.
  void Append(const MarkedText& other, size_t begin = 0, size_t end = std::string::npos);

  bool HasForeign(size_t begin = 0, size_t end = std::string::npos) const;

  // The end of the foreign part that holds the byte at `at`; `at` itself if that byte is the author's.
  size_t EndOfForeign(size_t at) const;

  std::string text;
  std::vector<std::pair<size_t, size_t>> foreign = {};  // beginnings and ends, in order
};

}  // namespace tenon::pig
