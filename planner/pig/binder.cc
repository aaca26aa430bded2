#include "planner/pig/binder.h"

#include <algorithm>

#include "exec/expr/operators.h"
#include "exec/expr/scalar.h"
#include "exec/functions/bloom_functions.h"
#include "exec/functions/functions.h"
#include "planner/logical/builders.h"
#include "planner/pig/schemas.h"
#include "planner/pig/scope.h"
#include "storage/base/words.h"

namespace tenon::pig {
namespace {

struct Sortable {
  Keyed keyed;
  KeySpec key;
};

Sortable PrepareSort(const Scope& scope, const Relation& relation, const std::vector<SortKey>& keys) {
  Exprs values;
  std::vector<bool> descending;
  for (const SortKey& key : keys) {
    for (const Part& part : scope.Expand(key.column)) {
      values.push_back(part.value);
      descending.push_back(key.descending);
    }
  }
  Keyed keyed(relation, values);
  KeySpec key = KeyOn(keyed.node->schema(), keyed.key);
  for (size_t i = 0; i < key.size(); ++i) key[i].descending = descending[i];
  return {std::move(keyed), std::move(key)};
}

// A condition in Python is taken to give the same answer twice, as it is in Pig.
bool IsRandom(const ExprPtr& expr) {
  if (expr->deterministic()) return false;
  return (!expr->function()->deterministic && !IsPythonCall(*expr)) ||
         std::ranges::any_of(expr->arguments(), IsRandom) ||
         std::ranges::any_of(expr->spec().captured, IsRandom);
}

}  // namespace

Keyed::Keyed(const Relation& relation, const Exprs& keys)
    : node(relation.node), own(FirstColumns(node->schema().size())) {
  Exprs columns = plan::ColumnsOf(relation.schema.value_or(node->schema()));
  for (const ExprPtr& value : keys) {
    const bool bare = value->column() && value->type() == node->schema()[*value->column()].type;
    key.push_back(bare ? *value->column() : columns.size());
    if (!bare)
      columns.push_back(value->field().name.empty() ? Renamed(value, Printable(value->Describe())) : value);
  }
  if (columns.size() > own.size()) node = plan::Project(node, std::move(columns));
}

Relation Tupled(Relation relation) {
  if (relation.delimiter) relation.node = plan::Project(relation.node, {Row(relation).All()[0].value});
  relation.delimiter.reset();
  return relation;
}

Relation Conformed(const Relation& relation, const Schema& fields) {
  plan::NodePtr input = relation.node;
  if (!relation.schema) {
    const Field tuple{.type = Type::kTuple, .children = Schema(fields.size())};
    input = plan::Flatten(plan::Project(input, {Row(relation).All()[0].value->WithField(tuple)}), {0});
  }
  Exprs columns;
  for (const Field& field : fields) {
    if (columns.size() >= input->schema().size()) {
      columns.push_back(Expr::Constant({}, field));
      continue;
    }
    // It takes the name first, so that a failed cast is counted under it.
    const ExprPtr column = Renamed(Expr::Column(input->schema(), columns.size()), field.name);
    const Field declared = Declare(column->field(), field);
    columns.push_back(Cast(column, declared)->WithField(declared));
  }
  return Computed(input, columns);
}

Relation Computed(const plan::NodePtr& input, const Exprs& values) {
  const plan::NodePtr node = plan::Project(input, values);
  return {node, node->schema()};
}

void Definitions::Count(size_t more_parts, const Location& at) {
  constexpr size_t kBytesPerPart = 2048;  // several times the real cost, so most memory is left for rows
  if ((parts += more_parts) <= memory_bytes / kBytesPerPart) return;
  throw at
      .Fail("the script has more tokens and fields than the limit of {} for {} of memory",
            FormatCount(memory_bytes / kBytesPerPart), FormatBytes(memory_bytes))
      .Help("raise --memory, or split the script");
}

FunctionSpec Definitions::Resolve(const FunctionSpec& call) const {
  const auto found = functions.find(call.name.text);
  if (found == functions.end()) return call;
  return {Word{found->second.name.text, call.name.at},
          call.arguments.empty() ? found->second.arguments : call.arguments};
}

Relation Binder::Find(const Word& alias) {
  if (alias.text == "@" && !definitions_.has_last) throw alias.at.Fail("no relation has been defined yet");
  if (alias.text != "@" && !Defines(alias.text)) {
    std::vector<std::string> aliases;
    for (const auto& entry : definitions_.relations) aliases.push_back(entry.first);
    throw Suggest(alias.at.Fail("there is no relation '{}'", Printable(alias.text)), alias.text, aliases);
  }
  const Relation& relation = alias.text == "@" ? definitions_.last : definitions_.relations.at(alias.text);
  if (relation.node == nullptr) throw Undecided();
  NoteUse(relation);
  return relation;
}

ExprPtr Binder::CallIfPython(const Word& name, const std::vector<RowPart>& arguments) const {
  return definitions_.registered.CallIfPython(definitions_.Resolve({name, {}}).name, arguments, code_);
}

FunctionSpec Binder::Function(const Word& name) const {
  FunctionSpec function = definitions_.Resolve({name, {}});
  definitions_.registered.CheckFunction(function.name);
  if (IsBloom(function.name.text) && !function.arguments.empty())
    function.arguments[0] = code_.locate({function.arguments[0], name.at});
  return function;
}

void Binder::NoteUse(const Relation& relation) {
  chain_ = std::max(chain_, relation.chain);
  origins_.insert(relation.origins.begin(), relation.origins.end());
}

ExprPtr Binder::Scalar(const Relation& relation, uint32_t column, const std::string& name,
                       const Location& at) {
  std::vector<plan::NodePtr>& known = definitions_.scalars;
  const auto number = static_cast<uint32_t>(std::ranges::find(known, relation.node) - known.begin());
  if (number == known.size()) known.push_back(relation.node);
  scalars_.try_emplace(number, ScalarSource{number, name, ScriptLocation{at.Where(), at.Excerpt()}});
  const Field& field = relation.node->schema()[column];
  return ScalarValue({number, column},
                     field.name.empty() ? fmt::format("{}.${}", name, column) : name + "." + field.name,
                     field);
}

// Records in `relation` the LOADs and scalars that the statement has used, and checks the limits on its size.
Relation Binder::Derived(Relation relation, const Location& at) {
  if (chain_ >= kMaxChain) {
    throw at.Fail("more operators feed one another here than the limit of {}", kMaxChain)
        .Help("STORE a relation on the way, and LOAD it again");
  }
  definitions_.Count(CheckSize(relation.schema.value_or(relation.node->schema()), at), at);
  for (const auto& [number, source] : scalars_)
    relation.node = plan::WithScalar(relation.node, definitions_.scalars[number], source);
  relation.chain = chain_ + 1;
  relation.origins.assign(origins_.begin(), origins_.end());
  return relation;
}

void Binder::Define(const std::string& alias, Relation relation) {
  relation.alias = alias;
  if (!alias.empty()) definitions_.relations[alias] = relation;
  definitions_.last = std::move(relation);
  definitions_.has_last = true;
}

Relation Binder::Bind(const Input& input) {
  return input.operation ? Bind(*input.operation) : Find({input.source.text, input.source.at});
}

std::vector<Relation> Binder::BindAll(const std::vector<Input>& inputs) {
  std::vector<Relation> relations;
  for (const Input& input : inputs) relations.push_back(Bind(input));
  return relations;
}

Relation Binder::Bind(const Operation& operation) {
  const size_t beside = std::exchange(chain_, 0);
  const auto apply = [&](const auto& body) { return Apply(body); };
  Relation relation =
      Derived(operation.at.Blaming([&] { return std::visit(apply, operation.is); }), operation.at);
  chain_ = std::max(beside, relation.chain);
  return relation;
}

void Binder::Bind(const syntax::Assign& assign) {
  try {
    Define(assign.alias, Bind(*assign.operation));
  } catch (const Undecided&) {
    Define(assign.alias, {});
  }
}

void Binder::Bind(const syntax::Split& split) {
  std::vector<Relation> results(split.branches.size() + 1);
  try {
    const Relation input = Bind(split.input);
    const Scope scope(*this, Row(input));
    Exprs conditions;
    for (const auto& branch : split.branches) conditions.push_back(scope.BindCondition(branch.condition));
    ExprPtr rest = Not(Or(conditions));
    if (!split.otherwise.empty() && IsRandom(rest)) {
      throw Error("OTHERWISE cannot follow a condition that is random").Help("GENERATE the number first");
    }
    conditions.push_back(split.otherwise_all ? Or({rest, IsNull(rest)}) : rest);
    for (size_t i = 0; i < results.size(); ++i) {
      results[i] = Derived(input.With(plan::Filter(input.node, conditions[i])), split.input.source.at);
    }
  } catch (const Undecided&) {
    results.assign(results.size(), {});
  }
  for (size_t i = 0; i < split.branches.size(); ++i) Define(split.branches[i].alias, std::move(results[i]));
  if (!split.otherwise.empty()) Define(split.otherwise, std::move(results.back()));
}

// As in Pig, the check becomes part of the alias, and so runs with whatever reads that later.
void Binder::Bind(const syntax::Assert& check, const Location& at) {
  const Relation input = Bind(check.input);
  const Location& condition = check.condition.at;
  const plan::NodePtr checked =
      plan::Assert(input.node, Scope(*this, Row(input)).BindCondition(check.condition), check.message,
                   condition.Where(), condition.Excerpt());
  Define(input.alias, Derived(input.With(checked), at));
}

Relation Binder::Apply(const syntax::Alias& alias) { return Bind(alias.input); }

Relation Binder::Apply(const syntax::Load& load) {
  Relation relation = load_(load);
  NoteUse(relation);
  return relation;
}

Relation Binder::Apply(const syntax::Filter& filter) {
  const Relation input = Bind(filter.input);
  return input.With(plan::Filter(input.node, Scope(*this, Row(input)).BindCondition(filter.condition)));
}

Relation Binder::Apply(const syntax::Order& order) {
  const Relation input = Bind(order.input);
  auto [keyed, key] = PrepareSort(Scope(*this, Row(input)), input, order.key);
  return input.With(plan::Pick(plan::Sort(keyed.node, std::move(key)), keyed.own), true);
}

Relation Binder::Apply(const syntax::Rank& rank) {
  const Relation input = Tupled(Bind(rank.input));
  auto [keyed, key] = PrepareSort(Scope(*this, Row(input)), input, rank.key);
  const Field number{.name = "rank_" + input.alias, .type = Type::kLong};
  const plan::NodePtr ranked = plan::Rank(keyed.node, number.name, std::move(key), rank.dense);
  if (!input.schema) {
    const Exprs columns = plan::ColumnsOf(ranked->schema());
    return {plan::Project(ranked, {Spliced({{columns[0]}, {columns[1], true}})}), std::nullopt};
  }
  Schema schema = *input.schema;
  schema.insert(schema.begin(), number);
  keyed.own.push_back(keyed.own.size());
  return {plan::Pick(ranked, keyed.own), std::move(schema)};
}

// Binds the count of a LIMIT or the fraction of a SAMPLE, which may use only constants and scalars.
ExprPtr Binder::BindAmount(const Term& term, Type type) {
  const bool enclosed = term.kind == Term::Kind::kTuple && term.operands.size() == 1;
  const ExprPtr amount =
      Scope(*this, Row(Relation{nullptr, Schema()})).Bind(enclosed ? term.operands[0] : term);
  if (!IsNumber(amount->type()) && amount->type() != Type::kBytes) {
    throw term.at.Fail("expected a number, not a value of type {}", TypeName(amount->type()));
  }
  // An int serves for a long, and a cast would hide a constant from the rules that look for one.
  return type == Type::kLong && amount->type() == Type::kInt ? amount : Cast(amount, type);
}

Relation Binder::Apply(const syntax::Limit& limit) {
  const Relation input = Bind(limit.input);
  return input.With(plan::Limit(input.node, BindAmount(limit.count, Type::kLong)), true);
}

Relation Binder::Apply(const syntax::Sample& sample) {
  const Relation input = Bind(sample.input);
  const ExprPtr fraction = BindAmount(sample.fraction, Type::kDouble);
  return input.With(
      plan::Filter(input.node, Compare(Comparison::kLess, CallFunction("RANDOM", {}), fraction)));
}

Relation Binder::Apply(const syntax::Distinct& distinct) {
  const Relation input = Tupled(Bind(distinct.input));
  return input.With(plan::Distinct(input.node), true);
}

}  // namespace tenon::pig
