#pragma once

// The interface of modules/archive, which holds libarchive, expat and libxlsxwriter.

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "storage/base/function_ref.h"
#include "storage/base/module.h"
#include "storage/formats/reader.h"
#include "storage/formats/write_options.h"
#include "storage/formats/writer.h"

namespace tenon {

struct ZipFile {
  std::string name;  // for messages
  std::shared_ptr<const RandomAccessFile> bytes;
};

struct ZipMember {
  std::string name;     // its path in the archive
  uint64_t bytes = 0;   // once it is unpacked
  uint64_t offset = 0;  // of its header
  uint64_t end = 0;     // It is where the next member starts, or the archive ends.
};

// The most that the contents of an archive of `bytes` may come to. Deflate cannot shrink data to less than
// a 1,032nd, so an archive that claims more has members that overlap, or next to nothing but repeats.
constexpr uint64_t MostUnpackedBytes(uint64_t bytes) { return 256 * kMiB + 1032 * bytes; }

// Takes a cell that is not empty. Rows and columns count from 0, and the cells come in their order.
using CellCallback = FunctionRef<void(uint32_t row, uint32_t column, std::string_view text)>;

inline constexpr std::string_view kUsualMainPart = "xl/workbook.xml";

// The sheet that was read, and the others that it was chosen from if the user named none.
struct SheetChoice {
  std::string name;
  std::vector<std::string> others = {};
};

// Each function throws an Error that names the file if it is damaged, or expands without bound.
struct ArchiveModule {
  // The regular files of an archive.
  std::vector<ZipMember> (*list_zip)(const ZipFile& zip);

  // The stream shares the archive's bytes, and checks the member's size and checksum at its end.
  std::unique_ptr<InputStream> (*open_member)(const ZipFile& zip, const ZipMember& member);

  // Gives the cells of the sheet that `request` chooses, as text. It holds the workbook's shared strings
  // meanwhile, and throws Error if the job's memory has no room for them.
  SheetChoice (*read_sheet)(const ZipFile& workbook, const ReadRequest& request, CellCallback take);

  FormatWriter (*make_workbook_writer)(const WriteOptions& options, const Schema& schema);
};

inline const ArchiveModule& Archives() {
  return LoadModule<ArchiveModule>("archive", "read zip archives, or read or write workbooks");
}

}  // namespace tenon
