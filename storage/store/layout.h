#pragma once

// Where things lie in a store: its files, and its keys in RocksDB. layout.cc draws both.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/base/file.h"
#include "storage/store/database.h"
#include "storage/store/relation.h"

namespace tenon {

// The newest format. A store starts at format 1, and moves up only when an entry needs that.
inline constexpr unsigned kStoreFormat = 3;

inline std::string LockPath(const std::string& folder) { return folder + "/tenon.lock"; }
inline std::string DataPath(const std::string& folder) { return folder + "/data"; }
inline std::string StagingPath(const std::string& folder) { return folder + "/staging"; }

// Makes an empty database at `path`, ready to be renamed to DataPath.
void CreateData(const std::string& path, const StoreSubject& subject);

// Keeps readers from opening the database while the writer changes it, which RocksDB leaves undefined. Either
// side holds it for milliseconds.
class Gate {
 public:
  enum class Side : uint8_t { kReader, kWriter };

  // Waits for the gate. Nothing if no commit has been made there yet, or the folder does not exist. Throws if
  // the folder is something else, or of a newer format.
  static std::optional<Gate> Enter(const StoreSubject& subject, Side side);

  // Durably marks the store as having at least `format`, so that older releases refuse it. For the writer.
  void RequireFormat(unsigned format) const;

 private:
  explicit Gate(File file) : file_(std::move(file)) {}
  File file_;
};

// The catalog in an open database, which must outlive it.
class Catalog {
 public:
  // Throws if commits that were once complete are missing. Make it inside the gate.
  explicit Catalog(const Database& database);

  // How many commits the store has seen.
  uint64_t commits() const { return commits_; }

  // One entry is in memory at a time, and its list of sources lasts until `visit` returns. ForEach goes by
  // name. Visit returns false if there is no such relation.
  void ForEach(EntryVisitor visit) const;
  bool Visit(std::string_view name, EntryVisitor visit) const;

  // The digest that was recorded for a source, if any.
  std::optional<uint64_t> DigestOf(const SourceId& source) const;

  // Writes the file that makes commit number `commit`. `entries` are by name, each from Relation::Encode. An
  // empty one drops its relation.
  static void WriteCommit(SstWriter& file, uint64_t commit, const SourceDigests& digests,
                          const std::map<std::string, std::string>& entries);

  // Records, outside RocksDB, that `commit` is durable.
  static void RecordDurable(const std::string& folder, uint64_t commit);

 private:
  void Decode(std::string_view name, std::string_view bytes, EntryVisitor visit) const;

  const Database& database_;
  uint64_t commits_ = 0;
};

// Chunk keys and fences keep no more of a join key than this.
inline constexpr size_t kLongestChunkBound = 256;

// Below every chunk key of the load, and above those of earlier loads.
std::string LoadPrefix(uint32_t load);

// Not above the key of the first chunk of `load` that has a row at or past `join_key`.
std::string ChunkSeekKey(uint32_t load, std::string_view join_key);

std::string ChunkKey(uint32_t load, std::string_view last_join_key, uint32_t part, uint32_t index);

// Names one chunk of a relation. The chunks of a relation are in the same order by this as by their keys.
struct ChunkId {
  uint32_t load = 0;
  uint32_t part = 0;
  uint32_t index = 0;

  // `key` is from ChunkKey or VectorKey.
  static ChunkId OfChunkKey(std::string_view key);
  static ChunkId OfVectorKey(std::string_view key);

  auto operator<=>(const ChunkId&) const = default;
};

// The key of a chunk's deletion vector in the vector file of number `file`.
std::string VectorKey(uint32_t file, ChunkId chunk);

}  // namespace tenon
