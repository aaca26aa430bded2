#pragma once

// Each of these is made when it is first asked for, and lives until the process ends.

#include "storage/fs/file_system.h"

namespace tenon::remote {

FileSystem& S3FileSystem();
FileSystem& WebHdfsFileSystem();
FileSystem& HttpFileSystem();

// Throws Error if this machine has no libhdfs.
FileSystem& LibHdfsFileSystem();

}  // namespace tenon::remote
