#include "modules/remote/remote_file_system.h"

#include <cerrno>
#include <utility>
#include <vector>

#include "modules/remote/retry.h"
#include "storage/base/error.h"
#include "storage/base/hash.h"
#include "storage/fs/local_copies.h"
#include "storage/fs/paths.h"
#include "storage/fs/secrets.h"
#include "storage/fs/transfers.h"

namespace tenon::remote {
namespace {

// A slip in a parameter must not cost a whole bucket.
Url BelowRoot(const std::string& path, std::string_view action) {
  Url url = Url::Parse(path);
  if (url.path.empty())
    throw Error("will not {} '{}', which is a root", action, InputName(path)).Help("name a place below it");
  return url;
}

}  // namespace

std::optional<RemoteEntry> RemoteFileSystem::Find(const std::string& path) {
  const Url url = Url::Parse(path);
  if (url.path.empty()) return Examine(url);
  const ListingScope scope;
  RemoteFolder& folder = scope.folders()[url.folder().text()];
  // A glob such as */part-0 asks about one file in each of many folders, which one listing may cover.
  if (const RemoteFolder& above = scope.folders()[url.folder().folder().text()];
      !folder.listed && above.listed && above.entries.contains(url.folder().name())) {
    ListInto(url.folder(), scope.folders());
    folder.listed = true;
  }
  auto known = folder.entries.find(url.name());
  if (known == folder.entries.end()) {
    if (folder.listed) return std::nullopt;
    known = folder.entries.emplace(url.name(), Examine(url)).first;
  }
  const std::optional<RemoteEntry>& entry = known->second;
  return entry && entry->kind == FileInfo::Kind::kFile && path.ends_with('/') ? std::nullopt : entry;
}

std::optional<FileInfo> RemoteFileSystem::Stat(const std::string& path) {
  const std::optional<RemoteEntry> entry = Find(path);
  if (!entry) return std::nullopt;
  return FileInfo{.kind = entry->kind, .bytes = entry->version.bytes, .identity = HashBytes(RealPath(path))};
}

void RemoteFileSystem::List(const std::string& folder, FunctionRef<void(std::string_view)> visit) {
  const Url url = Url::Parse(folder);
  const ListingScope scope;
  RemoteFolder& known = scope.folders()[url.text()];
  if (!known.listed) ListInto(url, scope.folders());
  known.listed = true;
  if (!known.fault.empty()) {
    throw Error("cannot read '{}' as a folder: {}", InputName(folder), known.fault)
        .Help("rename that object, or name the files to read one by one");
  }
  for (const auto& [name, entry] : known.entries) {
    if (entry) visit(name);
  }
}

std::string RemoteFileSystem::RealPath(const std::string& path) {
  return WithoutSecrets(Url::Parse(path).text());
}

std::optional<FileVersion> RemoteFileSystem::VersionOf(const std::string& path) {
  const std::optional<RemoteEntry> entry = Find(path);
  if (!entry) FailMissing(path);
  if (entry->kind == FileInfo::Kind::kFolder) FailIsFolder(path);
  return entry->version;
}

std::unique_ptr<RandomAccessFile> RemoteFileSystem::OpenVersion(const std::string& path,
                                                                const FileVersion& version) {
  return OpenRanges(path, version,
                    [this, url = Url::Parse(path), version](uint64_t offset, std::span<char> into) {
                      Fetch(url, version, offset, into);
                    });
}

// Every file here has a version.
std::unique_ptr<InputStream> RemoteFileSystem::OpenStream(const std::string& path) { FailIsFolder(path); }

std::unique_ptr<WritableFile> RemoteFileSystem::Create(const std::string& path,
                                                       std::optional<unsigned> /*permissions*/) {
  const Url url = Url::Parse(path);
  if (url.path.empty() || path.ends_with('/')) FailIsFolder(path);
  return StartFile(url);
}

std::unique_ptr<WritableFolder> RemoteFileSystem::CreateFolder(const std::string& path, bool overwrite) {
  const Url url = BelowRoot(path, "replace");
  if (!overwrite && Examine(url)) FailFolderExists(path);
  return StartFolder(url, overwrite);
}

void RemoteFileSystem::Remove(const std::string& path, bool recursive) {
  Delete(BelowRoot(path, "remove"), recursive);
}

std::unique_ptr<RandomAccessFile> OpenRanges(const std::string& path, const FileVersion& version,
                                             RangeFetcher fetch_once) {
  if (std::unique_ptr<RandomAccessFile> copy = LocalCopies::Open(path, version)) return copy;
  return TransferCache().Open(
      fmt::format("{:x} {:x} {:x} {:x} {}", version.fingerprint, version.identity, version.modified_ns,
                  version.bytes, path),
      version.bytes, [path, fetch_once = std::move(fetch_once)](uint64_t offset, std::span<char> into) {
        Retrying("read", path, [&] { fetch_once(offset, into); });
      });
}

void FailMissing(const std::string& path) {
  const std::string name = InputName(path);
  errno = ENOENT;
  throw SystemError("open", name);
}

void FailIsFolder(const std::string& path) {
  throw Error("'{}' is a folder, and not a file", InputName(path));
}

}  // namespace tenon::remote
