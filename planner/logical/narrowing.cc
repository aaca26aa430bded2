#include "planner/logical/narrowing.h"

#include "storage/base/words.h"

namespace tenon::plan {

Narrowed NarrowWithKey(const NodePtr& node, Needs needs, KeySpec& key) {
  for (const KeyPart& part : key) needs.columns[part.column].value = true;
  Narrowed narrowed = node->Narrow(needs);
  for (KeyPart& part : key) part.column = narrowed.slots[part.column].value;
  return narrowed;
}

std::vector<uint32_t> NeededColumns(const Needs& needs) {
  std::vector<uint32_t> columns;
  for (uint32_t i = 0; i < needs.columns.size(); ++i) {
    if (needs.columns[i].any()) columns.push_back(i);
  }
  return columns;
}

std::vector<Slot> SlotsOfNeeded(const Needs& needs) {
  std::vector<Slot> slots(needs.columns.size());
  uint32_t next = 0;
  for (const uint32_t column : NeededColumns(needs)) {
    slots[column] = {next, next};
    ++next;
  }
  return slots;
}

std::string ListOf(std::span<const std::string> items) {
  constexpr size_t kShownCharacters = 200;
  std::string list;
  for (const std::string& item : items) list += (list.empty() ? "" : ", ") + item;
  return Printable(list, kShownCharacters);
}

std::string ListColumns(const Schema& schema, std::span<const uint32_t> columns) {
  std::vector<std::string> names;
  for (const uint32_t column : columns)
    names.push_back(schema[column].name.empty() ? "$" + std::to_string(column) : schema[column].name);
  return ListOf(names);
}

}  // namespace tenon::plan
