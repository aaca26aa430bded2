#pragma once

#include <functional>
#include <string>

#include "planner/pig/host.h"
#include "planner/pig/script.h"

namespace tenon::pig {

// Thrown for a statement whose meaning depends on data that has yet to be written, or on code that may not
// run yet.
struct Undecided : std::exception {};

// What the binding of commands and of registered functions needs of a session.
struct UserCode {
  // Throws if foreign text has added a statement, which could have written a script or could run a data file.
  std::function<void()> check_allowed;

  // The path of a file that such code needs, once any waiting STORE has written it. Throws Undecided if it is
  // missing, and a rehearsal has only pretended to write it.
  std::function<std::string(const Word& path)> locate;

  bool may_run = false;  // It is false in a rehearsal, and under -check and --explain.
  const Host& host;
};

}  // namespace tenon::pig
