#include "modules/remote/http_exchange.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <utility>
#include <vector>

#include "modules/remote/url.h"
#include "storage/base/ascii.h"
#include "storage/base/bytes.h"
#include "storage/base/stop.h"
#include "storage/fs/paths.h"

namespace tenon::remote {
namespace {

// A multi handle keeps the connections of its transfers open, so the idle ones are kept and lent out.
class Connections {
 public:
  Connections() {
    const std::scoped_lock lock(mutex);
    if (idle.empty()) {
      static const CURLcode kStarted = ::curl_global_init(CURL_GLOBAL_DEFAULT);
      multi_ = kStarted == CURLE_OK ? ::curl_multi_init() : nullptr;
      if (multi_ == nullptr) throw Error("cannot start libcurl");
    } else {
      multi_ = idle.back();
      idle.pop_back();
    }
  }
  Connections(const Connections&) = delete;
  Connections& operator=(const Connections&) = delete;
  ~Connections() {
    const std::scoped_lock lock(mutex);
    idle.push_back(multi_);
  }

  CURLM* get() const { return multi_; }

 private:
  static inline std::mutex mutex;
  static inline std::vector<CURLM*> idle;
  CURLM* multi_;
};

RequestFailure FailureOfCurl(CURLcode code, std::string detail) {
  using enum RequestFailure::Kind;
  if (detail.empty()) detail = ::curl_easy_strerror(code);
  switch (code) {
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
      return {kUnreachable, std::move(detail)};
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_PARTIAL_FILE:
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_SEND_FAIL_REWIND:
    case CURLE_RECV_ERROR:
    case CURLE_WEIRD_SERVER_REPLY:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
      return {kPassing, std::move(detail)};
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
      return {kFinal, std::move(detail),
              "if you trust the server, name its authority's certificate in SSL_CERT_FILE"};
    default:
      return {kFinal, std::move(detail)};
  }
}

}  // namespace

class HttpExchange::Transfer {
 public:
  explicit Transfer(HttpRequest request) : request_(std::move(request)) {
    if (easy_ == nullptr) throw std::bad_alloc();
    Set(CURLOPT_URL, request_.url.c_str());
    Set(CURLOPT_PROTOCOLS_STR, "http,https");
    Set(CURLOPT_REDIR_PROTOCOLS_STR, AsciiLower(SchemeOf(request_.url)) == "https" ? "https" : "http,https");
    Set(CURLOPT_CAINFO, CertificateFile("CURL_CA_BUNDLE").c_str());
    Set(CURLOPT_USERAGENT, "tenon");
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_BUFFERSIZE, static_cast<long>(128 * kKiB));
    Set(CURLOPT_ERRORBUFFER, detail_.data());
    Set(CURLOPT_WRITEFUNCTION, &Transfer::Receive);
    Set(CURLOPT_WRITEDATA, this);
    if (!request_.user_info.empty()) SetUser(request_.user_info);
    if (const std::optional<ByteRange> range = request_.range)
      Set(CURLOPT_RANGE, fmt::format("{}-{}", range->offset, range->offset + range->bytes - 1).c_str());
    if (request_.method == "GET") {
      Set(CURLOPT_FOLLOWLOCATION, 1L);
    } else {
      SetBody();
    }
    ::curl_multi_add_handle(connections_.get(), easy_.get());
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() { ::curl_multi_remove_handle(connections_.get(), easy_.get()); }

  CURL* easy() const { return easy_.get(); }

  // Runs the transfer until some of the body has come, or all has ended. What does not fit in `into` is kept.
  size_t Read(std::span<char> into) {
    if (!surplus_.empty()) {
      const size_t got = surplus_.copy(into.data(), into.size());
      surplus_.erase(0, got);
      return got;
    }
    room_ = into;
    RunUntil([&] { return room_.size() < into.size() || !surplus_.empty(); });
    return into.size() - std::exchange(room_, {}).size();
  }

 private:
  template <typename Value>
  void Set(CURLoption option, Value value) {
    if (::curl_easy_setopt(easy_.get(), option, value) != CURLE_OK)
      throw RequestFailure(RequestFailure::Kind::kFinal, "libcurl refuses the request");
  }

  void SetUser(std::string_view user_info) {
    const auto [user, password] = SplitUserInfo(user_info);
    Set(CURLOPT_USERNAME, user.c_str());
    Set(CURLOPT_PASSWORD, password.c_str());
  }

  void SetBody() {
    for (const char* header : {"Content-Type: application/octet-stream", "Expect:"})
      headers_.reset(::curl_slist_append(headers_.release(), header));
    Set(CURLOPT_HTTPHEADER, headers_.get());
    Set(CURLOPT_UPLOAD, 1L);
    Set(CURLOPT_CUSTOMREQUEST, request_.method.c_str());
    Set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(request_.body ? request_.body->bytes : 0));
    Set(CURLOPT_UPLOAD_BUFFERSIZE, static_cast<long>(128 * kKiB));
    Set(CURLOPT_READFUNCTION, &Transfer::Send);
    Set(CURLOPT_READDATA, this);
  }

  static size_t Receive(char* data, size_t /*one*/, size_t size, void* self) {
    Transfer& transfer = *static_cast<Transfer*>(self);
    return transfer.Guarded(CURL_WRITEFUNC_ERROR, [&] {
      const std::string_view bytes(data, size);
      const size_t placed = bytes.copy(transfer.room_.data(), transfer.room_.size());
      transfer.room_ = transfer.room_.subspan(placed);
      transfer.surplus_ += bytes.substr(placed);
      return size;
    });
  }

  static size_t Send(char* into, size_t /*one*/, size_t size, void* self) {
    Transfer& transfer = *static_cast<Transfer*>(self);
    return transfer.Guarded(CURL_READFUNC_ABORT, [&] {
      const std::optional<Part>& body = transfer.request_.body;
      const size_t got = body ? body->ReadAt(transfer.sent_bytes_, {into, size}) : 0;
      transfer.sent_bytes_ += got;
      return got;
    });
  }

  // No exception may cross libcurl.
  size_t Guarded(size_t on_failure, FunctionRef<size_t()> callback) noexcept {
    try {
      return callback();
    } catch (...) {
      thrown_ = std::current_exception();
      return on_failure;
    }
  }

  // libcurl's own watch for stalls would also count the time in which nobody asks for the body.
  void RunUntil(FunctionRef<bool()> enough) {
    using Clock = std::chrono::steady_clock;
    constexpr int kStopCheckMillis = 50;
    Clock::time_point deadline = Clock::now() + stall_timeout_;
    while (!result_) {
      const uint64_t sent_before = sent_bytes_;
      int count = 0;
      if (::curl_multi_perform(connections_.get(), &count) != CURLM_OK) result_ = CURLE_OUT_OF_MEMORY;
      if (const CURLMsg* ended = ::curl_multi_info_read(connections_.get(), &count))
        result_ = ended->data.result;
      if (thrown_) std::rethrow_exception(thrown_);
      if (enough()) return;
      if (result_) break;
      CheckStop();
      if (sent_bytes_ != sent_before) deadline = Clock::now() + stall_timeout_;
      if (Clock::now() > deadline) {
        throw RequestFailure(RequestFailure::Kind::kPassing,
                             fmt::format("the server was silent for {} s", stall_timeout_.count()),
                             "check the server, or allow it more seconds with TENON_REMOTE_TIMEOUT");
      }
      ::curl_multi_poll(connections_.get(), nullptr, 0, kStopCheckMillis, nullptr);
    }
    if (*result_ != CURLE_OK) throw FailureOfCurl(*result_, detail_.data());
  }

  HttpRequest request_;
  std::chrono::seconds stall_timeout_ = StallTimeout();
  std::array<char, CURL_ERROR_SIZE> detail_{};
  std::unique_ptr<curl_slist, decltype(&::curl_slist_free_all)> headers_{nullptr, ::curl_slist_free_all};
  Connections connections_;
  std::unique_ptr<CURL, decltype(&::curl_easy_cleanup)> easy_{::curl_easy_init(), ::curl_easy_cleanup};
  std::span<char> room_;
  std::string surplus_;
  uint64_t sent_bytes_ = 0;
  std::optional<CURLcode> result_;
  std::exception_ptr thrown_;
};

HttpExchange::HttpExchange(HttpRequest request) : transfer_(std::make_unique<Transfer>(std::move(request))) {
  transfer_->Read({});
}

HttpExchange::~HttpExchange() = default;

int HttpExchange::status() const {
  long status = 0;
  ::curl_easy_getinfo(transfer_->easy(), CURLINFO_RESPONSE_CODE, &status);
  return static_cast<int>(status);
}

std::string HttpExchange::Header(const char* name) const {
  curl_header* header = nullptr;
  return ::curl_easy_header(transfer_->easy(), name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK
             ? header->value
             : "";
}

size_t HttpExchange::Read(std::span<char> into) { return transfer_->Read(into); }

void HttpExchange::ReadExactly(std::span<char> into) {
  while (!into.empty()) {
    const size_t got = Read(into);
    if (got == 0) throw RequestFailure(RequestFailure::Kind::kPassing, "the answer ended early");
    into = into.subspan(got);
  }
  if (char more = 0; Read({&more, 1}) > 0)
    throw RequestFailure(RequestFailure::Kind::kFinal, "the server sent more than was asked for");
}

std::string HttpExchange::ReadText(size_t most_bytes) {
  std::string text;
  std::array<char, 16 * kKiB> piece{};
  for (size_t got = 0; text.size() < most_bytes && (got = Read(piece)) > 0;) text.append(piece.data(), got);
  return text;
}

RequestFailure HttpExchange::Refusal() const {
  const bool denied = status() == 401 || status() == 403;
  return {KindOfStatus(status()), fmt::format("the server answered with status {}", status()),
          denied ? "check the credentials, and that they have not expired" : ""};
}

std::string CertificateFile(const char* chosen_by) {
  static constexpr std::array kSystemFiles = {"/etc/ssl/certs/ca-certificates.crt",
                                              "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"};
  for (const char* variable : {chosen_by, "SSL_CERT_FILE"}) {
    if (const char* const file = std::getenv(variable); file != nullptr && *file != 0) return file;
  }
  const auto* const found = std::ranges::find_if(kSystemFiles, Exists);
  return found != kSystemFiles.end() ? *found : kSystemFiles[0];
}

ContentRange ParseContentRange(std::string_view header) {
  ContentRange range;
  if (const size_t space = header.find(' '); space != kNowhere)
    std::from_chars(header.begin() + space + 1, header.end(), range.offset);
  if (const size_t slash = header.find('/'); slash != kNowhere)
    std::from_chars(header.begin() + slash + 1, header.end(), range.total_bytes);
  return range;
}

}  // namespace tenon::remote
