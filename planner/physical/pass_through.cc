#include "planner/physical/pass_through.h"

#include <algorithm>

#include "planner/physical/json_marks.h"
#include "planner/physical/pass_through_rewriter.h"
#include "planner/physical/stage_planner.h"

namespace tenon::plan {
namespace {

// Puts a projection on top of `root` that gives each run and each other column once, as the sink prints them.
// The columns in `values` stay out of the runs.
void RewriteForSink(physical::Node& root, const std::vector<uint32_t>& values,
                    const PassThroughScope& scope) {
  const Schema wanted = root.schema;
  ColumnUses uses(wanted.size(), {.printed = true, .before_next = true});
  uses.back().before_next = false;
  for (const uint32_t column : values) {
    uses[column] = {.value = true};
    if (column > 0) uses[column - 1].before_next = false;
  }
  const ColumnSlots slots = RewriteForUses(root, uses, scope);
  Exprs printed;
  for (size_t i = 0; i < slots.size(); i += std::max<size_t>(printed.back()->field().pass_through, 1)) {
    const uint32_t slot = uses[i].value ? slots[i].value : slots[i].printed;
    const Field& field = root.schema.at(slot);
    printed.push_back(Expr::Column(slot, field.pass_through > 0 ? field : wanted[i]));
  }
  Schema schema = FieldsOf(printed);
  root = Over(std::move(root), physical::Project{std::move(printed)}, std::move(schema));
}

// A diff compares whole runs, and splits only the rows in which one differs. So a run must hold only compared
// columns or only others, and a compared run must hold the same columns on both sides.
class DiffRuns {
 public:
  DiffRuns(physical::Node& node, DiffSpec& spec, const PassThroughScope& scope)
      : node_(node), spec_(spec), scope_(scope) {
    for (const uint32_t column : spec.key) compared_.push_back(spec.columns[column]);
    for (const uint32_t column : spec.compared) compared_.push_back(spec.columns[column]);
  }

  void Plan() {
    // The first rewrite is a trial on copies, to learn which neighbours each side can put in one run.
    std::array<ColumnUses, 2> uses;
    for (size_t side = 0; side < 2; ++side) {
      physical::Node trial = node_.inputs[side];
      uses[side] = Possible(trial, side);
    }
    KeepTwinsOnly(uses);

    std::array<ColumnSlots, 2> slots;
    for (size_t side = 0; side < 2; ++side) {
      for (size_t i = 0; i < uses[side].size(); ++i) {
        const bool in_run = uses[side][i].before_next || (i > 0 && uses[side][i - 1].before_next);
        uses[side][i] = {!in_run, true, uses[side][i].before_next};
      }
      slots[side] = RewriteForUses(node_.inputs[side], uses[side], scope_);
      spec_.layouts[side] = node_.inputs[side].schema;
    }
    for (const DiffSpec::Column& column : compared_)
      spec_.runs.push_back({slots[0][Cell(column, 0)].printed, slots[1][Cell(column, 1)].printed});
    std::ranges::sort(spec_.runs);
    spec_.runs.erase(std::ranges::unique(spec_.runs).begin(), spec_.runs.end());
  }

 private:
  static uint32_t Cell(const DiffSpec::Column& column, size_t side) {
    return column.cell[side].value_or(kNoColumn);
  }

  // Marks each column that can share a run with the next. Typed columns keep their values, and so do those
  // with JSON marks, which a run would lose.
  ColumnUses Possible(physical::Node& input, size_t side) const {
    ColumnUses uses;
    const bool marked = HasJsonMarks(input);
    for (const Field& field : input.schema) {
      const bool text = IsString(field.type) && !marked;
      uses.push_back({!text, text, true});
    }
    for (const DiffSpec::Column& column : compared_) {
      if (column.typed) uses[Cell(column, side)] = {.value = true};
    }
    uses.back().before_next = false;
    const ColumnSlots slots = RewriteForUses(input, uses, scope_);
    for (size_t i = 0; i + 1 < uses.size(); ++i)
      uses[i].before_next =
          uses[i].printed && uses[i + 1].printed && slots[i].printed == slots[i + 1].printed;
    return uses;
  }

  void KeepTwinsOnly(std::array<ColumnUses, 2>& uses) const {
    const std::array<ColumnUses, 2> possible = uses;
    for (size_t side = 0; side < 2; ++side) {
      std::vector<uint32_t> twins(uses[side].size(), kNoColumn);
      for (const DiffSpec::Column& column : compared_) twins[Cell(column, side)] = Cell(column, 1 - side);
      for (size_t i = 0; i + 1 < twins.size(); ++i) {
        uses[side][i].before_next &=
            twins[i] == kNoColumn ? twins[i + 1] == kNoColumn
                                  : twins[i + 1] == twins[i] + 1 && possible[1 - side][twins[i]].before_next;
      }
    }
  }

  physical::Node& node_;
  DiffSpec& spec_;
  const PassThroughScope& scope_;
  std::vector<DiffSpec::Column> compared_;  // the key's columns too
};

void RewriteDiffs(physical::Node& node, const std::vector<physical::Join>& joins,
                  FunctionRef<const Table&(uint32_t)> table_at) {
  for (physical::Node& input : node.inputs) RewriteDiffs(input, joins, table_at);
  if (auto* diff = std::get_if<physical::Diff>(&node.op))
    DiffRuns(node, diff->spec, {{diff->spec.delimiter, Quoting::kRfc4180}, joins, table_at}).Plan();
}

}  // namespace

void UsePassThrough(physical::Stage& stage, const Sink& sink, FunctionRef<const Table&(uint32_t)> table_at) {
  RewriteDiffs(stage.root, stage.joins, table_at);
  const std::optional<Dialect> dialect = sink.pass_through_dialect();
  if (dialect && !stage.root.schema.empty())
    RewriteForSink(stage.root, sink.columns_read(), {*dialect, stage.joins, table_at});
}

}  // namespace tenon::plan
