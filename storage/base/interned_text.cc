#include "storage/base/interned_text.h"

#include <mutex>
#include <set>

namespace tenon {

InternedText::InternedText(std::string_view text) {
  if (text.empty()) return;
  static std::mutex mutex;
  static std::set<std::string> all;
  const std::scoped_lock lock(mutex);
  text_ = &*all.emplace(text).first;
}

const std::string& InternedText::str() const {
  static const std::string kEmpty;
  return empty() ? kEmpty : *text_;
}

}  // namespace tenon
