#pragma once

#include <parquet/column_writer.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "modules/columnar/library.h"
#include "storage/text/text_buffer.h"

namespace tenon::columnar {

inline constexpr arrow::Compression::type kWrittenCompression = arrow::Compression::SNAPPY;

// A page as it will lie in the file: its header, with a checksum, and its compressed bytes.
struct EncodedPage {
  std::string bytes;
  size_t raw_bytes = 0;  // what it would take without compression
};

// Makes pages for any number of columns. Not thread-safe.
class PageWriter {
 public:
  PageWriter();

  // Where a page's bytes are put together. The next two calls take them from here, and leave it empty.
  TextBuffer& body() { return body_; }

  // Room that the columns use in turn, while they convert their values.
  Arena& scratch() { return scratch_; }

  EncodedPage DataPage(size_t entries, parquet::Encoding::type encoding);
  EncodedPage DictionaryPage(size_t entries);

 private:
  class Sink;

  EncodedPage TakePage(size_t stored_bytes);

  Pool pool_;
  std::shared_ptr<Sink> sink_;
  std::unique_ptr<parquet::PageWriter> writer_;
  std::shared_ptr<arrow::ResizableBuffer> compressed_;
  TextBuffer body_;
  Arena scratch_;
};

// Appends `numbers` at `width` bits each, with no header.
void PackBits(std::span<const uint16_t> numbers, int width, TextBuffer& out);

// These two append numbers in Parquet's hybrid of runs and packed bits. Only one number throughout makes a
// run: the page's compression finds the others.
void AppendRun(uint16_t number, size_t count, int width, TextBuffer& out);
void AppendHybrid(std::span<const uint16_t> numbers, int width, TextBuffer& out);

}  // namespace tenon::columnar
