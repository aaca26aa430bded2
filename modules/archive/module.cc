#include "modules/archive/sheet_reader.h"
#include "modules/archive/workbook_writer.h"
#include "modules/archive/zip.h"

namespace tenon {

extern "C" const ArchiveModule kTenonModule = {.list_zip = ListZip,
                                               .open_member = OpenZipMember,
                                               .read_sheet = ReadSheet,
                                               .make_workbook_writer = MakeWorkbookWriter};

}  // namespace tenon
