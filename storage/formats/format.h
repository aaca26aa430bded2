#pragma once

// The registry of file formats. Each has a folder beside this file and an entry in format.cc.

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/formats/reader.h"
#include "storage/formats/write_options.h"
#include "storage/formats/writer.h"

namespace tenon {

struct Format {
  std::string_view name;  // as flags and specs spell it
  std::vector<std::string_view> extensions;

  // What every file of a binary format starts with. It is empty for a text format.
  std::string_view signature;

  // Throws Error if the files cannot be read with these options. The function is null if the format cannot be
  // read.
  std::unique_ptr<FormatReader> (*open)(ReadRequest request) = nullptr;

  // `schema` describes the rows as they arrive. The function is null if the format cannot be written.
  FormatWriter (*make_writer)(const WriteOptions& options, const Schema& schema) = nullptr;

  // The dialect in which the writer takes pass-through columns. The function is null if it never does.
  std::optional<Dialect> (*pass_through_dialect)(const WriteOptions& options) = nullptr;

  // The most memory that a SerialWriter of this format holds.
  size_t writer_bytes = 0;

  // If it is not 0, a GroupWriter writes the format, in groups of at most this size.
  size_t group_bytes = 0;

  // Tests a file's first 32 bytes, or all of a shorter one, where a fixed signature cannot tell.
  bool (*recognizes)(std::string_view start) = nullptr;

  // Whether the writer has a use for the JSON mark (storage/data/value.h).
  bool takes_json_marks = false;
};

std::span<const Format> Formats();

// Throws an Error that lists the formats if none has this name.
const Format& FormatNamed(std::string_view name);

// The format that the extension of `path` stands for, past any .gz or the like. Null if there is none.
const Format* FormatOfExtension(const std::string& path);

// The format of the first file that is not empty: by its first bytes, else by its extension, else delimited
// text. Throws Error if the file is of a well-known format that tenon cannot read.
const Format& DetectFormat(FileList& files);

}  // namespace tenon
