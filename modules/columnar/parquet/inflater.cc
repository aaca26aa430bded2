#include "modules/columnar/parquet/inflater.h"

#include <algorithm>
#include <cstring>

#include "modules/columnar/library.h"
#include "storage/base/error.h"
#include "storage/base/wire.h"

namespace tenon::columnar {
namespace {

class CopyingInflater final : public Inflater {
 public:
  size_t Inflate(std::string_view& input, std::span<char> output, size_t used) override {
    const size_t copied = input.copy(output.data() + used, output.size() - used);
    input.remove_prefix(copied);
    return used + copied;
  }
};

class LibraryInflater final : public Inflater {
 public:
  explicit LibraryInflater(arrow::util::Codec& codec) : stream_(Checked(codec.MakeDecompressor())) {}

  size_t Inflate(std::string_view& input, std::span<char> output, size_t used) override {
    if (stream_->IsFinished()) Check(stream_->Reset());  // A page may have several members or frames.
    const auto done = Checked(stream_->Decompress(std::ssize(input), Unsigned(input.data()),
                                                  static_cast<int64_t>(output.size() - used),
                                                  Unsigned(output.data() + used)));
    input.remove_prefix(static_cast<size_t>(done.bytes_read));
    return used + static_cast<size_t>(done.bytes_written);
  }

 private:
  std::shared_ptr<arrow::util::Decompressor> stream_;
};

// Snappy's library decompresses only whole buffers. Its compressor works on blocks of 64 KiB, so no copy
// reaches further back than that.
//
//   stream  := varint(size) element*
//   element := nnnnnn00 [length] bytes      a literal of n+1 bytes; from 60 on, n-59 bytes hold that number
//            | ooonnn01 offset[1]           a copy of n+4 bytes, with three more bits of the offset
//            | nnnnnn10 offset[2]           a copy of n+1 bytes
//            | nnnnnn11 offset[4]
class SnappyInflater final : public Inflater {
 public:
  size_t Inflate(std::string_view& input, std::span<char> output, size_t used) override {
    if (!std::exchange(started_, true)) {
      WireReader size(input);
      size.Varint(UINT32_MAX);
      input = size.rest();
    }
    while (used < output.size() && !input.empty()) {
      if (literal_bytes_ > 0) {
        const std::string_view piece = input.substr(0, std::min(literal_bytes_, output.size() - used));
        CopyWide(output.data() + used, piece);
        input.remove_prefix(piece.size());
        literal_bytes_ -= piece.size();
        used += piece.size();
        continue;
      }
      const size_t tag = static_cast<uint8_t>(input[0]);
      const size_t kind = tag & 3;
      const size_t count = tag >> 2;
      const size_t extra = kind == 0 ? std::max<size_t>(count, 59) - 59 : kind == 3 ? 4 : kind;
      if (input.size() <= extra) break;
      const size_t number = extra == 0 ? count : LoadFewBytes(input.data() + 1, extra);
      input.remove_prefix(1 + extra);
      if (kind == 0) {
        literal_bytes_ = number + 1;
      } else {
        const size_t length = kind == 1 ? (count & 7) + 4 : count + 1;
        Copy(output.data(), used, kind == 1 ? (tag >> 5) << 8 | number : number, length);
        used += length;
      }
    }
    return used;
  }

 private:
  static void Copy(char* output, size_t used, size_t offset, size_t length) {
    constexpr size_t kStep = 16;
    if (offset > used && used >= kHistoryBytes) {
      throw Error("a large page is compressed in a way that needs all of it in memory")
          .Help("raise --memory, or write the file with smaller pages");
    }
    Require(offset > 0 && offset <= used, "a page does not decompress");
    char* const to = output + used;
    if (offset >= kStep) {
      for (size_t done = 0; done < length; done += kStep) std::memcpy(to + done, to + done - offset, kStep);
    } else {
      for (size_t done = 0; done < length; ++done) to[done] = (to - offset)[done];
    }
  }

  bool started_ = false;
  size_t literal_bytes_ = 0;  // that are still to be copied
};

}  // namespace

bool Inflater::Serves(arrow::Compression::type compression) {
  using Id = arrow::Compression;
  return compression == Id::UNCOMPRESSED || compression == Id::SNAPPY || compression == Id::GZIP ||
         compression == Id::ZSTD || compression == Id::BROTLI;
}

std::unique_ptr<Inflater> Inflater::For(arrow::util::Codec* codec) {
  if (codec == nullptr) return std::make_unique<CopyingInflater>();
  if (codec->compression_type() == arrow::Compression::SNAPPY) return std::make_unique<SnappyInflater>();
  return std::make_unique<LibraryInflater>(*codec);
}

}  // namespace tenon::columnar
