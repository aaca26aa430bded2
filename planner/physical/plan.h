#pragma once

// A physical plan says how a job runs, with every choice made. It is plain data: it holds no open file,
// closure or wording. So it can be printed (explain.h), written out and read back (plan_codec.h), and turned
// into running operators (operator_builder.h).

#include <array>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "exec/aggregate/cogroup.h"
#include "exec/join/hash_join.h"
#include "exec/join/merge_join.h"
#include "exec/join/restore_order.h"
#include "planner/logical/operators.h"
#include "storage/formats/scan_spec.h"

namespace tenon::plan::physical {

// These mean the same in both plans.
using logical::Filter;
using logical::Flatten;
using logical::Project;
using logical::Rank;
using logical::Stream;
using logical::Union;

struct Scan {
  uint32_t table = 0;  // its place in Plan::tables
  std::string name;
  ScanSpec spec;
  std::optional<Estimate> estimate;
  // If this is set, the scan is under a ForEachPartition, and gives one partition of these keys at a time.
  std::optional<KeySpec> partition_key = {};
};

// Reads a stored relation in the order of its key. This and Sort are the two inputs that a merge join, a
// cogroup and a diff can take.
struct SortedScan {
  Scan scan;
  size_t memory_bytes = 0;
};

struct Sort {
  KeySpec key;
  std::vector<uint32_t> columns;  // what is kept of each row
  size_t memory_bytes = 0;
};

struct TopN {
  KeySpec key;
  uint64_t count = 0;

  // If `group` has parts, the count is for each group, and the operator holds up to `memory_bytes`.
  KeySpec group = {};
  size_t memory_bytes = 0;
};

struct Limit {
  ExprPtr count;
  bool ordered = false;
};

struct RowNumber {};

struct RestoreOrder {
  RestoreOrderSpec spec;
};

struct Cross {
  bool keeps_left = false;  // Otherwise the right input is kept, and the left streams past it.
  size_t memory_bytes = 0;
};

struct Aggregate {
  Aggregation aggregation;
  size_t memory_bytes = 0;
};

struct Cogroup {
  Cogrouping cogrouping;
};

struct Diff {
  DiffSpec spec;

  // If this is not 0, both inputs are sorts, and ChangedKeys with so many buckets filters what they sort.
  size_t buckets = 0;
};

// One side of a hash join as the planner saw it: an input, or the result so far.
struct SideEstimate {
  std::optional<std::string> name;  // nothing for the result so far
  std::optional<Estimate> size;
};

// The next four are parts of the join that has the place `join` in Stage::joins.
struct HashJoin {
  uint32_t join = 0;
  HashJoinSpec spec;
  std::array<SideEstimate, 2> estimates = {};
  bool expected_to_fit = false;
};

struct MergeJoin {
  uint32_t join = 0;
  MergeJoinSpec spec;
};

struct RangeJoin {
  uint32_t join = 0;
  RangeJoinSpec spec;
};

struct DropNullKeys {
  uint32_t join = 0;
  uint32_t input = 0;
  KeySpec key;
};

// Runs its input once for each of `count` hash partitions of the keys.
struct ForEachPartition {
  uint32_t count = 1;
};

using Operator = std::variant<Scan, SortedScan, Filter, Project, Limit, TopN, Sort, Rank, RowNumber,
                              RestoreOrder, Union, Cross, Flatten, Stream, Aggregate, Cogroup, Diff, HashJoin,
                              MergeJoin, RangeJoin, DropNullKeys, ForEachPartition>;

struct Node {
  Operator op;
  Schema schema;
  std::vector<Node> inputs = {};
};

// Why a join has its strategy.
enum class JoinReason : uint8_t {
  kAskedFor,
  kAllStored,
  kKeyOrder,
  kManyLargeInputs,
  kSeeks,
  kMostlyStored,
  kFits,
  kHotKeys,
  kTooLarge,
  kResidual,
  kPairOnce,
};

// What the operators of one logical join share.
struct Join {
  struct Input {
    SideEstimate estimate;
    std::vector<std::string> key_names;
    std::optional<uint32_t> unmatched_sink = {};  // its place in Plan::sinks
    Schema unmatched_schema = {};
  };

  JoinKind kind = JoinKind::kInner;
  JoinReason reason = JoinReason::kAskedFor;
  size_t memory_bytes = 0;
  std::vector<Input> inputs;
  JoinMonitorSpec monitor;
  std::optional<uint32_t> report;  // as in JoinOptions
};

// A tree of operators and the sink of its rows.
struct Stage {
  Node root;
  uint32_t sink = 0;  // its place in Plan::sinks
  bool ordered = false;
  std::vector<Join> joins;

  size_t buffer_bytes = 0;  // what its scans and sinks hold apart from the shares
  size_t share_bytes = 0;   // what each operator that holds rows may use, and the sink if it does
  uint64_t expected_spill_bytes = 0;
};

struct Plan {
  std::vector<TableRef> tables;
  std::vector<SinkRef> sinks;
  std::vector<Stage> stages;  // in the order in which they run
};

}  // namespace tenon::plan::physical
