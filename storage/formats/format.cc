#include "storage/formats/format.h"

#include <algorithm>

#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/formats/bin/bin_storage.h"
#include "storage/formats/columnar/columnar.h"
#include "storage/formats/csv/csv_reader.h"
#include "storage/formats/csv/csv_writer.h"
#include "storage/formats/foreign_formats.h"
#include "storage/formats/json/json_reader.h"
#include "storage/formats/json/json_writer.h"
#include "storage/formats/table/table_writer.h"
#include "storage/formats/xlsx/xlsx.h"

namespace tenon {

std::span<const Format> Formats() {
  static const std::vector<Format> kFormats = {
      {"csv", {".csv", ".tsv", ".tab"}, "", OpenCsv, MakeCsvWriter, CsvPassThroughDialect},
      {.name = "jsonl",
       .extensions = {".jsonl", ".ndjson", ".json"},
       .open = OpenJsonLines,
       .make_writer = MakeJsonWriter,
       .takes_json_marks = true},
      ParquetFormat(),
      ArrowFormat(),
      OrcFormat(),
      XlsxFormat(),
      {"binstorage", {}, kBinStorageSignature, OpenBinStorage, MakeBinStorageWriter},
      {.name = "table", .make_writer = MakeTableWriter, .writer_bytes = kTableWriterBytes},
  };
  return kFormats;
}

const Format& FormatNamed(std::string_view name) {
  std::string names;
  for (const Format& format : Formats()) {
    if (format.name == name) return format;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", format.name);
  }
  throw Error("unknown format '{}'", Printable(name)).Help("the formats are {}", names);
}

const Format* FormatOfExtension(const std::string& path) {
  const std::string extension = ContentExtension(path);
  for (const Format& format : Formats()) {
    if (std::ranges::count(format.extensions, extension) > 0) return &format;
  }
  return nullptr;
}

const Format& DetectFormat(FileList& files) {
  size_t first = 0;
  while (first + 1 < files.size() && files.bytes(first) == 0U) ++first;
  const std::string start = files.Peek(first, kSignatureRoom);
  for (const Format& format : Formats()) {
    if (!format.signature.empty() && start.starts_with(format.signature)) return format;
    if (format.recognizes != nullptr && format.recognizes(start)) return format;
  }
  RefuseForeignFormat(files.path(first), start);
  const Format* const named = FormatOfExtension(files.path(first));
  return named != nullptr ? *named : FormatNamed("csv");
}

}  // namespace tenon
