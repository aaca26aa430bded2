#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace tenon::remote {

// A place in a remote tree of files. Its path is literal, as in Hadoop: a '%' or a '?' is part of a name.
struct Url {
  // Resolves ".", ".." and repeated slashes.
  static Url Parse(const std::string& text);

  std::string root;  // "s3://bucket", with the mark of any concealed secrets
  std::string path;  // It has no slash at either end, and is empty for the root.

  std::string text() const { return path.empty() ? root : root + "/" + path; }

  // The bucket, or the host with its port.
  std::string host() const;

  // The folder that holds it, and its name there. The root is its own folder.
  Url folder() const;
  std::string name() const;

  Url Below(std::string_view names) const;

  bool operator==(const Url&) const = default;
};

// Percent escapes. Escaping keeps slashes.
std::string EscapeUrlPath(std::string_view text);
std::string UnescapeUrl(std::string_view text);

// The user and the password of "user:password", without their escapes.
std::pair<std::string, std::string> SplitUserInfo(std::string_view user_info);

// A word that no other process will choose.
std::string UniqueWord();

}  // namespace tenon::remote
