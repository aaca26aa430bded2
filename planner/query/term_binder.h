#pragma once

// Parses the command line's expressions with Pig Latin's parser, and resolves their names.

#include <span>
#include <string>

#include "exec/expr/expr.h"
#include "planner/pig/syntax.h"
#include "planner/query/list_items.h"

namespace tenon::plan {

class Grouping;

// All of `text`, as a place that errors can point at.
pig::Location FlagText(std::string flag, std::string text);

// The expression that stands at `at`.
pig::Term ParseTerm(const pig::Location& at);

// The column that `name`, which stands at `at`, means by ResolveColumn.
uint32_t ColumnAt(const Schema& schema, std::string_view name, const pig::Location& at);

class TermBinder {
 public:
  // All outlive the binder. Aggregates are added to `grouping`; without one they are an error. `selected` is
  // the items of --select, whose names an expression cannot use.
  explicit TermBinder(const Schema& schema, std::span<const ListItem> selected = {},
                      Grouping* grouping = nullptr)
      : schema_(schema), selected_(selected), grouping_(grouping) {}

  ExprPtr Bind(const pig::Term& term) const;
  ExprPtr BindCondition(const pig::Term& term) const;

 private:
  ExprPtr Build(const pig::Term& term) const;
  Exprs BindAll(std::span<const pig::Term> terms) const;
  Exprs BindConditions(std::span<const pig::Term> terms) const;
  ExprPtr Name(const pig::Term& term) const;
  Error NoColumn(const pig::Term& term) const;
  ExprPtr Position(const pig::Term& term) const;
  ExprPtr Binary(const pig::Term& term) const;
  ExprPtr Conditional(const pig::Term& term) const;
  ExprPtr Call(const pig::Term& term) const;

  const Schema& schema_;
  std::span<const ListItem> selected_;
  Grouping* grouping_;
};

}  // namespace tenon::plan
