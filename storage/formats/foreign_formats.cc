#include "storage/formats/foreign_formats.h"

#include <algorithm>
#include <array>

#include "storage/base/error.h"
#include "storage/fs/paths.h"

namespace tenon {
namespace {

using namespace std::string_view_literals;

struct ForeignFormat {
  std::string_view signature;
  std::string_view what;
  std::string_view help;
};

// Excel keeps both its old workbooks and its encrypted new ones in this kind of container.
constexpr std::string_view kCompoundFileSignature = "\xd0\xcf\x11\xe0";

constexpr auto kForeignFormats = std::to_array<ForeignFormat>({
    {kCompoundFileSignature, "a workbook in the old .xls format, or an encrypted one",
     "save it as .xlsx or .csv, with no password"},
    {"SQLite format 3\0"sv, "a SQLite database", "export the table, as with sqlite3 -csv -header"},
    {"Obj\x01", "an Avro file", "convert it to Parquet or JSON lines"},
    {"%PDF-1.", "a PDF document", "get the table as .csv or .xlsx"},
    {"7z\xbc\xaf\x27\x1c", "a 7z archive", "unpack it, and give its folder"},
    {"Rar!\x1a\x07", "a RAR archive", "unpack it, and give its folder"},
});

constexpr auto kForeignExtensions = std::to_array<std::string_view>(
    {".7z",  ".accdb", ".avro", ".db",       ".dbf",  ".doc",     ".docx",    ".dta", ".duckdb",
     ".h5",  ".hdf5",  ".htm",  ".html",     ".mdb",  ".numbers", ".ods",     ".pdf", ".pickle",
     ".pkl", ".rar",   ".rds",  ".sas7bdat", ".sav",  ".sqlite",  ".sqlite3", ".tar", ".tgz",
     ".xls", ".xlsb",  ".xlsm", ".xml",      ".yaml", ".yml",     ".zip"});

}  // namespace

void RefuseForeignFormat(const std::string& path, std::string_view start) {
  if (start.starts_with(kCompoundFileSignature) && ContentExtension(path) == ".xlsx") {
    throw Error("the workbook is encrypted, or is an old .xls file under a new name")
        .At(InputName(path))
        .Help("save it as .xlsx or .csv, with no password");
  }
  for (const ForeignFormat& format : kForeignFormats) {
    if (start.starts_with(format.signature))
      throw Error("this is {}, which tenon cannot read", format.what)
          .At(InputName(path))
          .Help("{}", format.help);
  }
}

bool IsForeignExtension(std::string_view extension) {
  return std::ranges::count(kForeignExtensions, extension) > 0;
}

}  // namespace tenon
