#pragma once

// What --where, --group-by, --select and the like make of the rows of join, export and get.

#include <optional>
#include <string>
#include <vector>

#include "planner/query/grouping.h"
#include "planner/query/list_items.h"

namespace tenon::plan {

// Each list has its flag's values as they were typed. They apply in this order.
struct ShapeRequest {
  std::vector<std::string> where;
  std::vector<std::string> group_by;
  std::vector<std::string> select;
  std::vector<std::string> exclude;
  std::vector<std::string> sort_by;
  bool distinct = false;
  std::vector<std::string> distinct_on;
  std::optional<uint64_t> limit;

  // A column that is written last even if `select` leaves it out, unless the rows are grouped.
  std::optional<uint32_t> kept_column;
};

class Shape {
 public:
  // Throws Error if the request does not fit rows of `input`.
  Shape(const ShapeRequest& request, Schema input);

  const Schema& schema() const { return schema_; }

  // Whether each row of its input gives one row, until the limit is reached.
  bool keeps_rows() const { return conditions_.empty() && grouping_.empty() && distinct_on_.empty(); }

  // Whether it may stop its input early.
  bool stops_early() const { return limit_ && grouping_.empty() && order_.empty() && distinct_on_.empty(); }

  std::optional<uint64_t> limit() const { return limit_; }

  // Where the result has a column of the input as it is.
  std::optional<uint32_t> PlaceOf(uint32_t input_column) const;

  NodePtr Apply(NodePtr rows) const;

 private:
  struct Column {
    ExprPtr value;  // over the input's columns and the aggregates
    pig::Location at;
  };

  ExprPtr BindItem(const ListItem& item, Grouping* grouping) const;
  void Select(const ShapeRequest& request);
  void GroupBy(const std::vector<std::string>& lists);
  void Exclude(const std::vector<std::string>& lists);
  std::vector<std::pair<uint32_t, bool>> ColumnsFor(const std::string& flag,
                                                    const std::vector<std::string>& lists, ItemSuffix suffix);
  void SortBy(const std::vector<std::string>& lists);
  NodePtr SortedAndDistinct(NodePtr rows) const;

  Schema input_;
  std::vector<ListItem> items_;  // of --select
  Exprs conditions_;
  Grouping grouping_;
  Exprs keys_;

  // Those that --select gives, and then those that only the later flags need.
  std::vector<Column> columns_;
  Schema selected_;
  Exprs projection_;  // columns_, over the groups if there are any

  // These refer to columns_.
  std::vector<uint32_t> written_;
  KeySpec order_;
  std::vector<uint32_t> distinct_on_;

  std::optional<uint64_t> limit_;
  Schema schema_;
};

}  // namespace tenon::plan
