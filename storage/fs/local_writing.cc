// An output becomes visible in three steps: its data is synced, it gets its name, and the folder that holds
// the name is synced. A power cut therefore leaves either the old state or the whole new file. Until it gets
// its name, a file has none (O_TMPFILE), so a killed process leaves nothing behind.

#include "storage/fs/local_writing.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <climits>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <system_error>
#include <tuple>
#include <utility>
#include <vector>

#include "storage/base/error.h"
#include "storage/base/file.h"
#include "storage/base/words.h"
#include "storage/fs/local_file_system.h"
#include "storage/fs/path_claim.h"
#include "storage/fs/paths.h"
#include "storage/fs/write_behind.h"

namespace tenon {
namespace {

constexpr const char* kDescriptors = "/proc/self/fd";

// The descriptor of this process for which `path` is the entry, or -1.
int DescriptorAt(const std::string& path) {
  int descriptor = -1;
  const std::string_view name = BaseName(path);
  if (std::from_chars(name.begin(), name.end(), descriptor).ptr != name.end()) return -1;
  return SameFile(FolderOf(path), kDescriptors) ? descriptor : -1;
}

// Where the symbolic links from `path` end, which need not exist. It stops at a descriptor's entry, because
// the file behind /dev/stdout may be open for appending and must not be replaced.
std::string FollowLinks(std::string path) {
  constexpr int kMostLinks = 40;
  std::array<char, PATH_MAX> buffer{};
  for (int links = 0; links < kMostLinks && DescriptorAt(path) < 0; ++links) {
    const ssize_t size = ::readlink(path.c_str(), buffer.data(), buffer.size());
    if (size < 0) break;
    const std::string_view target(buffer.data(), static_cast<size_t>(size));
    path = target.starts_with('/') ? std::string(target) : JoinPath(FolderOf(path), target);
  }
  return path;
}

bool NameIsTaken(const std::string& path) {
  struct stat status{};
  return ::lstat(path.c_str(), &status) == 0;
}

// An unused hidden name in a folder. Whatever has that name is removed on destruction.
class TemporaryName {
 public:
  explicit TemporaryName(const std::string& folder) {
    static std::atomic<unsigned> made = 0;
    do {
      path_ = JoinPath(folder, fmt::format(".tenon-{}-{}", ::getpid(), made++));
    } while (NameIsTaken(path_));
  }
  TemporaryName(const TemporaryName&) = delete;
  TemporaryName& operator=(const TemporaryName&) = delete;
  ~TemporaryName() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

  // Returns the path, and cancels the removal.
  std::string Keep() { return std::exchange(path_, {}); }

 private:
  std::string path_;
};

class InPlaceFile final : public WritableFile {
 public:
  explicit InPlaceFile(File file) : file_(std::move(file)) { file_.EnlargePipe(); }

  void Write(std::string_view bytes) override { file_.Write(bytes); }
  void Finish() override {}
  void Commit() override {}

 private:
  File file_;
};

// A regular file that does not have its name yet. A subclass's Commit decides where it goes.
class StagedFile : public WritableFile {
 public:
  void Write(std::string_view bytes) override {
    BlamingFolder([&] { file_.Write(bytes); });
    write_behind_.Appended(bytes.size());
  }

  void Finish() override {
    write_behind_.Stop();
    BlamingFolder([&] { file_.Sync(); });
  }

 protected:
  // `folder` must be on the file system of the final path. Messages call the file `name`.
  StagedFile(std::string folder, const std::string& name, unsigned permissions)
      : folder_(std::move(folder)), file_(Open(name, permissions)), write_behind_(file_) {}

  int descriptor() const { return file_.descriptor(); }

  // Takes the place of Finish, if the caller will sync the whole file system.
  void FinishUnsynced() {
    write_behind_.Stop();
    file_.StartWriteback(0, 0);
  }

  // Gives the file the name `path` in one step, in place of any file that has it.
  void MoveTo(const std::string& path) {
    if (!temporary_) {
      if (Link(path)) return;
      temporary_.emplace(FolderOf(path));  // A link cannot replace a file, but a rename can.
      if (!Link(temporary_->path())) throw SystemError("create", file_.name());
    }
    if (::rename(temporary_->path().c_str(), path.c_str()) != 0) throw SystemError("replace", file_.name());
  }

 private:
  File Open(const std::string& name, unsigned permissions) {
    // A file without a name can be given one only through /proc. NFS, among others, has no such files.
    const bool can_link = ::access(kDescriptors, X_OK) == 0;
    int opened = can_link ? ::open(folder_.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, permissions) : -1;
    if (opened < 0) {
      temporary_.emplace(folder_);
      opened = ::open(temporary_->path().c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, permissions);
    }
    if (opened < 0) throw SystemError("create", name);
    return {opened, name};
  }

  bool Link(const std::string& path) const {
    const std::string entry = fmt::format("{}/{}", kDescriptors, descriptor());
    return ::linkat(AT_FDCWD, entry.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
  }

  // Runs `write`, and adds to its Error which folder may be out of room.
  void BlamingFolder(FunctionRef<void()> write) const {
    try {
      write();
    } catch (Error& error) {
      throw std::move(error).Help("check the free space and the limits in '{}', or write somewhere else",
                                  Printable(LocalFileSystem().RealPath(folder_), PATH_MAX));
    }
  }

  std::string folder_;
  std::optional<TemporaryName> temporary_;
  File file_;
  WriteBehind write_behind_;
};

class SingleFile final : public StagedFile {
 public:
  // `destination` is `path` with its links followed.
  SingleFile(const std::string& path, std::string destination, unsigned permissions)
      : StagedFile(FolderOf(destination), path, permissions),
        destination_(std::move(destination)),
        claim_(std::in_place, LocalFileSystem().RealPath(destination_), destination_) {}

  void TakeOwnerAndMode(const struct stat& old) const {
    // Only root may give a file away, but anyone may keep a group that they are in.
    if (::fchown(descriptor(), old.st_uid, old.st_gid) != 0) {
      std::ignore = ::fchown(descriptor(), static_cast<uid_t>(-1), old.st_gid);
    }
    ::fchmod(descriptor(), old.st_mode & ACCESSPERMS);
  }

  void Commit() override {
    MoveTo(destination_);
    claim_.reset();
    SyncFolder(FolderOf(destination_));
  }

 private:
  std::string destination_;
  std::optional<PathClaim> claim_;
};

// The folder is assembled under a hidden name as its files are committed, and is then renamed. The hidden
// folder, and before it the files without names, lie in the nearest folder that exists.
class StagedFolder final : public WritableFolder {
 public:
  StagedFolder(const std::string& path, bool overwrite)
      : path_(WithoutEndSlashes(path)), overwrite_(overwrite) {
    if (path.empty()) throw Error("the name of the output folder is empty");
    CheckIsFree();
    if (::faccessat(AT_FDCWD, (NearestExistingFolder() + "/").c_str(), W_OK | X_OK, AT_EACCESS) != 0) {
      throw SystemError("create", path_);
    }
  }

  std::unique_ptr<WritableFile> Create(const std::string& name) override {
    ++members_;
    return std::make_unique<Member>(*this, name);
  }

  void Adopt(const std::string& name, const std::string& from) override {
    ++members_;
    if (::rename(from.c_str(), PlaceFor(name).c_str()) != 0) throw SystemError("move", Printable(from));
  }

  void Commit() override {
    Sync();
    CheckIsFree();
    LocalFileSystem().MakeFolders(FolderOf(path_));
    TemporaryName old(FolderOf(path_));
    Publish(old);
    SyncFolder(FolderOf(path_));
    hidden_.reset();  // After an exchange, this removes the folder that was replaced.
  }

 private:
  class Member final : public StagedFile {
   public:
    Member(StagedFolder& owner, std::string name)
        : StagedFile(owner.NearestExistingFolder(), JoinPath(owner.path_, name), DEFFILEMODE),
          owner_(owner),
          name_(std::move(name)),
          syncs_itself_(!owner.syncs_at_once()) {}

    void Finish() override { syncs_itself_ ? StagedFile::Finish() : FinishUnsynced(); }
    void Commit() override { MoveTo(owner_.PlaceFor(name_)); }

   private:
    StagedFolder& owner_;
    std::string name_;
    bool syncs_itself_;
  };

  // Each sync waits for the disk, so for many files one sync of the whole file system is quicker.
  bool syncs_at_once() const {
    constexpr size_t kMostSeparateSyncs = 64;
    return members_ > kMostSeparateSyncs;
  }

  void Sync() {
    if (syncs_at_once()) {
      if (::syncfs(File::Open(HiddenFolder(), O_RDONLY).descriptor()) != 0) throw SystemError("sync", path_);
      return;
    }
    for (const std::string& subfolder : subfolders_) SyncFolder(subfolder);
    SyncFolder(HiddenFolder());
  }

  // The path of the member `name` in the hidden folder. This makes the subfolders that it needs.
  std::string PlaceFor(const std::string& name) {
    for (size_t slash = name.find('/'); slash != std::string::npos; slash = name.find('/', slash + 1)) {
      std::string subfolder = JoinPath(HiddenFolder(), name.substr(0, slash));
      if (::mkdir(subfolder.c_str(), ACCESSPERMS) != 0) {
        if (errno != EEXIST) throw SystemError("create", Printable(JoinPath(path_, name)));
      } else if (!syncs_at_once()) {
        subfolders_.push_back(std::move(subfolder));
      }
    }
    return JoinPath(HiddenFolder(), name);
  }

  void CheckIsFree() const {
    if (!overwrite_ && NameIsTaken(path_)) FailFolderExists(path_);
  }

  std::string NearestExistingFolder() const {
    std::string folder = FolderOf(path_);
    while (!NameIsTaken(folder) && folder != FolderOf(folder)) folder = FolderOf(folder);
    return folder;
  }

  const std::string& HiddenFolder() {
    if (!hidden_) {
      hidden_.emplace(NearestExistingFolder());
      if (::mkdir(hidden_->path().c_str(), ACCESSPERMS) != 0) throw SystemError("create", path_);
    }
    return hidden_->path();
  }

  void Publish(TemporaryName& old) const {
    const char* const built = hidden_->path().c_str();
    if (overwrite_ && NameIsTaken(path_)) {
      if (::renameat2(AT_FDCWD, built, AT_FDCWD, path_.c_str(), RENAME_EXCHANGE) == 0) return;
      // NFS, among others, cannot exchange two names.
      if (::rename(path_.c_str(), old.path().c_str()) != 0) throw SystemError("replace", path_);
    }
    if (::rename(built, path_.c_str()) == 0) return;
    Error error = SystemError("create", path_);
    if (NameIsTaken(old.path()) && ::rename(old.path().c_str(), path_.c_str()) != 0) {
      throw std::move(error).Note("what it held is now in '{}'", Printable(old.Keep()));
    }
    throw std::move(error);
  }

  std::string path_;
  bool overwrite_;
  std::optional<TemporaryName> hidden_;
  size_t members_ = 0;
  std::vector<std::string> subfolders_;  // These are still to be synced.
};

}  // namespace

std::unique_ptr<WritableFile> CreateLocalFile(const std::string& path, unsigned permissions) {
  if (path.empty()) throw Error("the name of an output file is empty");
  const std::string destination = FollowLinks(path);
  if (const int descriptor = path == "-" ? STDOUT_FILENO : DescriptorAt(destination); descriptor >= 0) {
    return std::make_unique<InPlaceFile>(File::Duplicate(descriptor, OutputName(path), "write to"));
  }
  struct stat old{};
  if (::stat(path.c_str(), &old) != 0) {
    if ((errno != ENOENT && errno != ENOTDIR) || path.ends_with('/')) throw SystemError("create", path);
    return std::make_unique<SingleFile>(path, destination, permissions);
  }
  if (!S_ISREG(old.st_mode)) return std::make_unique<InPlaceFile>(File::Open(path, O_WRONLY | O_NOCTTY));
  if (::faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) throw SystemError("replace", path);
  auto file = std::make_unique<SingleFile>(path, destination, permissions);
  file->TakeOwnerAndMode(old);
  return file;
}

std::unique_ptr<WritableFolder> CreateLocalFolder(const std::string& path, bool overwrite) {
  return std::make_unique<StagedFolder>(path, overwrite);
}

}  // namespace tenon
