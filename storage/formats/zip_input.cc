#include "storage/formats/zip_input.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <utility>
#include <vector>

#include "storage/base/error.h"
#include "storage/formats/archive_module.h"

namespace tenon {
namespace {

// Where a file of the new list comes from.
struct MemberOrigin {
  size_t file;                     // in the old list
  std::optional<uint64_t> offset;  // of its header, if it is a member of that file
  uint64_t end = 0;
};

bool StartsAsZip(FileList& files, size_t index) {
  constexpr std::string_view kEmptyZipSignature = "PK\x05\x06";
  const std::string start = files.Peek(index, kZipSignature.size());
  return start == kZipSignature || start == kEmptyZipSignature;
}

// Office's files have the first of these members, and OpenDocument's the second. Careless writers of
// workbooks leave the first out.
bool IsDocument(const std::vector<ZipMember>& members) {
  return std::ranges::any_of(members, [](const ZipMember& member) {
    return member.name == "[Content_Types].xml" || member.name == "mimetype" || member.name == kUsualMainPart;
  });
}

// Whether a folder's listing would give this file. macOS keeps each file's attributes under __MACOSX.
bool IsListed(const ZipMember& member, const std::string& path, SkippedFiles& skipped) {
  for (const std::filesystem::path& part : std::filesystem::path(member.name)) {
    if (part == "." || part == ".." || !IsHidden(part.native())) continue;
    if (part != "__MACOSX" && !IsMarker(part.native()) && skipped.count++ == 0) skipped.first = path;
    return false;
  }
  return true;
}

// A folder's files come before any name that its own name starts.
bool InListingOrder(const ZipMember& a, const ZipMember& b) {
  const auto rank = [](char c) { return c == '/' ? 0 : static_cast<uint8_t>(c); };
  return std::ranges::lexicographical_compare(a.name, b.name, {}, rank, rank);
}

class ZipOpener {
 public:
  explicit ZipOpener(FileList& files) : files_(files) {}

  // Adds the members of a file, if it is an archive of files, and says whether it is.
  bool AddMembers(size_t index) {
    if (!StartsAsZip(files_, index)) return false;
    const std::string path = files_.path(index);
    std::vector<ZipMember> members = Archives().list_zip({InputName(path), files_.OpenSeekable(index)});
    if (IsDocument(members)) return false;
    AddFilesBefore(index);
    ++next_file_;
    std::ranges::stable_sort(members, InListingOrder);
    // The query of a URL may be secret, and would hide the names that follow it.
    const std::string folder = path == "-" || !SchemeOf(path).empty() ? InputName(path) : path;
    for (const ZipMember& member : members) {
      const std::string whole = JoinPath(folder, member.name);
      if (!IsListed(member, whole, listing.skipped)) continue;
      listing.Add({whole, FileVersion{.bytes = member.bytes}});
      origins.push_back({index, member.offset, member.end});
    }
    return true;
  }

  void AddFilesBefore(size_t end) {
    for (; next_file_ < end; ++next_file_) {
      listing.Add(files_.listing()[next_file_]);
      origins.push_back({next_file_, std::nullopt});
    }
  }

  bool has_archives() const { return next_file_ > 0; }

  Listing listing;
  std::vector<MemberOrigin> origins;

 private:
  FileList& files_;
  size_t next_file_ = 0;
};

}  // namespace

std::shared_ptr<FileList> WithZipsOpened(std::shared_ptr<FileList> files, size_t max_row_bytes,
                                         const WarningCallback& warn) {
  ZipOpener opener(*files);
  bool suspected = true;
  for (size_t i = 0; i < files->size(); ++i)
    suspected = (suspected || ContentExtension(files->path(i)) == ".zip") && opener.AddMembers(i);
  if (!opener.has_archives()) return files;
  opener.AddFilesBefore(files->size());
  if (opener.listing.empty())
    throw Error("the archive is empty: it has no file to read").At(InputName(files->path(0)));
  warn("hidden file(s) passed over", opener.listing.skipped.count, opener.listing.skipped.first);

  const auto open = [files, origins = std::move(opener.origins)](
                        size_t index, const ListedFile& file) -> std::unique_ptr<InputStream> {
    const auto [outer, offset, end] = origins[index];
    if (!offset) return file.version ? OpenRawFile(file) : files->Open(outer);
    const std::string archive = InputName(files->path(outer));
    return Archives().open_member({archive, files->OpenSeekable(outer)},
                                  {std::string(BaseName(file.path)), file.version->bytes, *offset, end});
  };
  return std::make_shared<FileList>(std::move(opener.listing), max_row_bytes, files->spill(), open);
}

}  // namespace tenon
