#include "planner/command/join_step.h"

#include <algorithm>

#include "exec/expr/cast.h"
#include "exec/functions/join_columns.h"
#include "exec/functions/text_values.h"
#include "planner/command/column_namer.h"
#include "planner/logical/builders.h"
#include "storage/text/timestamp.h"

namespace tenon::plan {
namespace {

constexpr std::string_view kIndicatorName = "_match";

// Whether the result can have a row in which `input` has no part.
bool MayBeAbsent(JoinKind kind, size_t input, size_t inputs) {
  return (input > 0 && KeepsLeft(kind)) || (input + 1 < inputs && KeepsRight(kind));
}

size_t Smallest(const std::vector<CommandInput>& inputs) {
  const auto rows = [](const CommandInput& input) {
    return input.table == nullptr ? UINT64_MAX : input.table->estimate().value_or(Estimate{UINT64_MAX}).rows;
  };
  return static_cast<size_t>(std::ranges::min_element(inputs, {}, rows) - inputs.begin());
}

// The type for the values of two columns of typed files, whose types differ, if there is one.
std::optional<Type> TypeForBoth(Type a, Type b) {
  if (IsTime(a) && IsTime(b) && HasZone(a) == HasZone(b))
    return FractionDigits(a) < FractionDigits(b) ? b : a;
  if (!IsNumber(a) || !IsNumber(b)) return std::nullopt;
  if (!HoldsReal(a) && !HoldsReal(b)) return NumberRank(a) < NumberRank(b) ? b : a;
  const auto fits_double = [](Type type) { return type == Type::kInt || HoldsReal(type); };
  return fits_double(a) && fits_double(b) ? std::optional(Type::kDouble) : std::nullopt;
}

// A key's cell as a value of another type.
ExprPtr Converted(const ExprPtr& cell, Type type) {
  if (type == Type::kBytes && !IsString(cell->type()))
    return NormalizedKey(IsNested(cell->type()) ? AsText(cell) : cell, {}, {});
  // A float has been matched as it is written: widened, 0.1 would be another number.
  return cell->type() == Type::kFloat ? AsDeclared(AsText(cell), type) : Cast(cell, type);
}

}  // namespace

JoinStep::JoinStep(StepRequest request, uint32_t number, size_t earlier_inputs)
    : request_(std::move(request)), number_(number), keys_(request_.inputs, request_.matching) {
  NameColumns(earlier_inputs);
}

// The part of the key that a column of an input is, if the result has that part once.
std::optional<size_t> JoinStep::MergedPart(size_t input, uint32_t column) const {
  const std::vector<uint32_t>& key = keys_.columns(input);
  const auto part = static_cast<size_t>(std::ranges::find(key, column) - key.begin());
  return part < request_.key_once.size() && request_.key_once[part] ? std::optional(part) : std::nullopt;
}

void JoinStep::NameColumns(size_t earlier_inputs) {
  const size_t shown = OnlyFilters(request_.kind) ? 1 : request_.inputs.size();
  ColumnNamer namer;
  for (size_t input = 0; input < shown; ++input) namer.Reserve(request_.inputs[input].schema());
  for (size_t input = 0; input < shown; ++input) {
    const Schema& schema = request_.inputs[input].schema();
    const size_t number = input == 0 ? 2 : earlier_inputs + input;
    for (uint32_t column = 0; column < schema.size(); ++column) {
      const std::optional<size_t> part = MergedPart(input, column);
      if (part && input > 0) continue;
      Field& field = schema_.emplace_back(part ? KeyField(*part) : schema[column]);
      field.name = namer.Claim(field.name, number, request_.suffix);
      origins_.push_back({input, column});
    }
  }
  if (request_.indicator) {
    schema_.push_back({namer.Claim(std::string(kIndicatorName), earlier_inputs + 1)});
    origins_.emplace_back();
  }
}

// A key that may come from inputs of different types is text, unless they are types of typed files, and one
// type holds the values of all.
Field JoinStep::KeyField(size_t part) const {
  const auto may_widen = [](const Field& field) {
    return IsTimestamp(field.type) || (field.exact && field.exact.kind != ExactType::Kind::kDuration);
  };
  Field key = request_.inputs[0].schema()[keys_.columns(0)[part]];
  bool widens = may_widen(key);
  for (size_t input = 1; KeepsRight(request_.kind) && input < request_.inputs.size(); ++input) {
    const Field& other = request_.inputs[input].schema()[keys_.columns(input)[part]];
    widens &= may_widen(other);
    if (!SameShape(key, other)) {
      const std::optional<Type> type = widens ? TypeForBoth(key.type, other.type) : std::nullopt;
      if (!type) return {key.name};
      const bool plain = !HoldsBytes(*type) && !IsTime(*type);
      key = {.name = key.name,
             .type = *type,
             .exact = {plain ? ExactType::Kind::kPlain : ExactType::Kind::kNone}};
    } else {
      ShareExactType(key, other);
    }
  }
  return key;
}

// `cells` is the part in each input. A bare column can share a pass-through run with its neighbours, so it is
// preferred.
ExprPtr JoinStep::KeyColumn(size_t part, Exprs cells) const {
  if (!KeepsRight(request_.kind)) return cells.front();
  const Type type = KeyField(part).type;
  for (ExprPtr& cell : cells) {
    if (cell->type() != type) cell = Converted(cell, type);
  }
  if (request_.kind == JoinKind::kRight && keys_.exact(part)) return cells.back();
  return Coalesce(std::move(cells), type);
}

// An input's key shows whether it has a part in a row, unless a row with an empty key can be mistaken for
// none. A marker is a last resort, since a stored relation under one has to be sorted again.
bool JoinStep::NeedsMarker(size_t input) const {
  const JoinKind kind = request_.kind;
  if (!request_.indicator || OnlyFilters(kind) || !MayBeAbsent(kind, input, request_.inputs.size()))
    return false;
  if (keys_.parts() == 0) return true;
  const StoredKey* stored = request_.inputs[input].stored_key();
  if (stored != nullptr && stored->null_key_rows == 0 && stored->spec[0].column == keys_.columns(input)[0]) {
    return false;
  }
  return request_.matching.nulls_equal || (kind == JoinKind::kFull && input == 0);
}

Keyed JoinStep::WithKey(size_t input, NodePtr rows) const {
  return keys_.Apply(std::move(rows), keys_.columns(input));
}

NodePtr JoinStep::Plan(const std::vector<NodePtr>& rows, const UnmatchedSinks& unmatched) const {
  const ExprPtr present = Expr::Constant(Value::Bool(true), {"present", Type::kBool});
  JoinOptions options{.kind = request_.kind,
                      .strategy = request_.strategy,
                      .order = request_.order,
                      .nulls_equal = request_.matching.nulls_equal,
                      .report = number_,
                      .pair_once = request_.pair_once};
  if (request_.diagnose && std::ranges::any_of(keys_.form().spec, IsString, &KeyPart::type))
    options.near_misses = NearMissSearch{keys_.form(), Smallest(request_.inputs)};
  std::vector<NodePtr> nodes;
  std::vector<uint32_t> starts = {0};
  for (size_t i = 0; i < rows.size(); ++i) {
    Keyed keyed = WithKey(i, rows[i]);
    NodePtr& node = nodes.emplace_back(std::move(keyed.node));
    if (NeedsMarker(i)) {
      Exprs marked = ColumnsOf(node->schema());
      marked.push_back(present);
      node = Project(node, std::move(marked));
    }
    starts.push_back(starts.back() + static_cast<uint32_t>(node->schema().size()));
    const CommandInput& input = request_.inputs[i];
    const SinkRef sink = i == 0 ? unmatched.left : i == 1 ? unmatched.right : nullptr;
    options.sides.push_back(
        {input.name(), std::move(keyed.key), sink, sink ? static_cast<uint32_t>(input.schema().size()) : 0});
  }
  if (request_.range) BindRange(*request_.range, request_.inputs, options);
  const NodePtr join = Join(std::move(nodes), std::move(options));

  const Exprs joined = ColumnsOf(join->schema());
  const size_t shown = OnlyFilters(request_.kind) ? 1 : rows.size();
  const auto key_cell = [&](size_t i, size_t part) { return joined[starts[i] + keys_.columns(i)[part]]; };
  const auto indicator = [&] {
    if (request_.kind == JoinKind::kAnti) return Expr::Constant(Value::Bytes("left"));
    Exprs witnesses;
    for (size_t i = 0; i < shown; ++i) {
      witnesses.push_back(NeedsMarker(i)                         ? joined[starts[i + 1] - 1]
                          : MayBeAbsent(request_.kind, i, shown) ? key_cell(i, 0)
                                                                 : present);
    }
    return MatchIndicator(std::move(witnesses));
  };
  const auto cell = [&](size_t input, uint32_t column) {
    const std::optional<size_t> part = MergedPart(input, column);
    if (!part) return joined[starts[input] + column];
    Exprs cells;
    for (size_t i = 0; i < shown; ++i) cells.push_back(key_cell(i, *part));
    return KeyColumn(*part, std::move(cells));
  };
  Exprs columns;
  for (const auto& [input, column] : origins_) {
    columns.push_back((column ? cell(input, *column) : indicator())->WithField(schema_[columns.size()]));
  }
  return Project(join, std::move(columns));
}

KeyCountRules JoinStep::Rules() const {
  KeyCountRules rules{.key = keys_.form(),
                      .kind = request_.kind,
                      .nulls_equal = request_.matching.nulls_equal,
                      .pair_once = request_.pair_once};
  for (const CommandInput& input : request_.inputs) {
    rules.inputs.push_back(
        {input.name(), rules.inputs.empty() ? request_.unique_first : request_.unique_others});
  }
  return rules;
}

// A merge that went seeking in a stored relation has not shown all of its keys. Reading them now gives back
// some of what seeking saved, so a large relation is read only to explain a join that mostly failed.
std::vector<NearMiss> JoinStep::Diagnose(Context& context, NearMissFinder& finder,
                                         std::span<const JoinCounts> counts) const {
  constexpr uint64_t kFewKeys = 1'000'000;
  constexpr uint64_t kManyKeys = 50'000'000;
  for (size_t input = 0; input < 2; ++input) {
    const JoinCounts& other = counts[1 - input];
    const StoredKey* stored = request_.inputs[input].stored_key();
    if (stored == nullptr || other.unmatched == 0 ||
        finder.keys_seen(input) + stored->null_key_rows >= stored->rows ||
        stored->rows > (other.unmatched > other.matched ? kManyKeys : kFewKeys)) {
      continue;
    }
    ScanSpec key;
    for (const uint32_t column : keys_.columns(input)) key.columns.push_back({column});
    finder.SeeAgain(input, *request_.inputs[input].table->Scan(context, key));
  }
  return finder.Findings(counts);
}

StepOutcome JoinStep::Outcome(Job& job) const {
  JoinMonitor& monitor = job.join(number_);
  StepOutcome outcome{monitor.Report()};
  const JoinReport& report = outcome.report;
  if (report.repeated_key) outcome.repeated_key = keys_.form().Describe(*report.repeated_key);
  if (monitor.near_misses() != nullptr && report.complete)
    outcome.near_misses = Diagnose(job.context(), *monitor.near_misses(), report.inputs);
  return outcome;
}

}  // namespace tenon::plan
