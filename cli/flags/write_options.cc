#include "cli/flags/write_options.h"

#include <unistd.h>

#include <cstdlib>

#include "planner/command/write_flags.h"
#include "storage/base/error.h"
#include "storage/formats/format.h"

namespace tenon::cli {
namespace {

bool WantsColour() {
  const char* refusal = std::getenv("NO_COLOR");
  return refusal == nullptr || *refusal == '\0';
}

bool IsBinary(const Format& format) { return !format.signature.empty() || format.recognizes != nullptr; }

plan::WriteChoices ChoicesOf(const Arguments& call, const OutputRows& rows) {
  plan::WriteChoices choices{.header = rows.header};
  for (const plan::WriteFlag& flag : plan::WriteFlags()) {
    if (!call.Takes(flag.name) || !call.Has(flag.name)) continue;
    const std::vector<std::string>& values = call.Values(flag.name);
    flag.apply({flag.name, values}, choices);
  }
  return choices;
}

}  // namespace

// The input flags have -d, --no-header and --quote.
FlagGroup OutputFlags() {
  FlagGroup group{
      "Output",
      {{"-o,--output", "FILE", "Write to FILE; .tsv, .jsonl, .parquet, .xlsx, .gz choose its form"}}};
  for (const plan::WriteFlag& flag : plan::WriteFlags()) {
    if (flag.name == "--quote") continue;
    group.flags.push_back({std::string(flag.name), std::string(flag.value), std::string(flag.help),
                           flag.choices, flag.repeats,
                           flag.in_short_help ? Flag::Listing::kEverywhere : Flag::Listing::kManual});
  }
  return group;
}

Flag OutputFileFlag() { return {"-o,--output", "FILE", "Write to FILE; .gz and .zst compress it"}; }

std::string OutputPath(const Arguments& arguments) {
  return arguments.Takes("--output") ? arguments.Text("--output").value_or("-") : "-";
}

FileSinkSpec OutputSpec(const Arguments& call, OutputRows rows) {
  const std::string path = OutputPath(call);
  plan::WriteChoices choices = ChoicesOf(call, rows);
  if (!call.Takes("--format")) {
    choices.format = plan::OutputFormatOfName(path);
    if (choices.format.empty() || choices.format == "tsv") choices.format = "jsonl";
  } else if (choices.format.empty() && !choices.delimiter && OutputIsTerminal(call)) {
    choices.format = "table";
  }
  FileSinkSpec spec = plan::FileSinkSpecFor(path, choices, std::move(rows.names), rows.delimiter);
  if (OutputIsTerminal(call) && IsBinary(FormatNamed(spec.format)))
    throw Error("{} is binary, and the output is a terminal", spec.format)
        .Help("give -o FILE, or pipe the output");
  if (OutputIsTerminal(call) && WantsColour()) spec.options.row_colours = std::move(rows.row_colours);
  return spec;
}

FileSinkSpec SideOutputSpec(const Arguments& call, const std::string& path, OutputRows rows) {
  plan::WriteChoices choices = ChoicesOf(call, rows);
  choices.format.clear();
  choices.partition_by.clear();
  FileSinkSpec spec = plan::FileSinkSpecFor(path, choices, std::move(rows.names), rows.delimiter);
  spec.side_output = true;
  return spec;
}

bool OutputIsTerminal(const Arguments& call) {
  return OutputPath(call) == "-" && ::isatty(STDOUT_FILENO) != 0;
}

}  // namespace tenon::cli
