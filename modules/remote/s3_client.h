#pragma once

// The requests that tenon makes of S3.
//
// They go through the AWS SDK on which Arrow's own S3 file system is built, with the same chain of
// credentials. That file system cannot keep tenon's promises: it shows no ETag in a listing or a read, so a
// changed object would go unseen; its requests cannot be stopped; its background writes have no bound; and it
// sends an upload's last part only in the call that publishes it.
//
// A Url's path is the key. Every call but GetRange retries, and throws Error in the end. Thread-safe.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "modules/remote/parts.h"
#include "modules/remote/url.h"
#include "storage/base/error.h"
#include "storage/fs/file_system.h"

namespace tenon::remote::s3 {

// Starts the SDK. It must come before the other calls, once.
void Start();

// The answer to a request that the credentials may not make.
class Denied : public Error {
 public:
  explicit Denied(Error error) : Error(std::move(error)) {}
};

// Returns nothing if there is no such object.
std::optional<FileVersion> Head(const Url& object);

// One attempt, as RemoteFileSystem::Fetch describes it.
void GetRange(const Url& object, const FileVersion& version, uint64_t offset, std::span<char> into);

struct ListRequest {
  Url folder;               // The keys below it are listed, in the order of their bytes.
  std::string start_after;  // a key
  bool one_level = false;   // If set, a subfolder is given as one key that ends in a slash.
  int page_keys = 1000;
};

struct ListedKey {
  std::string key;
  FileVersion version;
};

// Passes each page to `take` until that returns false. Returns whether the listing has ended.
bool List(const ListRequest& request, FunctionRef<bool(std::vector<ListedKey>& page)> take);

void Put(const Url& object, const Part& part);

// Copies at most kMostCopiedBytes, within the service.
inline constexpr uint64_t kMostCopiedBytes = uint64_t{1} << 30;
void Copy(const Url& from, const Url& to);

// Removes these keys of `bucket`, a thousand to a request. They need not exist.
void Delete(const Url& bucket, std::span<const std::string> keys);

// An object is not visible until its upload is completed. Parts are numbered from 1.
struct Upload {
  Url object;
  std::string id;
  std::string mark;  // The object's metadata has it, which tells whether a lost answer was a success.
};

Upload StartUpload(const Url& object);

// These return the part's ETag.
std::string UploadPart(const Upload& upload, int number, const Part& part);
std::string CopyPart(const Upload& upload, int number, const Url& from, ByteRange range);

void Complete(const Upload& upload, std::span<const std::string> etags);
void Abort(const Upload& upload);

}  // namespace tenon::remote::s3
