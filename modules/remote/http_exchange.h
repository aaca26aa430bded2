#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "modules/remote/parts.h"
#include "modules/remote/retry.h"
#include "storage/base/bytes.h"
#include "storage/fs/file_system.h"

namespace tenon::remote {

// The memory of the module's libraries, and of as many connections as can be open at once.
inline constexpr size_t kCurlBytes = 32 * kMiB;

struct HttpRequest {
  std::string url;
  std::string user_info;  // "user:password", with percent escapes. It is not sent on to another host.
  std::string method = "GET";
  std::optional<ByteRange> range;
  std::optional<Part> body;
};

// One attempt at a request on libcurl, whose answer is read as it arrives. A GET follows redirects, but never
// from HTTPS to HTTP. Connections are kept for later exchanges.
//
// A connection that fails or stalls is a RequestFailure, and a thread that is stopped gets Cancelled. An
// error status is neither. Not thread-safe.
class HttpExchange {
 public:
  // Returns once the headers of the answer are in.
  explicit HttpExchange(HttpRequest request);
  ~HttpExchange();

  int status() const;

  // Empty if the answer has no such header.
  std::string Header(const char* name) const;

  // Returns at least one byte of the body, or 0 at its end.
  size_t Read(std::span<char> into);

  // Reads a body that must be of just this size.
  void ReadExactly(std::span<char> into);

  // The body, or its start if it has more than `most_bytes`.
  std::string ReadText(size_t most_bytes);

  // The failure that an error status stands for.
  RequestFailure Refusal() const;

 private:
  class Transfer;

  std::unique_ptr<Transfer> transfer_;
};

// The file of trusted certificates: the one that the variable `chosen_by` or else SSL_CERT_FILE names, or the
// system's. The libraries' own default lies in the environment in which they were built.
std::string CertificateFile(const char* chosen_by);

// What a Content-Range header says. Each is UINT64_MAX if the header lacks it.
struct ContentRange {
  uint64_t offset = UINT64_MAX;
  uint64_t total_bytes = UINT64_MAX;
};

ContentRange ParseContentRange(std::string_view header);

}  // namespace tenon::remote
