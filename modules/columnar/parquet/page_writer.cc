#include "modules/columnar/parquet/page_writer.h"

#include <arrow/buffer.h>
#include <parquet/column_page.h>

#include <algorithm>

#include "modules/columnar/parquet/page_header.h"
#include "storage/base/error.h"

namespace tenon::columnar {

class PageWriter::Sink final : public arrow::io::OutputStream {
 public:
  arrow::Status Write(const void* data, int64_t size) override {
    bytes.append(static_cast<const char*>(data), static_cast<size_t>(size));
    return arrow::Status::OK();
  }
  arrow::Result<int64_t> Tell() const override { return std::ssize(bytes); }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

  std::string bytes;
};

// Arrow's writer needs a chunk's metadata only when it is closed, which it never is.
PageWriter::PageWriter()
    : sink_(std::make_shared<Sink>()),
      writer_(parquet::PageWriter::Open(sink_, kWrittenCompression, nullptr, -1, -1, &pool_, false, nullptr,
                                        nullptr,
                                        /*page_write_checksum_enabled=*/true)),
      compressed_(Checked(arrow::AllocateResizableBuffer(0, &pool_))) {}

EncodedPage PageWriter::DataPage(size_t entries, parquet::Encoding::type encoding) {
  if (std::max(entries, body_.text().size()) > INT32_MAX)
    throw Error("a row is too large for a page of Parquet");
  writer_->Compress(arrow::Buffer(body_.text()), compressed_.get());
  writer_->WriteDataPage(parquet::DataPageV1(compressed_, static_cast<int32_t>(entries), encoding,
                                             parquet::Encoding::RLE, parquet::Encoding::RLE,
                                             std::ssize(body_.text())));
  return TakePage(static_cast<size_t>(compressed_->size()));
}

EncodedPage PageWriter::DictionaryPage(size_t entries) {
  const auto raw = std::make_shared<arrow::Buffer>(body_.text());
  writer_->WriteDictionaryPage(
      parquet::DictionaryPage(raw, static_cast<int32_t>(entries), parquet::Encoding::PLAIN));
  WireReader page(sink_->bytes);
  return TakePage(PageHeader::Take(page).stored_bytes);
}

EncodedPage PageWriter::TakePage(size_t stored_bytes) {
  EncodedPage page{sink_->bytes, sink_->bytes.size() - stored_bytes + body_.text().size()};
  sink_->bytes.clear();
  body_.Clear();
  return page;
}

// Eight numbers take a whole number of bytes, and the last eight are filled up with zeros.
void PackBits(std::span<const uint16_t> numbers, int width, TextBuffer& out) {
  const auto pack_four = [width](const uint16_t* four) {
    return four[0] | uint64_t{four[1]} << width | uint64_t{four[2]} << 2 * width |
           uint64_t{four[3]} << 3 * width;
  };
  const auto pack_eight = [&](const uint16_t* eight) {
    char* const to = out.Reserve(sizeof(__int128));
    Store(to, pack_four(eight) | static_cast<unsigned __int128>(pack_four(eight + 4)) << 4 * width);
    out.Advance(to + width);
  };
  for (; numbers.size() >= 8; numbers = numbers.subspan(8)) pack_eight(numbers.data());
  std::array<uint16_t, 8> last{};
  std::ranges::copy(numbers, last.begin());
  if (!numbers.empty()) pack_eight(last.data());
}

void AppendRun(uint16_t number, size_t count, int width, TextBuffer& out) {
  char* const to = PutVarint(out.Reserve(kMaxVarintBytes + sizeof(number)), count << 1);
  Store(to, number);
  out.Advance(to + (width + 7) / 8);
}

void AppendHybrid(std::span<const uint16_t> numbers, int width, TextBuffer& out) {
  if (numbers.empty()) return;
  if (std::equal(numbers.begin() + 1, numbers.end(), numbers.begin()))
    return AppendRun(numbers[0], numbers.size(), width, out);
  out.Advance(PutVarint(out.Reserve(kMaxVarintBytes), (numbers.size() + 7) / 8 << 1 | 1));
  PackBits(numbers, width, out);
}

}  // namespace tenon::columnar
