#pragma once

// Resolves the paths and URIs in a script, by the mounts and the current folder.

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "planner/pig/script.h"

namespace tenon::pig {

class Paths {
 public:
  // PREFIX=FOLDER, as --mount takes it.
  void Mount(std::string_view mapping);

  // Later relative paths start from `folder`, as Local gives it.
  void ChangeFolder(const std::string& folder) { current_ = Place(folder); }

  // The path that a FileSystem takes, with its secrets concealed. The longest mount applies. Throws for a URI
  // that has none and that no file system serves.
  std::string Local(const Word& path) const;

  // The same mounts, with a current folder that is not remote.
  Paths OnThisMachine() const;

  // Whether `local` is the current folder, a mounted one, or holds one of them.
  bool IsVital(const std::string& local) const;

  // The absolute, normal form of a path.
  static std::string Place(const std::string& local);

  // A path as `ls` and `pwd` print it.
  static std::string Uri(const std::string& path);

  // Whether writing or removing some place could change what is read from another. They may be globs.
  static bool AnyOverlap(const std::vector<std::string>& some, const std::vector<std::string>& others);

 private:
  std::map<std::string, std::string, std::greater<>> mounts_;  // In this order, longer prefixes come first.
  std::string current_;                                        // It is empty until the first `cd`.
};

}  // namespace tenon::pig
