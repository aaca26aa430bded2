#pragma once

#include <memory>
#include <string>
#include <vector>

#include "modules/remote/url.h"
#include "storage/fs/file_system.h"

namespace tenon::remote::s3 {

std::unique_ptr<WritableFile> CreateObject(const Url& url);
std::unique_ptr<WritableFolder> CreateObjects(const Url& folder, bool overwrite);

// The keys of the object at `url`, if there is one, and of all the objects below it.
std::vector<std::string> KeysAt(const Url& url);

}  // namespace tenon::remote::s3
