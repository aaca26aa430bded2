// libarchive reads an archive from one end to the other, but an input's files are opened in any order, by
// several workers at once. So the listing notes where each member's header lies, and a member is then read as
// if it were the first of an archive that starts there.

#include "modules/archive/zip.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <exception>
#include <utility>

#include "storage/base/ascii.h"
#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/data/memory_guard.h"
#include "storage/formats/zip_input.h"

namespace tenon {
namespace {

// libarchive converts names to the thread's locale, and drops those that do not fit it.
class Utf8Locale {
 public:
  Utf8Locale() {
    static const auto kUtf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    previous_ = ::uselocale(kUtf8);
  }
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() { ::uselocale(previous_); }

 private:
  locale_t previous_;
};

// One pass of libarchive over a file.
class ZipCursor {
 public:
  static constexpr size_t kBufferBytes = 512 * kKiB;  // with libarchive's own

  // It starts at the member whose header is at `offset`. Without one, it follows the archive's directory.
  ZipCursor(ZipFile zip, std::optional<uint64_t> offset) : zip_(std::move(zip)), offset_(offset.value_or(0)) {
    if (!archive_) throw std::bad_alloc();
    const Utf8Locale locale;
    archive* const reader = archive_.get();
    offset ? archive_read_support_format_zip_streamable(reader)
           : archive_read_support_format_zip_seekable(reader);
    archive_read_set_read_callback(reader, ReadBlock);
    archive_read_set_skip_callback(reader, Skip);
    if (!offset) archive_read_set_seek_callback(reader, Seek);
    archive_read_set_callback_data(reader, this);
    if (archive_read_open1(reader) != ARCHIVE_OK) Fail("its directory is missing");
  }
  ZipCursor(const ZipCursor&) = delete;
  ZipCursor& operator=(const ZipCursor&) = delete;

  // The next member, or null at the end.
  archive_entry* Next() {
    const Utf8Locale locale;
    PollMemory();
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (status == ARCHIVE_EOF && !failure_) return nullptr;
    if (status < ARCHIVE_WARN || failure_ || archive_entry_pathname(entry) == nullptr) Fail(Complaint());
    return entry;
  }

  // Where the data of that member start, if the cursor follows the directory.
  uint64_t data_offset() const { return static_cast<uint64_t>(archive_filter_bytes(archive_.get(), 0)); }

  void WillReadTo(uint64_t end) const {
    if (end > offset_) zip_.bytes->WillRead(std::array{ByteRange{offset_, end - offset_}});
  }

  size_t Read(std::span<char> into, std::string_view member) {
    const la_ssize_t got = archive_read_data(archive_.get(), into.data(), into.size());
    if (got >= 0) return static_cast<size_t>(got);
    if (Complaint().starts_with("Unsupported")) {
      throw Error("tenon cannot unpack '{}': {}", Printable(member), Complaint())
          .At(zip_.name)
          .Help("unpack the archive with 7z or unzip, and give its folder");
    }
    Fail(fmt::format("'{}' does not unpack: {}", Printable(member), Complaint()));
  }

  [[noreturn]] void Fail(std::string_view cause) const {
    if (failure_) std::rethrow_exception(failure_);
    throw Error("the file is damaged or cut off: {}", cause)
        .At(zip_.name)
        .Help("check that it was copied whole, or get it again");
  }

 private:
  static constexpr size_t kFirstReadBytes = 4 * kKiB;
  static constexpr size_t kMostReadBytes = 128 * kKiB;

  std::string Complaint() const {
    const char* const words = archive_error_string(archive_.get());
    const std::string_view text = words != nullptr ? words : "its data are not valid";
    return Printable(text.substr(0, text.find('\n')));
  }

  // Reads grow while they follow each other, so that a listing fetches little more than the headers.
  static la_ssize_t ReadBlock(archive* /*reader*/, void* self, const void** block) noexcept {
    ZipCursor& cursor = *static_cast<ZipCursor*>(self);
    try {
      const size_t bytes =
          std::exchange(cursor.read_bytes_, std::min(2 * cursor.read_bytes_, kMostReadBytes));
      char* const room = cursor.block_.Ensure(bytes);
      const size_t got = cursor.zip_.bytes->ReadAt(cursor.offset_, {room, bytes});
      cursor.offset_ += got;
      *block = room;
      return static_cast<la_ssize_t>(got);
    } catch (...) {
      cursor.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  static la_int64_t Seek(archive* /*reader*/, void* self, la_int64_t distance, int whence) noexcept {
    ZipCursor& cursor = *static_cast<ZipCursor*>(self);
    const uint64_t size = cursor.zip_.bytes->size();
    const uint64_t base = whence == SEEK_SET ? 0 : whence == SEEK_END ? size : cursor.offset_;
    const uint64_t offset = base + static_cast<uint64_t>(distance);
    if (offset > size) return ARCHIVE_FATAL;
    cursor.offset_ = offset;
    cursor.read_bytes_ = kFirstReadBytes;
    return static_cast<la_int64_t>(offset);
  }

  // libarchive would loop on a failure here. Told that nothing was skipped, it reads on and finds the end.
  static la_int64_t Skip(archive* reader, void* self, la_int64_t bytes) noexcept {
    return Seek(reader, self, bytes, SEEK_CUR) < 0 ? 0 : bytes;
  }

  ZipFile zip_;
  uint64_t offset_;
  size_t read_bytes_ = kFirstReadBytes;
  Buffer block_;
  std::exception_ptr failure_;  // It may not be thrown through libarchive.
  std::unique_ptr<archive, decltype(&archive_read_free)> archive_{archive_read_new(), archive_read_free};
};

// libarchive tells only where a header ends, so this looks back for the start that agrees with that.
//
//   header := signature[4] version[2] flags[2] method[2] others[16] name_size[2] extra_size[2] name extra
std::optional<uint64_t> HeaderEndingAt(const RandomAccessFile& file, uint64_t end) {
  constexpr size_t kFixedBytes = 30;
  for (const size_t most_bytes : {kKiB, kFixedBytes + 2 * UINT16_MAX}) {
    std::string text(std::min<uint64_t>(most_bytes, end), '\0');
    file.ReadAt(end - text.size(), text);
    for (size_t at = 0; (at = text.find(kZipSignature, at)) != kNowhere; ++at) {
      const size_t bytes = text.size() - at;
      if (bytes >= kFixedBytes &&
          bytes == kFixedBytes + Load<uint16_t>(&text[at + 26]) + Load<uint16_t>(&text[at + 28]))
        return end - bytes;
    }
  }
  return std::nullopt;
}

// Where a cursor can start on `member`, or nothing if it must follow the directory. A writer to a pipe puts
// the sizes after the data, whose end libarchive finds only if they are stored or deflated. And Java does not
// say in the header that those sizes take 64 bits.
std::optional<uint64_t> StartOf(const ZipFile& zip, const ZipMember& member) {
  constexpr unsigned kSizesFollow = 8;
  constexpr unsigned kDeflate = 8;
  std::array<char, 10> header{};
  zip.bytes->ReadAt(member.offset, header);
  const auto method = Load<uint16_t>(&header[8]);
  const bool needs_directory = (Load<uint16_t>(&header[6]) & kSizesFollow) != 0 &&
                               (member.bytes >= 2 * kGiB || (method != 0 && method != kDeflate));
  return needs_directory ? std::nullopt : std::optional(member.offset);
}

class MemberStream final : public InputStream {
 public:
  MemberStream(const ZipFile& zip, ZipMember member)
      : member_(std::move(member)), start_(StartOf(zip, member_)), cursor_(zip, start_) {
    do {
      if (cursor_.Next() == nullptr) cursor_.Fail(fmt::format("'{}' is missing", Printable(member_.name)));
    } while (!start_ && cursor_.data_offset() <= member_.offset);
    cursor_.WillReadTo(member_.end);
  }

  size_t Read(std::span<char> into) override {
    const size_t got = cursor_.Read(into, member_.name);
    done_bytes_ += got;
    if (got == 0 ? done_bytes_ != member_.bytes : done_bytes_ > member_.bytes)
      cursor_.Fail(fmt::format("'{}' does not have the size that it claims", Printable(member_.name)));
    return got;
  }

  uint64_t source_bytes() const override { return done_bytes_; }
  size_t buffer_bytes() const override { return ZipCursor::kBufferBytes; }

 private:
  ZipMember member_;
  std::optional<uint64_t> start_;
  ZipCursor cursor_;
  uint64_t done_bytes_ = 0;
};

}  // namespace

std::vector<ZipMember> ListZip(const ZipFile& zip) {
  constexpr size_t kEmptyArchiveBytes = 22;  // libarchive does not take that for an archive.
  std::vector<ZipMember> members;
  if (zip.bytes->size() == kEmptyArchiveBytes) return members;
  uint64_t allowed_bytes = MostUnpackedBytes(zip.bytes->size());
  ZipCursor cursor(zip, std::nullopt);
  while (archive_entry* const entry = cursor.Next()) {
    if (archive_entry_filetype(entry) == AE_IFDIR && archive_entry_size(entry) == 0) continue;
    if (archive_entry_filetype(entry) != AE_IFREG) {
      throw Error("the member '{}' is a link or a device, and not a file",
                  Printable(archive_entry_pathname(entry)))
          .At(zip.name)
          .Help("unpack the archive, and give its folder");
    }
    if (archive_entry_is_encrypted(entry) != 0) {
      throw Error("the archive is encrypted")
          .At(zip.name)
          .Help("unpack it with its password, and give its folder");
    }
    const auto bytes = static_cast<uint64_t>(archive_entry_size(entry));
    if (bytes > allowed_bytes) {
      throw Error("the archive would expand from {} to over {}", FormatBytes(zip.bytes->size()),
                  FormatBytes(MostUnpackedBytes(zip.bytes->size())))
          .At(zip.name)
          .Help("if you trust it, unpack it and give its folder");
    }
    allowed_bytes -= bytes;
    const std::optional<uint64_t> offset = HeaderEndingAt(*zip.bytes, cursor.data_offset());
    if (!offset) cursor.Fail("a member has no header");
    if (!members.empty()) members.back().end = std::max(*offset, members.back().offset);
    members.push_back({archive_entry_pathname(entry), bytes, *offset, zip.bytes->size()});
  }
  return members;
}

std::unique_ptr<InputStream> OpenZipMember(const ZipFile& zip, const ZipMember& member) {
  return std::make_unique<MemberStream>(zip, member);
}

}  // namespace tenon
