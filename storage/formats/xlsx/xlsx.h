#pragma once

#include "storage/formats/format.h"

namespace tenon {

// Excel's workbooks. A sheet is read as delimited text, and so by all the rules for that. Opening the input
// turns each workbook into such text, which lies in the spill folder if it is large.
Format XlsxFormat();

}  // namespace tenon
