#pragma once

// The interface to the places that hold users' files, in the manner of LevelDB's Env. Every read, write,
// listing and commit of such a file goes through it. The store and spill files are always local, and use
// File.
//
// A path is given whole, with its scheme if it has one. Every failure throws an Error that names the path.

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "storage/base/function_ref.h"
#include "storage/fs/stream.h"

namespace tenon {

struct FileInfo {
  enum class Kind : uint8_t { kFile, kFolder, kPipe, kDevice, kBrokenLink };

  Kind kind = Kind::kFile;
  bool link = false;  // The path is a symbolic link, and the other fields describe its target.
  uint64_t bytes = 0;
  uint64_t identity = 0;  // Two paths that lead to the same file or folder have the same identity.
  std::optional<unsigned> permissions;
};

// Identifies the contents that a file had at one moment.
struct FileVersion {
  uint64_t bytes = 0;
  uint64_t identity = 0;
  int64_t modified_ns = 0;
  uint64_t fingerprint = 0;  // Only the file system that made it knows its meaning.

  bool operator==(const FileVersion&) const = default;
};

struct ByteRange {
  uint64_t offset = 0;
  uint64_t bytes = 0;
};

// One version of a file. Thread-safe.
class RandomAccessFile {
 public:
  virtual ~RandomAccessFile() = default;

  virtual uint64_t size() const = 0;

  // Fills `into` unless size() is reached first, and returns the number of bytes read. The bytes belong to
  // the version that was opened: if the file has changed, other than by growing, it throws Error.
  virtual size_t ReadAt(uint64_t offset, std::span<char> into) const = 0;

  // Whether any read so far has found the file grown, or otherwise written to. Only samples then vouch for
  // it.
  virtual bool touched() const { return false; }

  // Whether each read that was not announced may cost a request, and so tens of milliseconds.
  virtual bool remote() const { return false; }

  // Announces that each of `ranges` will soon be read once, from its start to its end, in pieces of any size.
  // Where reading is slow, they are then fetched ahead of the reads, several at a time, in bounded memory.
  virtual void WillRead(std::span<const ByteRange> /*ranges*/) const {}

  // Hints that a range will not be read again, so that a cache may drop it.
  virtual void Evict(uint64_t /*offset*/, uint64_t /*bytes*/) const {}
};

// A new file that appears whole or not at all, however the process ends. A file that it replaces is untouched
// until Commit, and so may be an input. A pipe or a device is the exception: it is written directly.
// Writes are not buffered. Not thread-safe.
class WritableFile : public OutputStream {
 public:
  // Ends the writing and makes the data durable. This is the last step that needs room on the disk.
  virtual void Finish() = 0;

  // Gives the file its name, durably. Finish must come first.
  virtual void Commit() = 0;
};

// A new folder that appears with all of its files or not at all. An object store can only come close to that:
// see docs/remote.md.
//
// Its own calls and the commits of its files must not overlap. Different files may be written and finished at
// the same time. The name of a file may hold slashes, which make subfolders.
class WritableFolder {
 public:
  virtual ~WritableFolder() = default;

  // Starts a file in the folder, which must outlive it. Committing the file makes it part of the folder, and
  // it may then be destroyed. A failure to store it may be reported as late as the folder's Commit.
  virtual std::unique_ptr<WritableFile> Create(const std::string& name) = 0;

  // Makes the committed file at `from`, on the same file system, part of the folder. It must stay until the
  // folder's Commit, and may be gone afterwards.
  virtual void Adopt(const std::string& name, const std::string& from) = 0;

  // Publishes the folder durably, and makes any missing folders above it.
  virtual void Commit() = 0;
};

// Thread-safe.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  // Returns nothing if `path` does not exist.
  virtual std::optional<FileInfo> Stat(const std::string& path) = 0;

  // Passes each name in `folder` to `visit`, in any order, without "." and "..".
  virtual void List(const std::string& folder, FunctionRef<void(std::string_view name)> visit) = 0;

  // The absolute form of `path`, with no symbolic link, "." or ".." in it. The path need not exist.
  virtual std::string RealPath(const std::string& path) = 0;

  // The current version of a file. Returns nothing for a pipe or a device, which can be read only once.
  virtual std::optional<FileVersion> VersionOf(const std::string& path) = 0;

  // Opens a file that has a version. This call or the first read throws if that version is gone.
  virtual std::unique_ptr<RandomAccessFile> OpenVersion(const std::string& path,
                                                        const FileVersion& version) = 0;

  // Opens a file that has no version.
  virtual std::unique_ptr<InputStream> OpenStream(const std::string& path) = 0;

  // Starts a file. Throws now if it could not be committed later, or if this process is already writing it.
  // A file that is replaced keeps its permissions. A new one gets `permissions`, where they have a meaning.
  virtual std::unique_ptr<WritableFile> Create(const std::string& path,
                                               std::optional<unsigned> permissions) = 0;

  // Starts a folder, and changes nothing yet. Throws now if it could not be committed later. If `path` exists
  // at the commit, it is replaced if `overwrite` is set, and the commit fails otherwise.
  virtual std::unique_ptr<WritableFolder> CreateFolder(const std::string& path, bool overwrite) = 0;

  // Makes a folder and any missing ones above it, durably. The folder may exist already.
  virtual void MakeFolders(const std::string& path) = 0;

  // Removes a file, a link or a folder, if it exists. The folder must be empty unless `recursive` is set.
  virtual void Remove(const std::string& path, bool recursive) = 0;

  // Returns false, and changes nothing, if the data would have to be copied to get there.
  virtual bool Rename(const std::string& from, const std::string& to) = 0;
};

// The file system that serves `path`, chosen by its scheme. Throws Error for an unknown scheme. A path
// without a scheme is local, and there "-" stands for standard input or standard output.
FileSystem& FileSystemFor(std::string_view path);

// Questions about one path. A local path that cannot be examined counts as missing. A server that gives no
// answer is an Error.
std::optional<FileInfo::Kind> FileKindAt(const std::string& path);
inline bool Exists(const std::string& path) { return FileKindAt(path).has_value(); }
inline bool IsFolder(const std::string& path) { return FileKindAt(path) == FileInfo::Kind::kFolder; }

// Whether both paths exist and lead to the same file or folder.
bool SameFile(const std::string& a, const std::string& b);

// The errors that all file systems give in the same words.
[[noreturn]] void FailFileChanged(const std::string& path, std::string_view how);
[[noreturn]] void FailFolderExists(const std::string& path);

}  // namespace tenon
