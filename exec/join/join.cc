#include "exec/join/join.h"

#include <array>

namespace tenon {

std::string_view Name(JoinKind kind) {
  constexpr std::array<std::string_view, 6> kNames = {"inner", "left", "right", "full", "semi", "anti"};
  return kNames.at(static_cast<size_t>(kind));
}

std::string_view Name(JoinStrategy strategy) {
  constexpr std::array<std::string_view, 5> kNames = {"auto", "merge", "replicated", "hash", "skewed"};
  return kNames.at(static_cast<size_t>(strategy));
}

}  // namespace tenon
