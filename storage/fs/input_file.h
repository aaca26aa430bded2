#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "storage/fs/listing.h"
#include "storage/fs/paths.h"
#include "storage/fs/stream.h"

namespace tenon {

// A stream whose next bytes can be looked at before they are read.
class PeekableStream final : public InputStream {
 public:
  explicit PeekableStream(std::unique_ptr<InputStream> from) : from_(std::move(from)) {}

  // The next `bytes` bytes, or fewer only at the end. They last until the next Peek or Read.
  std::string_view Peek(size_t bytes);

  // Passes over bytes that Peek has shown.
  void Skip(size_t bytes) { taken_ += bytes; }

  size_t Read(std::span<char> into) override;
  std::optional<Extent> Rest() const override;
  uint64_t source_bytes() const override { return from_->source_bytes(); }
  size_t buffer_bytes() const override { return from_->buffer_bytes(); }

 private:
  std::unique_ptr<InputStream> from_;
  std::string ahead_;
  size_t taken_ = 0;
  bool ended_ = false;  // A terminal would wait if it were asked again.
};

// All of `file`, from its start.
std::unique_ptr<InputStream> StreamOf(std::shared_ptr<const RandomAccessFile> file);

// The bytes of `file` as they are stored. Reading gives the listed version or throws Error.
std::unique_ptr<InputStream> OpenRawFile(const ListedFile& file);

// `raw`, the bytes of the file at `path`, decompressed if they are compressed. The decoder holds at most
// twice `max_row_bytes`, or what the compressors' default settings need if that is more.
std::unique_ptr<PeekableStream> Decompressed(std::unique_ptr<InputStream> raw, const std::string& path,
                                             size_t max_row_bytes);

// All the bytes of a small file, such as a script. Returns nothing if it has more than `max_bytes`.
std::optional<std::string> ReadSmallFile(const std::string& path, size_t max_bytes);

// `bytes` as UTF-8 with no byte-order mark. They are in the encoding that their mark says, else in
// `encoding`, which is a name that iconv knows, or empty for UTF-8. UTF-8 passes through unchecked; in any
// other, a bad byte throws an Error at its line of `name`, which advises the flag that starts with
// `flag_prefix`.
std::unique_ptr<PeekableStream> DecodeText(std::unique_ptr<PeekableStream> bytes, std::string encoding,
                                           const std::string& name, const std::string& flag_prefix = "--");

// Passes over a line of any length, and its LF, CRLF or CR. False if the text ends before one of those.
bool SkipLine(PeekableStream& text);

// Passes over a UTF-8 byte-order mark, and says whether there was one.
bool SkipUtf8Mark(PeekableStream& bytes);

}  // namespace tenon
