#pragma once

#include <string>

namespace tenon {

// Marks a place as being written by this process. Of two outputs with one path, the first would be lost.
class PathClaim {
 public:
  // `place` is the RealPath of `path`. Throws an Error that names `path` if the place
  // is claimed already.
  PathClaim(std::string place, const std::string& path);
  PathClaim(const PathClaim&) = delete;
  PathClaim& operator=(const PathClaim&) = delete;
  ~PathClaim();

 private:
  std::string place_;
};

}  // namespace tenon
