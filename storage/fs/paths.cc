#include "storage/fs/paths.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>

#include "storage/base/ascii.h"
#include "storage/base/words.h"
#include "storage/fs/compression.h"
#include "storage/fs/secrets.h"

namespace tenon {

std::string_view SchemeOf(std::string_view path) {
  const size_t end =
      path.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+");
  return end != std::string_view::npos && path.substr(end).starts_with("://") ? path.substr(0, end) : "";
}

std::string_view BaseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view RootOf(std::string_view path) {
  const size_t scheme = SchemeOf(path).size();
  return path.substr(0, scheme == 0 ? 0 : path.find('/', scheme + 3));
}

std::string FolderOf(std::string_view path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(path.substr(0, std::max(slash, RootOf(path).size() + 1)));
}

std::string JoinPath(std::string_view folder, std::string_view name) {
  return fmt::format("{}{}{}", folder, folder.empty() || folder.ends_with('/') ? "" : "/", name);
}

std::string WithoutEndSlashes(std::string path) {
  const size_t root_bytes = RootOf(path).size() + 1;
  while (path.size() > root_bytes && path.ends_with('/')) path.pop_back();
  return path;
}

std::string ContentExtension(const std::string& path) {
  std::string_view name = BaseName(path);
  if (CompressionOfName(name) != nullptr) name = name.substr(0, name.rfind('.'));
  return AsciiLower(name.substr(std::min(name.rfind('.'), name.size())));
}

std::string InputName(const std::string& path) {
  return path == "-" ? "standard input" : Printable(WithoutSecrets(path), SIZE_MAX);
}

std::string OutputName(const std::string& path) {
  return path == "-" ? "standard output" : WithoutSecrets(path);
}

}  // namespace tenon
