// The folder:
//
//   tenon.lock     empty; marks the folder as a store, and its flock is the writer's lock
//   staging/       private; files on their way in
//   data/          RocksDB, and two files of ours; it appears whole, by a rename
//     FORMAT       "tenon store format 1\n", or 2 or 3; its flock is the gate
//     COMMITTED    a commit known to be durable, in decimal
//
// RocksDB takes a MANIFEST that is cut short for one that a crash interrupted, and silently opens an earlier
// state. COMMITTED tells the two apart.
//
// The default column family is the catalog:
//
//   "commits"             their number, in decimal
//   "digest/" source      the digest of a large source file, in decimal; `source` is its size, its sampled
//                         hash and the time of its loading, as 16 hexadecimal digits each
//   "relation/" name      an entry, as in relation.cc
//
// Each relation has a family of chunks. Numbers are big-endian, and the bound is the start of the chunk's
// last join key, with 00 escaped as 00 ff.
//
//   load[4] bound 00 01 part[4] index[4]      a chunk
//   file[4] load[4] part[4] index[4]          its deletion vector, as in deletion_vectors.cc

#include "storage/store/layout.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <filesystem>

#include "storage/base/bytes.h"
#include "storage/base/wire.h"

namespace tenon {
namespace {

constexpr std::string_view kFormatWords = "tenon store format ";
constexpr std::string_view kCommitsKey = "commits";
constexpr std::string_view kRelationPrefix = "relation/";
constexpr std::string_view kRelationsEnd = "relation0";

std::optional<uint64_t> ParseNumber(std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::optional<File> OpenIfPresent(const std::string& path, int flags) {
  const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC);
  if (descriptor >= 0) return File(descriptor, path);
  if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
  throw SystemError("open", path);
}

std::string FirstBytes(const File& file) {
  std::array<char, 64> bytes{};
  return {bytes.data(), file.ReadAt(0, bytes)};
}

Error NotAStore(const std::string& folder) {
  return Error("this is not a tenon store, and is left as it is")
      .At(folder)
      .Help("give --store a store, an empty folder, or one that does not exist yet");
}

// Whether `folder` has its data. Throws unless it is a store, or may become one.
bool HasData(const std::string& folder) {
  std::error_code error;
  bool marked = false;
  bool has_data = false;
  bool empty = true;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    const std::filesystem::path name = entry->path().filename();
    marked |= name == "tenon.lock";
    has_data |= name == "data";
    empty &= name == "lost+found";
  }
  // A lock file that is made again would not be the one that a running writer holds.
  if (!marked && has_data && ::access((DataPath(folder) + "/FORMAT").c_str(), F_OK) == 0) {
    throw Error("the store has lost its file tenon.lock")
        .At(folder)
        .Help("once no tenon is writing there, make an empty file of that name");
  }
  if (error == std::errc::not_a_directory || (!error && !marked && !empty)) throw NotAStore(folder);
  if (error && error != std::errc::no_such_file_or_directory) {
    throw Error("cannot read the store: {}", error.message()).At(folder);
  }
  return has_data;
}

std::optional<uint64_t> FormatIn(const File& file) {
  const std::string text = FirstBytes(file);
  return text.starts_with(kFormatWords) ? ParseNumber(text.substr(kFormatWords.size())) : std::nullopt;
}

void CheckFormat(const File& file, const StoreSubject& subject) {
  const std::optional<uint64_t> format = FormatIn(file);
  if (format > kStoreFormat) {
    throw Error("the store has format {}, which is newer than this tenon's format {}", *format, kStoreFormat)
        .At(subject.folder)
        .Help("upgrade tenon; the store is left as it is");
  }
  if (format.value_or(0) == 0) throw subject.CatalogDamaged("data/FORMAT names no format");
}

void AppendBigEndian(std::string& to, uint32_t number) {
  for (int shift = 24; shift >= 0; shift -= 8) to.push_back(static_cast<char>(number >> shift));
}

// The number that starts `from_end` bytes before the end of `key`. Only a damaged key is too short for that.
uint32_t BigEndianAt(std::string_view key, size_t from_end) {
  return key.size() < from_end ? 0 : __builtin_bswap32(Load<uint32_t>(key.data() + key.size() - from_end));
}

std::string DigestKey(const SourceId& source) {
  return fmt::format("digest/{:016x}{:016x}{:016x}", source.fingerprint.bytes, source.fingerprint.hash,
                     source.loaded_at);
}

}  // namespace

void CreateData(const std::string& path, const StoreSubject& subject) {
  {
    const Database empty(path, Database::Access::kCreate, subject);
  }
  const File format = File::Open(path + "/FORMAT", O_WRONLY | O_CREAT | O_EXCL);
  format.Write(fmt::format("{}1\n", kFormatWords));
  format.Sync();
  File::Open(path, O_RDONLY).Sync();
}

std::optional<Gate> Gate::Enter(const StoreSubject& subject, Side side) {
  if (!HasData(subject.folder)) return std::nullopt;
  const bool reader = side == Side::kReader;
  std::optional<File> file = OpenIfPresent(DataPath(subject.folder) + "/FORMAT", reader ? O_RDONLY : O_RDWR);
  if (!file) throw subject.CatalogDamaged("data/FORMAT is missing");
  if (TEMP_FAILURE_RETRY(::flock(file->descriptor(), reader ? LOCK_SH : LOCK_EX)) != 0) {
    throw SystemError("lock", file->name());
  }
  CheckFormat(*file, subject);
  return Gate(std::move(*file));
}

// The file is the gate, so it cannot be replaced. One byte is written in place, which no crash can tear. The
// file is synced even if it has the number already, because whoever wrote that may have died before syncing.
void Gate::RequireFormat(unsigned format) const {
  static_assert(kStoreFormat < 10);
  if (FormatIn(file_) < format) file_.WriteAt(kFormatWords.size(), std::to_string(format));
  if (format > 1) file_.Sync();
}

Catalog::Catalog(const Database& database) : database_(database) {
  database.Get(Database::kCatalogFamily, kCommitsKey,
               [&](std::string_view text) { commits_ = ParseNumber(text).value_or(0); });
  // After a power cut COMMITTED may be out of date or empty, but it is never ahead of the catalog.
  const auto committed = OpenIfPresent(DataPath(database.subject().folder) + "/COMMITTED", O_RDONLY);
  const uint64_t durable = committed ? ParseNumber(FirstBytes(*committed)).value_or(0) : 0;
  if (commits_ < durable) {
    throw database.subject().CatalogDamaged(fmt::format("it holds {} of its {} commits", commits_, durable));
  }
}

void Catalog::ForEach(EntryVisitor visit) const {
  Database::Iterator entry(database_, Database::kCatalogFamily, std::string(kRelationsEnd));
  for (bool more = entry.Seek(kRelationPrefix); more; more = entry.Next()) {
    Decode(entry.key().substr(kRelationPrefix.size()), entry.value(), visit);
  }
}

bool Catalog::Visit(std::string_view name, EntryVisitor visit) const {
  return database_.Get(Database::kCatalogFamily, std::string(kRelationPrefix).append(name),
                       [&](std::string_view entry) { Decode(name, entry, visit); });
}

void Catalog::Decode(std::string_view name, std::string_view bytes, EntryVisitor visit) const {
  Relation relation;
  SourceListView sources;
  try {
    relation = Relation::Decode(std::string(name), bytes, sources);
  } catch (const Malformed& fault) {
    throw StoreSubject{database_.subject().folder, std::string(name)}.CatalogDamaged(fault.what());
  }
  visit(std::move(relation), sources);
}

std::optional<uint64_t> Catalog::DigestOf(const SourceId& source) const {
  std::optional<uint64_t> digest;
  database_.Get(Database::kCatalogFamily, DigestKey(source),
                [&](std::string_view text) { digest = ParseNumber(text); });
  return digest;
}

void Catalog::WriteCommit(SstWriter& file, uint64_t commit, const SourceDigests& digests,
                          const std::map<std::string, std::string>& entries) {
  file.Put(kCommitsKey, std::to_string(commit));
  for (const auto& [source, digest] : digests) file.Put(DigestKey(source), std::to_string(digest));
  for (const auto& [name, entry] : entries) {
    const std::string key = std::string(kRelationPrefix) + name;
    if (entry.empty()) {
      file.Delete(key);
    } else {
      file.Put(key, entry);
    }
  }
}

void Catalog::RecordDurable(const std::string& folder, uint64_t commit) {
  const std::string staged = StagingPath(folder) + "/COMMITTED";
  const std::string path = DataPath(folder) + "/COMMITTED";
  File::Open(staged, O_WRONLY | O_CREAT | O_TRUNC).Write(fmt::format("{}\n", commit));
  if (::rename(staged.c_str(), path.c_str()) != 0) throw SystemError("replace", path);
}

std::string LoadPrefix(uint32_t load) {
  std::string key;
  AppendBigEndian(key, load);
  return key;
}

std::string ChunkSeekKey(uint32_t load, std::string_view join_key) {
  std::string key = LoadPrefix(load);
  for (const char byte : join_key.substr(0, kLongestChunkBound)) {
    key.push_back(byte);
    if (byte == '\0') key.push_back('\xff');
  }
  return key.append("\0\1", 2);
}

std::string ChunkKey(uint32_t load, std::string_view last_join_key, uint32_t part, uint32_t index) {
  std::string key = ChunkSeekKey(load, last_join_key);
  AppendBigEndian(key, part);
  AppendBigEndian(key, index);
  return key;
}

ChunkId ChunkId::OfChunkKey(std::string_view key) {
  return {BigEndianAt(key.substr(0, 4), 4), BigEndianAt(key, 8), BigEndianAt(key, 4)};
}

ChunkId ChunkId::OfVectorKey(std::string_view key) {
  return {BigEndianAt(key, 12), BigEndianAt(key, 8), BigEndianAt(key, 4)};
}

std::string VectorKey(uint32_t file, ChunkId chunk) {
  std::string key;
  for (const uint32_t number : {file, chunk.load, chunk.part, chunk.index}) AppendBigEndian(key, number);
  return key;
}

}  // namespace tenon
