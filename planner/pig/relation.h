#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "planner/logical/node.h"
#include "planner/pig/script.h"

namespace tenon::pig {

// One LOAD.
struct Origin {
  Location at;
  std::vector<std::string> places;  // as Paths::Place gives them
  std::vector<std::string> pipes;   // those of them that can be read only once
};

// What an alias stands for.
struct Relation {
  // With a schema, a column for each field, of the field's type; the node's own names do not count. Without
  // one, a single column of tuples; or see `delimiter`.
  plan::NodePtr node;
  std::optional<Schema> schema;

  // Whether Pig would have these rows in a reducer. Its part files are named for that.
  bool reduced = false;

  // If set, there is no schema, and each row is still the text that PigStorage read: a column for each line
  // that went into it, to be split at this byte. Rows that are only moved and stored are never split.
  std::optional<char> delimiter = {};

  std::string alias = {};
  std::map<std::string, Field> locals = {};  // of its FOREACH block, for DESCRIBE

  // All that it is made from, scalars included.
  std::vector<std::shared_ptr<const Origin>> origins = {};
  size_t chain = 0;  // the most operators between it and a LOAD

  // Other rows of the same shape.
  Relation With(plan::NodePtr rows, bool reduces = false) const {
    return {std::move(rows), schema, reduced || reduces, delimiter};
  }
};

}  // namespace tenon::pig
