#include "modules/remote/hdfs_file_system.h"

#include <utility>

#include "modules/remote/retry.h"
#include "storage/base/bytes.h"
#include "storage/base/error.h"
#include "storage/base/stop.h"
#include "storage/fs/path_claim.h"
#include "storage/fs/paths.h"
#include "storage/io/io_pool.h"

namespace tenon::remote {
namespace {

// A hidden name beside an output. Whatever has that name is removed on destruction.
class HiddenName {
 public:
  HiddenName(HdfsFileSystem& system, const Url& output) : system_(system), url_(output.folder()) {
    while (!url_.path.empty() && !system.Examine(url_)) url_ = url_.folder();
    beside_output_ = url_ == output.folder();
    url_ = url_.Below(".tenon-" + UniqueWord());
  }
  HiddenName(const HiddenName&) = delete;
  HiddenName& operator=(const HiddenName&) = delete;
  ~HiddenName() {
    if (!moved_) CleanUp([&] { system_.Delete(url_, /*recursive=*/true); });
  }

  const Url& url() const { return url_; }

  // Gives what has this name the name `output`. Returns false if that is taken, and is not to be replaced.
  bool Publish(const Url& output, FileInfo::Kind kind, bool replace) {
    CheckStop();
    if (!beside_output_) system_.MakeFolder(output.folder());
    const CriticalSteps steps;
    moved_ = system_.Move(url_, output, replace && kind == FileInfo::Kind::kFile);
    if (moved_ || !replace) return moved_;
    HiddenName old(system_, output);
    try {
      moved_ = system_.Move(output, old.url_, false) && system_.Move(url_, output, false);
      if (!moved_)
        throw Error("cannot replace '{}': something else is changing it", InputName(output.text()));
    } catch (Error& error) {
      old.moved_ = true;
      bool restored = false;
      CleanUp([&] { restored = !system_.Examine(old.url_) || system_.Move(old.url_, output, false); });
      if (restored) throw;
      throw std::move(error).Note("what it held may now be in '{}'", InputName(old.url_.text()));
    }
    return true;
  }

 private:
  HdfsFileSystem& system_;
  Url url_;
  bool beside_output_ = false;
  bool moved_ = false;
};

// HDFS only appends, so one part is sent at a time while the next is filled.
class PartAppender {
 public:
  PartAppender(HdfsFileSystem& system, Url url, std::optional<unsigned> permissions)
      : system_(system), url_(std::move(url)), permissions_(permissions) {}
  PartAppender(const PartAppender&) = delete;
  PartAppender& operator=(const PartAppender&) = delete;
  ~PartAppender() { sending_.Stop(); }

  const Url& url() const { return url_; }
  bool has_sent() const { return sent_bytes_ > 0; }

  void Write(std::string_view bytes) {
    constexpr uint64_t kPartBytes = 32 * kMiB;
    CutIntoParts(bytes, kPartBytes, open_, [&](Part part) { Send(std::move(part), sending_); });
  }

  void Finish() {
    SendRest(sending_);
    sending_.Wait();
  }

  // Takes the place of Finish, if nothing has been sent and the caller will wait for `tasks`.
  void SendRest(IoGroup& tasks) { Send(std::exchange(open_, {}), tasks); }

 private:
  void Send(Part part, IoGroup& tasks) {
    const uint64_t position = std::exchange(sent_bytes_, sent_bytes_ + part.bytes);
    tasks.Run([&system = system_, url = url_, position, part = std::move(part), permissions = permissions_] {
      system.WritePart(url, position, part, permissions);
    });
  }

  HdfsFileSystem& system_;
  Url url_;
  std::optional<unsigned> permissions_;
  Part open_;
  uint64_t sent_bytes_ = 0;
  IoGroup sending_{1};
};

// Runs `create` on an output's hidden name. Its refusal should name what the user asked for.
void Blaming(const Url& output, FunctionRef<void()> create) {
  try {
    create();
  } catch (Error& error) {
    throw std::move(error).Note("that is the hidden name under which '{}' is written",
                                InputName(output.text()));
  }
}

class HdfsFile final : public WritableFile {
 public:
  HdfsFile(HdfsFileSystem& system, const Url& url, std::optional<unsigned> permissions)
      : url_(url),
        claim_(std::in_place, system.RealPath(url.text()), InputName(url.text())),
        hidden_(system, url),
        parts_(system, hidden_.url(), permissions) {
    Blaming(url, [&] { system.WritePart(hidden_.url(), 0, {}, permissions); });
  }

  void Write(std::string_view bytes) override { parts_.Write(bytes); }
  void Finish() override { parts_.Finish(); }

  void Commit() override {
    hidden_.Publish(url_, FileInfo::Kind::kFile, /*replace=*/true);
    claim_.reset();
  }

 private:
  Url url_;
  std::optional<PathClaim> claim_;
  HiddenName hidden_;
  PartAppender parts_;
};

class HdfsFolder final : public WritableFolder {
 public:
  HdfsFolder(HdfsFileSystem& system, const Url& url, bool overwrite)
      : system_(system), url_(url), overwrite_(overwrite), hidden_(system, url) {
    Blaming(url, [&] { system.MakeFolder(hidden_.url()); });
  }
  HdfsFolder(const HdfsFolder&) = delete;
  HdfsFolder& operator=(const HdfsFolder&) = delete;
  ~HdfsFolder() override { tasks_.Stop(); }

  std::unique_ptr<WritableFile> Create(const std::string& name) override {
    return std::make_unique<Member>(*this, hidden_.url().Below(name));
  }

  void Adopt(const std::string& name, const std::string& from) override {
    tasks_.Run([&system = system_, from = Url::Parse(from), to = hidden_.url().Below(name)] {
      system.MakeFolder(to.folder());
      if (!system.Move(from, to, false)) throw Error("'{}' is written twice", InputName(to.text()));
    });
  }

  void Commit() override {
    tasks_.Wait();
    if (!hidden_.Publish(url_, FileInfo::Kind::kFolder, overwrite_)) FailFolderExists(url_.text());
  }

 private:
  // A file of one part is sent behind its commit, beside others.
  class Member final : public WritableFile {
   public:
    Member(HdfsFolder& owner, Url url) : owner_(owner), parts_(owner.system_, std::move(url), std::nullopt) {}
    Member(const Member&) = delete;
    Member& operator=(const Member&) = delete;
    ~Member() override {
      if (!committed_ && parts_.has_sent()) CleanUp([&] { owner_.system_.Delete(parts_.url(), false); });
    }

    void Write(std::string_view bytes) override { parts_.Write(bytes); }

    void Finish() override {
      if (parts_.has_sent()) parts_.Finish();
    }

    void Commit() override {
      if (!parts_.has_sent()) parts_.SendRest(owner_.tasks_);
      committed_ = true;
    }

   private:
    HdfsFolder& owner_;
    PartAppender parts_;
    bool committed_ = false;
  };

  static constexpr size_t kMostRequests = 8;

  HdfsFileSystem& system_;
  Url url_;
  bool overwrite_;
  HiddenName hidden_;
  IoGroup tasks_{kMostRequests};
};

}  // namespace

void HdfsFileSystem::MakeFolders(const std::string& path) { MakeFolder(Url::Parse(path)); }

bool HdfsFileSystem::Rename(const std::string& from, const std::string& to) {
  const Url source = Url::Parse(from);
  const Url destination = Url::Parse(to);
  if (source.root != destination.root) return false;
  MakeFolder(destination.folder());
  if (!Move(source, destination, false)) throw Error("'{}' already exists", InputName(to));
  return true;
}

void HdfsFileSystem::Verify(const Url& url, const FileVersion& version) {
  const std::optional<RemoteEntry> now = Examine(url);
  if (!now) FailFileChanged(url.text(), "was removed");
  if (now->version.identity != version.identity) FailFileChanged(url.text(), "was replaced");
  if (now->version != version) FailFileChanged(url.text(), "was modified");
}

std::unique_ptr<WritableFile> HdfsFileSystem::StartFile(const Url& url) {
  const std::optional<RemoteEntry> old = Examine(url);
  if (old && old->kind == FileInfo::Kind::kFolder) FailIsFolder(url.text());
  return std::make_unique<HdfsFile>(*this, url, old ? old->permissions : std::nullopt);
}

std::unique_ptr<WritableFolder> HdfsFileSystem::StartFolder(const Url& url, bool overwrite) {
  return std::make_unique<HdfsFolder>(*this, url, overwrite);
}

}  // namespace tenon::remote
