#include "planner/pig/marked_text.h"

#include <algorithm>

namespace tenon::pig {
namespace {

auto FirstPartEndingAfter(const MarkedText& marked, size_t at) {
  return std::ranges::upper_bound(marked.foreign, at, {}, &std::pair<size_t, size_t>::second);
}

}  // namespace

MarkedText MarkedText::Of(std::string text, bool is_foreign) {
  MarkedText marked{std::move(text)};
  if (is_foreign && !marked.text.empty()) marked.foreign.emplace_back(0, marked.text.size());
  return marked;
}

void MarkedText::Append(const MarkedText& other, size_t begin, size_t end) {
  end = std::min(end, other.text.size());
  if (begin >= end) return;
  for (auto part = FirstPartEndingAfter(other, begin); part != other.foreign.end() && part->first < end;
       ++part) {
    const size_t from = text.size() + std::max(part->first, begin) - begin;
    if (foreign.empty() || foreign.back().second != from) foreign.emplace_back(from, from);
    foreign.back().second = text.size() + std::min(part->second, end) - begin;
  }
  text.append(other.text, begin, end - begin);
}

bool MarkedText::HasForeign(size_t begin, size_t end) const {
  const auto part = FirstPartEndingAfter(*this, begin);
  return part != foreign.end() && part->first < end;
}

size_t MarkedText::EndOfForeign(size_t at) const {
  const auto part = FirstPartEndingAfter(*this, at);
  return part != foreign.end() && part->first <= at ? part->second : at;
}

}  // namespace tenon::pig
