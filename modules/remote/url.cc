#include "modules/remote/url.h"

#include <arrow/util/uri.h>
#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>
#include <filesystem>
#include <random>

#include "storage/base/ascii.h"
#include "storage/fs/paths.h"
#include "storage/fs/secrets.h"

namespace tenon::remote {

Url Url::Parse(const std::string& text) {
  const std::string scheme = AsciiLower(SchemeOf(text));
  const std::string_view root = RootOf(text);
  const std::string path = std::filesystem::path("/" + text.substr(root.size())).lexically_normal();
  return {fmt::format("{}{}", scheme == "s3a" ? "s3" : scheme, root.substr(scheme.size())),
          WithoutEndSlashes(path).substr(1)};
}

std::string Url::host() const { return WithoutSecrets(root).substr(SchemeOf(root).size() + 3); }

Url Url::folder() const {
  const size_t slash = path.rfind('/');
  return {root, path.substr(0, slash == kNowhere ? 0 : slash)};
}

std::string Url::name() const { return std::string(BaseName(path)); }

Url Url::Below(std::string_view names) const { return {root, JoinPath(path, names)}; }

// Marks that mean nothing in a path or in a query's value stay, as they do in the URLs of Hadoop's own
// client.
std::string EscapeUrlPath(std::string_view text) {
  constexpr std::string_view kPlainMarks = "/-._~!$'()*,:=@";
  std::string escaped;
  for (const char c : text) {
    const bool plain =
        IsAsciiDigit(c) || (AsciiLower(c) >= 'a' && AsciiLower(c) <= 'z') || kPlainMarks.find(c) != kNowhere;
    escaped += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<uint8_t>(c));
  }
  return escaped;
}

std::string UnescapeUrl(std::string_view text) {
  // Arrow takes a plus for a blank, as only a form does. An AWS key often holds one.
  return arrow::util::UriUnescape(boost::replace_all_copy(std::string(text), "+", "%2B"));
}

std::pair<std::string, std::string> SplitUserInfo(std::string_view user_info) {
  const size_t colon = user_info.find(':');
  return {UnescapeUrl(user_info.substr(0, colon)),
          colon == kNowhere ? "" : UnescapeUrl(user_info.substr(colon + 1))};
}

std::string UniqueWord() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

}  // namespace tenon::remote
