#pragma once

// What all the remote files of a process share: one cache for reading, a folder for the parts of uploads, and
// the libraries. Thread-safe.

#include <string>

#include "storage/fs/file_system.h"
#include "storage/fs/range_cache.h"

namespace tenon {

// The interface of the module "remote".
struct RemoteModule {
  // `scheme` is in lower case. Throws Error if this machine lacks what the scheme needs.
  FileSystem& (*file_system)(std::string_view scheme);
};

// Call it before any remote path is used. `memory_bytes` is the limit of the process.
void ConfigureTransfers(size_t memory_bytes, std::string temp_folder);

const std::string& TransferFolder();
const RangeCache& TransferCache();

// A file system says how much memory its libraries and connections may come to hold. They share most of
// that, so the largest figure counts.
void DeclareTransferLibrary(size_t bytes);

// The memory that all this holds from now on, which the planner sets aside. It is 0 until a remote file
// system has been asked for.
size_t TransferBytes();

}  // namespace tenon
