#include "storage/fs/compression.h"

#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <new>
#include <utility>

#include "storage/base/ascii.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/fs/gzip.h"
#include "storage/fs/paths.h"

namespace tenon {
namespace {

using Outcome = Codec::Outcome;
using namespace std::string_view_literals;

constexpr size_t kBufferBytes = 128 * kKiB;

// With fixed parameters, a codec can fail to start only for want of memory.
void Started(bool started) {
  if (!started) throw std::bad_alloc();
}

// Hadoop's .deflate files are in zlib's format.
class Deflate final : public Codec {
 public:
  explicit Deflate(bool encode) : encode_(encode) {
    constexpr int kLevel = 3;
    Started((encode ? deflateInit(&stream_, kLevel) : inflateInit(&stream_)) == Z_OK);
  }
  ~Deflate() override { encode_ ? deflateEnd(&stream_) : inflateEnd(&stream_); }

  Outcome Step(std::string_view& in, std::span<char>& out, bool last) override {
    const int status = StepStream(stream_, in, out, [&] {
      return encode_ ? deflate(&stream_, last ? Z_FINISH : Z_NO_FLUSH) : inflate(&stream_, Z_NO_FLUSH);
    });
    if (status == Z_STREAM_END) return Outcome::kEnd;
    return status == Z_OK || status == Z_BUF_ERROR ? Outcome::kMore : Outcome::kDamaged;
  }

  uint64_t window_bytes() const override { return 48 * kKiB; }

 private:
  bool encode_;
  z_stream stream_{};
};

class Bzip2 final : public Codec {
 public:
  explicit Bzip2(bool encode) : encode_(encode) {
    Started((encode ? BZ2_bzCompressInit(&stream_, 9, 0, 0) : BZ2_bzDecompressInit(&stream_, 0, 0)) == BZ_OK);
  }
  ~Bzip2() override { encode_ ? BZ2_bzCompressEnd(&stream_) : BZ2_bzDecompressEnd(&stream_); }

  Outcome Step(std::string_view& in, std::span<char>& out, bool last) override {
    const int status = StepStream(stream_, in, out, [&] {
      return encode_ ? BZ2_bzCompress(&stream_, last ? BZ_FINISH : BZ_RUN) : BZ2_bzDecompress(&stream_);
    });
    if (status == BZ_STREAM_END) return Outcome::kEnd;
    return status >= 0 ? Outcome::kMore : Outcome::kDamaged;
  }

  uint64_t window_bytes() const override { return 3700 * kKiB; }

 private:
  bool encode_;
  bz_stream stream_{};
};

class Xz final : public Codec {
 public:
  explicit Xz(bool encode) {
    Started((encode ? lzma_easy_encoder(&stream_, 1, LZMA_CHECK_CRC64)
                    : lzma_stream_decoder(&stream_, UINT64_MAX, 0)) == LZMA_OK);
  }
  ~Xz() override { lzma_end(&stream_); }

  Outcome Step(std::string_view& in, std::span<char>& out, bool last) override {
    const lzma_ret status =
        StepStream(stream_, in, out, [&] { return lzma_code(&stream_, last ? LZMA_FINISH : LZMA_RUN); });
    if (status == LZMA_STREAM_END) return Outcome::kEnd;
    return status == LZMA_OK || status == LZMA_BUF_ERROR ? Outcome::kMore : Outcome::kDamaged;
  }

  uint64_t window_bytes() const override { return lzma_memusage(&stream_); }

 private:
  lzma_stream stream_{};
};

class ZstdDecoder final : public Codec {
 public:
  ZstdDecoder() {
    Started(context_ != nullptr);
    ZSTD_DCtx_setParameter(context_, ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }
  ~ZstdDecoder() override { ZSTD_freeDCtx(context_); }

  Outcome Step(std::string_view& in, std::span<char>& out, bool /*last*/) override {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const size_t left = ZSTD_decompressStream(context_, &to, &from);
    in.remove_prefix(from.pos);
    out = out.subspan(to.pos);
    if (ZSTD_isError(left) != 0) return Outcome::kDamaged;
    return left == 0 ? Outcome::kEnd : Outcome::kMore;
  }

  uint64_t window_bytes() const override { return ZSTD_sizeof_DCtx(context_); }

 private:
  ZSTD_DCtx* context_ = ZSTD_createDCtx();
};

// Each piece of text becomes a frame, with a checksum of its own.
class ZstdEncoder final : public SegmentEncoder {
 public:
  ZstdEncoder() {
    Started(context_ != nullptr);
    ZSTD_CCtx_setParameter(context_, ZSTD_c_compressionLevel, 1);
    // Rows of text have few short matches that pay, and this table stays in a core's first cache.
    ZSTD_CCtx_setParameter(context_, ZSTD_c_minMatch, 7);
    ZSTD_CCtx_setParameter(context_, ZSTD_c_hashLog, 13);
    ZSTD_CCtx_setParameter(context_, ZSTD_c_checksumFlag, 1);
  }
  ~ZstdEncoder() override { ZSTD_freeCCtx(context_); }

  void Encode(std::string_view text, Segment& segment) override {
    const size_t most_bytes = ZSTD_compressBound(text.size());
    const size_t size =
        ZSTD_compress2(context_, segment.Reserve(most_bytes), most_bytes, text.data(), text.size());
    Started(ZSTD_isError(size) == 0);
    segment.size += size;
    segment.text_bytes += text.size();
  }

 private:
  ZSTD_CCtx* context_ = ZSTD_createCCtx();
};

template <typename Interface, typename Library, bool... kEncode>
std::unique_ptr<Interface> Make() {
  return std::make_unique<Library>(kEncode...);
}

bool IsGzip(std::string_view start) { return start.starts_with("\x1f\x8b"); }
bool IsXz(std::string_view start) {
  return start.starts_with(
      "\xfd"
      "7zXZ\0"sv);
}

// "BZh" could start a header, so the mark of a block or of the end must follow.
bool IsBzip2(std::string_view start) {
  return start.starts_with("BZh") && (start.ends_with("1AY&SY") || start.ends_with("\x17rE8P\x90"));
}

// pzstd starts with a skippable frame.
bool IsZstd(std::string_view start) {
  if (start.size() < sizeof(uint32_t)) return false;
  const auto magic = Load<uint32_t>(start.data());
  return magic == ZSTD_MAGICNUMBER || (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

// These three signatures are those of the stand-alone tools. Hadoop's block formats have none.
bool IsSnappy(std::string_view start) {
  return start.starts_with("\xff\x06\0\0sNaPpY"sv) || start.starts_with("\x82SNAPPY\0"sv);
}
bool IsLz4(std::string_view start) { return start.starts_with("\x04\x22\x4d\x18"); }
bool IsLzo(std::string_view start) { return start.starts_with("\x89LZO\0"sv); }

constexpr auto kCompressions = std::to_array<Compression>({
    {"gzip", ".gz", "", IsGzip, MakeGzipDecoder, nullptr, MakeGzipEncoder, 450 * kKiB},
    {"zstd", ".zst", "", IsZstd, Make<Codec, ZstdDecoder>, nullptr, Make<SegmentEncoder, ZstdEncoder>,
     650 * kKiB},
    {"bzip2", ".bz2", ".bz", IsBzip2, Make<Codec, Bzip2, false>, Make<Codec, Bzip2, true>, nullptr,
     7500 * kKiB},
    {"xz", ".xz", "", IsXz, Make<Codec, Xz, false>, Make<Codec, Xz, true>, nullptr, 9 * kMiB},
    {"deflate", ".deflate", "", nullptr, Make<Codec, Deflate, false>, Make<Codec, Deflate, true>, nullptr,
     300 * kKiB},
    {"snappy", ".snappy", "", IsSnappy},
    {"lz4", ".lz4", "", IsLz4},
    {"lzo", ".lzo", ".lzo_deflate", IsLzo},
});

const Compression* Detect(const std::string& path, std::string_view start) {
  if (start.empty()) return nullptr;
  for (const Compression& compression : kCompressions) {
    if (compression.has_signature != nullptr && compression.has_signature(start)) return &compression;
  }
  const Compression* const named = CompressionOfName(path);
  if (named == nullptr || named->has_signature == nullptr || !named->supported()) return named;
  // An archive may be cut off even before the end of its signature.
  return start.size() < kSignatureBytes && !start.ends_with('\n') ? named : nullptr;
}

class Decompressor final : public InputStream {
 public:
  Decompressor(std::unique_ptr<InputStream> archive, const Compression& compression, std::string name,
               size_t max_window_bytes)
      : archive_(std::move(archive)),
        compression_(compression),
        name_(std::move(name)),
        max_window_bytes_(max_window_bytes) {}

  size_t Read(std::span<char> into) override {
    std::span<char> room = into;
    while (!into.empty() && room.size() == into.size()) {
      if (unread_.empty() && !drained_) {
        unread_ = {buffer_.data(), archive_->Read(buffer_.span())};
        drained_ = unread_.empty();
      }
      if (!member_ && drained_) return 0;
      if (member_ || StartMember()) Decode(room);
    }
    return into.size() - room.size();
  }

  uint64_t source_bytes() const override { return archive_->source_bytes() - unread_.size(); }

  size_t buffer_bytes() const override {
    return archive_->buffer_bytes() + kBufferBytes + std::min(decoder_bytes_, max_window_bytes_);
  }

 private:
  // Tapes and xz pad with zeros between members.
  bool StartMember() {
    unread_.remove_prefix(std::min(unread_.find_first_not_of('\0'), unread_.size()));
    if (unread_.empty()) return false;
    member_ = compression_.make_decoder();
    member_bytes_ = 0;
    return true;
  }

  void Decode(std::span<char>& room) {
    const size_t before = room.size();
    const Outcome outcome = member_->Step(unread_, room, false);
    member_bytes_ += before - room.size();
    if (outcome == Outcome::kDamaged) {
      throw Error("the {} archive is damaged", compression_.name).At(name_).Help("get a fresh copy of it");
    }
    if (outcome == Outcome::kMore && drained_ && room.size() == before) {
      throw Error("the {} archive is cut off: it is truncated after {}", compression_.name,
                  FormatBytes(source_bytes()))
          .At(name_)
          .Help("get the whole file; its download or its writing may not have finished");
    }
    const uint64_t window_bytes = member_->window_bytes();
    decoder_bytes_ = std::max(
        decoder_bytes_, outcome == Outcome::kEnd ? std::min(window_bytes, member_bytes_) : window_bytes);
    // A window becomes resident only as it fills, so a small file may declare a large one.
    if (std::min(member_->window_bytes(), member_bytes_) > max_window_bytes_) {
      throw Error("the {} archive takes {} of memory to unpack, and the limit allows {} for that",
                  compression_.name, FormatBytes(member_->window_bytes()), FormatBytes(max_window_bytes_))
          .At(name_)
          .Help("raise --memory, or unpack it through a pipe: <({} -dc FILE)", compression_.name);
    }
    if (outcome == Outcome::kEnd) member_.reset();
  }

  std::unique_ptr<InputStream> archive_;
  const Compression& compression_;
  std::string name_;
  uint64_t max_window_bytes_;
  Buffer buffer_{kBufferBytes};
  std::string_view unread_;
  bool drained_ = false;
  std::unique_ptr<Codec> member_;
  uint64_t member_bytes_ = 0;
  uint64_t decoder_bytes_ = 0;  // This is the most that any member so far has needed.
};

}  // namespace

const Compression* CompressionOfName(std::string_view path) {
  const std::string extension = AsciiLower(path.substr(std::min(path.rfind('.'), path.size())));
  if (extension.empty()) return nullptr;
  for (const Compression& compression : kCompressions) {
    if (extension == compression.extension || extension == compression.other_extension) return &compression;
  }
  return nullptr;
}

const Compression* CompressionOfFile(const std::string& path, std::string_view start) {
  const Compression* const compression = Detect(path, start);
  if (compression == nullptr || compression->supported()) return compression;
  throw Error("tenon cannot read files that are compressed with {}", compression->name)
      .At(InputName(path))
      .Help(
          "decompress it first, with `hadoop fs -text` if Hadoop wrote it, or have it written as gzip or "
          "zstd");
}

std::unique_ptr<InputStream> Decompress(std::unique_ptr<InputStream> archive, const Compression& compression,
                                        std::string name, size_t max_window_bytes) {
  return std::make_unique<Decompressor>(std::move(archive), compression, std::move(name), max_window_bytes);
}

}  // namespace tenon
