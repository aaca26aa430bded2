#pragma once

// A server's listing of a folder tells the kinds and versions of its files, so asking for them again would
// cost a request for each file. A ListingScope keeps those answers for the length of one walk.

#include <map>
#include <optional>
#include <string>

#include "storage/fs/file_system.h"

namespace tenon {

struct RemoteEntry {
  FileInfo::Kind kind = FileInfo::Kind::kFile;
  FileVersion version;
  std::optional<unsigned> permissions;
};

struct RemoteFolder {
  bool listed = false;  // If so, a name that is not among the entries does not exist.
  std::string fault;    // If it is not empty, it says why the folder cannot be read as one.
  std::map<std::string, std::optional<RemoteEntry>, std::less<>> entries;
};

// The key is a folder's URL, with no slash at its end.
using RemoteFolders = std::map<std::string, RemoteFolder>;

// While one lives, a remote file system may answer this thread's Stat, List and VersionOf from what it has
// already learned, and so may miss changes, even the thread's own. An inner scope shares what the outer
// knows. It holds about 150 bytes for each file listed.
class ListingScope {
 public:
  ListingScope();
  ListingScope(const ListingScope&) = delete;
  ListingScope& operator=(const ListingScope&) = delete;
  ~ListingScope();

  // What the outermost scope of this thread knows.
  RemoteFolders& folders() const { return *folders_; }

 private:
  RemoteFolders own_;
  RemoteFolders* folders_;
};

}  // namespace tenon
