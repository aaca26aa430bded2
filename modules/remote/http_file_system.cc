// Files on a web server, for reading.
//
// The first request asks for one byte. It is a GET, because a signed URL is good for one method only. If the
// answer is that range, with the file's size and an ETag or a date, the file has a version and is read in
// ranges. Any other file is read once, as a pipe is. If the server ignored the range, that first answer is
// the stream, so that a file which is made on demand is made once.

#include <arrow/util/crc32.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <functional>
#include <map>
#include <mutex>
#include <utility>

#include "modules/remote/file_systems.h"
#include "modules/remote/http_exchange.h"
#include "modules/remote/remote_file_system.h"
#include "storage/base/bytes.h"
#include "storage/base/error.h"
#include "storage/base/hash.h"
#include "storage/fs/paths.h"
#include "storage/fs/secrets.h"
#include "storage/fs/transfers.h"

namespace tenon::remote {
namespace {

constexpr int kOk = 200;
constexpr int kPartialContent = 206;
constexpr int kRangeNotSatisfiable = 416;

bool IsGone(const HttpExchange& answer) { return answer.status() == 404 || answer.status() == 410; }

std::unique_ptr<HttpExchange> Get(const std::string& path, std::optional<ByteRange> range) {
  const UrlSecrets secrets = SecretsOf(path);
  const std::string url = WithoutSecrets(path) + (secrets.query.empty() ? "" : "?" + secrets.query);
  return std::make_unique<HttpExchange>(HttpRequest{
      .url = boost::replace_all_copy(url, " ", "%20"), .user_info = secrets.user_info, .range = range});
}

// A weak ETag does not vouch for the bytes.
std::optional<uint64_t> FingerprintIn(const HttpExchange& answer) {
  std::string validator = answer.Header("ETag");
  if (validator.empty() || validator.starts_with("W/")) validator = answer.Header("Last-Modified");
  return validator.empty() ? std::nullopt : std::optional(HashBytes(validator));
}

// The version of the file from which a range has come, if the answer tells it.
std::optional<FileVersion> VersionIn(const HttpExchange& answer) {
  const std::optional<uint64_t> fingerprint = FingerprintIn(answer);
  const uint64_t bytes = ParseContentRange(answer.Header("Content-Range")).total_bytes;
  if (answer.status() != kPartialContent || !fingerprint || bytes == UINT64_MAX) return std::nullopt;
  return FileVersion{.bytes = bytes, .fingerprint = *fingerprint};
}

void FetchHttpRange(const std::string& path, const FileVersion& version, uint64_t offset,
                    std::span<char> into) {
  const std::unique_ptr<HttpExchange> answer = Get(path, ByteRange{offset, into.size()});
  if (IsGone(*answer)) FailFileChanged(path, "was removed");
  if (answer->status() == kRangeNotSatisfiable) FailFileChanged(path, "became shorter");
  if (answer->status() != kPartialContent && answer->status() != kOk) throw answer->Refusal();
  // A server may answer a range that covers the whole file as it would no range.
  const bool whole = answer->status() == kOk;
  if (whole ? into.size() != version.bytes
            : ParseContentRange(answer->Header("Content-Range")).offset != offset)
    throw RequestFailure(RequestFailure::Kind::kPassing,
                         "the server did not send the range that was asked for");
  if (FingerprintIn(*answer) != version.fingerprint || (!whole && VersionIn(*answer) != version))
    FailFileChanged(path, "was replaced");
  answer->ReadExactly(into);
}

// After a failure it starts again, and passes over the bytes that it has given if they are still the same.
class Download final : public InputStream {
 public:
  Download(std::string path, std::unique_ptr<HttpExchange> answer)
      : path_(std::move(path)), answer_(std::move(answer)) {}

  size_t Read(std::span<char> into) override {
    size_t got = 0;
    Retrying("read", path_, [&] {
      std::unique_ptr<HttpExchange> answer = answer_ ? std::move(answer_) : Resume();
      got = answer->Read(into);
      answer_ = std::move(answer);
    });
    checksum_ = arrow::internal::crc32(checksum_, into.data(), got);
    given_bytes_ += got;
    return got;
  }

  uint64_t source_bytes() const override { return given_bytes_; }

 private:
  std::unique_ptr<HttpExchange> Resume() const {
    std::unique_ptr<HttpExchange> answer = Get(path_, std::nullopt);
    if (answer->status() != kOk) throw answer->Refusal();
    std::string piece(128 * kKiB, '\0');
    uint32_t checksum = 0;
    for (uint64_t left = given_bytes_; left > 0;) {
      const size_t got = answer->Read({piece.data(), std::min<uint64_t>(left, piece.size())});
      if (got == 0) FailFileChanged(path_, "became shorter");
      checksum = arrow::internal::crc32(checksum, piece.data(), got);
      left -= got;
    }
    if (checksum != checksum_) FailFileChanged(path_, "was replaced");
    return answer;
  }

  std::string path_;
  std::unique_ptr<HttpExchange> answer_;
  uint64_t given_bytes_ = 0;
  uint32_t checksum_ = 0;
};

class Http final : public FileSystem {
 public:
  Http() { DeclareTransferLibrary(kCurlBytes); }

  std::optional<FileInfo> Stat(const std::string& path) override {
    const std::optional<RemoteEntry> entry = Find(path);
    if (!entry) return std::nullopt;
    return FileInfo{.kind = entry->kind, .bytes = entry->version.bytes, .identity = HashBytes(path)};
  }

  std::string RealPath(const std::string& path) override { return WithoutSecrets(path); }

  std::optional<FileVersion> VersionOf(const std::string& path) override {
    const std::optional<RemoteEntry> entry = Find(path);
    if (!entry) FailMissing(path);
    return entry->kind == FileInfo::Kind::kFile ? std::optional(entry->version) : std::nullopt;
  }

  std::unique_ptr<RandomAccessFile> OpenVersion(const std::string& path,
                                                const FileVersion& version) override {
    return OpenRanges(path, version, std::bind_front(FetchHttpRange, path, version));
  }

  std::unique_ptr<InputStream> OpenStream(const std::string& path) override {
    const std::scoped_lock lock(mutex_);
    auto unread = unread_.extract(path);
    return std::make_unique<Download>(path, unread ? std::move(unread.mapped()) : nullptr);
  }

  void List(const std::string& folder, FunctionRef<void(std::string_view)> /*visit*/) override {
    throw Error("cannot list '{}': a web server has no folders", InputName(folder)).Help("name each file");
  }

  std::unique_ptr<WritableFile> Create(const std::string& path,
                                       std::optional<unsigned> /*permissions*/) override {
    FailReadOnly(path);
  }
  std::unique_ptr<WritableFolder> CreateFolder(const std::string& path, bool /*overwrite*/) override {
    FailReadOnly(path);
  }
  void MakeFolders(const std::string& path) override { FailReadOnly(path); }
  void Remove(const std::string& path, bool /*recursive*/) override { FailReadOnly(path); }
  bool Rename(const std::string& from, const std::string& /*to*/) override { FailReadOnly(from); }

 private:
  [[noreturn]] static void FailReadOnly(const std::string& path) {
    throw Error("cannot change '{}': tenon only reads from a web server", InputName(path))
        .Help("write to a local file, or to an s3:// or webhdfs:// one");
  }

  std::optional<RemoteEntry> Find(const std::string& path) {
    const ListingScope scope;
    auto& known = scope.folders()[path].entries;
    if (known.empty()) known.emplace("", Probe(path));
    return known.begin()->second;
  }

  std::optional<RemoteEntry> Probe(const std::string& path) {
    // An open answer holds a connection and its buffers.
    constexpr size_t kMostUnread = 8;
    const RemoteEntry stream{.kind = FileInfo::Kind::kPipe};
    const std::scoped_lock lock(mutex_);
    if (unread_.contains(path)) return stream;
    std::optional<RemoteEntry> entry;
    Retrying("open", path, [&] {
      std::unique_ptr<HttpExchange> answer = Get(path, ByteRange{0, 1});
      if (IsGone(*answer)) return;
      const int status = answer->status();
      if (status != kOk && status != kPartialContent && status != kRangeNotSatisfiable)
        throw answer->Refusal();
      const std::optional<FileVersion> version = VersionIn(*answer);
      if (status == kPartialContent) answer->ReadText(2);  // The connection can then be used again.
      if (status == kOk && unread_.size() < kMostUnread) unread_[path] = std::move(answer);
      entry = version ? RemoteEntry{.version = *version} : stream;
    });
    return entry;
  }

  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<HttpExchange>> unread_;  // These are first answers that are streams.
};

}  // namespace

FileSystem& HttpFileSystem() {
  static Http& system = *new Http;
  return system;
}

}  // namespace tenon::remote
