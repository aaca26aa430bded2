#include "storage/fs/file_system.h"

#include <algorithm>
#include <array>

#include "storage/base/ascii.h"
#include "storage/base/error.h"
#include "storage/base/module.h"
#include "storage/base/words.h"
#include "storage/fs/local_file_system.h"
#include "storage/fs/paths.h"
#include "storage/fs/secrets.h"
#include "storage/fs/transfers.h"

namespace tenon {
namespace {

std::optional<FileInfo> TryStat(const std::string& path) {
  if (!SchemeOf(path).empty()) return FileSystemFor(path).Stat(path);
  try {
    return LocalFileSystem().Stat(path);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

FileSystem& FileSystemFor(std::string_view path) {
  static constexpr std::array kRemoteSchemes = {"s3", "s3a", "hdfs", "webhdfs", "swebhdfs", "http", "https"};
  const std::string scheme = AsciiLower(SchemeOf(path));
  if (scheme.empty()) return LocalFileSystem();
  if (std::ranges::count(kRemoteSchemes, scheme) > 0)
    return LoadModule<RemoteModule>("remote", "reach remote files").file_system(scheme);
  throw Error("cannot reach '{}': {}:// is not supported", Printable(WithoutSecrets(path)), scheme)
      .Help(
          "give a local path or an s3://, hdfs://, webhdfs:// or https:// one, or pass the data through a "
          "pipe");
}

std::optional<FileInfo::Kind> FileKindAt(const std::string& path) {
  const std::optional<FileInfo> info = TryStat(path);
  return info ? std::optional(info->kind) : std::nullopt;
}

bool SameFile(const std::string& a, const std::string& b) {
  if (SchemeOf(a).empty() != SchemeOf(b).empty()) return false;
  if (!SchemeOf(a).empty()) return FileSystemFor(a).RealPath(a) == FileSystemFor(b).RealPath(b) && Exists(a);
  const std::optional<FileInfo> first = TryStat(a);
  const std::optional<FileInfo> second = TryStat(b);
  return first && second && first->identity == second->identity;
}

void FailFileChanged(const std::string& path, std::string_view how) {
  throw Error("'{}' changed while it was being read: it {}", InputName(path), how)
      .Help("run the job again once nothing is writing to the file, or run it on a copy");
}

void FailFolderExists(const std::string& path) {
  throw Error("the output folder '{}' already exists", OutputName(path))
      .Help("store to another name, or remove it first, as `rmf` does in a script");
}

}  // namespace tenon
