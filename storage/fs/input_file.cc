#include "storage/fs/input_file.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <utility>

#include "storage/base/ascii.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/fs/compression.h"

namespace tenon {
namespace {

using namespace std::string_view_literals;

class FileStream final : public InputStream {
 public:
  explicit FileStream(std::shared_ptr<const RandomAccessFile> file) : file_(std::move(file)) {}

  size_t Read(std::span<char> into) override {
    const size_t got = file_->ReadAt(offset_, into);
    offset_ += got;
    return got;
  }

  std::optional<Extent> Rest() const override { return Extent{file_.get(), offset_, file_->size()}; }
  uint64_t source_bytes() const override { return offset_; }

 private:
  std::shared_ptr<const RandomAccessFile> file_;
  uint64_t offset_ = 0;
};

class Transcoder final : public InputStream {
 public:
  Transcoder(std::unique_ptr<PeekableStream> from, std::string encoding, std::string name, std::string flag)
      : from_(std::move(from)),
        encoding_(std::move(encoding)),
        name_(std::move(name)),
        flag_(std::move(flag)),
        converter_(::iconv_open("UTF-8", encoding_.c_str())) {
    if (reinterpret_cast<intptr_t>(converter_) == -1) {
      throw Error("unknown encoding '{}'", Printable(encoding_))
          .Help("--encoding takes a name from `iconv -l`, such as windows-1252, latin1, cp932 or utf-16le");
    }
  }
  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;
  ~Transcoder() override { ::iconv_close(converter_); }

  size_t Read(std::span<char> into) override {
    while (unread_.empty() && !ended_) Convert();
    const size_t got = unread_.copy(into.data(), into.size());
    unread_.remove_prefix(got);
    return got;
  }

  uint64_t source_bytes() const override { return from_->source_bytes(); }
  size_t buffer_bytes() const override { return from_->buffer_bytes() + kInputBytes + text_.size(); }

 private:
  static constexpr size_t kInputBytes = 32 * kKiB;

  void Convert() {
    const std::string_view bytes = from_->Peek(kInputBytes);
    ended_ = bytes.empty();
    char* in = ended_ ? nullptr : const_cast<char*>(bytes.data());  // null flushes what iconv has held back
    size_t in_left = bytes.size();
    char* out = text_.data();
    size_t out_left = text_.size();
    ::iconv(converter_, &in, &in_left, &out, &out_left);
    // A bad byte is reported only when it is the first, by which time the lines before it have been counted.
    if (!ended_ && in_left == bytes.size()) {
      throw Error("the text is not valid {}", Printable(encoding_))
          .At(fmt::format("{}:{}", name_, line_))
          .Help("give the file's real encoding with {}, and check that the file is whole", flag_);
    }
    from_->Skip(bytes.size() - in_left);
    unread_ = {text_.data(), text_.size() - out_left};
    for (const char c : unread_) {
      line_ += static_cast<uint64_t>(c == '\r' || (c == '\n' && previous_ != '\r'));
      previous_ = c;
    }
  }

  std::unique_ptr<PeekableStream> from_;
  std::string encoding_;
  std::string name_;
  std::string flag_;
  iconv_t converter_;
  Buffer text_{128 * kKiB};
  std::string_view unread_;
  bool ended_ = false;
  uint64_t line_ = 1;
  char previous_ = 0;
};

}  // namespace

std::string_view PeekableStream::Peek(size_t bytes) {
  if (ahead_.size() - taken_ < bytes && !ended_) {
    ahead_.erase(0, std::exchange(taken_, 0));
    size_t have = ahead_.size();
    ahead_.resize(bytes);
    while (have < bytes && !ended_) {
      const size_t got = from_->Read(std::span(ahead_).subspan(have));
      ended_ = got == 0;
      have += got;
    }
    ahead_.resize(have);
  }
  return std::string_view(ahead_).substr(taken_, bytes);
}

size_t PeekableStream::Read(std::span<char> into) {
  if (taken_ == ahead_.size()) {
    std::string().swap(ahead_);
    taken_ = 0;
    return ended_ ? 0 : from_->Read(into);
  }
  const size_t got = ahead_.copy(into.data(), into.size(), taken_);
  taken_ += got;
  return got;
}

std::optional<InputStream::Extent> PeekableStream::Rest() const {
  std::optional<Extent> rest = from_->Rest();
  if (rest) rest->begin -= ahead_.size() - taken_;
  return rest;
}

std::unique_ptr<InputStream> StreamOf(std::shared_ptr<const RandomAccessFile> file) {
  return std::make_unique<FileStream>(std::move(file));
}

std::unique_ptr<InputStream> OpenRawFile(const ListedFile& file) {
  FileSystem& system = FileSystemFor(file.path);
  if (!file.version) return system.OpenStream(file.path);
  return StreamOf(system.OpenVersion(file.path, *file.version));
}

std::unique_ptr<PeekableStream> Decompressed(std::unique_ptr<InputStream> raw, const std::string& path,
                                             size_t max_row_bytes) {
  constexpr size_t kUsualWindowBytes = 10 * kMiB;  // This is enough for xz -6 and zstd -19.

  auto bytes = std::make_unique<PeekableStream>(std::move(raw));
  const Compression* compression = CompressionOfFile(path, bytes->Peek(kSignatureBytes));
  if (compression == nullptr) return bytes;
  return std::make_unique<PeekableStream>(Decompress(std::move(bytes), *compression, InputName(path),
                                                     std::max(2 * max_row_bytes, kUsualWindowBytes)));
}

std::optional<std::string> ReadSmallFile(const std::string& path, size_t max_bytes) {
  const std::unique_ptr<InputStream> file = OpenRawFile(CurrentFile(path));
  std::string text;
  std::array<char, 16 * kKiB> block{};
  while (const size_t got = file->Read(block)) {
    text.append(block.data(), got);
    if (text.size() > max_bytes) return std::nullopt;
  }
  return text;
}

bool SkipLine(PeekableStream& text) {
  for (std::string_view ahead; !(ahead = text.Peek(kKiB)).empty();) {
    const size_t end = ahead.find_first_of("\r\n");
    text.Skip(std::min(end, ahead.size()));
    if (end == std::string_view::npos) continue;
    text.Skip(text.Peek(2) == "\r\n" ? 2 : 1);
    return true;
  }
  return false;
}

bool SkipUtf8Mark(PeekableStream& bytes) {
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  if (bytes.Peek(kMark.size()) != kMark) return false;
  bytes.Skip(kMark.size());
  return true;
}

std::unique_ptr<PeekableStream> DecodeText(std::unique_ptr<PeekableStream> bytes, std::string encoding,
                                           const std::string& name, const std::string& flag_prefix) {
  constexpr std::array<std::pair<std::string_view, const char*>, 4> kMarks = {{
      {"\xff\xfe\0\0"sv, "UTF-32LE"},
      {"\0\0\xfe\xff"sv, "UTF-32BE"},
      {"\xff\xfe", "UTF-16LE"},
      {"\xfe\xff", "UTF-16BE"},
  }};
  if (SkipUtf8Mark(*bytes)) return bytes;
  for (const auto& [mark, marked_encoding] : kMarks) {
    if (bytes->Peek(mark.size()) != mark) continue;
    bytes->Skip(mark.size());
    encoding = marked_encoding;
    break;
  }
  if (encoding.empty() || SameIgnoringAsciiCase(encoding, "utf-8")) return bytes;
  auto text = std::make_unique<PeekableStream>(
      std::make_unique<Transcoder>(std::move(bytes), encoding, name, flag_prefix + "encoding"));
  SkipUtf8Mark(*text);
  return text;
}

}  // namespace tenon
