#include "storage/fs/output_folder.h"

#include <utility>

#include "storage/fs/paths.h"

namespace tenon {

OutputFolder::OutputFolder(const std::string& path, bool overwrite)
    : folder_(FileSystemFor(path).CreateFolder(path, overwrite)),
      claim_(std::in_place, FileSystemFor(path).RealPath(WithoutEndSlashes(path)), OutputName(path)) {}

void OutputFolder::Commit() {
  folder_->Commit();
  claim_.reset();
}

}  // namespace tenon
