#pragma once

#include "storage/formats/archive_module.h"

namespace tenon {

// This is ArchiveModule's `read_sheet`.
SheetChoice ReadSheet(const ZipFile& file, const ReadRequest& request, CellCallback take);

}  // namespace tenon
