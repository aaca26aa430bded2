#include "storage/data/type.h"

#include <array>

namespace tenon {

std::string_view TypeName(Type type) {
  constexpr std::array<std::string_view, 15> kNames = {
      "null",    "bytearray", "chararray", "biginteger", "bigdecimal", "tuple", "bag",   "map",
      "boolean", "int",       "long",      "date",       "datetime",   "float", "double"};
  return kNames.at(static_cast<size_t>(type));
}

}  // namespace tenon
