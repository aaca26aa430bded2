#include "planner/command/diff_command.h"

#include <algorithm>

#include "exec/functions/text_values.h"
#include "planner/command/column_namer.h"
#include "planner/job/job.h"
#include "planner/logical/builders.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/text/column_names.h"

namespace tenon::plan {
namespace {

void CheckRequest(const DiffRequest& request) {
  if (request.inputs[0].key.empty() && (request.cells || !request.tolerances.empty())) {
    throw Error("{} needs a key, to know which rows to compare", request.cells ? "--cells" : "--tolerance")
        .Help("name the key with --on");
  }
}

// The old and the new columns that --compare pairs.
std::array<std::vector<uint32_t>, 2> ComparedColumns(const DiffRequest& request, const KeyPlan& key) {
  std::array<std::vector<uint32_t>, 2> columns;
  for (const size_t side : {0, 1}) {
    const Table& table = *request.inputs[side].table;
    std::vector<std::string> names;
    for (const auto& [before, after] : request.compared) names.push_back(side == 0 ? before : after);
    columns[side] = ResolveColumns(table.schema(), names, table.name());
    if (const auto both = std::ranges::find_first_of(columns[side], key.columns(side));
        both != columns[side].end()) {
      throw Error("'{}' is part of the key, and cannot be in --compare",
                  Printable(table.schema()[*both].name))
          .Help("pair the key's columns with --on OLD=NEW");
    }
  }
  return columns;
}

// A diff compares and shows nested values as JSON.
Field Flat(const Field& field) { return IsNested(field.type) ? Field{field.name, Type::kText} : field; }

NodePtr Flat(NodePtr rows) {
  if (std::ranges::none_of(rows->schema(), IsNested, &Field::type)) return rows;
  Exprs columns = ColumnsOf(rows->schema());
  for (ExprPtr& column : columns) {
    if (IsNested(column->type())) column = AsText(column);
  }
  return Project(std::move(rows), std::move(columns));
}

bool OnBothSides(const DiffSpec::Column& column) { return column.cell[0] && column.cell[1]; }

}  // namespace

DiffCommand::DiffCommand(const DiffRequest& request)
    : spec_{.delimiter = request.delimiter,
            .nulls_equal = request.matching.nulls_equal,
            .by_cell = request.cells,
            .lone_values = request.lone_values} {
  CheckRequest(request);
  PairUp(request);
  ChooseRoles(request);
  SetTolerances(request);
  PlanInputs(request);
  NameResult();
}

void DiffCommand::PairUp(const DiffRequest& request) {
  const Schema& before = request.inputs[0].table->schema();
  const Schema& after = request.inputs[1].table->schema();
  std::vector<std::optional<uint32_t>> partners = PairColumns(before, after);

  // A key's columns are partners whatever their names. But one position, given for both sides, follows its
  // name.
  const KeyPlan named(request.inputs, request.matching);
  spec_.key = named.columns(0);
  for (size_t part = 0; part < named.parts(); ++part) {
    std::optional<uint32_t>& partner = partners[spec_.key[part]];
    if (partner && request.inputs[0].key == request.inputs[1].key) continue;
    std::ranges::replace(partners, std::optional(named.columns(1)[part]), std::nullopt);
    partner = named.columns(1)[part];
  }

  const auto [olds, news] = ComparedColumns(request, named);
  for (size_t i = 0; i < olds.size(); ++i) {
    std::ranges::replace(partners, std::optional(news[i]), std::nullopt);
    partners[olds[i]] = news[i];
  }

  std::vector<bool> paired(after.size());
  for (uint32_t i = 0; i < before.size(); ++i) {
    Field& field = row_.emplace_back(Flat(before[i]));
    if (partners[i]) {
      const Field other = Flat(after[*partners[i]]);
      if (other.type != field.type) field = {field.name};
      ShareExactType(field, other);
    }
    spec_.columns.push_back({before[i].name, {i, partners[i]}});
    if (partners[i]) paired[*partners[i]] = true;
  }
  for (uint32_t i = 0; i < after.size(); ++i) {
    if (paired[i]) continue;
    row_.push_back(Flat(after[i]));
    spec_.columns.push_back({after[i].name, {std::nullopt, i}});
  }
}

void DiffCommand::ChooseRoles(const DiffRequest& request) {
  ignored_.resize(row_.size());
  for (const uint32_t column : ResolveColumns(row_, request.ignored, "--ignore-columns"))
    ignored_[column] = true;
  for (uint32_t column = 0; column < row_.size(); ++column) {
    const bool in_key = std::ranges::find(spec_.key, column) != spec_.key.end();
    if (in_key && !OnBothSides(spec_.columns[column])) {
      throw Error("the key's columns are in different places in the two inputs")
          .Help("give their names to --on");
    }
    if (in_key && ignored_[column]) {
      throw Error("'{}' is part of the key, and cannot be ignored", Printable(row_[column].name))
          .Help("take it out of --ignore-columns");
    }
    if (!in_key && !ignored_[column] && OnBothSides(spec_.columns[column])) spec_.compared.push_back(column);
  }
  if (!spec_.key.empty()) RefuseIfNothingPairs(request);
  if (spec_.key.empty()) spec_.key.swap(spec_.compared);
  if (spec_.key.empty()) {
    throw Error("the inputs have no column in common to compare")
        .Note("'{}' has: {}", Printable(request.inputs[0].table->name()),
              tenon::ListColumns(request.inputs[0].table->schema()))
        .Note("'{}' has: {}", Printable(request.inputs[1].table->name()),
              tenon::ListColumns(request.inputs[1].table->schema()))
        .Help(
            "if their first lines are data, add --no-header; to pair columns of different names, use "
            "--compare");
  }
}

// Such a diff would call every row with a partner unchanged, having compared nothing.
void DiffCommand::RefuseIfNothingPairs(const DiffRequest& request) const {
  std::array<Schema, 2> further;
  for (uint32_t column = 0; column < row_.size(); ++column) {
    if (std::ranges::count(spec_.key, column) > 0) continue;
    if (OnBothSides(spec_.columns[column])) return;
    if (!ignored_[column]) further[spec_.columns[column].cell[0] ? 0 : 1].push_back(row_[column]);
  }
  if (further[0].empty() || further[1].empty()) return;
  throw Error("beside the key, the inputs have no column of the same name, so no value would be compared")
      .Note("'{}' has: {}", Printable(request.inputs[0].table->name()), tenon::ListColumns(further[0]))
      .Note("'{}' has: {}", Printable(request.inputs[1].table->name()), tenon::ListColumns(further[1]))
      .Help("pair them with --compare OLD=NEW; or, to compare only the keys, give them to --ignore-columns");
}

void DiffCommand::SetTolerances(const DiffRequest& request) {
  const Table& after = *request.inputs[1].table;
  const auto column_named = [&](const std::string& name) -> DiffSpec::Column& {
    if (HasColumn(row_, name) || !HasColumn(after.schema(), name))
      return spec_.columns[ResolveColumn(row_, name, "--tolerance")];
    const uint32_t cell = ResolveColumn(after.schema(), name, after.name());
    return *std::ranges::find_if(spec_.columns,
                                 [&](const DiffSpec::Column& column) { return column.cell[1] == cell; });
  };
  const auto set = [](DiffSpec::Column& column, const Distance& distance) {
    std::optional<Distance>& tolerance = distance.is_span ? column.time_tolerance : column.number_tolerance;
    if (tolerance && tolerance->form != distance.form) {
      throw Error("--tolerance gives '{}' both {} and {}", Printable(column.name), Printable(tolerance->text),
                  Printable(distance.text))
          .Help("give each column one, as in --tolerance amount=0.01,rate=0.5");
    }
    tolerance = distance;
  };
  for (const auto& [name, distance] : request.tolerances) {
    if (!name) continue;
    DiffSpec::Column& column = column_named(*name);
    if (std::ranges::count(spec_.compared, static_cast<uint32_t>(&column - spec_.columns.data())) == 0) {
      throw Error("--tolerance names '{}', which is not compared", Printable(column.name))
          .Help(
              "name a column that is in both inputs or in --compare, and is neither ignored nor part of the "
              "key");
    }
    column.own_tolerance = true;
    set(column, distance);
  }
  for (const auto& [name, distance] : request.tolerances) {
    for (const uint32_t column : spec_.compared) {
      if (!name && !spec_.columns[column].own_tolerance) set(spec_.columns[column], distance);
    }
  }

  // Values are compared, rather than texts, by a tolerance of nothing.
  for (const uint32_t compared : spec_.compared) {
    DiffSpec::Column& column = spec_.columns[compared];
    const Field& a = request.inputs[0].table->schema()[column.cell[0].value_or(0)];
    const Field& b = after.schema()[column.cell[1].value_or(0)];
    column.typed = a.exact && b.exact;
    if (column.own_tolerance || !(MatchesByValue(a, b) || MatchesByValue(b, a))) continue;
    if (a.type == b.type && a.exact == b.exact) continue;
    std::optional<Distance>& tolerance =
        IsTime(a.type) || IsTime(b.type) ? column.time_tolerance : column.number_tolerance;
    if (!tolerance) tolerance = Distance::Parse("0");
  }
}

void DiffCommand::PlanInputs(const DiffRequest& request) {
  std::vector<std::vector<uint32_t>> key_cells(2);
  for (const uint32_t column : spec_.key) {
    for (const size_t side : {0, 1})
      key_cells[side].push_back(spec_.columns[column].cell[side].value_or(kNoColumn));
  }
  const KeyPlan keys({request.inputs[0].table, request.inputs[1].table}, key_cells, request.matching);
  spec_.encoding = keys.form().spec;
  if (request.diagnose && std::ranges::any_of(spec_.encoding, IsString, &KeyPart::type))
    spec_.near_misses = NearMissSearch{keys.form()};
  for (const size_t side : {0, 1}) {
    Keyed keyed = keys.ApplyWithinLimit(request.inputs[side], key_cells[side]);
    inputs_.push_back(Flat(std::move(keyed.node)));
    sides_[side] = {std::move(keyed.key), FirstColumns(request.inputs[side].table->schema().size())};
  }
}

void DiffCommand::NameResult() {
  const Schema own = spec_.by_cell ? Schema{{"change"}, {"column"}, {"old"}, {"new"}} : Schema{{"change"}};
  ColumnNamer namer;
  namer.Reserve(row_);
  for (const Field& field : own) namer.Claim(field.name);
  for (const uint32_t column : spec_.by_cell ? spec_.key : FirstColumns(row_.size())) {
    schema_.push_back(row_[column]);
    schema_.back().name = namer.Claim(row_[column].name);
  }
  schema_.insert(spec_.by_cell ? schema_.end() : schema_.begin(), own.begin(), own.end());
}

DiffOutcome DiffCommand::Run(Job& job, const SinkRef& sink) const {
  job.Run({{Output{MakeNode(logical::Diff{spec_, sides_, schema_}, inputs_), sink}}});
  const DiffCounts& counts = job.diff_counts();
  DiffOutcome outcome{counts};
  for (size_t i = 0; i < row_.size(); ++i) {
    const DiffSpec::Column& column = spec_.columns[i];
    if (ignored_[i] || OnBothSides(column)) continue;
    (column.cell[0] ? outcome.removed_columns : outcome.added_columns).push_back(column.name);
  }
  std::vector<uint32_t> columns = spec_.compared;
  std::ranges::sort(columns, {}, [&](uint32_t i) { return std::pair(~counts.changed_cells[i], i); });
  for (const uint32_t i : columns) {
    if (counts.changed_cells[i] > 0)
      outcome.changed_columns.emplace_back(row_[i].name, counts.changed_cells[i]);
  }
  return outcome;
}

}  // namespace tenon::plan
