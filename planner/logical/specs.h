#pragma once

// Describes, as plain data, every place where a plan's rows can start or end. A job opens them
// (planner/job/job_catalog.cc).

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "exec/join/key_counts.h"
#include "exec/relational/materialized_table.h"
#include "exec/relational/single_row.h"
#include "exec/scan/file_table.h"
#include "exec/scan/key_ranges.h"
#include "exec/sink/delete_sink.h"
#include "exec/sink/file_sink.h"
#include "exec/sink/load_sink.h"
#include "exec/sink/scalar_sink.h"
#include "planner/logical/node.h"

namespace tenon::plan {

// A table or a sink that the caller makes itself and hands to Job::Provide, as tests and benchmarks do.
struct Provided {
  uint32_t number = 0;  // The caller may tell its tables apart by this, where a plan has been written out.
};

struct StoredTableSpec {
  std::string name;                    // without its '@'
  std::vector<std::string> keys = {};  // If there are any, only the rows that LookUp finds for them are read.
};

// The rows of a stored relation whose keys are in `ranges`.
struct KeyRangeTableSpec {
  TableRef whole;  // a StoredTableSpec with no keys
  KeyRanges ranges;
};

struct TableSpec {
  std::variant<FileTableSpec, StoredTableSpec, KeyRangeTableSpec, MaterializedTableSpec, SingleRowSpec,
               Provided>
      is;
};

struct LoadSinkSpec {
  LoadSpec load;
  TableRef sources = nullptr;  // If set, the relation records this table's files as the sources of the rows.
};

struct SinkSpec {
  std::variant<FileSinkSpec, LoadSinkSpec, DeleteSpec, KeyCountRules, MaterializeSinkSpec, ScalarSinkSpec,
               Provided>
      is;
};

// The sink that loads the rows of `plan` into the store. It sets LoadSpec::rewrite.
SinkRef NewLoadSink(const NodePtr& plan, LoadSpec load, TableRef sources = nullptr);

template <typename Spec>
TableRef NewTable(Spec spec) {
  return std::make_shared<const TableSpec>(TableSpec{std::move(spec)});
}

template <typename Spec>
SinkRef NewSink(Spec spec) {
  return std::make_shared<const SinkSpec>(SinkSpec{std::move(spec)});
}

// The file that gets the rows which `table` sets aside, if it has one.
std::optional<std::string> RejectsPathOf(const TableSpec& table);

}  // namespace tenon::plan
