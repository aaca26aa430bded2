#pragma once

#include <cstdint>

namespace tenon {

enum class Quoting : uint8_t {
  // RFC 4180. On reading, a quote inside an unquoted field is text. On writing, only values that need
  // quotes get them.
  kRfc4180,
  // Quotes are text, as in tab-separated files. Writing a delimiter or a line break is an error.
  kNone,
  // PigStorage: quotes are text, and nothing is escaped on writing.
  kRaw,
};

struct Dialect {
  char delimiter = ',';
  Quoting quoting = Quoting::kRfc4180;

  // Of pass-through text: whether every typed value in it is spelt as --types reads it. Pig has other
  // spellings for reals and times.
  bool declared = false;

  bool operator==(const Dialect&) const = default;
};

}  // namespace tenon
