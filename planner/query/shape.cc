#include "planner/query/shape.h"

#include <algorithm>
#include <map>

#include "exec/functions/text_values.h"
#include "planner/logical/builders.h"
#include "planner/pig/lexer.h"
#include "planner/query/term_binder.h"
#include "storage/base/words.h"
#include "storage/text/column_names.h"

namespace tenon::plan {
namespace {

bool IsStar(const ListItem& item) { return !item.name && item.at.text() == "*"; }

// An item of plain words that is no expression was meant as a column's name.
pig::Term ParseItem(const ListItem& item, const Schema& schema) {
  try {
    return ParseTerm(item.at);
  } catch (const Error&) {
    const std::string_view text = item.at.text();
    if (text.find_first_of("()'\"+*/%<>=|") == std::string_view::npos) ColumnAt(schema, text, item.at);
    throw;
  }
}

// `rows` after a first column that counts them from 1.
NodePtr Numbered(NodePtr rows) { return Rank(std::move(rows), "row number", {}, /*dense=*/false); }

// The first row of each key, by `order` and then as they come. In rows that are sorted on the key, that is
// the row whose rank is its own number.
NodePtr FirstOfEach(const NodePtr& rows, KeySpec key, const KeySpec& order) {
  KeySpec both = key;
  both.insert(both.end(), order.begin(), order.end());
  const NodePtr ranked =
      Numbered(MakeNode(logical::Rank{"rank", std::move(key)}, {Sort(rows, std::move(both))}));
  const Exprs columns = ColumnsOf(ranked->schema());
  return Pick(Filter(ranked, Compare(Comparison::kEqual, columns[0], columns[1])),
              ColumnRange(2, rows->schema().size()));
}

}  // namespace

Shape::Shape(const ShapeRequest& request, Schema input)
    : input_(std::move(input)), grouping_(input_.size()), limit_(request.limit) {
  const std::vector<std::string> everything = {"*"};
  items_ =
      SplitItems("--select", request.select.empty() ? everything : request.select, ItemSuffix::kAlias,
                 [&](std::string_view name) { return !request.select.empty() && HasColumn(input_, name); });
  for (const std::string& text : request.where)
    conditions_.push_back(TermBinder(input_, items_).BindCondition(ParseTerm(FlagText("--where", text))));
  GroupBy(request.group_by);
  Select(request);
  Exclude(request.exclude);
  SortBy(request.sort_by);
  if (request.distinct) distinct_on_ = written_;
  for (const auto& item : ColumnsFor("--distinct-on", request.distinct_on, ItemSuffix::kNone))
    distinct_on_.push_back(item.first);

  for (const Column& column : columns_) {
    projection_.push_back(grouping_.empty() ? column.value : column.at.Blaming([&] {
      return grouping_.OverGroups(column.value)->WithField(column.value->field());
    }));
  }
  schema_ = FieldsAt(selected_, written_);
}

ExprPtr Shape::BindItem(const ListItem& item, Grouping* grouping) const {
  if (item.name) return Expr::Column(input_, ColumnAt(input_, *item.name, item.at));
  const ExprPtr value = TermBinder(input_, items_, grouping).Bind(ParseItem(item, input_));
  const bool named = value->column().value_or(kNoColumn) < input_.size();
  return named ? value
               : Renamed(value->type() == Type::kNull ? AsText(value) : value, std::string(item.at.text()));
}

// A key is a column of the input, or else the name that --select gives to an expression, or else an
// expression.
void Shape::GroupBy(const std::vector<std::string>& lists) {
  const auto aliased = [&](std::string_view name) {
    return std::ranges::find_if(items_, [&](const ListItem& item) { return item.alias == name; });
  };
  const auto is_column = [&](std::string_view name) {
    return HasColumn(input_, name) || aliased(name) != items_.end();
  };
  for (const ListItem& item : SplitItems("--group-by", lists, ItemSuffix::kNone, is_column)) {
    const auto alias = item.name && !HasColumn(input_, *item.name) ? aliased(*item.name) : items_.end();
    grouping_.AddKey(keys_.emplace_back(BindItem(alias == items_.end() ? item : *alias, nullptr)));
  }
}

void Shape::Select(const ShapeRequest& request) {
  std::map<std::string, std::optional<uint32_t>> taken;  // each name, and the column that has it by right
  for (const ListItem& item : items_) {
    if (IsStar(item) && item.alias) throw item.at.Fail("* cannot be given a name");
    const Exprs values = !IsStar(item)   ? Exprs{BindItem(item, &grouping_)}
                         : keys_.empty() ? ColumnsOf(input_)
                                         : keys_;
    for (const ExprPtr& value : values) {
      const Column& column =
          columns_.emplace_back(Column{item.alias ? Renamed(value, *item.alias) : value, item.at});
      const std::string& name = selected_.emplace_back(column.value->field()).name;
      // Columns that share a name in the input may go on sharing it.
      const std::optional<uint32_t> owner = item.alias ? std::nullopt : value->column();
      const auto [earlier, is_new] = taken.emplace(name, owner);
      if (is_new || (owner && earlier->second && owner != earlier->second)) continue;
      throw item.at.Fail("column '{}' is given twice", Printable(name))
          .Help("give one of them another name, with AS");
    }
  }
  const auto is_kept = [&](const Column& column) { return column.value->column() == request.kept_column; };
  if (request.kept_column && grouping_.empty() && std::ranges::none_of(columns_, is_kept)) {
    columns_.push_back({Expr::Column(input_, *request.kept_column), items_.back().at});
    selected_.push_back(input_[*request.kept_column]);
  }
}

void Shape::Exclude(const std::vector<std::string>& lists) {
  written_ = FirstColumns(selected_.size());
  const auto is_column = [&](std::string_view name) { return HasColumn(selected_, name); };
  for (const ListItem& item : SplitItems("--exclude", lists, ItemSuffix::kNone, is_column))
    std::erase(written_,
               ColumnAt(selected_, item.name.value_or(SplitColumnList(item.at.text())[0]), item.at));
  if (written_.empty() && !lists.empty()) throw Error("--exclude leaves no column").Help("keep at least one");
}

// For each item, its place in columns_ and whether it is descending. An item is a selected column, or else
// anything that could have been selected.
std::vector<std::pair<uint32_t, bool>> Shape::ColumnsFor(const std::string& flag,
                                                         const std::vector<std::string>& lists,
                                                         ItemSuffix suffix) {
  const auto is_column = [&](std::string_view name) {
    return HasColumn(selected_, name) || HasColumn(input_, name);
  };
  std::vector<std::pair<uint32_t, bool>> places;
  for (const ListItem& item : SplitItems(flag, lists, suffix, is_column)) {
    if (item.name && (IsPosition(*item.name) || HasColumn(selected_, *item.name))) {
      places.emplace_back(ColumnAt(selected_, *item.name, item.at), item.descending);
      continue;
    }
    // A name that is nowhere is most likely a slip for a selected one.
    if (!item.name && pig::EndOfName(item.at.text(), 0) == item.at.text().size())
      ColumnAt(selected_, item.at.text(), item.at);
    places.emplace_back(columns_.size(), item.descending);
    columns_.push_back({BindItem(item, &grouping_), item.at});
  }
  return places;
}

// Nulls come last in both directions. A null is the least of keys, so an ascending typed column needs
// a part before it that says whether it is null.
void Shape::SortBy(const std::vector<std::string>& lists) {
  for (const auto& [place, descending] : ColumnsFor("--sort-by", lists, ItemSuffix::kDirection)) {
    const Column column = columns_[place];
    const bool text = IsString(column.value->type());
    if (text || !descending) {
      const ExprPtr part = text ? OrderKey(column.value, descending) : IsNull(column.value);
      order_.push_back({static_cast<uint32_t>(columns_.size()), part->type(), descending});
      columns_.push_back({part, column.at});
    }
    if (!text) order_.push_back({place, column.value->type(), descending});
  }
}

std::optional<uint32_t> Shape::PlaceOf(uint32_t input_column) const {
  for (uint32_t i = 0; i < written_.size(); ++i) {
    if (columns_[written_[i]].value->column() == input_column) return i;
  }
  return std::nullopt;
}

// The result may have further columns after those of `rows`.
NodePtr Shape::SortedAndDistinct(NodePtr rows) const {
  KeySpec order = order_;
  if (!distinct_on_.empty()) {
    // Finding equal rows loses their order, so they are numbered in a last column.
    const auto width = static_cast<uint32_t>(rows->schema().size());
    const bool numbered = rows->ordered();
    if (numbered) {
      std::vector<uint32_t> columns = ColumnRange(1, width);
      columns.push_back(0);
      rows = Pick(Numbered(rows), columns);
      order.push_back({width, Type::kLong});
    }
    const Schema& schema = rows->schema();
    if (distinct_on_ == FirstColumns(width)) {
      Aggregation first{KeyOn(schema, distinct_on_)};
      if (numbered) first.measures = {{{Aggregate::Kind::kMin, schema[width]}, width, schema[width]}};
      rows = AggregateBy(rows, std::move(first));
    } else {
      rows = FirstOfEach(rows, KeyOn(schema, distinct_on_), order_);
    }
  }
  return order.empty() ? rows : Sort(rows, std::move(order));
}

NodePtr Shape::Apply(NodePtr rows) const {
  if (!conditions_.empty()) rows = Filter(rows, And(conditions_));
  if (!grouping_.empty()) rows = grouping_.Plan(rows);
  const auto is_same = [&](const ExprPtr& value, uint32_t column) {
    return value->column() == column && value->field() == rows->schema()[column];
  };
  if (!std::ranges::equal(projection_, FirstColumns(rows->schema().size()), is_same))
    rows = Project(rows, projection_);
  rows = Pick(SortedAndDistinct(rows), written_);
  return limit_ ? Limit(rows, *limit_) : rows;
}

}  // namespace tenon::plan
