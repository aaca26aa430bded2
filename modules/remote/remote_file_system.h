#pragma once

#include <memory>
#include <optional>
#include <string>

#include "modules/remote/url.h"
#include "storage/fs/file_system.h"
#include "storage/fs/listing_scope.h"
#include "storage/fs/range_cache.h"

namespace tenon::remote {

// What the remote file systems that have folders share: they answer from listings where they can, and read
// through the process's RangeCache. A subclass makes the requests. It lives until the process ends.
class RemoteFileSystem : public FileSystem {
 public:
  std::optional<FileInfo> Stat(const std::string& path) final;
  void List(const std::string& folder, FunctionRef<void(std::string_view name)> visit) final;
  std::string RealPath(const std::string& path) final;
  std::optional<FileVersion> VersionOf(const std::string& path) final;
  std::unique_ptr<RandomAccessFile> OpenVersion(const std::string& path, const FileVersion& version) final;
  std::unique_ptr<InputStream> OpenStream(const std::string& path) final;
  std::unique_ptr<WritableFile> Create(const std::string& path, std::optional<unsigned> permissions) final;
  std::unique_ptr<WritableFolder> CreateFolder(const std::string& path, bool overwrite) final;
  void Remove(const std::string& path, bool recursive) final;

  // Asks the server, and so is never out of date. Returns nothing if there is nothing at `url`.
  virtual std::optional<RemoteEntry> Examine(const Url& url) = 0;

 protected:
  // Adds the whole listing of `folder` to `known`, and may add others.
  virtual void ListInto(const Url& folder, RemoteFolders& known) = 0;

  // One attempt at a RangeFetcher's work. It throws RequestFailure, or calls FailFileChanged.
  virtual void Fetch(const Url& url, const FileVersion& version, uint64_t offset, std::span<char> into) = 0;

  // None of these gets the root.
  virtual std::unique_ptr<WritableFile> StartFile(const Url& url) = 0;
  virtual std::unique_ptr<WritableFolder> StartFolder(const Url& url, bool overwrite) = 0;
  virtual void Delete(const Url& url, bool recursive) = 0;

 private:
  std::optional<RemoteEntry> Find(const std::string& path);
};

// Opens one version of the remote file at `path`. Each request is `fetch_once`, with retries.
std::unique_ptr<RandomAccessFile> OpenRanges(const std::string& path, const FileVersion& version,
                                             RangeFetcher fetch_once);

// Errors that all the remote file systems give in the same words.
[[noreturn]] void FailMissing(const std::string& path);
[[noreturn]] void FailIsFolder(const std::string& path);

}  // namespace tenon::remote
