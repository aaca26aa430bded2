#pragma once

#include <optional>

#include "storage/text/declared_type.h"
#include "storage/text/timestamp.h"

namespace tenon {

// ParseDeclared for a type that IsTime, given text that is trimmed and not empty. It reads 2024-01-31,
// 2024/1/31, 20240131, 31 Jan 2024, January 31, 2024 and 31.01.2024; and 01/02/2024 if `order` is stated or
// only one order is possible. A time may follow, as in T09:30:00.250+05:30 or 9:30 PM; with no offset it is
// in UTC.
const char* ParseDate(Type type, std::string_view text, Spelling::DateOrder order, Value& value);

// The instant that ParseDate would read, to the nanosecond and in any year.
std::optional<Instant> ParseInstant(std::string_view text);

// ISO 8601, with a fraction of a second only if there is one. Needs kMaxIsoChars at `to`, and returns the
// end.
char* PrintDate(Value value, char* to);

}  // namespace tenon
