#include "storage/fs/secrets.h"

#include <algorithm>
#include <array>
#include <map>
#include <mutex>

#include "storage/base/ascii.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/fs/paths.h"

namespace tenon {
namespace {

constexpr std::string_view kStandIn = "hidden";

// The parts of a URL, as views of it. An absent part is empty.
struct UrlParts {
  std::string_view scheme;  // with "://"
  std::string_view user_info;
  std::string_view host;  // with the port
  std::string_view path;
  std::string_view query;
};

// A password may hold an unescaped '/', '?' or '#'. What comes before that then has a colon, but no port.
size_t HostStart(std::string_view rest) {
  const std::string_view authority = rest.substr(0, rest.find_first_of("/?#"));
  if (const size_t at = authority.rfind('@'); at != kNowhere) return at + 1;
  const size_t colon = authority.rfind(':');
  if (colon == kNowhere || authority.ends_with(']') ||
      (colon + 1 < authority.size() && std::ranges::all_of(authority.substr(colon + 1), IsAsciiDigit)))
    return 0;
  const size_t at = rest.find('@');
  return at == kNowhere ? 0 : at + 1;
}

// Where there are globs, a '?' is a wildcard unless one of these names follows it.
size_t QueryStart(std::string_view rest, bool has_globs) {
  static constexpr std::array kNames = {"?delegation=", "?user.name=", "?doas=", "?x-amz-",
                                        "?awsaccesskeyid="};
  if (!has_globs) return std::min(rest.find_first_of("?#"), rest.size());
  const std::string lower = AsciiLower(rest);
  size_t start = rest.size();
  for (const char* name : kNames) start = std::min(start, lower.find(name));
  return start;
}

UrlParts SplitUrl(std::string_view url) {
  const std::string scheme = AsciiLower(SchemeOf(url));
  UrlParts parts{.scheme = url.substr(0, scheme.size() + 3)};
  std::string_view rest = url.substr(parts.scheme.size());
  if (const size_t host = HostStart(rest); host > 0) {
    parts.user_info = rest.substr(0, host - 1);
    rest.remove_prefix(host);
  }
  const size_t query = QueryStart(rest, scheme.starts_with("s3") || scheme.ends_with("hdfs"));
  if (rest.substr(query).starts_with('?'))
    parts.query = rest.substr(query + 1, rest.find('#', query) - query - 1);
  rest = rest.substr(0, query);
  parts.host = rest.substr(0, rest.find('/'));
  parts.path = rest.substr(parts.host.size());
  return parts;
}

bool IsStandIn(std::string_view user_info) {
  return user_info.starts_with(kStandIn) &&
         std::ranges::all_of(user_info.substr(kStandIn.size()), IsAsciiDigit);
}

// The key is the start of a concealed URL, up to its path. So a secret goes only to the host that it came
// with.
struct Vault {
  std::mutex mutex;
  std::map<std::string, UrlSecrets> secrets;
};

Vault& TheVault() {
  static Vault vault;
  return vault;
}

std::string VaultKey(const UrlParts& url, std::string_view stand_in) {
  return fmt::format("{}{}@{}", AsciiLower(url.scheme), stand_in, url.host);
}

}  // namespace

std::string ConcealSecrets(std::string_view path) {
  if (SchemeOf(path).empty()) return std::string(path);
  const UrlParts url = SplitUrl(path);
  const bool concealed = IsStandIn(url.user_info);
  if (concealed && url.query.empty()) return std::string(path);
  if (url.user_info.empty() && url.query.empty()) return WithoutSecrets(path);
  const UrlSecrets secrets{concealed ? SecretsOf(path).user_info : std::string(url.user_info),
                           std::string(url.query)};
  Vault& vault = TheVault();
  const std::scoped_lock lock(vault.mutex);
  for (size_t number = 1;; ++number) {
    const std::string key =
        VaultKey(url, fmt::format("{}{}", kStandIn, number > 1 ? std::to_string(number) : ""));
    if (vault.secrets.try_emplace(key, secrets).first->second == secrets) return key + std::string(url.path);
  }
}

UrlSecrets SecretsOf(std::string_view path) {
  const UrlParts url = SplitUrl(path);
  if (!IsStandIn(url.user_info)) return {std::string(url.user_info)};
  Vault& vault = TheVault();
  const std::scoped_lock lock(vault.mutex);
  const auto found = vault.secrets.find(VaultKey(url, url.user_info));
  if (found != vault.secrets.end()) return found->second;
  throw Error("the credentials or the query of '{}' were given to another process", Printable(path))
      .Help("give credentials in the environment, or copy the file first");
}

std::string WithoutSecrets(std::string_view path) {
  if (SchemeOf(path).empty()) return std::string(path);
  const UrlParts url = SplitUrl(path);
  return fmt::format("{}{}{}", url.scheme, url.host, url.path);
}

std::string MaskSecrets(std::string_view text) {
  std::string masked(text);
  for (size_t mark = 0; (mark = text.find("://", mark + 1)) != kNowhere;) {
    size_t begin = mark;
    while (begin > 0 && !SchemeOf(text.substr(begin - 1)).empty()) --begin;
    if (begin == mark) continue;
    // A URL ends at the quote that it follows, or else at a blank.
    const bool quoted = begin > 0 && text[begin - 1] == '\'';
    const size_t end = std::min(text.find_first_of(quoted ? "'\r\n" : "' \t\r\n", mark), text.size());
    const UrlParts url = SplitUrl(text.substr(begin, end - begin));
    for (const std::string_view secret : {url.user_info, url.query}) {
      if (secret.empty()) continue;
      masked.replace(static_cast<size_t>(secret.data() - text.data()), secret.size(), secret.size(), '*');
    }
  }
  return masked;
}

}  // namespace tenon
