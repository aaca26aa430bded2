#include "planner/command/keyed_inputs.h"

#include <algorithm>

#include "exec/expr/cast.h"
#include "exec/functions/text_values.h"
#include "planner/logical/builders.h"
#include "planner/optimizer/catalog.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/text/column_names.h"

namespace tenon::plan {
namespace {

std::vector<std::vector<uint32_t>> ResolveKeys(const std::vector<CommandInput>& inputs) {
  std::vector<std::vector<uint32_t>> keys;
  for (const CommandInput& input : inputs) {
    if (input.key.size() != inputs[0].key.size()) {
      throw Error("the key has {} in '{}', but {} in '{}'", FormatCount(inputs[0].key.size(), "column"),
                  Printable(inputs[0].name()), input.key.size(), Printable(input.name()))
          .Help("give --left-on and --right-on the same number of columns");
    }
    keys.push_back(ResolveColumns(input.schema(), input.key, input.name()));
  }
  return keys;
}

// A float and a double encode alike, but 0.1 is not the same value in both.
bool MatchAsTheyAre(Type a, Type b) {
  if (IsNested(a) || IsNested(b)) return false;
  return HoldsReal(a) ? a == b : SameEncoding({{.type = a}}, {{.type = b}});
}

}  // namespace

bool MatchesByValue(const Field& typed, const Field& other) {
  const Type type = typed.type;
  if (!typed.exact && !IsTimestamp(type)) return false;
  if (IsString(other.type))
    return HoldsReal(type) || type == Type::kBigDecimal || (IsTime(type) && type != Type::kDate);
  return (IsNumber(type) && IsNumber(other.type)) || (IsTime(type) && IsTime(other.type));
}

NodePtr CommandInput::Rows() const { return Scan(ref, table->schema()); }

KeyPlan::KeyPlan(const std::vector<CommandInput>& inputs, const Matching& matching)
    : columns_(ResolveKeys(inputs)), nulls_(matching.nulls) {
  std::vector<const Schema*> schemas;
  for (const CommandInput& input : inputs) schemas.push_back(&input.schema());
  PlanParts(schemas, matching);
}

KeyPlan::KeyPlan(const std::vector<TablePtr>& tables, std::vector<std::vector<uint32_t>> columns,
                 const Matching& matching)
    : columns_(std::move(columns)), nulls_(matching.nulls) {
  std::vector<const Schema*> schemas;
  for (const TablePtr& table : tables) schemas.push_back(&table->schema());
  PlanParts(schemas, matching);
}

void KeyPlan::PlanParts(const std::vector<const Schema*>& schemas, const Matching& matching) {
  for (uint32_t part = 0; part < columns_[0].size(); ++part) {
    std::vector<Type> types;
    for (size_t i = 0; i < schemas.size(); ++i) types.push_back((*schemas[i])[columns_[i][part]].type);
    const bool alike = std::ranges::all_of(types, [&](Type type) { return MatchAsTheyAre(type, types[0]); });
    const bool text = std::ranges::any_of(types, IsString);

    KeyNormalization normalization = text ? matching.normalization : KeyNormalization{};
    normalization.numeric |= !alike && std::ranges::all_of(types, IsNumber);
    bool instants = false;
    bool by_value = false;
    for (size_t i = 0; !alike && i < schemas.size(); ++i) {
      for (size_t j = 0; j < schemas.size(); ++j) {
        if (i != j && MatchesByValue((*schemas[i])[columns_[i][part]], (*schemas[j])[columns_[j][part]]))
          (IsTime(types[i]) ? instants : by_value) = true;
      }
    }
    normalization.numeric |= by_value;
    instants_.push_back(instants);
    // Among texts alone, 12E34 is more likely a code. But a float or a double is itself written in that way.
    exponents_.push_back(by_value || (normalization.numeric && std::ranges::any_of(types, HoldsReal)));
    normalized_.push_back(!alike || normalization.any() || (text && !nulls_.empty()));
    form_.spec.push_back({part, normalized_.back() ? Type::kBytes : types[0]});
    form_.normalizations.push_back(normalization);
  }
}

Keyed KeyPlan::Apply(NodePtr rows, const std::vector<uint32_t>& columns) const {
  Exprs exprs = ColumnsOf(rows->schema());
  std::vector<uint32_t> key = columns;
  for (size_t part = 0; part < parts(); ++part) {
    ExprPtr value = exprs[columns[part]];
    if (IsNested(value->type())) value = AsText(value);
    if (exponents_[part] && IsString(value->type())) value = WithoutExponent(value);
    if (instants_[part]) value = AsInstantText(value);
    const KeyNormalization normalization = form_.normalizations[part];
    const bool plain_text =
        value->column() && IsString(value->type()) && !normalization.any() && nulls_.empty();
    if (!normalized_[part] || plain_text) continue;
    key[part] = static_cast<uint32_t>(exprs.size());
    exprs.push_back(NormalizedKey(value, normalization, nulls_));
  }
  if (key != columns) rows = Project(std::move(rows), std::move(exprs));
  return {std::move(rows), std::move(key)};
}

Keyed KeyPlan::ApplyWithinLimit(const CommandInput& input, const std::vector<uint32_t>& columns) const {
  NodePtr rows = input.Rows();
  if (StoredOn(*input.table, columns) == nullptr)
    rows = Filter(rows, KeyFits(ColumnsOf(rows->schema(), columns), input.table->name()));
  return Apply(std::move(rows), columns);
}

}  // namespace tenon::plan
