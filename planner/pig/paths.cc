#include "planner/pig/paths.h"

#include <algorithm>
#include <filesystem>
#include <optional>

#include "storage/base/ascii.h"
#include "storage/base/words.h"
#include "storage/fs/file_system.h"
#include "storage/fs/paths.h"
#include "storage/fs/secrets.h"

namespace tenon::pig {
namespace {

bool Holds(std::string_view folder, std::string_view path) {
  if (!path.starts_with(folder)) return false;
  return path.size() == folder.size() || folder.ends_with('/') || path[folder.size()] == '/';
}

// Where the path of a URI starts, after its scheme and host; 0 if `text` is no URI.
size_t PathOfUri(std::string_view text) {
  const size_t colon = text.find(":/");
  if (colon == std::string_view::npos || colon == 0 || text.find('/') < colon) return 0;
  return text.substr(colon).starts_with("://") ? std::min(text.find('/', colon + 3), text.size()) : colon + 1;
}

// Hadoop also writes "hdfs:/a" for "hdfs:///a".
std::string RemotePath(const Word& uri) {
  std::string url = uri.text;
  if (const size_t colon = url.find(':'); !url.substr(colon).starts_with("://")) url.insert(colon + 1, "//");
  url = ConcealSecrets(url);
  try {
    if (SchemeOf(url).empty()) throw Error("'{}' is not on this machine", Printable(MaskSecrets(url)));
    FileSystemFor(url);
  } catch (Error& error) {
    const std::string prefix = WithoutSecrets(uri.text);
    throw uri.at.Blame(std::move(error).Help("or map it to a folder or another URL with --mount {}=DIR",
                                             Printable(prefix.substr(0, PathOfUri(prefix)))));
  }
  return url;
}

}  // namespace

void Paths::Mount(std::string_view mapping) {
  const size_t equals = mapping.find('=');
  if (equals == 0 || equals == std::string_view::npos || equals + 1 == mapping.size()) {
    throw Error("--mount takes PREFIX=DIR, not '{}'", Printable(MaskSecrets(mapping)))
        .Help("for example, --mount hdfs://localhost:9000=data");
  }
  mounts_[std::string(mapping.substr(0, equals))] = ConcealSecrets(mapping.substr(equals + 1));
}

std::string Paths::Local(const Word& path) const {
  const std::string& text = path.text;
  if (text.empty() || text.find('\0') != std::string::npos) throw path.at.Fail("this is not a path");
  for (const auto& [prefix, folder] : mounts_) {
    if (!Holds(prefix, text) && prefix != text + "/") continue;
    // A mounted folder is a root, so `..` does not lead out of it.
    const std::string below = Place("/" + text.substr(std::min(prefix.size(), text.size())));
    return SchemeOf(folder).empty() ? folder + below : ConcealSecrets(JoinPath(folder, below.substr(1)));
  }
  if (const size_t start = PathOfUri(text); start > 0) {
    return AsciiLower(text).starts_with("file:") ? text.substr(start) : RemotePath(path);
  }
  return current_.empty() || text.starts_with('/') ? text : JoinPath(current_, text);
}

Paths Paths::OnThisMachine() const {
  Paths paths = *this;
  if (!SchemeOf(current_).empty()) paths.current_.clear();
  return paths;
}

bool Paths::IsVital(const std::string& local) const {
  const auto real = [](const std::string& path) { return FileSystemFor(path).RealPath(path); };
  // Removing a link leaves its target alone.
  const std::optional<FileInfo> info = FileSystemFor(local).Stat(local);
  if (info && info->link) return false;
  const std::string place = real(local);
  const auto holds = [&](const std::string& folder) { return Holds(place, real(folder)); };
  return holds(".") || (!current_.empty() && holds(current_)) ||
         std::ranges::any_of(mounts_, [&](const auto& mount) { return holds(mount.second); });
}

std::string Paths::Place(const std::string& local) {
  const std::string root(RootOf(local));
  if (!root.empty()) return root + Place("/" + local.substr(root.size()));
  return WithoutEndSlashes(std::filesystem::absolute(local.empty() ? "." : local).lexically_normal());
}

std::string Paths::Uri(const std::string& path) {
  return Printable(SchemeOf(path).empty() ? "file:" + Place(path) : WithoutSecrets(Place(path)), SIZE_MAX);
}

bool Paths::AnyOverlap(const std::vector<std::string>& some, const std::vector<std::string>& others) {
  const auto reaches = [](std::string_view from, std::string_view to) {
    const size_t wild = from.find_first_of("*?[{");
    return wild == std::string_view::npos ? Holds(from, to) : to.starts_with(from.substr(0, wild));
  };
  const auto spelled_alike = [](const std::string& place) {
    return SchemeOf(place).empty() ? place : FileSystemFor(place).RealPath(place);
  };
  return std::ranges::any_of(some, [&](const std::string& one) {
    return std::ranges::any_of(others, [&, a = spelled_alike(one)](const std::string& other) {
      const std::string b = spelled_alike(other);
      return reaches(a, b) || reaches(b, a);
    });
  });
}

}  // namespace tenon::pig
