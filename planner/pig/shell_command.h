#pragma once

// The shell commands that a script's author writes: between backticks, and after `sh`.

#include <stop_token>
#include <string>

#include "planner/pig/marked_text.h"
#include "storage/base/process.h"

namespace tenon::pig {

// How to run `command` under `shell`. Each foreign part reaches its program as one word of text, and the
// shell never reads it. Throws an Error unless it is certain to stay data there too.
ProcessSpec ShellCommand(const std::string& shell, const MarkedText& command);

// What `command` prints, without the blanks at its ends.
std::string OutputOfCommand(const ProcessSpec& command, const std::stop_token& stop);

}  // namespace tenon::pig
