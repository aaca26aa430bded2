#pragma once

// A physical plan, cut for a cluster. A step is a set of tasks that can all run at once, and each task runs
// one fragment on one split or partition:
//
//   step 1   scan items    9 tasks   -> 14 partitions by hash
//   step 2   scan orders   4 tasks   -> 14 partitions by hash
//   step 3   join          14 tasks  -> part files
//
// A step has several fragments where it holds a union, or the hot keys of a join. All of this is plain data.

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "exec/exchange/exchange_sink.h"
#include "planner/logical/specs.h"
#include "planner/physical/plan.h"

namespace tenon::plan::cluster {

// Each task reads the split of its own number.
struct TableInput {
  uint32_t table = 0;   // its place in the physical plan's list
  TableRef spec;        // Its files are listed already.
  uint64_t digest = 0;  // of a stored relation, which a task must find as the coordinator did

  // If set, task i reads the stored keys from bounds[i - 1] up to bounds[i], and not a split.
  std::optional<std::vector<std::string>> bounds = {};

  // Only one scan of a table counts its warnings and sends its bad rows, to the output `rejects`.
  bool reports = false;
  std::optional<uint32_t> rejects = {};
};

// Task i reads partition `first_partition + i` of an earlier step; or, of a broadcast, every task reads the
// only one.
struct ExchangeInput {
  uint32_t step = 0;
  uint32_t channel = 0;
  Schema schema;
  uint32_t first_partition = 0;
  bool broadcast = false;

  // If set, these are copied partners of a hot key, which count as none where that other input is empty.
  std::optional<uint32_t> only_with = {};
};

using Input = std::variant<TableInput, ExchangeInput>;

// Rows that the coordinator passes to a sink of its own, such as standard output.
struct Collected {
  Schema schema;
  bool ordered = false;
};

// A part file from each task. The coordinator sets the folder in `files` to one for staging.
struct Parts {
  FileSinkSpec files;
  Schema schema;
};

struct Rejects {
  std::string path;
};

struct Sample {
  KeySpec key;
  size_t least_keys = 0;
};

struct RankTotal {
  bool dense = false;
};

// The sizes of the decimals, which all parts of a typed output must agree on.
struct Digits {};

// One input of one of a stage's joins.
struct JoinInput {
  uint32_t join = 0;
  uint32_t input = 0;

  auto operator<=>(const JoinInput&) const = default;
};

// The numbers of the broadcast rows that found no partner in the task. Those that found none in any task are
// the unmatched ones.
struct UnmatchedNumbers {
  JoinInput of;
};

using Output = std::variant<ExchangeSpec, Collected, Parts, Rejects, Sample, RankTotal, Digits,
                            UnmatchedNumbers, KeyCountRules>;

// A scalar whose value is a task's own: what the rows of the tasks before it add to its numbers.
struct Offset {
  uint32_t scalar = 0;
  uint32_t first_task = 0;  // the place of the fragment's tasks among those that count

  // The step that finds each task's RankTotal. Without one, each task counts as one.
  std::optional<uint32_t> totals = {};
};

struct Fragment {
  // Its scans and sinks have the numbers of `inputs` and `outputs`. A sink of the plan keeps its number.
  physical::Stage stage;
  std::map<uint32_t, Input> inputs;
  std::map<uint32_t, Output> outputs;

  uint32_t tasks = 1;
  uint32_t first_id = 0;  // Each task of a job has an id, which seeds its random numbers.
  uint64_t bytes = 0;     // a guess at the rows of all its tasks
  bool hashed = false;    // Any few of its tasks give a fair sample.

  std::vector<Offset> offsets = {};
  std::map<JoinInput, uint32_t> side_outputs = {};
  std::vector<JoinInput> copied = {};  // Other tasks count these rows.
};

struct Step {
  uint32_t stage = 0;   // of the physical plan
  uint32_t output = 0;  // of the fragments' rows
  std::vector<Fragment> fragments;

  // A survey only learns about rows that a later step will compute again, so its counts are dropped.
  bool survey = false;

  // The surveys whose samples give the bounds of this step's ranges.
  std::vector<uint32_t> samples = {};

  // The survey that finds the Digits of this step's parts.
  std::optional<uint32_t> digits = {};

  const Output& destination() const { return fragments[0].outputs.at(output); }
};

uint32_t CountTasks(const std::vector<Fragment>& fragments);

// Whether there is a STREAM or a Python function at or below `node`.
bool RunsUsersCode(const physical::Node& node);

// A hash of all that the store's catalog says of a relation.
uint64_t DigestOfStored(const Table& table);

}  // namespace tenon::plan::cluster
