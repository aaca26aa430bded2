#pragma once

// What a format implements so that it can be written. The sink in exec/sink/file_sink.h drives it.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "storage/base/function_ref.h"
#include "storage/data/batch.h"
#include "storage/fs/stream.h"
#include "storage/text/text_buffer.h"

namespace tenon {

// Writes a format whose bytes depend on earlier rows. Calls never overlap, and always get the same `out`.
class SerialWriter {
 public:
  virtual ~SerialWriter() = default;

  virtual void Write(const Batch& batch, OutputStream& out) = 0;
  virtual void Finish(OutputStream& out) = 0;
};

// One worker's part of a GroupWriter. It builds one group of rows after another, in memory.
class GroupEncoder {
 public:
  virtual ~GroupEncoder() = default;

  virtual void Add(const Batch& batch) = 0;
  virtual size_t held_bytes() const = 0;

  // Ends a group that has rows, and does whatever is left of the work on it.
  virtual void Seal() = 0;

  // Writes the sealed group as the file's next, and starts anew. These calls never overlap in one file.
  virtual void Append(OutputStream& out) = 0;
};

// Writes a format whose rows lie in groups, which workers encode apart from each other.
class GroupWriter {
 public:
  virtual ~GroupWriter() = default;

  // Thread-safe. The writer outlives the encoder.
  virtual std::unique_ptr<GroupEncoder> NewEncoder() = 0;

  // Follows the last group, if there is any.
  virtual void Finish(OutputStream& out) = 0;
};

// A format that is written in groups, and whose columns have fixed types.
struct GroupFormat {
  Schema schema;

  // It is given `schema`, with an exact type for each big number in it, which the rows decide if need be.
  std::function<std::unique_ptr<GroupWriter>(const Schema& schema)> open;

  size_t group_bytes = 0;  // The format has no use for larger groups.
};

// How the rows of one file are written. Exactly one of `rows`, `serial` and `groups` is set.
struct FormatWriter {
  // Counts an event for the closing summary. `event` follows a count, as in "row(s) written".
  using Warn = FunctionRef<void(std::string_view event, uint64_t count, std::string_view example)>;

  // This is for a format in which each row's bytes stand alone. All workers print with it at once.
  std::unique_ptr<RowFormat> rows;
  std::string header;               // It goes before the first row.
  bool header_without_rows = true;  // Whether a file with no rows has the header too.

  std::unique_ptr<SerialWriter> serial;
  std::optional<GroupFormat> groups;

  // If set, it is called once after the last row, while `rows` or `serial` still exists.
  std::function<void(Warn)> report;
};

}  // namespace tenon
