#include "planner/physical/pass_through_rewriter.h"

#include <algorithm>

#include "planner/physical/early_printing.h"
#include "planner/physical/kept_columns.h"
#include "storage/base/overloaded.h"

namespace tenon::plan {
namespace {

// Adds `slots` to `all`, moved past `offset` columns.
void Append(ColumnSlots& all, const ColumnSlots& slots, size_t offset) {
  const auto moved = [&](uint32_t column) {
    return column == kNoColumn ? column : column + static_cast<uint32_t>(offset);
  };
  for (const ColumnSlot& slot : slots) all.push_back({moved(slot.value), moved(slot.printed)});
}

std::vector<uint32_t> ValuesOf(const ColumnSlots& slots) {
  std::vector<uint32_t> values;
  for (const ColumnSlot& slot : slots) values.push_back(slot.value);
  return values;
}

void AddValues(ColumnUses& uses, const std::vector<uint32_t>& columns) {
  for (const uint32_t column : columns) uses[column].value = true;
}

void Renumber(KeySpec& key, const ColumnSlots& slots) {
  for (KeyPart& part : key) part.column = slots[part.column].value;
}

// The uses of a node's columns `first` to `first + count`, which come from one input.
ColumnUses Part(const ColumnUses& uses, size_t first, size_t count) {
  const std::span part = std::span(uses).subspan(first, count);
  ColumnUses own(part.begin(), part.end());
  if (!own.empty()) own.back().before_next = false;
  return own;
}

// Hands printing down to an input. sources[i] is the input's column that prints as column i does, or
// kNoColumn. A column that is printed twice cannot be inside a run, so its entries become kNoColumn too.
ColumnUses PrintedBelow(const ColumnUses& uses, std::vector<uint32_t>& sources, size_t input_width) {
  std::vector<uint32_t> prints(input_width);
  for (size_t i = 0; i < uses.size(); ++i) {
    if (!uses[i].printed) sources[i] = kNoColumn;
    if (sources[i] != kNoColumn) ++prints[sources[i]];
  }
  std::ranges::replace_if(
      sources, [&](uint32_t source) { return source != kNoColumn && prints[source] > 1; }, kNoColumn);
  ColumnUses below(input_width);
  for (size_t i = 0; i < uses.size(); ++i) {
    if (sources[i] != kNoColumn)
      below[sources[i]] = {.printed = true,
                           .before_next = uses[i].before_next && sources[i + 1] == sources[i] + 1};
  }
  return below;
}

class Rewriter {
 public:
  explicit Rewriter(const PassThroughScope& scope) : scope_(scope) {}

  ColumnSlots Rewrite(physical::Node& node, const ColumnUses& uses) const {
    return std::visit(
        Overloaded{
            [&](physical::Scan& scan) { return RewriteScan(node, scan, uses); },
            [&](physical::SortedScan& sorted) { return RewriteScan(node, sorted.scan, uses); },
            [&](physical::Project& project) { return RewriteProject(node, project.exprs, uses); },
            [&](physical::Filter& filter) { return RewriteFilter(node, filter.condition, uses); },
            [&](physical::Rank& rank) { return RewriteStreaming(node, rank.key, uses); },
            [&](AnyOf<physical::TopN, physical::DropNullKeys> auto& op) {
              return RewriteStreaming(node, op.key, uses);
            },
            [&](AnyOf<physical::Limit, physical::RowNumber, physical::ForEachPartition> auto&) {
              KeySpec no_key;
              return RewriteStreaming(node, no_key, uses);
            },
            [&](physical::Sort& sort) { return RewriteSort(node, sort.key, sort.columns, uses); },
            [&](physical::RestoreOrder& order) {
              return RewriteSort(node, order.spec.key, order.spec.columns, uses);
            },
            [&](physical::HashJoin& join) { return RewriteHashJoin(node, join, uses); },
            [&](physical::MergeJoin& join) { return RewriteMergeJoin(node, join, uses); },
            [&](physical::RangeJoin& join) { return RewriteRangeJoin(node, join, uses); },
            [&](physical::Cross&) { return RewriteSideBySide(node, uses, [](size_t) { return true; }); },
            // The inputs of a union could form different runs, and the others need values.
            [&](AnyOf<physical::Union, physical::Flatten, physical::Stream, physical::Aggregate,
                      physical::Cogroup, physical::Diff> auto&) { return Unchanged(node.schema.size()); }},
        node.op);
  }

 private:
  static ColumnSlots Unchanged(size_t width) {
    ColumnSlots slots;
    for (const uint32_t column : FirstColumns(width)) slots.push_back({column, column});
    return slots;
  }

  ColumnSlots RewriteScan(physical::Node& node, physical::Scan& scan, ColumnUses uses) const {
    if (scan.partition_key) AddValues(uses, KeyColumns(*scan.partition_key));
    const std::vector<ScanColumn> columns = std::exchange(scan.spec.columns, {});
    const Schema fields = std::exchange(node.schema, {});
    const auto passes = [&](size_t i) {
      return uses[i].printed && scope_.table_at(scan.table).CanPassThrough(columns[i].first, scope_.dialect);
    };
    const auto add = [&](ScanColumn column, Field field) {
      scan.spec.columns.push_back(column);
      node.schema.push_back(std::move(field));
      return static_cast<uint32_t>(node.schema.size() - 1);
    };

    ColumnSlots slots(columns.size());
    for (size_t first = 0, end = 1; first < columns.size(); first = end++) {
      while (passes(end - 1) && uses[end - 1].before_next && passes(end) &&
             columns[end].first == columns[end - 1].first + 1)
        ++end;
      const auto count = static_cast<uint32_t>(end - first);
      uint32_t run = kNoColumn;
      // A lone column whose value is read anyway is printed from that.
      if (passes(first) && (count > 1 || !uses[first].value)) {
        const std::string name = fields[first].name + (count > 1 ? ".." + fields[end - 1].name : "");
        run = add({columns[first].first, count}, {.name = name, .pass_through = count});
      }
      for (size_t i = first; i < end; ++i) {
        if (uses[i].value || (uses[i].printed && run == kNoColumn))
          slots[i].value = add(columns[i], fields[i]);
        if (uses[i].printed) slots[i].printed = run == kNoColumn ? slots[i].value : run;
      }
    }
    scan.spec.pass_through_dialect = scope_.dialect;
    if (scan.partition_key) Renumber(*scan.partition_key, slots);
    return slots;
  }

  // The result has the input's columns that are used as they are, and then what is still computed.
  ColumnSlots RewriteProject(physical::Node& node, Exprs& exprs, const ColumnUses& uses) const {
    physical::Node& input = node.inputs[0];
    std::vector<uint32_t> sources;
    std::vector<std::optional<uint32_t>> same;
    for (const ExprPtr& expr : exprs) {
      sources.push_back(PrintedColumn(*expr).value_or(kNoColumn));
      same.push_back(SameColumn(*expr, input.schema));
    }
    ColumnUses below = PrintedBelow(uses, sources, input.schema.size());
    const auto needs_value = [&](size_t i) {
      return uses[i].value || (uses[i].printed && sources[i] == kNoColumn);
    };
    for (size_t i = 0; i < exprs.size(); ++i) {
      if (needs_value(i)) AddValues(below, ColumnsRead({&exprs[i], 1}));
    }
    const ColumnSlots given = Rewrite(input, below);

    KeptColumns kept(input.schema.size());
    ColumnSlots slots(exprs.size());
    for (size_t i = 0; i < exprs.size(); ++i) {
      if (sources[i] != kNoColumn) slots[i].printed = kept.Keep(given[sources[i]].printed);
      if (const std::optional<uint32_t> column = same[i]; column && needs_value(i))
        slots[i].value = kept.Keep(given[*column].value);
    }
    Exprs rewritten = ColumnsOf(input.schema, kept.columns);
    Exprs computed;
    for (size_t i = 0; i < exprs.size(); ++i) {
      if (needs_value(i) && !same[i]) {
        slots[i].value = static_cast<uint32_t>(rewritten.size() + computed.size());
        computed.push_back(exprs[i]);
      }
      if (sources[i] == kNoColumn) slots[i].printed = slots[i].value;
    }
    std::ranges::move(RemapColumns(computed, ValuesOf(given)), std::back_inserter(rewritten));
    exprs = std::move(rewritten);
    node.schema = FieldsOf(exprs);
    return slots;
  }

  ColumnSlots RewriteFilter(physical::Node& node, ExprPtr& condition, ColumnUses uses) const {
    AddValues(uses, ColumnsRead({&condition, 1}));
    ColumnSlots slots = Rewrite(node.inputs[0], uses);
    condition = RemapColumns(condition, ValuesOf(slots));
    node.schema = node.inputs[0].schema;
    return slots;
  }

  // `node` reads `key`, and gives all of its input's columns after any of its own.
  ColumnSlots RewriteStreaming(physical::Node& node, KeySpec& key, const ColumnUses& uses,
                               bool held = false) const {
    physical::Node& input = node.inputs[0];
    const size_t own = node.schema.size() - input.schema.size();
    ColumnUses below = Part(uses, own, input.schema.size());
    AddValues(below, KeyColumns(key));
    const ColumnSlots given = held ? RewriteHeld(input, below) : Rewrite(input, below);
    Renumber(key, given);
    node.schema.resize(own);
    node.schema = Concatenated(std::move(node.schema), input.schema);
    ColumnSlots slots = Unchanged(own);
    Append(slots, given, own);
    return slots;
  }

  // Rewrites a node whose rows a sort or a join will hold. A chain of joins is left unbroken, since its first
  // inputs are printed already.
  ColumnSlots RewriteHeld(physical::Node& node, const ColumnUses& uses) const {
    KeySpec no_key;
    if (std::holds_alternative<physical::RowNumber>(node.op))
      return RewriteStreaming(node, no_key, uses, true);
    if (auto* drop = std::get_if<physical::DropNullKeys>(&node.op))
      return RewriteStreaming(node, drop->key, uses, true);
    ColumnSlots slots = Rewrite(node, uses);
    if (node.inputs.size() < 2) PrintRunsEarly(node, uses, scope_.dialect, slots);
    return slots;
  }

  // Rewrites the input of a node that reads `key` and keeps `columns`, and rewrites both lists to match. The
  // slots are places in the new list of columns.
  ColumnSlots RewriteKept(physical::Node& input, KeySpec& key, std::vector<uint32_t>& columns,
                          const ColumnUses& uses) const {
    std::vector<uint32_t> sources = columns;
    ColumnUses below = PrintedBelow(uses, sources, input.schema.size());
    const auto needs_value = [&](size_t i) {
      return uses[i].value || (uses[i].printed && sources[i] == kNoColumn);
    };
    for (size_t i = 0; i < columns.size(); ++i) below[columns[i]].value |= needs_value(i);
    AddValues(below, KeyColumns(key));
    const ColumnSlots given = RewriteHeld(input, below);
    Renumber(key, given);

    KeptColumns kept(input.schema.size());
    ColumnSlots slots(columns.size());
    for (size_t i = 0; i < columns.size(); ++i) {
      if (needs_value(i)) slots[i].value = kept.Keep(given[columns[i]].value);
      slots[i].printed = sources[i] == kNoColumn ? slots[i].value : kept.Keep(given[columns[i]].printed);
    }
    columns = std::move(kept.columns);
    return slots;
  }

  ColumnSlots RewriteSort(physical::Node& node, KeySpec& key, std::vector<uint32_t>& columns,
                          const ColumnUses& uses) const {
    ColumnSlots slots = RewriteKept(node.inputs[0], key, columns, uses);
    node.schema = FieldsAt(node.inputs[0].schema, columns);
    return slots;
  }

  // A side output takes plain values from the front of the kept columns, so such an input stays as it is.
  bool MayRewrite(uint32_t join, size_t input) const {
    return !scope_.joins[join].inputs[input].unmatched_sink;
  }

  ColumnSlots RewriteHashJoin(physical::Node& node, physical::HashJoin& join, ColumnUses uses) const {
    HashJoinSpec& spec = join.spec;
    const std::array widths = {spec.sides[0].columns.size(), spec.sides[1].columns.size()};
    const size_t written = uses.size() - (spec.gives_key ? 1 : 0);
    uses.resize(written);
    uses.resize(widths[0] + widths[1]);
    if (spec.residual != nullptr) AddValues(uses, ColumnsRead({&spec.residual, 1}));

    ColumnSlots slots;
    Schema kept;
    for (size_t i = 0; i < 2; ++i) {
      HashSide& side = spec.sides[i];
      ColumnSlots own = Unchanged(widths[i]);
      if (side.encoded_key) {
        KeySpec key = {{*side.encoded_key}};
        own = RewriteKept(node.inputs[i], key, side.columns, Part(uses, 0, widths[i]));
        side.encoded_key = key[0].column;
      } else if (MayRewrite(join.join, i == 0 ? 0 : spec.right_input)) {
        own = RewriteKept(node.inputs[i], side.key, side.columns, Part(uses, slots.size(), widths[i]));
      }
      Append(slots, own, kept.size());
      kept = Concatenated(std::move(kept), FieldsAt(node.inputs[i].schema, side.columns));
    }
    if (spec.residual != nullptr) spec.residual = RemapColumns(spec.residual, ValuesOf(slots));

    slots.resize(written);
    if (OnlyFilters(spec.kind)) kept.resize(spec.sides[0].columns.size());
    SetJoinSchema(node, std::move(kept), spec.gives_key, slots);
    return slots;
  }

  ColumnSlots RewriteRangeJoin(physical::Node& node, physical::RangeJoin& join, ColumnUses uses) const {
    RangeJoinSpec& spec = join.spec;
    uses.resize(uses.size() - (spec.gives_key ? 1 : 0));
    ColumnSlots slots;
    Schema kept;
    for (size_t i = 0; i < (OnlyFilters(spec.kind) ? 1 : 2); ++i) {
      RangeSide& side = spec.sides[i];
      ColumnSlots own = Unchanged(side.columns.size());
      if (MayRewrite(join.join, i)) {
        KeySpec read = side.key;
        read.insert(read.end(), side.ends.begin(), side.ends.end());
        own = RewriteKept(node.inputs[i], read, side.columns, Part(uses, slots.size(), own.size()));
        side.ends.assign(read.begin() + std::ssize(side.key), read.end());
        side.key.assign(read.begin(), read.begin() + std::ssize(side.key));
      }
      Append(slots, own, kept.size());
      kept = Concatenated(std::move(kept), FieldsAt(node.inputs[i].schema, side.columns));
    }
    SetJoinSchema(node, std::move(kept), spec.gives_key, slots);
    return slots;
  }

  // A join has the `kept` columns of its inputs, and then perhaps its encoded key.
  static void SetJoinSchema(physical::Node& node, Schema kept, bool gives_key, ColumnSlots& slots) {
    if (gives_key) {
      Append(slots, Unchanged(1), kept.size());
      kept.push_back(node.schema.back());
    }
    node.schema = std::move(kept);
  }

  ColumnSlots RewriteMergeJoin(physical::Node& node, physical::MergeJoin& join,
                               const ColumnUses& uses) const {
    ColumnSlots slots =
        RewriteSideBySide(node, uses, [&](size_t input) { return MayRewrite(join.join, input); });
    for (size_t i = 0; i < node.inputs.size(); ++i) join.spec.sides[i].width = node.inputs[i].schema.size();
    return slots;
  }

  // `node` has the columns of its inputs in turn, or of only the first ones.
  ColumnSlots RewriteSideBySide(physical::Node& node, const ColumnUses& uses,
                                FunctionRef<bool(size_t)> may_rewrite) const {
    ColumnSlots slots;
    node.schema.clear();
    for (size_t i = 0; i < node.inputs.size() && slots.size() < uses.size(); ++i) {
      physical::Node& input = node.inputs[i];
      const size_t width = input.schema.size();
      Append(slots, may_rewrite(i) ? Rewrite(input, Part(uses, slots.size(), width)) : Unchanged(width),
             node.schema.size());
      node.schema = Concatenated(std::move(node.schema), input.schema);
    }
    return slots;
  }

  const PassThroughScope& scope_;
};

}  // namespace

ColumnSlots RewriteForUses(physical::Node& node, const ColumnUses& uses, const PassThroughScope& scope) {
  return Rewriter(scope).Rewrite(node, uses);
}

}  // namespace tenon::plan
