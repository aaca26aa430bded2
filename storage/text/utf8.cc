#include "storage/text/utf8.h"

#include <simdjson.h>
#include <utf8proc.h>

namespace tenon {

size_t FindInvalidUtf8(std::string_view text) {
  if (simdjson::validate_utf8(text)) return std::string_view::npos;
  const auto* const bytes = reinterpret_cast<const uint8_t*>(text.data());
  int32_t code = 0;
  ptrdiff_t at = 0;
  for (ptrdiff_t size = 0; (size = utf8proc_iterate(bytes + at, std::ssize(text) - at, &code)) > 0;)
    at += size;
  return static_cast<size_t>(at);
}

}  // namespace tenon
