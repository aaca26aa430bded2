#include <algorithm>
#include <map>
#include <span>

#include "exec/expr/cast.h"
#include "planner/logical/builders.h"
#include "planner/pig/binder.h"
#include "planner/pig/schemas.h"
#include "planner/pig/scope.h"
#include "storage/base/words.h"

namespace tenon::pig {
namespace {

// Chooses the name with fewer prefixes if both name one field, and otherwise the first.
const std::string& MergedName(const std::string& a, const std::string& b) {
  return a.empty() || (!b.empty() && AnswersTo(a, b)) ? b : a;
}

Error Clash(const Field& field, const Field& earlier, const Location& at) {
  return at.Fail("'{}' is of type {} here, but {} in an earlier input of the UNION", Printable(field.name),
                 DescribeType(field), DescribeType(earlier));
}

// Where types have nothing in common, each value keeps its own, in an untyped field. The nested values of
// typed files are refused instead, since they would lose the names of their parts.
std::optional<Schema> MergedByPosition(const std::vector<Relation>& inputs, const syntax::Union& all) {
  const auto is_typed_nest = [](const Field& field) { return field.exact && IsNested(field.type); };
  for (const Relation& input : inputs) {
    if (!input.schema || input.schema->size() != inputs[0].schema->size()) return std::nullopt;
  }
  Schema merged;
  for (size_t i = 0; i < inputs[0].schema->size(); ++i) {
    std::optional<Field> common = (*inputs[0].schema)[i];
    std::string name;
    for (size_t input = 0; input < inputs.size(); ++input) {
      const Field& field = (*inputs[input].schema)[i];
      name = MergedName(name, field.name);
      if (!common) continue;
      std::optional<Field> wider = CommonField(*common, field);
      if (!wider && is_typed_nest(*common) && is_typed_nest(field))
        throw Clash(field, *common, all.inputs[input].source.at);
      common = std::move(wider);
    }
    merged.push_back(common.value_or(Field{}));
    merged.back().name = std::move(name);
  }
  return merged;
}

// The fields that UNION ONSCHEMA gives: one for each name in any input, where prefixes on either are ignored.
class MergedByName {
 public:
  void Add(const Relation& input, const Location& at) {
    if (!input.schema ||
        std::ranges::any_of(*input.schema, [](const Field& field) { return field.name.empty(); })) {
      throw at.Fail("UNION ONSCHEMA needs a name for every field of '{}'", input.alias)
          .Help("name them with AS");
    }
    std::vector<bool> matched(input.schema->size());
    for (const auto& [merged, own] : Pairs(*input.schema, at)) {
      Field& field = schema_[merged];
      const Field& other = (*input.schema)[own];
      std::optional<Field> common = CommonField(field, other);
      if (!common) throw Clash(other, field, at);
      common->name = MergedName(field.name, other.name);
      field = *std::move(common);
      matched[own] = true;
    }
    for (size_t i = 0; i < matched.size(); ++i) {
      if (matched[i]) continue;
      index_.Add((*input.schema)[i].name, static_cast<uint32_t>(schema_.size()));
      schema_.push_back((*input.schema)[i]);
    }
    if (schema_.size() > kMaxFields) CheckSize(schema_, at);
  }

  // For each merged field that has a counterpart in `input`, its position and the counterpart's.
  std::map<uint32_t, uint32_t> Pairs(const Schema& input, const Location& at) const {
    const FieldIndex input_index(input);
    std::map<uint32_t, uint32_t> pairs;
    for (uint32_t i = 0; i < input.size(); ++i) {
      const std::span<const uint32_t> alike = input_index.Candidates(input[i].name);
      if (alike[0] != i) continue;
      for (const uint32_t merged : index_.Candidates(input[i].name)) {
        const std::string& name = schema_[merged].name;
        const auto shorter =
            std::ranges::find_if(alike, [&](uint32_t own) { return AnswersTo(name, input[own].name); });
        if (const auto found = FindField(input, {name, at}, &input_index)) {
          pairs[merged] = *found;
        } else if (shorter != alike.end()) {
          pairs[merged] = *shorter;
        }
      }
    }
    return pairs;
  }

  const Schema& schema() const { return schema_; }

 private:
  Schema schema_;
  FieldIndex index_{Schema()};
};

ExprPtr Widened(const ExprPtr& value, const Field& field) {
  return (field.type == Type::kBytes ? value : Cast(value, field))->WithField(field);
}

// Rows that have some of the result's fields: each by its position in the result, as an expression on `node`.
struct Branch {
  plan::NodePtr node;
  std::map<uint32_t, ExprPtr> fields;
};

// The union of `branches`, with a null wherever one lacks a field that another has.
//
// If N inputs each had a field of their own, padding them all to the full width would take N * N expressions.
// Many such inputs are united in groups instead, each padded only to the fields of its group.
Branch United(std::span<const Branch> branches, const Schema& schema) {
  constexpr size_t kGroups = 8;
  Branch result;
  size_t own_fields = 0;
  for (const Branch& branch : branches) {
    for (const auto& field : branch.fields) result.fields.try_emplace(field.first);
    own_fields += branch.fields.size();
  }
  std::vector<Branch> groups;
  if (branches.size() * result.fields.size() > kGroups * own_fields) {
    const size_t size = (branches.size() + kGroups - 1) / kGroups;
    for (size_t first = 0; first < branches.size(); first += size)
      groups.push_back(United(branches.subspan(first, std::min(size, branches.size() - first)), schema));
    branches = groups;
  }
  std::vector<plan::NodePtr> nodes;
  for (const Branch& branch : branches) {
    Exprs columns;
    for (const auto& field : result.fields) {
      const auto own = branch.fields.find(field.first);
      columns.push_back(own != branch.fields.end() ? own->second : Expr::Constant({}, schema[field.first]));
    }
    nodes.push_back(plan::Project(branch.node, std::move(columns)));
  }
  result.node = plan::Union(std::move(nodes));
  uint32_t column = 0;
  for (auto& [position, value] : result.fields) value = Expr::Column(column++, schema[position]);
  return result;
}

}  // namespace

Relation Binder::Apply(const syntax::Union& all) {
  const std::vector<Relation> inputs = BindAll(all.inputs);
  MergedByName by_name;
  for (size_t i = 0; all.on_schema && i < inputs.size(); ++i) by_name.Add(inputs[i], all.inputs[i].source.at);
  std::optional<Schema> schema = all.on_schema ? by_name.schema() : MergedByPosition(inputs, all);

  std::vector<Branch> branches;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Row row(inputs[i]);
    std::map<uint32_t, ExprPtr> fields;
    if (all.on_schema) {
      for (const auto& [merged, own] : by_name.Pairs(*row.schema(), all.inputs[i].source.at))
        fields[merged] = Widened(row.At(own), (*schema)[merged]);
    } else if (schema) {
      for (uint32_t own = 0; own < schema->size(); ++own) fields[own] = Widened(row.At(own), (*schema)[own]);
    } else {
      fields[0] = row.schema() ? Spliced(row.All()) : row.All()[0].value;
    }
    branches.push_back({inputs[i].node, std::move(fields)});
  }
  plan::NodePtr node = United(branches, schema.value_or(Schema{{.type = Type::kTuple}})).node;
  return {std::move(node), std::move(schema)};
}

}  // namespace tenon::pig
