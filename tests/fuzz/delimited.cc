// Takes its input as a file, after two bytes that choose how to read it. The file must give rows or an Error,
// and the same whether one thread reads it whole or several read it in tiny blocks.

#include <array>

#include "storage/base/error.h"
#include "tests/support/reading.h"

namespace tenon {
namespace {

ReadOptions OptionsOf(uint16_t choice) {
  constexpr std::array<std::string_view, 4> kLongDelimiters = {"", "||", "~|~", ""};
  ReadOptions options;
  Syntax& syntax = options.syntax;
  const size_t delimiter = choice >> 8 & 3;
  syntax.long_delimiter = kLongDelimiters[delimiter];
  syntax.aligned = delimiter == 3;
  if (delimiter != 0) options.delimiter = syntax.aligned ? '\t' : ',';
  if ((choice & 0x400) != 0) syntax.escape = '\\';
  if ((choice & 0x800) != 0) syntax.quote = '\'';
  if ((choice & 0x1000) != 0) syntax.comment = (choice & 0x2000) != 0 ? "//" : "#";
  syntax.keep_cr = (choice & 0x4000) != 0;
  options.skip_footer = choice >> 15;
  options.header = (choice & 1) == 0;
  options.pad = (choice & 2) != 0;
  if ((choice & 4) != 0) options.quote = true;
  if ((choice & 16) != 0) options.key = {"id"};
  return options;
}

}  // namespace
}  // namespace tenon

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const tenon::test::ScratchFolder kFolder;
  if (size < 2) return 0;
  const auto choice = static_cast<uint16_t>(data[0] | data[1] << 8);
  const std::string path = kFolder.Write("input", {reinterpret_cast<const char*>(data) + 2, size - 2});
  const size_t tiny_bytes = 3 + 9 * static_cast<size_t>(data[0] >> 5);
  tenon::FileTableSpec file{.locations = {path}, .format = "csv", .options = tenon::OptionsOf(choice)};
  if ((choice & 8) != 0) file.rejects_path = "";
  TENON_CHECK(tenon::test::RowsOrError(file, 1, tenon::kMiB) ==
              tenon::test::RowsOrError(file, 2, tiny_bytes));
  return 0;
}
