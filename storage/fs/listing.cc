#include "storage/fs/listing.h"

#include <algorithm>
#include <cerrno>
#include <ranges>
#include <set>
#include <utility>

#include "storage/base/error.h"
#include "storage/base/words.h"
#include "storage/fs/compression.h"
#include "storage/fs/listing_scope.h"
#include "storage/fs/paths.h"

namespace tenon {
namespace {

// The error for a missing file, with the most similar name in its folder.
Error NoSuchFile(const std::string& path) {
  errno = ENOENT;
  Error error = SystemError("open", Printable(path));
  const std::string_view name = BaseName(path);
  std::vector<std::string> neighbours;
  try {
    FileSystemFor(path).List(FolderOf(path), [&](std::string_view neighbour) {
      if (!IsHidden(neighbour)) neighbours.emplace_back(neighbour);
    });
  } catch (const Error&) {
    return error;
  }
  std::ranges::sort(neighbours);
  const auto nearest = NearestName(name, neighbours);
  if (!nearest || *nearest == name) return error;
  return std::move(error).Help("did you mean '{}'?",
                               Printable(path.substr(0, path.size() - name.size()) + *nearest));
}

class Walk {
 public:
  explicit Walk(FunctionRef<void(const std::string&, const FileInfo&)> visit) : visit_(visit) {}

  void Add(const std::string& path) {
    FileSystem& system = FileSystemFor(path);
    const std::optional<FileInfo> info = system.Stat(path);
    if (!info || info->kind == FileInfo::Kind::kBrokenLink) throw NoSuchFile(path);
    if (info->kind != FileInfo::Kind::kFolder) {
      visit_(path, *info);
      return;
    }
    if (!folders_.insert(info->identity).second) return;  // A link has led back to this folder.
    SortedNames names;
    system.List(path, [&](std::string_view name) { names.Add(name); });
    names.ForEach([&](std::string_view name) {
      if (!IsHidden(name)) {
        Add(JoinPath(path, name));
      } else if (!IsMarker(name) && skipped_.count++ == 0) {
        skipped_.first = JoinPath(path, name);
      }
    });
  }

  const SkippedFiles& skipped() const { return skipped_; }

 private:
  FunctionRef<void(const std::string&, const FileInfo&)> visit_;
  std::set<uint64_t> folders_;
  SkippedFiles skipped_;
};

// The number of elements with which both ranges start, up to what an Entry can record.
uint16_t CommonBytes(const auto& a, const auto& b) {
  return static_cast<uint16_t>(std::min<ptrdiff_t>(std::ranges::mismatch(a, b).in1 - a.begin(), UINT16_MAX));
}

}  // namespace

ListedFile Listing::operator[](size_t index) const {
  const Entry& entry = entries[index];
  const std::string& base = bases[entry.base];
  const size_t middle_begin = index == 0 ? 0 : entries[index - 1].middle_end;
  std::string path = base.substr(0, entry.prefix_bytes);
  path.append(middles, middle_begin, entry.middle_end - middle_begin);
  path.append(base, base.size() - entry.suffix_bytes);
  return {std::move(path), entry.version};
}

void Listing::Add(const ListedFile& file) {
  const std::string_view path = file.path;
  Entry entry{.version = file.version};
  const auto compare_with_base = [&] {
    const std::string_view base = bases.back();
    entry.base = static_cast<uint32_t>(bases.size() - 1);
    entry.prefix_bytes = CommonBytes(path, base);
    entry.suffix_bytes =
        CommonBytes(std::views::reverse(path.substr(entry.prefix_bytes)), std::views::reverse(base));
    return path.substr(entry.prefix_bytes, path.size() - entry.prefix_bytes - entry.suffix_bytes);
  };
  if (bases.empty() || 2 * compare_with_base().size() > path.size()) bases.push_back(file.path);
  middles += compare_with_base();
  entry.middle_end = middles.size();
  entries.push_back(entry);
}

size_t Listing::AddMatches(const std::string& pattern, GlobRule rule) {
  const size_t before = size();
  const SkippedFiles more =
      ForEachFile(pattern, rule, [&](const std::string& path, const FileInfo&) { Add(CurrentFile(path)); });
  if (skipped.count == 0) skipped.first = more.first;
  skipped.count += more.count;
  return size() - before;
}

std::optional<uint64_t> Listing::TotalBytes() const {
  uint64_t total = 0;
  for (const Entry& entry : entries) {
    if (!entry.version) return std::nullopt;
    total += entry.version->bytes;
  }
  return total;
}

std::optional<uint64_t> Listing::GuessTextBytes() const {
  constexpr uint64_t kUsualRatio = 4;
  uint64_t total = 0;
  for (size_t i = 0; i < size(); ++i) {
    const ListedFile file = (*this)[i];
    if (!file.version) return std::nullopt;
    total += file.version->bytes * (CompressionOfName(file.path) == nullptr ? 1 : kUsualRatio);
  }
  return total;
}

size_t Listing::MemoryBytes() const {
  size_t bytes = entries.capacity() * sizeof(Entry) + middles.capacity();
  for (const std::string& base : bases) bytes += sizeof(std::string) + base.capacity();
  return bytes;
}

SkippedFiles ForEachFile(const std::string& pattern, GlobRule rule,
                         FunctionRef<void(const std::string& path, const FileInfo& info)> visit) {
  const ListingScope scope;
  Walk walk(visit);
  if (!IsGlob(pattern) || Exists(pattern)) {
    walk.Add(pattern);
  } else {
    SortedNames matches = Glob(pattern, rule);
    if (matches.empty()) throw Error("no file matches '{}'", Printable(pattern));
    matches.ForEach([&](std::string_view match) { walk.Add(match == "-" ? "./-" : std::string(match)); });
  }
  return walk.skipped();
}

ListedFile CurrentFile(const std::string& path) { return {path, FileSystemFor(path).VersionOf(path)}; }

}  // namespace tenon
