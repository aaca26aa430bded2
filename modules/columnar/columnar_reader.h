#pragma once

#include <memory>

#include "modules/columnar/columnar_file.h"

namespace tenon::columnar {

// The files of `request` as one table, whose morsels are their groups of rows. It reads the schema of every
// file now, since the types of the columns depend on them all.
std::unique_ptr<FormatReader> OpenColumnar(const ColumnarFormat& format, ReadRequest request);

}  // namespace tenon::columnar
