#pragma once

#include "storage/text/declared_type.h"

namespace tenon {

// ParseDeclared for the numeric types, given text that is trimmed and not empty. Beside plain numbers it
// reads +7, 1.5e3, 1,234.5, 1.234,5, 1 234, 1'234, 12-, (12) and the typographic minus. One comma before
// three digits, as in 1,234, may be either mark, and is refused unless `mark` is stated.
const char* ParseNumber(Type type, std::string_view text, Spelling::DecimalMark mark, Arena& arena,
                        Value& value);

}  // namespace tenon
