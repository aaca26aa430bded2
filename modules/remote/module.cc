#include "modules/remote/file_systems.h"
#include "storage/fs/transfers.h"

namespace tenon {

extern "C" const RemoteModule kTenonModule = {.file_system = [](std::string_view scheme) -> FileSystem& {
  if (scheme == "s3" || scheme == "s3a") return remote::S3FileSystem();
  if (scheme == "hdfs") return remote::LibHdfsFileSystem();
  if (scheme == "webhdfs" || scheme == "swebhdfs") return remote::WebHdfsFileSystem();
  return remote::HttpFileSystem();
}};

}  // namespace tenon
