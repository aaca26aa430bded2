// Takes its input as three parts of a workbook, with a form feed after each: the rows of a sheet, the shared
// strings, and the styles. The workbook must give rows or an Error.

#include <zlib.h>

#include <map>
#include <string>

#include "exec/scan/file_table.h"
#include "storage/base/error.h"
#include "tests/support/rows.h"

namespace tenon {
namespace {

template <typename... Numbers>
std::string LittleEndian(Numbers... numbers) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof(numbers)), ...);
  return bytes;
}

// A zip archive whose members are stored as they are.
std::string ZipOf(const std::map<std::string, std::string>& members) {
  std::string data;
  std::string directory;
  for (const auto& [name, contents] : members) {
    const auto size = static_cast<uint32_t>(contents.size());
    const auto checksum =
        static_cast<uint32_t>(::crc32(0, reinterpret_cast<const Bytef*>(contents.data()), size));
    const std::string fields = LittleEndian(uint16_t{20}, uint64_t{0}, checksum, size, size,
                                            static_cast<uint16_t>(name.size()), uint16_t{0});
    directory.append("PK\1\2").append(LittleEndian(uint16_t{20})).append(fields);
    directory.append(LittleEndian(uint16_t{0}, uint64_t{0}, static_cast<uint32_t>(data.size()))).append(name);
    data.append("PK\3\4").append(fields).append(name).append(contents);
  }
  const auto count = static_cast<uint16_t>(members.size());
  return data + directory + "PK\5\6" +
         LittleEndian(uint32_t{0}, count, count, static_cast<uint32_t>(directory.size()),
                      static_cast<uint32_t>(data.size()), uint16_t{0});
}

std::string WorkbookOf(std::string_view input) {
  const auto take_part = [&](std::string_view element) {
    const std::string_view part = input.substr(0, input.find('\f'));
    input.remove_prefix(std::min(part.size() + 1, input.size()));
    return fmt::format("<{0}>{1}</{0}>", element, part);
  };
  return ZipOf({
      {"[Content_Types].xml", "<Types/>"},
      {"_rels/.rels", R"(<Relationship Type="officeDocument" Target="book"/>)"},
      {"book", R"(<sheet name="Sheet1" id="1"/>)"},
      {"_rels/book.rels", R"(<all><Relationship Id="1" Type="worksheet" Target="sheet"/>
                             <Relationship Id="2" Type="sharedStrings" Target="strings"/>
                             <Relationship Id="3" Type="styles" Target="styles"/></all>)"},
      {"sheet", take_part("sheetData")},
      {"strings", take_part("sst")},
      {"styles", take_part("styleSheet")},
  });
}

// The number of rows, or 0 after an Error.
size_t CountSheetRows(std::string_view input) {
  static const test::ScratchFolder kFolder;
  Context context(test::RoomySettings());
  try {
    const TablePtr table = OpenFileTable(context, {.locations = {kFolder.Write("input", WorkbookOf(input))}});
    return test::Collect(*table->Scan(context, {.columns = {{0}}})).size();
  } catch (const Error&) {
    return 0;
  }
}

}  // namespace
}  // namespace tenon

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  // If the wrapping were at fault, every input would be refused before it was parsed.
  static const size_t kRows = tenon::CountSheetRows("<row><c><v>1</v></c></row><row><c><v>2</v></c></row>");
  TENON_CHECK(kRows == 1);
  tenon::CountSheetRows({reinterpret_cast<const char*>(data), size});
  return 0;
}
