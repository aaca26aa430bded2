#include "planner/pig/schemas.h"

#include <algorithm>
#include <map>

#include "storage/base/words.h"

namespace tenon::pig {
namespace {

std::string DescribeFields(const Schema& fields);

std::string DescribeField(const Field& field) {
  const auto label = [](const std::string& name) { return name.empty() ? "" : name + ": "; };
  const std::string inner = DescribeFields(field.children);
  switch (field.type) {
    case Type::kTuple:
      return fmt::format("{}({})", label(field.name), inner);
    case Type::kMap:
      return fmt::format("{}map[{}]", label(field.name), inner);
    case Type::kBag:
      if (field.name.empty() && field.children.empty()) return "{}";
      return fmt::format("{}{{{}({})}}", label(field.name), label(field.tuple_name.str()), inner);
    default:
      return label(field.name) + std::string(TypeName(field.type == Type::kNull ? Type::kBytes : field.type));
  }
}

std::string DescribeFields(const Schema& fields) {
  std::string text;
  for (const Field& field : fields) text += (text.empty() ? "" : ",") + DescribeField(field);
  return text;
}

void Measure(const Schema& schema, size_t depth, size_t& fields, const Location& at) {
  if (depth > kMaxNesting) throw at.Fail("fields are nested deeper than the limit of {}", kMaxNesting);
  for (const Field& field : schema) {
    if (++fields > kMaxFields)
      throw at.Fail("this has more fields than the limit of {}", FormatCount(kMaxFields));
    Measure(field.children, depth + 1, fields, at);
  }
}

std::string_view LastPart(std::string_view name) { return name.substr(name.rfind(':') + 1); }

}  // namespace

bool AnswersTo(std::string_view name, std::string_view suffix) {
  if (!name.ends_with(suffix)) return false;
  name.remove_suffix(suffix.size());
  return name.empty() || name.ends_with("::");
}

FieldIndex::FieldIndex(const Schema& schema) {
  for (uint32_t i = 0; i < schema.size(); ++i) Add(schema[i].name, i);
}

void FieldIndex::Add(std::string_view name, uint32_t position) {
  positions_[std::string(LastPart(name))].push_back(position);
}

std::span<const uint32_t> FieldIndex::Candidates(std::string_view name) const {
  const auto found = positions_.find(LastPart(name));
  return found == positions_.end() ? std::span<const uint32_t>() : found->second;
}

std::optional<uint32_t> FindField(const Schema& schema, const Word& name, const FieldIndex* index) {
  std::vector<uint32_t> exact;
  std::vector<uint32_t> partial;
  const auto consider = [&](uint32_t i) {
    if (AnswersTo(schema[i].name, name.text)) (schema[i].name == name.text ? exact : partial).push_back(i);
  };
  if (index != nullptr) {
    std::ranges::for_each(index->Candidates(name.text), consider);
  } else {
    for (uint32_t i = 0; i < schema.size(); ++i) consider(i);
  }
  const std::vector<uint32_t>& found = exact.empty() ? partial : exact;
  if (found.empty()) return std::nullopt;
  if (found.size() == 1) return found[0];
  const bool same = schema[found[0]].name == schema[found[1]].name;
  const auto spelled = [&](uint32_t i) { return same ? fmt::format("${}", i) : Printable(schema[i].name); };
  throw name.at.Fail("'{}' could be any of {} fields", name.text, found.size())
      .Help("write {} or {}", spelled(found[0]), spelled(found[1]));
}

std::vector<std::string> FieldNames(const Schema& schema) {
  std::map<std::string_view, size_t> uses;
  for (const Field& field : schema) ++uses[LastPart(field.name)];
  std::vector<std::string> names;
  for (const Field& field : schema) {
    if (!field.name.empty())
      names.emplace_back(uses[LastPart(field.name)] == 1 ? LastPart(field.name) : field.name);
  }
  return names;
}

void AppendPrefixed(Schema& to, const Schema& fields, std::string_view prefix) {
  for (Field field : fields) {
    if (!field.name.empty() && !prefix.empty()) field.name = fmt::format("{}::{}", prefix, field.name);
    to.push_back(std::move(field));
  }
}

Field Declare(const Field& actual, const Field& declared) {
  Field result = declared.type == Type::kBytes ? actual : declared;
  result.name = declared.name.empty() ? actual.name : declared.name;
  if (declared.type != actual.type) return result;
  if (result.tuple_name.empty()) result.tuple_name = actual.tuple_name;
  if (declared.children.empty()) result.children = actual.children;
  if (declared.children.size() != actual.children.size()) return result;
  std::ranges::transform(actual.children, declared.children, result.children.begin(), Declare);
  return result;
}

size_t CheckSize(const Schema& schema, const Location& at) {
  size_t fields = 0;
  Measure(schema, 0, fields, at);
  return fields;
}

std::string DescribeSchema(const Schema& schema) { return "{" + DescribeFields(schema) + "}"; }

}  // namespace tenon::pig
