// An object is sent as a multipart upload, which nobody can see until one request completes it.
//
// S3 cannot publish several objects at once, so a folder comes as close as it can. Nothing is visible before
// its commit: a large file waits as an upload that is not completed, and a small one in the temporary folder.
// The commit publishes them side by side, and _SUCCESS last. If it fails, it removes what it has added.

#include "modules/remote/s3_writing.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "modules/remote/retry.h"
#include "modules/remote/s3_client.h"
#include "storage/base/bytes.h"
#include "storage/base/stop.h"
#include "storage/fs/path_claim.h"
#include "storage/fs/paths.h"
#include "storage/fs/secrets.h"
#include "storage/io/io_pool.h"

namespace tenon::remote::s3 {
namespace {

constexpr size_t kMostRequests = 16;
constexpr uint64_t kFirstPartBytes = 8 * kMiB;

// An upload that is aborted on destruction unless it has been completed. Not thread-safe.
class PendingUpload {
 public:
  explicit PendingUpload(const Url& object) : state_(std::make_shared<State>(State{StartUpload(object)})) {}
  PendingUpload(const PendingUpload&) = delete;
  PendingUpload& operator=(const PendingUpload&) = delete;

  ~PendingUpload() {
    if (published_) return;
    sending_.Stop();
    CleanUp([&] { Abort(state_->upload); });
  }

  // An upload has at most 10,000 parts, so they double in size with each thousand. That allows 8 TiB.
  uint64_t part_bytes() const { return kFirstPartBytes << (state_->etags.size() / 1000); }

  void Send(Part part) {
    Add([part = std::move(part)](const Upload& upload, int number) {
      return UploadPart(upload, number, part);
    });
  }

  void SendCopy(const Url& from, ByteRange range) {
    Add([from, range](const Upload& upload, int number) { return CopyPart(upload, number, from, range); });
  }

  void AwaitParts() { sending_.Wait(); }

  void Publish() {
    Complete(state_->upload, std::vector(state_->etags.begin(), state_->etags.end()));
    published_ = true;
  }

 private:
  struct State {
    Upload upload;
    std::deque<std::string> etags;  // Each task fills its own, which stays in place as others are added.
  };

  void Add(std::function<std::string(const Upload&, int number)> send) {
    std::string& etag = state_->etags.emplace_back();
    sending_.Run([state = state_, &etag, number = static_cast<int>(state_->etags.size()),
                  send = std::move(send)] { etag = send(state->upload, number); });
  }

  static constexpr size_t kMostPartsInFlight = 6;

  std::shared_ptr<State> state_;
  IoGroup sending_{kMostPartsInFlight};
  bool published_ = false;
};

// The upload starts at once, so that a job that may not write fails before it has begun.
class ObjectFile final : public WritableFile {
 public:
  explicit ObjectFile(const Url& url)
      : claim_(std::in_place, WithoutSecrets(url.text()), InputName(url.text())), upload_(url) {}

  void Write(std::string_view bytes) override {
    CutIntoParts(bytes, upload_.part_bytes(), open_, [&](Part part) { upload_.Send(std::move(part)); });
  }

  void Finish() override {
    upload_.Send(std::exchange(open_, {}));
    upload_.AwaitParts();
  }

  void Commit() override {
    upload_.Publish();
    claim_.reset();
  }

 private:
  std::optional<PathClaim> claim_;
  PendingUpload upload_;
  Part open_;
};

void CopyObject(const Url& from, const Url& to) {
  const std::optional<FileVersion> version = Head(from);
  if (!version || version->bytes <= kMostCopiedBytes) return Copy(from, to);
  PendingUpload upload(to);
  for (uint64_t offset = 0; offset < version->bytes; offset += kMostCopiedBytes)
    upload.SendCopy(from, {offset, std::min(kMostCopiedBytes, version->bytes - offset)});
  upload.AwaitParts();
  upload.Publish();
}

class ObjectFolder final : public WritableFolder {
 public:
  ObjectFolder(Url url, bool overwrite)
      : url_(std::move(url)), overwrite_(overwrite), marker_(url_.Below("_SUCCESS")) {
    const PendingUpload trial(marker_);  // It shows now whether the credentials may write here.
  }
  ObjectFolder(const ObjectFolder&) = delete;
  ObjectFolder& operator=(const ObjectFolder&) = delete;

  ~ObjectFolder() override {
    publishers_.clear();
    CleanUp([&] {
      IoGroup aborts(kMostRequests);
      // An upload that a stalled request still holds is aborted when that request ends.
      for (std::shared_ptr<PendingUpload>& upload : uploads_)
        aborts.Run([upload = std::move(upload)]() mutable { upload.reset(); });
      aborts.Wait();
    });
  }

  std::unique_ptr<WritableFile> Create(const std::string& name) override {
    return std::make_unique<Member>(*this, url_.Below(name));
  }

  void Adopt(const std::string& name, const std::string& from) override {
    const Url to = url_.Below(name);
    publishers_[to.path] = [from = Url::Parse(from), to] { CopyObject(from, to); };
  }

  void Commit() override {
    std::vector<std::string> old_keys = KeysAt(url_);
    if (!old_keys.empty() && !overwrite_) FailFolderExists(url_.text());
    std::ranges::sort(old_keys);
    if (publishers_.empty()) publishers_[url_.path + "/"] = [folder = url_.Below("")] { Put(folder, {}); };
    // What has been overwritten cannot be put back, so a replacement is carried through.
    std::optional<CriticalSteps> replacing;
    if (!old_keys.empty()) replacing.emplace();
    IoGroup tasks(kMostRequests);
    std::vector<std::string> added_keys;
    const auto publish = [&](const std::string& key, const Publisher& publisher) {
      if (!std::ranges::binary_search(old_keys, key)) added_keys.push_back(key);
      tasks.Run(publisher);
    };
    try {
      if (std::ranges::binary_search(old_keys, marker_.path)) Delete(url_, {&marker_.path, 1});
      for (const auto& [key, publisher] : publishers_) {
        if (key != marker_.path) publish(key, publisher);
      }
      tasks.Wait();
      if (replacing) added_keys.clear();  // From here on, the new files are the only whole set.
      std::erase_if(old_keys, [&](const std::string& key) { return publishers_.contains(key); });
      Delete(url_, old_keys);
      if (publishers_.contains(marker_.path)) publish(marker_.path, publishers_[marker_.path]);
      tasks.Wait();
    } catch (...) {
      tasks.Stop();
      CleanUp([&] { Delete(url_, added_keys); });
      throw;
    }
    publishers_.clear();
    uploads_.clear();
  }

 private:
  using Publisher = std::function<void()>;

  class Member final : public WritableFile {
   public:
    Member(ObjectFolder& owner, Url url) : owner_(owner), url_(std::move(url)) {}

    void Write(std::string_view bytes) override {
      CutIntoParts(bytes, upload_ ? upload_->part_bytes() : kFirstPartBytes, open_,
                   [&](Part part) { Send(std::move(part)); });
    }

    void Finish() override {
      if (!upload_ && owner_.Keep(open_)) return;
      Send(std::exchange(open_, {}));
      upload_->AwaitParts();
    }

    void Commit() override {
      Publisher& publisher = owner_.publishers_[url_.path];
      if (upload_) {
        publisher = [upload = upload_] { upload->Publish(); };
        owner_.uploads_.push_back(std::move(upload_));
      } else {
        publisher = [url = url_, part = std::move(open_)] { Put(url, part); };
      }
    }

   private:
    void Send(Part part) {
      if (!upload_) upload_ = std::make_shared<PendingUpload>(url_);
      upload_->Send(std::move(part));
    }

    ObjectFolder& owner_;
    Url url_;
    Part open_;
    std::shared_ptr<PendingUpload> upload_;
  };

  // Moves a whole small file into the one temporary file of all such, if there is room. It then costs one
  // request and not three, and needs no abort.
  bool Keep(Part& whole) {
    constexpr uint64_t kMostKeptBytes = 128 * kMiB;
    const std::scoped_lock lock(kept_mutex_);
    const uint64_t offset = kept_.bytes;
    if (offset + whole.bytes > kMostKeptBytes) return false;
    whole.ForEachPiece([&](std::string_view piece) { kept_.Append(piece); });
    whole = {kept_.file, offset, whole.bytes};
    return true;
  }

  Url url_;
  bool overwrite_;
  Url marker_;
  std::map<std::string, Publisher> publishers_;  // by key
  std::vector<std::shared_ptr<PendingUpload>> uploads_;
  std::mutex kept_mutex_;
  Part kept_;
};

}  // namespace

std::unique_ptr<WritableFile> CreateObject(const Url& url) { return std::make_unique<ObjectFile>(url); }

std::unique_ptr<WritableFolder> CreateObjects(const Url& folder, bool overwrite) {
  return std::make_unique<ObjectFolder>(folder, overwrite);
}

std::vector<std::string> KeysAt(const Url& url) {
  std::vector<std::string> keys;
  if (Head(url)) keys.push_back(url.path);
  List({.folder = url}, [&](std::vector<ListedKey>& page) {
    for (ListedKey& listed : page) keys.push_back(std::move(listed.key));
    return true;
  });
  return keys;
}

}  // namespace tenon::remote::s3
