#pragma once

#include <string_view>

namespace tenon {

// The position of the first byte that is not part of valid UTF-8, or npos.
size_t FindInvalidUtf8(std::string_view text);

}  // namespace tenon
