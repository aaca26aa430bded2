// Takes its input as a shell command, in which each byte 01 starts or ends foreign text. It must be refused,
// or give a script that holds none of the foreign text, each part of which ends in @. Nothing is run.

#include "planner/pig/shell_command.h"

#include <ranges>

#include "storage/base/error.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace pig = tenon::pig;
  std::string input(data, data + size);
  std::erase(input, '@');
  pig::MarkedText command;
  for (bool foreign = false; const auto part : std::views::split(input, '\1')) {
    command.Append(
        pig::MarkedText::Of(std::string(part.begin(), part.end()) + (foreign ? "@" : ""), foreign));
    foreign = !foreign;
  }
  try {
    TENON_CHECK(pig::ShellCommand("bash", command).arguments.back().find('@') == std::string::npos);
  } catch (const tenon::Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer
  }
  return 0;
}
