#pragma once

// Streams a part of a workbook through expat. Names lose their prefixes, since writers choose those freely.

#include <cstdint>
#include <optional>
#include <string_view>

#include "storage/base/error.h"
#include "storage/formats/archive_module.h"

namespace tenon {

// `name` without its prefix.
inline std::string_view LocalName(const char* name) {
  const char* end = name;
  for (; *end != '\0'; ++end) {
    if (*end == ':') name = end + 1;
  }
  return {name, end};
}

// A start tag. It lasts as long as the call that is given it.
struct XmlTag {
  std::string_view name;
  const char* const* attributes;  // Names and values alternate, up to a null.

  // Empty if the tag lacks it.
  std::string_view operator[](std::string_view attribute) const;
};

// Its calls may throw. An Error that has no place is taken for damage, and given the workbook's name.
class XmlHandler {
 public:
  virtual ~XmlHandler() = default;

  virtual void Start(const XmlTag& tag) = 0;
  virtual void End(std::string_view /*name*/) {}

  // One text may come in several pieces.
  virtual void Text(std::string_view /*piece*/) {}

  bool has_enough = false;  // Setting it ends the parse.
};

// It holds a few MiB whatever the part is like. Throws Error for a part that is not well-formed, and for one
// with entities, nesting, tags or repeats that no spreadsheet writes.
void ParseXml(const ZipFile& workbook, const ZipMember& part, XmlHandler& handler);

// The error for a workbook that breaks the rules of its format.
Error DamagedWorkbook(const ZipFile& workbook, std::string_view cause);

// Nothing unless all of `text` is a whole number.
std::optional<uint32_t> ParseIndex(std::string_view text);

}  // namespace tenon
