// libxlsxwriter holds one row at a time. It prints the rows to a temporary file, and at the end packs the
// workbook into another, which is copied to the output. None of these files has a name.

#include "modules/archive/workbook_writer.h"

#include <xlsxwriter.h>

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <map>
#include <memory>
#include <utility>

#include "modules/archive/cell_text.h"
#include "modules/archive/zip.h"
#include "storage/base/ascii.h"
#include "storage/base/error.h"
#include "storage/base/file.h"
#include "storage/base/words.h"
#include "storage/data/decimal_text.h"
#include "storage/fs/local_file_system.h"
#include "storage/text/calendar.h"
#include "storage/text/json_text.h"
#include "storage/text/timestamp.h"
#include "storage/text/utf16.h"
#include "storage/text/utf8.h"

namespace tenon {
namespace {

constexpr size_t kLongestCell = 32'767;  // in UTF-16 code units

// The library does not check the writes by which it assembles each part, so a full disk would cut parts short
// unnoticed. A whole part ends by closing its first element, and the largest holds all the rows.
bool HasWholeParts(const ZipFile& workbook, uint64_t row_bytes) {
  constexpr size_t kEndBytes = 32;
  const Buffer block(64 * kKiB);
  uint64_t largest_bytes = 0;
  for (const ZipMember& part : ListZip(workbook)) {
    PeekableStream xml(OpenZipMember(workbook, part));
    std::string_view root = xml.Peek(kKiB);
    root.remove_prefix(std::min(root.find('<', 1), root.size()));
    const std::string closing = fmt::format("</{}>", root.substr(root.empty() ? 0 : 1, root.find(' ') - 1));
    std::string end;
    while (const size_t got = xml.Read(block.span())) {
      end.append(block.data(), got);
      end.erase(0, end.size() - std::min(end.size(), kEndBytes));
    }
    if (end.find(closing) == kNowhere) return false;
    largest_bytes = std::max(largest_bytes, part.bytes);
  }
  return largest_bytes > row_bytes;
}

class WorkbookWriter final : public SerialWriter {
 public:
  WorkbookWriter(const WriteOptions& options, Schema schema)
      : schema_(std::move(schema)),
        json_(schema_, PrintDeclared),
        temp_folder_(options.temp_folder),
        packed_(File::Anonymous(temp_folder_)) {
    if (schema_.size() > kSheetColumns) {
      throw Error("the result has {}, and a sheet holds at most {}", FormatCount(schema_.size(), "column"),
                  FormatCount(kSheetColumns))
          .Help("choose fewer with --select, or write .csv or .parquet");
    }
    lxw_workbook_options settings{.constant_memory = LXW_TRUE, .tmpdir = temp_folder_.data()};
    workbook_.reset(workbook_new_opt(PackedPath().c_str(), &settings));
    if (workbook_) sheet_ = workbook_add_worksheet(workbook_.get(), nullptr);
    if (sheet_ == nullptr) FailTemporaryFile();
    SetWidths();
    if (options.header) WriteHeader();
  }

  void Write(const Batch& batch, OutputStream& /*out*/) override {
    if (row_ + batch.rows > kSheetRows) {
      throw Error("the result has more rows than the {} that a sheet holds", FormatCount(kSheetRows))
          .Help("write .csv or .parquet, or divide the rows with --partition-by");
    }
    for (size_t row = 0; row < batch.rows; ++row, ++row_) {
      bool is_blank = true;
      for (column_ = 0; column_ < batch.columns.size(); ++column_) {
        const Value value = batch.columns[column_][row];
        is_blank = is_blank && IsStringOrNull(value.type()) && TrimBlanks(value.bytes()).empty();
        WriteCell(value);
      }
      blank_rows_ += is_blank ? 1 : 0;
    }
    if (std::ferror(sheet_->optimize_tmpfile) != 0) FailTemporaryFile();
  }

  void Finish(OutputStream& out) override {
    if (std::fflush(sheet_->optimize_tmpfile) != 0) FailTemporaryFile();
    const auto row_bytes = static_cast<uint64_t>(std::ftell(sheet_->optimize_tmpfile));
    // Only a sheet of 4 GiB needs zip64, which older spreadsheets cannot open.
    workbook_->options.use_zip64 = row_bytes > 3 * kGiB ? LXW_TRUE : LXW_FALSE;
    if (workbook_close(workbook_.release()) != LXW_NO_ERROR) FailTemporaryFile();
    const ListedFile packed = CurrentFile(PackedPath());
    if (!HasWholeParts({temp_folder_, LocalFileSystem().OpenVersion(packed.path, packed.version.value())},
                       row_bytes))
      FailTemporaryFile();
    const Buffer block(256 * kKiB);
    for (uint64_t offset = 0; const size_t got = packed_.ReadAt(offset, block.span()); offset += got)
      out.Write({block.data(), got});
  }

  void Report(FormatWriter::Warn warn) const {
    warn("typed value(s) written as text, to keep what a cell of the type would lose", inexact_,
         first_inexact_);
    warn("empty row(s) written, which a reader skips", blank_rows_, "");
  }

 private:
  // Frees a workbook that is not to be written. The library would leave its sheet's file open.
  struct Discard {
    void operator()(lxw_workbook* workbook) const {
      if (const lxw_worksheet* sheet = STAILQ_FIRST(workbook->worksheets))
        std::fclose(sheet->optimize_tmpfile);
      lxw_workbook_free(workbook);
    }
  };

  std::string PackedPath() const { return fmt::format("/proc/self/fd/{}", packed_.descriptor()); }

  [[noreturn]] void FailTemporaryFile() const {
    throw Error("cannot write a workbook's temporary files in '{}'", Printable(temp_folder_))
        .Help("make room there, or choose another folder with --temp-dir");
  }

  static void Check(lxw_error failure) {
    if (failure != LXW_NO_ERROR) throw Error("cannot write the workbook: {}", lxw_strerror(failure));
  }

  // A spreadsheet shows #### for a date or a number that is wider than its column.
  void SetWidths() {
    for (column_ = 0; column_ < schema_.size(); ++column_) {
      const Field& field = schema_[column_];
      const size_t least = IsTime(field.type) && field.type != Type::kDate ? 23
                           : IsNumber(field.type)                          ? 17
                                                                           : 11;
      const size_t width = std::clamp<size_t>(Utf16Length(field.name) + 2, least, 40);
      Check(worksheet_set_column(sheet_, column_, column_, static_cast<double>(width), nullptr));
    }
  }

  void WriteHeader() {
    lxw_format* const bold = workbook_add_format(workbook_.get());
    format_set_bold(bold);
    for (column_ = 0; column_ < schema_.size(); ++column_) WriteText(schema_[column_].name, bold);
    worksheet_freeze_panes(sheet_, ++row_, 0);
  }

  void WriteCell(Value value) {
    const Type type = value.type();
    if (IsStringOrNull(type)) return WriteText(value.bytes());
    if (type == Type::kBool)
      return Check(
          worksheet_write_boolean(sheet_, row_, column_, static_cast<int>(value.integer()), nullptr));
    if (IsTime(type) && TryTime(value)) return;
    printed_.Clear();
    IsNested(type) ? json_.PrintCell(value, column_, printed_) : PrintDeclared(value, printed_);
    if (IsNumber(type) && TryNumber(printed_.text(), type)) return;
    if (!IsNested(type) && inexact_++ == 0) first_inexact_ = printed_.text();
    WriteText(printed_.text());
  }

  // The format shows a decimal's last zeros, and a long whole number without an exponent.
  bool TryNumber(std::string_view text, Type type) {
    constexpr size_t kMostPlaces = 30;
    constexpr int64_t kGeneralDigits = 11;
    const std::optional<DecimalText> parts = DecimalText::Lex(text);
    if (!parts) return false;
    const Decimal number = Decimal::Of(*parts);
    const size_t places = HoldsReal(type) ? 0 : parts->fraction.size();
    if (number.digits() > kCellDigits || places > kMostPlaces ||
        std::abs(number.magnitude) > (HoldsReal(type) ? 307 : kPlainPlaces))
      return false;
    double real = 0;
    std::from_chars(text.begin(), text.end(), real);
    lxw_format* format = nullptr;
    if (places > 0) {
      format = FormatOf(std::string(kDecimalFormatStart).append(places, '0'));
    } else if (!HoldsReal(type) && number.magnitude > kGeneralDigits) {
      format = FormatOf("0");
    }
    Check(worksheet_write_number(sheet_, row_, column_, real, format));
    return true;
  }

  // A cell has no zone, and no finer unit than a millisecond.
  bool TryTime(Value time) {
    const Instant instant = Instant::Of(time);
    const int64_t day = FloorDivide(instant.seconds, kSecondsPerDay);
    if (day + kSerialOf1970 < kFirstTrueSerial || day + kSerialOf1970 > kLastSerial ||
        instant.nanos % 1'000'000 != 0 || (time.type() == Type::kDateTime && time.offset_seconds() != 0))
      return false;
    const int64_t millis =
        (instant.seconds + kSerialOf1970 * kSecondsPerDay) * 1000 + instant.nanos / 1'000'000;
    const char* const code = time.type() == Type::kDate ? "yyyy-mm-dd"
                             : instant.nanos == 0       ? "yyyy-mm-dd hh:mm:ss"
                                                        : "yyyy-mm-dd hh:mm:ss.000";
    Check(worksheet_write_number(sheet_, row_, column_, static_cast<double>(millis) / kMillisPerDay,
                                 FormatOf(code)));
    return true;
  }

  void WriteText(std::string_view text, lxw_format* format = nullptr) {
    if (text.empty()) return;
    if (FindInvalidUtf8(text) != kNowhere) throw BadText(text, "is not UTF-8");
    escaped_.clear();
    AppendEscapedCellText(escaped_, text);
    if (escaped_.size() > kLongestCell && Utf16Length(escaped_) > kLongestCell)
      throw BadText(
          text, fmt::format("is longer than the {} characters that a cell holds", FormatCount(kLongestCell)));
    Check(worksheet_write_string(sheet_, row_, column_, escaped_.c_str(), format));
  }

  Error BadText(std::string_view text, std::string_view fault) const {
    return Error("the value for cell {}, in column '{}', {}", CellName(row_, column_),
                 Printable(schema_[column_].name), fault)
        .Note("it starts: {}", Printable(text, 60))
        .Help("leave the column out with --exclude, or write .csv or .parquet");
  }

  lxw_format* FormatOf(std::string_view code) {
    if (const auto known = formats_.find(code); known != formats_.end()) return known->second;
    const auto added = formats_.emplace(code, workbook_add_format(workbook_.get())).first;
    format_set_num_format(added->second, added->first.c_str());
    return added->second;
  }

  Schema schema_;
  JsonFormat json_;
  std::string temp_folder_;
  File packed_;
  std::unique_ptr<lxw_workbook, Discard> workbook_;
  lxw_worksheet* sheet_ = nullptr;
  std::map<std::string, lxw_format*, std::less<>> formats_;
  lxw_row_t row_ = 0;
  size_t column_ = 0;
  TextBuffer printed_;
  std::string escaped_;
  uint64_t inexact_ = 0;
  std::string first_inexact_;
  uint64_t blank_rows_ = 0;
};

}  // namespace

FormatWriter MakeWorkbookWriter(const WriteOptions& options, const Schema& schema) {
  auto workbook = std::make_unique<WorkbookWriter>(options, schema);
  FormatWriter writer;
  writer.report = [counted = workbook.get()](FormatWriter::Warn warn) { counted->Report(warn); };
  writer.serial = std::move(workbook);
  return writer;
}

}  // namespace tenon
