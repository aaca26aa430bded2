#pragma once

#include "storage/formats/archive_module.h"

namespace tenon {

// This is ArchiveModule's `make_workbook_writer`.
FormatWriter MakeWorkbookWriter(const WriteOptions& options, const Schema& schema);

}  // namespace tenon
