#pragma once

#include <memory>
#include <vector>

#include "storage/formats/archive_module.h"

namespace tenon {

// These are ArchiveModule's `list_zip` and `open_member`.
std::vector<ZipMember> ListZip(const ZipFile& zip);
std::unique_ptr<InputStream> OpenZipMember(const ZipFile& zip, const ZipMember& member);

}  // namespace tenon
