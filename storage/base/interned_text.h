#pragma once

#include <string>
#include <string_view>

namespace tenon {

// Text that takes one word, for members of much-copied structs that are seldom set and have few values. Each
// distinct value is kept once, until the process ends. Thread-safe.
class InternedText {
 public:
  InternedText() = default;
  // NOLINTBEGIN(google-explicit-constructor): it stands in for a string
  InternedText(std::string_view text);
  InternedText(const std::string& text) : InternedText(std::string_view(text)) {}
  InternedText(const char* text) : InternedText(std::string_view(text)) {}
  // NOLINTEND(google-explicit-constructor)

  const std::string& str() const;
  bool empty() const { return text_ == nullptr; }
  bool operator==(const InternedText&) const = default;

 private:
  const std::string* text_ = nullptr;
};

}  // namespace tenon
