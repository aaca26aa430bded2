#pragma once

// The flags that say which rows belong together, for join, diff and cogroup.

#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/input_flags.h"
#include "planner/jobs/join_job.h"

namespace tenon::cli {

// --on, its per-side forms, and the rules of matching.
FlagGroup KeyFlags();

// Those, and the rest of what defines a join's result: its kind, its columns and its order.
std::vector<FlagGroup> JoinDefinitionFlags();

Matching MatchingOf(const Invocation& call);

// The operands, opened, and the same again with their keys.
struct KeyedOperands {
  std::vector<Input> opened;
  std::vector<plan::JobInput> inputs;
};

enum class KeyIs : uint8_t { kRequired, kOptional };
KeyedOperands OpenOperands(const Invocation& call, Inputs& inputs, KeyIs key);

// The columns that all occurrences of `flag` list.
std::vector<std::string> ColumnsFlag(const Invocation& call, std::string_view flag);

// What JoinDefinitionFlags ask for, with no inputs yet.
plan::JoinRequest JoinDefinition(const Invocation& call);

// Throws Error if two of `flags` and the --rejects flags would share standard output, or if one names a
// stored relation. OutputFile sees to it that no two share a file.
void CheckOutputFiles(const Invocation& call, std::vector<std::string_view> flags);

std::vector<std::string> NamesOf(const Schema& schema);

// "3,987 rows written to out.csv".
std::string RowsWritten(const Target& target, std::string_view noun = "row");

}  // namespace tenon::cli
