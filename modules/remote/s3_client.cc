#include "modules/remote/s3_client.h"

#include <aws/core/Aws.h>
#include <aws/core/auth/AWSCredentialsProviderChain.h>
#include <aws/core/client/DefaultRetryStrategy.h>
#include <aws/s3/S3Client.h>
#include <aws/s3/model/AbortMultipartUploadRequest.h>
#include <aws/s3/model/CompleteMultipartUploadRequest.h>
#include <aws/s3/model/CopyObjectRequest.h>
#include <aws/s3/model/CreateMultipartUploadRequest.h>
#include <aws/s3/model/DeleteObjectsRequest.h>
#include <aws/s3/model/GetObjectRequest.h>
#include <aws/s3/model/HeadObjectRequest.h>
#include <aws/s3/model/ListObjectsV2Request.h>
#include <aws/s3/model/PutObjectRequest.h>
#include <aws/s3/model/UploadPartCopyRequest.h>
#include <aws/s3/model/UploadPartRequest.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <mutex>
#include <utility>

#include "modules/remote/http_exchange.h"
#include "modules/remote/retry.h"
#include "modules/remote/s3_streams.h"
#include "storage/base/hash.h"
#include "storage/base/stop.h"
#include "storage/data/memory_guard.h"
#include "storage/fs/paths.h"
#include "storage/fs/secrets.h"

namespace tenon::remote::s3 {
namespace {

namespace Model = Aws::S3::Model;
using Aws::S3::S3Client;
using enum RequestFailure::Kind;

constexpr int kForbidden = 403;
constexpr int kNotFound = 404;
constexpr const char* kMarkName = "tenon-upload";

std::string FirstVariable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* const value = std::getenv(name); value != nullptr && *value != 0) return value;
  }
  return {};
}

// The client of each bucket, which is made for the bucket's region once an answer has told that.
class Clients {
 public:
  std::shared_ptr<S3Client> Of(const Url& url) {
    const std::scoped_lock lock(mutex_);
    Bucket& bucket = buckets_[url.root];
    if (bucket.client == nullptr) bucket.client = Make(url, bucket.region);
    return bucket.client;
  }

  // Returns whether `used`, a client of the bucket, was for another region.
  bool Relocate(const Url& url, const S3Client& used, const std::string& region) {
    const std::scoped_lock lock(mutex_);
    Bucket& bucket = buckets_[url.root];
    if (bucket.client.get() != &used) return true;
    if (bucket.region == region) return false;
    bucket = {region, nullptr};
    return true;
  }

 private:
  struct Bucket {
    std::string region;
    std::shared_ptr<S3Client> client;
  };

  std::shared_ptr<S3Client> Make(const Url& url, std::string& region) {
    constexpr unsigned kMostConnections = 24;
    if (url.host().empty())
      throw Error("'{}' names no bucket", InputName(url.text())).Help("write s3://BUCKET/KEY");
    // The machine's metadata service is not asked for a region: the bucket's own is what counts.
    Aws::S3::S3ClientConfiguration config(
        Aws::Client::ClientConfigurationInitValues{.shouldDisableIMDS = true});
    if (region.empty()) region = FirstVariable({"AWS_REGION"});
    if (region.empty()) region = config.region;
    config.region = region;
    if (std::string endpoint = FirstVariable({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"});
        !endpoint.empty()) {
      config.endpointOverride = std::move(endpoint);
      config.useVirtualAddressing = false;
    }
    config.caFile = CertificateFile("AWS_CA_BUNDLE");
    config.allowSystemProxy = true;
    config.maxConnections = kMostConnections;
    config.connectTimeoutMs = config.requestTimeoutMs = std::chrono::milliseconds(StallTimeout()).count();
    config.retryStrategy = std::make_shared<Aws::Client::DefaultRetryStrategy>(/*maxRetries=*/0);
    config.disableExpectHeader = true;
    // Many services that speak S3 lack the newer checksums. TLS guards the bytes, and without it the
    // signature.
    config.checksumConfig.requestChecksumCalculation = Aws::Client::RequestChecksumCalculation::WHEN_REQUIRED;
    config.checksumConfig.responseChecksumValidation = Aws::Client::ResponseChecksumValidation::WHEN_REQUIRED;
    return std::make_shared<S3Client>(CredentialsFor(url), nullptr, config);
  }

  std::shared_ptr<Aws::Auth::AWSCredentialsProvider> CredentialsFor(const Url& url) {
    const UrlSecrets secrets = SecretsOf(url.root);
    if (!secrets.query.empty()) {
      throw Error("'{}' cannot take a query", InputName(url.text()))
          .Help("give a signed URL in its https:// form");
    }
    if (const auto [key, secret] = SplitUserInfo(secrets.user_info); !key.empty())
      return std::make_shared<Aws::Auth::SimpleAWSCredentialsProvider>(key, secret);
    if (usual_credentials_ == nullptr) {
      usual_credentials_ = std::make_shared<Aws::Auth::DefaultAWSCredentialsProviderChain>();
      // A public bucket needs none, and the chain would search anew for each request.
      if (usual_credentials_->GetAWSCredentials().IsEmpty())
        usual_credentials_ = std::make_shared<Aws::Auth::AnonymousAWSCredentialsProvider>();
    }
    return usual_credentials_;
  }

  std::mutex mutex_;
  std::map<std::string, Bucket> buckets_;
  std::shared_ptr<Aws::Auth::AWSCredentialsProvider> usual_credentials_;
};

Clients& TheClients() {
  static Clients& clients = *new Clients;
  return clients;
}

struct S3Failure : RequestFailure {
  explicit S3Failure(const Aws::S3::S3Error& error)
      : RequestFailure(kFinal, error.GetMessage()),
        status(static_cast<int>(error.GetResponseCode())),
        name(error.GetExceptionName()) {
    if (error.GetErrorType() == Aws::S3::S3Errors::NETWORK_CONNECTION) {
      // The message starts with libcurl's code, of which 6 and 7 mean that no connection was made.
      const bool untrusted = reason.starts_with("curlCode: 60,") || reason.starts_with("curlCode: 77,");
      const bool unreachable = reason.starts_with("curlCode: 6,") || reason.starts_with("curlCode: 7,");
      kind = untrusted ? kFinal : unreachable ? kUnreachable : kPassing;
      if (untrusted) help = "if you trust the server, name its authority's certificate in AWS_CA_BUNDLE";
      if (unreachable) help = "check the network, and AWS_ENDPOINT_URL if it is set";
      if (reason.starts_with("curlCode: ")) reason.erase(0, reason.find(", ") + 2);
      status = 0;
      return;
    }
    if (error.ShouldRetry() || KindOfStatus(status) == kPassing) kind = kPassing;
    reason = name.empty() ? fmt::format("the server answered with status {}", status)
                          : fmt::format("{}: {}", name, reason);
    if (status == kForbidden)
      help = "check the credentials: AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE";
  }

  int status;
  std::string name;
};

// One attempt. `send` is a member of S3Client.
template <typename Request, typename Send>
auto Attempt(const Url& url, Request& request, Send send) {
  const RefusalPause pause;  // The SDK allocates within libcurl's callbacks.
  request.SetBucket(url.host());
  request.SetContinueRequestHandler(
      [stop = CurrentStopToken()](const Aws::Http::HttpRequest*) { return !stop.stop_requested(); });
  const std::shared_ptr<S3Client> client = TheClients().Of(url);
  auto outcome = std::invoke(send, *client, request);
  if (outcome.IsSuccess()) return outcome.GetResultWithOwnership();
  S3Failure failure(outcome.GetError());
  const Aws::Http::HeaderValueCollection& headers = outcome.GetError().GetResponseHeaders();
  const auto region = headers.find("x-amz-bucket-region");
  const bool misdirected = failure.status == 301 || failure.status == 307 || failure.status == 400;
  if (misdirected && region != headers.end() && TheClients().Relocate(url, *client, region->second))
    failure.kind = kPassing;
  throw std::move(failure);
}

// Retrying, with a refusal of the credentials as Denied.
void Call(std::string_view action, const Url& url, FunctionRef<void()> attempt) {
  int status = 0;
  try {
    Retrying(action, url.text(), [&] {
      try {
        attempt();
      } catch (const S3Failure& failure) {
        status = failure.status;
        throw;
      }
    });
  } catch (Error& error) {
    if (status == kForbidden) throw Denied(std::move(error));
    throw;
  }
}

template <typename Request>
Request RequestFor(const Url& object) {
  Request request;
  request.SetKey(object.path);
  return request;
}

template <typename Request>
Request RequestFor(const Upload& upload) {
  auto request = RequestFor<Request>(upload.object);
  request.SetUploadId(upload.id);
  return request;
}

// Sends `part` as the body of `request`, and returns its ETag.
template <typename Request, typename Send>
std::string SendPart(const Url& object, Request request, const Part& part, Send send) {
  std::string etag;
  request.SetContentLength(static_cast<int64_t>(part.bytes));
  Call("write", object, [&] {
    const auto body = std::make_shared<PartStream>(part);
    request.SetBody(body);
    try {
      etag = Attempt(object, request, send).GetETag();
    } catch (const S3Failure&) {
      body->RethrowFailure();
      throw;
    }
  });
  return etag;
}

// A listing and a header may differ in the quotes round an ETag.
FileVersion VersionOfObject(uint64_t bytes, std::string etag) {
  std::erase(etag, '"');
  return {.bytes = bytes, .fingerprint = HashBytes(etag)};
}

std::optional<Model::HeadObjectResult> HeadObject(const Url& object) {
  std::optional<Model::HeadObjectResult> result;
  auto request = RequestFor<Model::HeadObjectRequest>(object);
  Call("open", object, [&] {
    try {
      result = Attempt(object, request, &S3Client::HeadObject);
    } catch (const S3Failure& failure) {
      if (failure.status != kNotFound) throw;
    }
  });
  return result;
}

std::string RangeHeader(ByteRange range) {
  return fmt::format("bytes={}-{}", range.offset, range.offset + range.bytes - 1);
}

// The SDK escapes it.
std::string CopySource(const Url& object) { return object.host() + "/" + object.path; }

}  // namespace

void Start() {
  static Aws::SDKOptions& options = *new Aws::SDKOptions;
  options.httpOptions.compliantRfc3986Encoding = true;
  Aws::InitAPI(options);
}

std::optional<FileVersion> Head(const Url& object) {
  const std::optional<Model::HeadObjectResult> result = HeadObject(object);
  if (!result) return std::nullopt;
  return VersionOfObject(static_cast<uint64_t>(result->GetContentLength()), result->GetETag());
}

void GetRange(const Url& object, const FileVersion& version, uint64_t offset, std::span<char> into) {
  constexpr int kRangeNotSatisfiable = 416;
  auto request = RequestFor<Model::GetObjectRequest>(object);
  request.SetRange(RangeHeader({offset, into.size()}));
  RangeBuffer body(into);
  request.SetResponseStreamFactory([&body] {
    body.Clear();
    return Aws::New<std::iostream>("tenon", &body);
  });
  try {
    const Model::GetObjectResult result = Attempt(object, request, &S3Client::GetObject);
    const ContentRange range = result.GetContentRange().empty() ? ContentRange{0, body.received_bytes()}
                                                                : ParseContentRange(result.GetContentRange());
    if (VersionOfObject(range.total_bytes, result.GetETag()) != version)
      FailFileChanged(object.text(), "was replaced");
    if (range.offset != offset || body.received_bytes() != into.size())
      throw RequestFailure(kPassing, "the server did not send the range that was asked for");
  } catch (const S3Failure& failure) {
    if (failure.status == kNotFound) FailFileChanged(object.text(), "was removed");
    if (failure.status == kRangeNotSatisfiable) FailFileChanged(object.text(), "became shorter");
    throw;
  }
}

bool List(const ListRequest& request, FunctionRef<bool(std::vector<ListedKey>&)> take) {
  Model::ListObjectsV2Request list;
  list.SetPrefix(request.folder.Below("").path);
  list.SetMaxKeys(request.page_keys);
  if (request.one_level) list.SetDelimiter("/");
  if (!request.start_after.empty()) list.SetStartAfter(request.start_after);
  // XML cannot carry every key, and the SDK's parser trims some.
  list.SetEncodingType(Model::EncodingType::url);
  for (;;) {
    Model::ListObjectsV2Result result;
    Call("list", request.folder, [&] {
      result = Attempt(request.folder, list, &S3Client::ListObjectsV2);
      if (result.GetName().empty() || (result.GetIsTruncated() && result.GetNextContinuationToken().empty()))
        throw RequestFailure(kPassing, "the answer is cut off, or is not one of S3");
    });
    const auto decoded = [&](std::string key) {
      if (result.GetEncodingType() != Model::EncodingType::url) return key;
      std::ranges::replace(key, '+', ' ');
      return UnescapeUrl(key);
    };
    std::vector<ListedKey> page;
    for (const Model::Object& object : result.GetContents())
      page.push_back({decoded(object.GetKey()),
                      VersionOfObject(static_cast<uint64_t>(object.GetSize()), object.GetETag())});
    for (const Model::CommonPrefix& subfolder : result.GetCommonPrefixes())
      page.push_back({decoded(subfolder.GetPrefix())});
    const bool wants_more = take(page);
    if (!result.GetIsTruncated() || !wants_more) return !result.GetIsTruncated();
    list.SetContinuationToken(result.GetNextContinuationToken());
  }
}

void Put(const Url& object, const Part& part) {
  auto request = RequestFor<Model::PutObjectRequest>(object);
  request.SetContentType("application/octet-stream");
  SendPart(object, std::move(request), part, &S3Client::PutObject);
}

void Copy(const Url& from, const Url& to) {
  auto request = RequestFor<Model::CopyObjectRequest>(to);
  request.SetCopySource(CopySource(from));
  Call("write", to, [&] { Attempt(to, request, &S3Client::CopyObject); });
}

void Delete(const Url& bucket, std::span<const std::string> keys) {
  constexpr size_t kKeysPerRequest = 1000;
  for (size_t first = 0; first < keys.size(); first += kKeysPerRequest) {
    Model::Delete batch;
    batch.SetQuiet(true);
    for (const std::string& key : keys.subspan(first, std::min(kKeysPerRequest, keys.size() - first)))
      batch.AddObjects(Model::ObjectIdentifier().WithKey(key));
    Model::DeleteObjectsRequest request;
    request.SetDelete(std::move(batch));
    Call("remove", {bucket.root, keys[first]}, [&] {
      const Model::DeleteObjectsResult result = Attempt(bucket, request, &S3Client::DeleteObjects);
      if (result.GetErrors().empty()) return;
      const Model::Error& error = result.GetErrors().front();
      throw RequestFailure(
          error.GetCode() == "InternalError" || error.GetCode() == "SlowDown" ? kPassing : kFinal,
          fmt::format("{}: {} ({})", error.GetCode(), error.GetMessage(), error.GetKey()));
    });
  }
}

Upload StartUpload(const Url& object) {
  Upload upload{.object = object, .mark = UniqueWord()};
  auto request = RequestFor<Model::CreateMultipartUploadRequest>(object);
  request.SetContentType("application/octet-stream");
  request.AddMetadata(kMarkName, upload.mark);
  Call("create", object,
       [&] { upload.id = Attempt(object, request, &S3Client::CreateMultipartUpload).GetUploadId(); });
  return upload;
}

std::string UploadPart(const Upload& upload, int number, const Part& part) {
  auto request = RequestFor<Model::UploadPartRequest>(upload);
  request.SetPartNumber(number);
  return SendPart(upload.object, std::move(request), part, &S3Client::UploadPart);
}

std::string CopyPart(const Upload& upload, int number, const Url& from, ByteRange range) {
  auto request = RequestFor<Model::UploadPartCopyRequest>(upload);
  request.SetPartNumber(number);
  request.SetCopySource(CopySource(from));
  request.SetCopySourceRange(RangeHeader(range));
  std::string etag;
  Call("write", upload.object, [&] {
    etag = Attempt(upload.object, request, &S3Client::UploadPartCopy).GetCopyPartResult().GetETag();
  });
  return etag;
}

void Complete(const Upload& upload, std::span<const std::string> etags) {
  Model::CompletedMultipartUpload parts;
  for (int number = 1; const std::string& etag : etags)
    parts.AddParts(Model::CompletedPart().WithPartNumber(number++).WithETag(etag));
  auto request = RequestFor<Model::CompleteMultipartUploadRequest>(upload);
  request.SetMultipartUpload(std::move(parts));
  Call("write", upload.object, [&] {
    try {
      Attempt(upload.object, request, &S3Client::CompleteMultipartUpload);
    } catch (const S3Failure& failure) {
      if (failure.name != "NoSuchUpload") throw;
      const std::optional<Model::HeadObjectResult> object = HeadObject(upload.object);
      if (!object || !object->GetMetadata().contains(kMarkName) ||
          object->GetMetadata().at(kMarkName) != upload.mark)
        throw;
    }
  });
}

void Abort(const Upload& upload) {
  auto request = RequestFor<Model::AbortMultipartUploadRequest>(upload);
  Call("abort", upload.object, [&] { Attempt(upload.object, request, &S3Client::AbortMultipartUpload); });
}

}  // namespace tenon::remote::s3
