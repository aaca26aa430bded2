#pragma once

// The one policy for requests that fail.

#include <chrono>
#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

#include "storage/base/function_ref.h"

namespace tenon::remote {

// Why one attempt at a request failed. Its texts may quote the server.
struct RequestFailure : std::exception {
  enum class Kind : uint8_t {
    kFinal,        // The server has refused.
    kPassing,      // The connection dropped or stalled, or the server is busy.
    kUnreachable,  // No connection was made.
  };

  RequestFailure(Kind its_kind, std::string its_reason, std::string its_help = {})
      : kind(its_kind), reason(std::move(its_reason)), help(std::move(its_help)) {}

  const char* what() const noexcept override { return reason.c_str(); }

  Kind kind;
  std::string reason;
  std::string help;
};

RequestFailure::Kind KindOfStatus(int http_status);

// How long a server may send and take nothing: $TENON_REMOTE_TIMEOUT seconds, or 20.
std::chrono::seconds StallTimeout();

// Runs `attempt`, and runs it again after a growing pause while it throws a RequestFailure that may pass. The
// last failure becomes an Error, "cannot <action> '<path>': <reason>", which shows no secret of the path.
void Retrying(std::string_view action, const std::string& path, FunctionRef<void()> attempt);

// Runs steps that remove what a failed job has left. Ctrl-C does not stop them, each request gets few
// attempts, and a failure is ignored, since there is another to report.
void CleanUp(FunctionRef<void()> steps) noexcept;

}  // namespace tenon::remote
