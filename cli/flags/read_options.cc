#include "cli/flags/read_options.h"

#include <algorithm>
#include <utility>

#include "planner/command/read_flags.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/text/column_names.h"

namespace tenon::cli {
namespace {

using plan::ReadFlag;
using plan::ReadFlags;

// A command with several inputs defines this flag itself, if at all, and has no form of it for one side.
constexpr std::string_view kNull = "--null";

Flag FlagOf(const ReadFlag& flag) {
  return {fmt::format("{}{}{}", flag.short_name, flag.short_name.empty() ? "" : ",", flag.name),
          std::string(flag.value),
          std::string(flag.help),
          flag.choices,
          flag.repeats,
          flag.in_short_help ? Flag::Listing::kEverywhere : Flag::Listing::kManual};
}

// "--left-pad" for "--pad".
std::string SideForm(InputSide side, std::string_view flag) {
  if (side == InputSide::kOnly) return std::string(flag);
  return fmt::format("--{}{}", side == InputSide::kLeft ? "left" : "right", flag.substr(1));
}

// Applies the flags that were given in the form for `side`.
void ApplyForm(const Arguments& arguments, InputSide side, FileTableSpec& spec) {
  for (const ReadFlag& flag : ReadFlags()) {
    const std::string spelling = SideForm(side, flag.name);
    if (!arguments.Takes(spelling) || !arguments.Has(spelling)) continue;
    if (!flag.opposite.empty()) arguments.OneOf({spelling, SideForm(side, flag.opposite)});
    std::vector<std::string> values = arguments.Values(spelling);
    if (flag.value == ReadFlag::kCount) values = {std::to_string(*arguments.Count(spelling))};
    flag.apply({spelling, values}, spec);
  }
}

// The flags of a side override the shared ones.
FileTableSpec SpecOfFlags(const Arguments& arguments, InputSide side) {
  FileTableSpec spec;
  ApplyForm(arguments, InputSide::kOnly, spec);
  if (side == InputSide::kOnly) return spec;
  spec.options.shared_types = std::exchange(spec.options.types, {});
  ApplyForm(arguments, side, spec);
  spec.options.flag_prefix = SideForm(side, "--");
  return spec;
}

}  // namespace

FlagGroup InputFlags() {
  FlagGroup group{"Reading", {}};
  for (const ReadFlag& flag : ReadFlags()) group.flags.push_back(FlagOf(flag));
  return group;
}

FlagGroup SidedInputFlags() {
  FlagGroup group{"Reading (each also for one side, as in --left-delimiter or --right-encoding)", {}};
  for (const ReadFlag& flag : ReadFlags()) {
    if (flag.name != kNull) group.flags.push_back(FlagOf(flag));
  }
  for (const ReadFlag& flag : ReadFlags()) {
    if (flag.name == kNull) continue;
    for (const InputSide side : {InputSide::kLeft, InputSide::kRight}) {
      Flag& own = group.flags.emplace_back(FlagOf(flag));
      own.names = SideForm(side, flag.name);
      own.help = fmt::format("{} for {}", flag.name,
                             side == InputSide::kLeft ? "the first input" : "the later inputs");
      own.listing = Flag::Listing::kManual;
    }
  }
  return group;
}

FileTableSpec FileTableSpecOf(const Arguments& arguments, InputSide side, std::vector<std::string> locations,
                              std::vector<std::string> key) {
  FileTableSpec spec = SpecOfFlags(arguments, side);
  spec.name = InputName(locations.at(0));
  if (locations.size() > 1) spec.name += fmt::format(" and {} more", FormatCount(locations.size() - 1));
  spec.locations = std::move(locations);
  spec.options.key = std::move(key);
  return spec;
}

bool HasHeader(const Arguments& arguments, InputSide side) {
  return SpecOfFlags(arguments, side).options.header;
}

void RefuseReadFlags(const Arguments& arguments, InputSide side, const std::string& relation) {
  for (const ReadFlag& flag : ReadFlags()) {
    const std::string own = SideForm(side, flag.name);
    if (flag.name == kNull || own.ends_with("-header") || own.ends_with("-quote") || !arguments.Has(own))
      continue;
    // A command that adds to a relation pairs the columns of any input with that relation's.
    if (own == "--union-columns" && arguments.Takes("--append")) continue;
    if (!relation.starts_with('@')) {
      throw Error("{} is for reading files, and cannot apply to {}", own, relation)
          .Help("give it before the first --then");
    }
    throw Error("{} is for reading files, and {} is in the store", own, Printable(relation))
        .Help("give it to `tenon load` when the file is loaded");
  }
}

void CheckSharedTypes(const Arguments& arguments, const std::vector<Schema>& schemas) {
  const FileTableSpec shared = SpecOfFlags(arguments, InputSide::kOnly);
  for (const DeclaredColumn& declared : shared.options.types) {
    if (std::ranges::any_of(schemas,
                            [&](const Schema& schema) { return HasColumn(schema, declared.column); }))
      continue;
    Error error("--types names '{}', but no input file has such a column", Printable(declared.column));
    if (schemas.empty())
      throw std::move(error).Help("a stored relation has the types that it was loaded with");
    Schema all;
    for (const Schema& schema : schemas) all.insert(all.end(), schema.begin(), schema.end());
    throw std::move(error).Note("the files' columns are: {}", ListColumns(all));
  }
}

}  // namespace tenon::cli
