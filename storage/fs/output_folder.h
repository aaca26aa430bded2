#pragma once

#include <memory>
#include <optional>
#include <string>

#include "storage/fs/file_system.h"
#include "storage/fs/path_claim.h"

namespace tenon {

// A new folder at `path`, on the file system that serves it. Until it is committed, no other output of this
// process may take that path.
class OutputFolder final : public WritableFolder {
 public:
  // `overwrite` is as for FileSystem::CreateFolder.
  OutputFolder(const std::string& path, bool overwrite);

  std::unique_ptr<WritableFile> Create(const std::string& name) override { return folder_->Create(name); }
  void Adopt(const std::string& name, const std::string& from) override { folder_->Adopt(name, from); }
  void Commit() override;

 private:
  std::unique_ptr<WritableFolder> folder_;
  std::optional<PathClaim> claim_;
};

}  // namespace tenon
