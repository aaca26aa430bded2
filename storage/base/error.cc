#include "storage/base/error.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

namespace tenon {

Error Error::At(std::string where, std::string_view excerpt) && {
  where_ = std::move(where);
  excerpt_.clear();
  while (!excerpt.empty()) {
    const size_t end = std::min(excerpt.find('\n'), excerpt.size());
    excerpt_ += fmt::format("    {}\n", excerpt.substr(0, end));
    excerpt.remove_prefix(std::min(end + 1, excerpt.size()));
  }
  return std::move(*this);
}

Error Error::With(std::string_view label, std::string_view text) && {
  remarks_ += fmt::format("  {}: {}\n", label, text);
  return std::move(*this);
}

std::string Error::Report() const {
  return fmt::format("{}: error: {}\n{}{}", where_.empty() ? "tenon" : where_, message_, excerpt_, remarks_);
}

Error SystemError(std::string_view action, std::string_view path) {
  return Error("cannot {} '{}': {}", action, path, std::generic_category().message(errno));
}

void CheckFailed(const char* condition, const char* file, int line) {
  fmt::print(stderr, "tenon: internal error at {}:{}: {}\n", file, line, condition);
  std::abort();
}

}  // namespace tenon
