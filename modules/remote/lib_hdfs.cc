// HDFS through the libhdfs of the user's Hadoop, which Arrow finds and loads. It starts a Java machine in
// this process. Hadoop's client does its own retries, so every failure that reaches this file is final.

#include <arrow/io/hdfs.h>
#include <arrow/result.h>
#include <arrow/util/io_util.h>

#include <cerrno>
#include <cstdlib>
#include <map>
#include <mutex>
#include <vector>

#include "modules/remote/file_systems.h"
#include "modules/remote/hdfs_file_system.h"
#include "modules/remote/retry.h"
#include "storage/base/bytes.h"
#include "storage/base/error.h"
#include "storage/fs/paths.h"
#include "storage/fs/secrets.h"
#include "storage/fs/transfers.h"

namespace tenon::remote {
namespace {

using HadoopClient = arrow::io::HadoopFileSystem;

void Require(const arrow::Status& status) {
  if (!status.ok()) throw RequestFailure(RequestFailure::Kind::kFinal, status.ToString());
}

RemoteEntry EntryOfInfo(const arrow::io::HdfsPathInfo& info) {
  constexpr int64_t kNanosPerSecond = 1'000'000'000;
  if (info.kind == arrow::io::ObjectType::DIRECTORY) return {.kind = FileInfo::Kind::kFolder};
  return {.version = {.bytes = static_cast<uint64_t>(info.size),
                      .modified_ns = info.last_modified_time * kNanosPerSecond},
          .permissions = static_cast<unsigned>(info.permissions)};
}

class LibHdfs final : public HdfsFileSystem {
 public:
  LibHdfs() {
    constexpr size_t kJavaBytes = 256 * kMiB;
    if (const arrow::Status found = arrow::io::HaveLibHdfs(); !found.ok()) {
      throw Error("hdfs:// needs the libhdfs of a Hadoop installation, and a Java machine")
          .Note("{}", found.message().substr(0, found.message().find('\n')))
          .Help(
              "set HADOOP_HOME, JAVA_HOME and CLASSPATH=$(hadoop classpath --glob), or use "
              "webhdfs://HOST:9870/PATH");
    }
    // Left to itself, Java would take a quarter of the machine's memory, and the handling of Ctrl-C.
    ::setenv("LIBHDFS_OPTS", "-Xmx96m -Xrs -XX:+UseSerialGC -XX:TieredStopAtLevel=1", /*overwrite=*/0);
    DeclareTransferLibrary(kJavaBytes);
  }

  std::optional<RemoteEntry> Examine(const Url& url) override {
    std::optional<RemoteEntry> entry;
    Call("open", url, [&](HadoopClient& client, const std::string& path) {
      arrow::io::HdfsPathInfo info;
      const arrow::Status status = client.GetPathInfo(path, &info);
      if (arrow::internal::ErrnoFromStatus(status) == ENOENT) return;
      Require(status);
      entry = EntryOfInfo(info);
    });
    return entry;
  }

  void WritePart(const Url& url, uint64_t position, const Part& part,
                 std::optional<unsigned> permissions) override {
    Call("write", url, [&](HadoopClient& client, const std::string& path) {
      std::shared_ptr<arrow::io::HdfsOutputStream> file;
      Require(client.OpenWritable(path, /*append=*/position > 0, &file));
      if (position == 0 && permissions) Require(client.Chmod(path, static_cast<int>(*permissions)));
      part.ForEachPiece([&](std::string_view piece) { Require(file->Write(piece)); });
      Require(file->Close());
    });
  }

  void MakeFolder(const Url& url) override {
    Call("create the folder", url,
         [](HadoopClient& client, const std::string& path) { Require(client.MakeDirectory(path)); });
  }

  bool Move(const Url& from, const Url& to, bool /*replace_file*/) override {
    if (Examine(to)) return false;
    Call("move", from,
         [&](HadoopClient& client, const std::string& path) { Require(client.Rename(path, "/" + to.path)); });
    return true;
  }

  void Delete(const Url& url, bool recursive) override {
    if (!Examine(url)) return;
    Call("remove", url,
         [&](HadoopClient& client, const std::string& path) { Require(client.Delete(path, recursive)); });
  }

 private:
  void ListInto(const Url& folder, RemoteFolders& known) override {
    std::vector<arrow::io::HdfsPathInfo> infos;
    Call("list", folder,
         [&](HadoopClient& client, const std::string& path) { Require(client.ListDirectory(path, &infos)); });
    auto& entries = known[folder.text()].entries;
    for (const arrow::io::HdfsPathInfo& info : infos)
      entries[std::string(BaseName(info.name))] = EntryOfInfo(info);
  }

  void Fetch(const Url& url, const FileVersion& version, uint64_t offset, std::span<char> into) override {
    const auto bytes = static_cast<int64_t>(into.size());
    std::shared_ptr<arrow::io::HdfsReadableFile> file;
    const arrow::Status opened = ClientOf(url).OpenReadable("/" + url.path, &file);
    const arrow::Result<int64_t> got =
        opened.ok() ? file->ReadAt(static_cast<int64_t>(offset), bytes, into.data()) : opened;
    Verify(url, version);
    Require(got.status());
    if (*got != bytes) FailFileChanged(url.text(), "became shorter");
  }

  void Call(std::string_view action, const Url& url,
            FunctionRef<void(HadoopClient&, const std::string& path)> call) {
    Retrying(action, url.text(), [&] { call(ClientOf(url), "/" + url.path); });
  }

  // With no host, or with the name of a service and no port, Hadoop's own settings apply.
  HadoopClient& ClientOf(const Url& url) {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<HadoopClient>& client = clients_[url.root];
    if (client != nullptr) return *client;
    const arrow::io::HdfsConnectionConfig config{
        .host = url.host().empty() ? "default" : "hdfs://" + url.host(),
        .port = 0,
        .user = SplitUserInfo(SecretsOf(url.root).user_info).first};
    std::shared_ptr<HadoopClient> connected;
    Require(HadoopClient::Connect(&config, &connected));
    return *(client = std::move(connected));
  }

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<HadoopClient>> clients_;
};

}  // namespace

FileSystem& LibHdfsFileSystem() {
  static LibHdfs& system = *new LibHdfs;
  return system;
}

}  // namespace tenon::remote
