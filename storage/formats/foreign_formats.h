#pragma once

// Well-known formats that tenon does not have, so that it can refuse them by name.

#include <string>
#include <string_view>

namespace tenon {

// This many of a file's first bytes tell its format.
inline constexpr size_t kSignatureRoom = 32;

// Throws an Error that says what to do, if `start`, the first bytes of `path`, are those of such a format.
void RefuseForeignFormat(const std::string& path, std::string_view start);

// Whether `extension`, in lower case and with its dot, promises a format that is not delimited text.
bool IsForeignExtension(std::string_view extension);

}  // namespace tenon
