#include "cli/store_operands.h"

#include <algorithm>

#include "storage/base/error.h"
#include "storage/store/relation.h"

namespace tenon::cli {

RelationStore OpenStore(const Invocation& call) {
  return RelationStore(call.store(), [](std::string_view line) { fmt::print(stderr, "{}\n", line); });
}

std::string RelationName(std::string_view operand) {
  return std::string(operand.substr(operand.starts_with('@') ? 1 : 0));
}

std::vector<std::string> NamedOrAll(const Invocation& call, const RelationStore& store) {
  std::vector<std::string> names;
  if (call.operands().empty()) {
    for (const Relation& relation : store.List()) names.push_back(relation.name);
  }
  for (const std::string& operand : call.operands()) {
    std::string name = store.Get(RelationName(operand)).name;
    if (std::ranges::count(names, name) == 0) names.push_back(std::move(name));
  }
  return names;
}

}  // namespace tenon::cli
