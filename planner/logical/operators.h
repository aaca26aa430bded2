#pragma once

// The operators of a logical plan. They are plain data that say what is computed, and not how. builders.h
// describes the result of each.

#include <array>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "exec/aggregate/aggregation.h"
#include "exec/diff/diff.h"
#include "exec/expr/expr.h"
#include "exec/external/stream.h"
#include "exec/join/near_miss.h"
#include "exec/join/range_spec.h"
#include "exec/relational/flatten.h"
#include "exec/sink/scalar_sink.h"
#include "planner/logical/refs.h"

namespace tenon::plan {

// One input of a cogroup.
struct CogroupSide {
  std::string name;  // of its bag

  // Columns of this input. A computed key is a projection below. All sides' keys have the same types. With no
  // columns, all rows form one group, as in GROUP ALL; and no rows form none.
  std::vector<uint32_t> key;

  // The columns that make a tuple of its bag.
  std::vector<uint32_t> columns;

  bool inner = false;  // drop the groups in which its bag is empty

  // `columns` is one tuple column, and that is the bag's tuple: for rows that have no schema.
  bool whole_tuple = false;

  bool has_bag = true;  // else it only contributes keys, and the result has no column for it

  // Only the first `count` tuples of each bag in the order of `key` are read, so the others may be left out.
  struct Top {
    KeySpec key;  // Its columns are positions in the tuple.
    uint64_t count = 0;
  };
  std::optional<Top> top = {};
};

struct CogroupOptions {
  std::vector<CogroupSide> sides;  // one for each input
  // Pig's rule: a key with a null part forms a separate group for each input, and each row whose lone key is
  // NaN forms a group. Otherwise such keys are like any other.
  bool nulls_apart = false;
};

// One input of a join.
struct JoinSide {
  std::string name;  // for plans and messages
  // Columns of this input. A computed key is a projection below the join. All sides' keys have the same
  // encoding.
  std::vector<uint32_t> key;

  // If set, this side output gets the first `unmatched_columns` columns of each row that has no partner or a
  // null key.
  SinkRef unmatched = nullptr;
  uint32_t unmatched_columns = 0;

  std::vector<uint32_t> ends = {};  // the ordered columns of this input, if the join has a range condition
};

struct JoinOptions {
  std::vector<JoinSide> sides;  // one for each input
  JoinKind kind = JoinKind::kInner;
  JoinStrategy strategy = JoinStrategy::kAuto;
  JoinOrder order = JoinOrder::kAny;
  bool nulls_equal = false;  // Otherwise a key with a null part matches nothing.

  // If set, rows with equal keys are partners only where this is true. The join must have two inputs, and the
  // condition reads the columns of the first and then of the second.
  ExprPtr residual = nullptr;

  ScriptLocation location = {};  // for the error when a strategy that was asked for does not fit

  // If set, the job keeps the join's match statistics under this number. They count the rows that reach the
  // join, so rows that a filter drops first are not among them.
  std::optional<uint32_t> report = {};
  std::optional<NearMissSearch> near_misses = {};

  // A join may have one of these, if it has two inputs and no residual condition. The strategy is then not
  // the caller's to choose, and no near misses are sought.
  std::optional<RangeCondition> range = {};  // It makes an as-of, range or overlap join, which needs no key.
  bool pair_once = false;  // The nth row of a key in one input pairs only with the nth in the other.
};

namespace logical {

struct Scan {
  TableRef table;
  std::vector<uint32_t> columns;  // of the table
  Schema fields;                  // those columns, as they were when the plan was bound
};

struct Filter {
  ExprPtr condition;
};

struct Project {
  Exprs exprs;
};

struct Limit {
  ExprPtr count;
};

struct Sort {
  KeySpec key;
  std::vector<uint32_t> columns;            // what it gives of its input, which need not include the key
  std::optional<uint64_t> first_rows = {};  // Only so many rows of the result will be read.
};

// Its input is in the order of the key.
struct Rank {
  std::string name;
  KeySpec key;
  bool dense = false;
};

struct Union {};

// It has two inputs.
struct Cross {};

struct Flatten {
  std::vector<Flattening> columns;  // one for each column of the input
};

struct Aggregate {
  Aggregation aggregation;
};

struct Cogroup {
  CogroupOptions options;

  size_t key_parts() const { return options.sides.front().key.size(); }
};

struct Join {
  JoinOptions options;
  // What it keeps of each input. The residual condition reads these columns, and the result has them.
  std::vector<std::vector<uint32_t>> columns;
  std::optional<uint64_t> first_rows = {};  // Only so many rows of the result will be read.
};

struct Stream {
  StreamSpec spec;
};

// Its inputs are the old and the new rows.
struct Diff {
  struct Side {
    std::vector<uint32_t> key;
    std::vector<uint32_t> columns;  // the cells to which the spec refers
  };

  DiffSpec spec;  // Physical planning fills in its layouts and runs.
  std::array<Side, 2> sides;
  Schema result;
};

// Gives the rows of its first input, in which expressions may read its second input as a scalar.
struct WithScalar {
  ScalarSource source;
};

using Operator = std::variant<Scan, Filter, Project, Limit, Sort, Rank, Union, Cross, Flatten, Aggregate,
                              Cogroup, Join, Stream, Diff, WithScalar>;

}  // namespace logical

}  // namespace tenon::plan
