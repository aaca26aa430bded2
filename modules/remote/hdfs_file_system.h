#pragma once

#include <memory>
#include <optional>

#include "modules/remote/parts.h"
#include "modules/remote/remote_file_system.h"

namespace tenon::remote {

// HDFS, however it is reached. It renames files and folders in one step, so an output is written under a
// hidden name, ".tenon-" and a random word, in the nearest folder that exists. Its commit is a rename.
class HdfsFileSystem : public RemoteFileSystem {
 public:
  void MakeFolders(const std::string& path) final;
  bool Rename(const std::string& from, const std::string& to) final;

  // Writes `part` at the end of a file that has `position` bytes. At position 0 it creates the file anew,
  // with any missing folders above it.
  virtual void WritePart(const Url& url, uint64_t position, const Part& part,
                         std::optional<unsigned> permissions) = 0;

  virtual void MakeFolder(const Url& url) = 0;

  // Renames in one step. Returns false, and changes nothing, if `to` exists. If `replace_file` is set it
  // replaces a file instead, where it can do that in the same step.
  virtual bool Move(const Url& from, const Url& to, bool replace_file) = 0;

  void Delete(const Url& url, bool recursive) override = 0;

 protected:
  // Calls FailFileChanged unless the file still has `version`. HDFS has no conditional reads, so each read is
  // followed by this.
  void Verify(const Url& url, const FileVersion& version);

 private:
  std::unique_ptr<WritableFile> StartFile(const Url& url) final;
  std::unique_ptr<WritableFolder> StartFolder(const Url& url, bool overwrite) final;
};

}  // namespace tenon::remote
