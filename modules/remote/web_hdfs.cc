// HDFS through its REST interface. The NameNode answers a read or a write with a redirect to a DataNode.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <utility>

#include "modules/remote/file_systems.h"
#include "modules/remote/hdfs_file_system.h"
#include "modules/remote/http_exchange.h"
#include "storage/base/error.h"
#include "storage/fs/paths.h"
#include "storage/fs/secrets.h"
#include "storage/fs/transfers.h"

namespace tenon::remote {
namespace {

using Json = nlohmann::json;

HttpRequest Operation(std::string method, const Url& url, std::string_view query) {
  const bool secure = SchemeOf(url.root) == "swebhdfs";
  std::string host = url.host();
  if (host.empty())
    throw Error("'{}' names no NameNode", InputName(url.text())).Help("write webhdfs://HOST:9870/PATH");
  if (host.find(':') == std::string::npos || host.ends_with(']')) host += secure ? ":9871" : ":9870";

  // A user with a password is for a gateway. A user alone is Hadoop's, who cannot be named beside a token.
  UrlSecrets secrets = SecretsOf(url.root);
  std::string user;
  if (secrets.user_info.find(':') == std::string::npos)
    user = UnescapeUrl(std::exchange(secrets.user_info, {}));
  if (const char* const chosen = std::getenv("HADOOP_USER_NAME"); user.empty() && chosen != nullptr)
    user = chosen;
  std::string whole =
      fmt::format("http{}://{}/webhdfs/v1/{}?op={}", secure ? "s" : "", host, EscapeUrlPath(url.path), query);
  if (!secrets.query.empty()) whole += "&" + secrets.query;
  if (!user.empty() && secrets.query.find("delegation=") == std::string::npos &&
      secrets.query.find("user.name=") == std::string::npos)
    whole += "&user.name=" + EscapeUrlPath(user);
  return {std::move(whole), std::move(secrets.user_info), std::move(method)};
}

// An error status, with the Java exception that its body names.
struct HadoopFailure : RequestFailure {
  explicit HadoopFailure(HttpExchange& answer) : RequestFailure(answer.Refusal()) {
    static constexpr std::array kPassing = {"RetriableException", "SafeModeException",
                                            "RecoveryInProgressException", "AlreadyBeingCreatedException",
                                            "NotReplicatedYetException"};
    const Json body = Json::parse(answer.ReadText(64 * kKiB), nullptr, /*allow_exceptions=*/false);
    if (!body.is_object() || !body.contains("RemoteException")) {
      if (answer.status() == 401)
        help = "tenon has no Kerberos over HTTP: add ?delegation=TOKEN to the URL, or use hdfs://";
      if (answer.status() == 404)
        help = "check that the port is the NameNode's HTTP port, and that WebHDFS is on";
      return;
    }
    name = body["RemoteException"].value("exception", "");
    reason = fmt::format("{}: {}", name, body["RemoteException"].value("message", ""));
    if (std::ranges::count(kPassing, name) > 0 || reason.find("Failed to APPEND_FILE") != std::string::npos)
      kind = Kind::kPassing;
    if (name == "StandbyException") {
      help = "name the active NameNode";
    } else if (name == "AccessControlException") {
      help = "name the user in HADOOP_USER_NAME";
    } else if (answer.status() != 401) {
      help.clear();
    }
  }

  std::string name;
};

void RequireSuccess(HttpExchange& answer) {
  if (answer.status() / 100 != 2) throw HadoopFailure(answer);
}

// Makes one attempt at an operation, and passes its answer to `use`. An answer may have no body.
void Ask(HttpRequest request, FunctionRef<void(const Json&)> use,
         const Json::parser_callback_t& filter = nullptr) {
  HttpExchange answer(std::move(request));
  RequireSuccess(answer);
  const std::string text = answer.ReadText(SIZE_MAX);
  try {
    use(text.empty() ? Json::object() : Json::parse(text, filter));
  } catch (const Json::exception&) {
    throw RequestFailure(RequestFailure::Kind::kPassing, "the answer is cut off, or is not one of WebHDFS");
  }
}

RemoteEntry EntryOfStatus(const Json& status) {
  constexpr int kOctal = 8;
  constexpr uint64_t kNanosPerMilli = 1'000'000;
  if (status.at("type") == "DIRECTORY") return {.kind = FileInfo::Kind::kFolder};
  return {.version = {status.at("length"), status.value("fileId", uint64_t{0}),
                      static_cast<int64_t>(status.at("modificationTime").get<uint64_t>() * kNanosPerMilli)},
          .permissions = std::strtoul(status.value("permission", "644").c_str(), nullptr, kOctal)};
}

// The DataNodes of Hadoop 2.7 undo a path's escapes twice, and so take such a name for another.
bool HasPercent(const Url& url) { return url.path.find('%') != std::string::npos; }

// The data goes in a second request, to the DataNode that the first names.
void Upload(HttpRequest request, const Part& part) {
  HttpExchange redirect(request);
  const std::string location = redirect.Header("Location");
  if (redirect.status() / 100 != 3 || location.empty()) throw HadoopFailure(redirect);
  if (SchemeOf(request.url) == "https" && SchemeOf(location) != "https")
    throw RequestFailure(RequestFailure::Kind::kFinal,
                         "the NameNode sends the data to a DataNode without HTTPS");
  if (RootOf(location) != RootOf(request.url)) request.user_info.clear();
  request.url = location;
  request.body = part;
  HttpExchange answer(std::move(request));
  RequireSuccess(answer);
}

class WebHdfs final : public HdfsFileSystem {
 public:
  WebHdfs() { DeclareTransferLibrary(kCurlBytes); }

  std::optional<RemoteEntry> Examine(const Url& url) override {
    std::optional<RemoteEntry> entry;
    Retrying("open", url.text(), [&] {
      try {
        Ask(Operation("GET", url, "GETFILESTATUS"),
            [&](const Json& answer) { entry = EntryOfStatus(answer.at("FileStatus")); });
      } catch (const HadoopFailure& failure) {
        if (failure.name != "FileNotFoundException") throw;
      }
    });
    return entry;
  }

  // An append that failed may have written some of its bytes. An empty append succeeds only once that writer
  // has let go of the file, whose length then says where to go on.
  void WritePart(const Url& url, uint64_t position, const Part& part,
                 std::optional<unsigned> permissions) override {
    constexpr unsigned kUsualPermissions = 0644;
    const uint64_t end = position + part.bytes;
    bool is_retry = false;
    Retrying("write", url.text(), [&] {
      if (position == 0) {
        const std::string query =
            fmt::format("CREATE&overwrite=true&permission={:o}", permissions.value_or(kUsualPermissions));
        return Upload(Operation("PUT", url, query), part);
      }
      uint64_t done = 0;
      if (std::exchange(is_retry, true)) {
        Upload(Operation("POST", url, "APPEND"), {});
        done = LengthWithin(url, position, end) - position;
      }
      Upload(Operation("POST", url, "APPEND"), {part.file, part.offset + done, part.bytes - done});
    });
    if (position > 0 || HasPercent(url)) LengthWithin(url, end, end);
  }

  void MakeFolder(const Url& url) override { Change("create the folder", "PUT", url, "MKDIRS"); }

  // With any renameoptions the NameNode neither moves into a folder nor hides its reason. A gateway may
  // ignore them, and then refuses with {"boolean": false}.
  bool Move(const Url& from, const Url& to, bool replace_file) override {
    if (!replace_file && Examine(to)) return false;
    const std::string query = fmt::format("RENAME&destination=/{}&renameoptions={}", EscapeUrlPath(to.path),
                                          replace_file ? "OVERWRITE" : "NONE");
    bool moved = false;
    bool is_retry = false;
    Retrying("move", from.text(), [&] {
      moved = std::exchange(is_retry, true) && !Examine(from) && Examine(to);  // Only the answer was lost.
      if (moved) return;
      try {
        Ask(Operation("PUT", from, query),
            [&](const Json& answer) { moved = answer.value("boolean", true); });
      } catch (const HadoopFailure& failure) {
        if (failure.name != "FileAlreadyExistsException") throw;
      }
      if (!moved && !Examine(to)) throw RequestFailure(RequestFailure::Kind::kFinal, "the NameNode refuses");
    });
    return moved;
  }

  void Delete(const Url& url, bool recursive) override {
    Change("remove", "DELETE", url, fmt::format("DELETE&recursive={}", recursive));
  }

 private:
  // Each status is dropped as soon as it is parsed, since a document of many would be large.
  void ListInto(const Url& folder, RemoteFolders& known) override {
    auto& entries = known[folder.text()].entries;
    const auto take_status = [&](int /*depth*/, Json::parse_event_t event, const Json& parsed) {
      if (event != Json::parse_event_t::object_end || !parsed.contains("pathSuffix")) return true;
      if (const std::string name = parsed.at("pathSuffix"); !name.empty())
        entries[name] = EntryOfStatus(parsed);
      return false;
    };
    Retrying("list", folder.text(), [&] {
      Ask(
          Operation("GET", folder, "LISTSTATUS"),
          [](const Json& answer) { std::ignore = answer.at("FileStatuses"); }, take_status);
    });
  }

  void Fetch(const Url& url, const FileVersion& version, uint64_t offset, std::span<char> into) override {
    try {
      HttpExchange answer(
          Operation("GET", url,
                    fmt::format("OPEN&offset={}&length={}&buffersize={}", offset, into.size(), 128 * kKiB)));
      RequireSuccess(answer);
      const std::string length = answer.Header("Content-Length");
      if (!length.empty() && length != std::to_string(into.size())) Verify(url, version);
      answer.ReadExactly(into);
    } catch (const HadoopFailure& failure) {
      if (failure.kind == RequestFailure::Kind::kFinal) Verify(url, version);
      throw;
    }
    Verify(url, version);
  }

  // These operations can be repeated.
  static void Change(std::string_view action, const std::string& method, const Url& url,
                     std::string_view query) {
    Retrying(action, url.text(), [&] { Ask(Operation(method, url, query), [](const Json& /*answer*/) {}); });
  }

  uint64_t LengthWithin(const Url& url, uint64_t least, uint64_t most) {
    const std::optional<RemoteEntry> entry = Examine(url);
    if (entry && entry->version.bytes >= least && entry->version.bytes <= most) return entry->version.bytes;
    throw Error("cannot write '{}': it does not hold what was sent", InputName(url.text()))
        .Help("{}", !entry && HasPercent(url)
                        ? "this Hadoop's WebHDFS changes a name that has a '%': use hdfs://"
                        : "run the job again");
  }
};

}  // namespace

FileSystem& WebHdfsFileSystem() {
  static WebHdfs& system = *new WebHdfs;
  return system;
}

}  // namespace tenon::remote
