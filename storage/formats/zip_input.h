#pragma once

#include <memory>
#include <string_view>

#include "storage/formats/reader.h"

namespace tenon {

inline constexpr std::string_view kZipSignature = "PK\x03\x04";

// `files` with each zip archive replaced by its members, in the order of their names and without the hidden
// ones. The member `b.csv` of `a.zip` has the path `a.zip/b.csv`. It is unpacked as it is read.
//
// An archive is known by its first bytes. So that a list of many text files is not opened twice, those are
// read only from the first file, from files named .zip, and from a file that follows an archive. A document
// that is packed as a zip archive, such as a workbook, stays whole. With no archive, the result is `files`.
std::shared_ptr<FileList> WithZipsOpened(std::shared_ptr<FileList> files, size_t max_row_bytes,
                                         const WarningCallback& warn);

}  // namespace tenon
