#pragma once

// A URL may hold a password, a key, a signature or a token. Those are taken out where a path enters tenon, so
// that no plan, message, report or stored name can show them:
//
//   https://ann:pw@host/a.csv?sig=123   becomes   https://hidden@host/a.csv
//
// What is left is an ordinary path, whose extension can be read and to which names can be joined. Other
// secrets for the same host get "hidden2@", and so on. Only this process can undo the change. Thread-safe.

#include <string>
#include <string_view>

namespace tenon {

// Both are as they were typed, with their percent escapes.
struct UrlSecrets {
  std::string user_info;
  std::string query;

  bool operator==(const UrlSecrets&) const = default;
};

// Any path that has no secrets, or whose secrets are concealed already, comes back as it is.
std::string ConcealSecrets(std::string_view path);

// What was taken out of `path`, or out of a folder above it. Throws Error if another process took it out.
UrlSecrets SecretsOf(std::string_view path);

// `path` with no mark of what was concealed.
std::string WithoutSecrets(std::string_view path);

// Any text, such as a line of a script, with an asterisk for each byte of the secrets of its URLs.
std::string MaskSecrets(std::string_view text);

}  // namespace tenon
