// A workbook is converted whole before the job starts, and not as it is scanned. The width of its table is
// known only at the end of the sheet. Its shared strings can have all the memory, and are gone before any
// operator needs it. And a second pass costs no second parse of the XML, which is by far the slowest step.

#include "storage/formats/xlsx/xlsx.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/formats/archive_module.h"
#include "storage/formats/csv/csv_reader.h"
#include "storage/formats/csv/text_layout.h"
#include "storage/formats/foreign_formats.h"
#include "storage/formats/xlsx/sheet_text.h"
#include "storage/formats/zip_input.h"

namespace tenon {
namespace {

// Excel keeps such a file beside each workbook that is open.
bool IsLockFile(std::string_view path) { return BaseName(path).starts_with("~$"); }

// `spool` is empty, and takes the text. If there were several sheets to choose from, `remark` says so.
SheetText ReadWorkbook(const ReadRequest& request, size_t index, Spool spool, std::string& remark) {
  FileList& files = *request.files;
  const std::string path = files.path(index);
  const ZipFile zip{InputName(path), files.OpenSeekable(index)};
  SheetText sheet(std::move(spool), zip.name, request.max_row_bytes, MostUnpackedBytes(zip.bytes->size()));
  const std::string start = files.Peek(index, kSignatureRoom);
  if (start.empty() || (IsLockFile(path) && !start.starts_with(kZipSignature))) return sheet;
  if (!start.starts_with(kZipSignature)) {
    RefuseForeignFormat(path, start);
    throw Error("this is not a workbook: it does not start as one")
        .At(zip.name)
        .Help("if it is delimited text, read it with {}input-format csv, as an input of its own",
              request.options.flag_prefix);
  }
  const SheetChoice choice = Archives().read_sheet(
      zip, request,
      [&](uint32_t row, uint32_t column, std::string_view text) { sheet.Add(row, column, text); });
  if (!choice.others.empty()) {
    const std::string advice =
        fmt::format("'{}'; choose with {}sheet", Printable(choice.name), request.options.flag_prefix);
    request.warn("other sheet(s) passed over for " + advice, choice.others.size(), choice.others[0]);
    remark = fmt::format("of its {} sheets, the one that was read is {}", choice.others.size() + 1, advice);
  }
  sheet.Finish();
  return sheet;
}

// A title may start left of its table or end right of it, and adds no column.
void FitToTable(SheetText& sheet, const std::string& path, const ReadRequest& request) {
  sheet.FitToRowsFrom(request.options.skip_lines.value_or(0));
  if (!request.options.header) return;
  PeekableStream text(sheet.Open());
  const std::optional<TextLayout> layout = ReadLayout(text, path, request.options, request.max_row_bytes);
  if (layout) sheet.FitToRowsFrom(layout->first_line - 2);
}

std::unique_ptr<FormatReader> OpenSheets(ReadRequest request, std::string& remark) {
  constexpr size_t kHeldBytes = 512 * kKiB;
  FileList& files = *request.files;
  SheetText::SetSyntax(request.options);
  const auto sheets = std::make_shared<std::deque<SheetText>>();
  const std::shared_ptr<SpillFile> spill_file = files.spill().NewFile();
  Listing texts;
  for (size_t i = 0; i < files.size(); ++i) {
    Spool spool(files.spill(), std::max(kHeldBytes / files.size(), kKiB));
    spool.ShareFile(spill_file);
    SheetText& sheet = sheets->emplace_back(ReadWorkbook(request, i, std::move(spool), remark));
    FitToTable(sheet, files.path(i), request);
    texts.Add({files.path(i), FileVersion{.bytes = sheet.bytes()}});
  }
  request.files = std::make_shared<FileList>(
      std::move(texts), request.max_row_bytes, files.spill(),
      [sheets](size_t index, const ListedFile& /*file*/) { return (*sheets)[index].Open(); });
  return OpenCsv(std::move(request));
}

// A failure prints no summary, and the likeliest cause of a missing column is the wrong sheet.
std::unique_ptr<FormatReader> OpenWorkbooks(ReadRequest request) {
  std::string remark;
  try {
    return OpenSheets(std::move(request), remark);
  } catch (Error& error) {
    if (remark.empty()) throw;
    throw std::move(error).Note("{}", remark);
  }
}

}  // namespace

Format XlsxFormat() {
  return {
      .name = "xlsx",
      .extensions = {".xlsx"},
      .signature = kZipSignature,
      .open = OpenWorkbooks,
      .make_writer = [](const WriteOptions& options,
                        const Schema& schema) { return Archives().make_workbook_writer(options, schema); },
      .writer_bytes = 6 * kMiB};
}

}  // namespace tenon
