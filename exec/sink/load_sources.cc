#include "exec/sink/load_sources.h"

#include <algorithm>
#include <atomic>
#include <ctime>
#include <optional>
#include <set>
#include <utility>

#include "storage/base/hash.h"
#include "storage/base/words.h"
#include "storage/fs/hive_path.h"
#include "storage/fs/paths.h"
#include "storage/fs/secrets.h"
#include "storage/text/column_names.h"

namespace tenon {
namespace {

// A commit holds up to four copies of the list, beside the program and the names of the input's files.
constexpr size_t kMemoryPerListByte = 7;

std::unique_ptr<RandomAccessFile> Open(const ListedFile& file) {
  return FileSystemFor(file.path).OpenVersion(file.path, file.version.value());
}

Fingerprint FingerprintOf(const ListedFile& file, const ReadOptions& reading) {
  Fingerprint fingerprint = Fingerprint::Of(*Open(file));
  const auto mix = [&](std::string_view text) { fingerprint.hash = HashBytes(text, fingerprint.hash); };
  if (!reading.sheet.empty()) mix(LooseName(reading.sheet));
  if (!reading.hive) return fingerprint;
  for (const HiveFolder& folder : HiveFoldersOf(file.path))
    mix(folder.value ? folder.name + "=" + *folder.value : folder.name);
  return fingerprint;
}

uint64_t DigestOfFile(Context& context, const RandomAccessFile& file) {
  std::atomic<uint64_t> digest = 0;
  context.executor().ForEach((file.size() + kDigestPieceBytes - 1) / kDigestPieceBytes,
                             [&](Worker& worker, size_t piece) {
                               worker.CheckCancelled();
                               digest += DigestOfPiece(file, piece);
                               return Demand::kMore;
                             });
  return digest;
}

}  // namespace

LoadSources::LoadSources(const RelationStore& store, std::string relation, LoadInputs inputs)
    : store_(store), relation_(std::move(relation)), inputs_(std::move(inputs)) {}

size_t LoadSources::BufferBytes() const {
  size_t bytes = 0;
  for (size_t i = 0; i < inputs_.count; ++i) {
    const std::string name = inputs_.file(i).path;
    bytes += name.size() + kSourceOverheadBytes;
    WithBrought(name, [&](SourceListView sources) { bytes += sources.bytes.size(); });
  }
  return bytes;
}

void LoadSources::Examine(Context& context) {
  Listing remote;
  for (size_t i = 0; i < inputs_.count; ++i) {
    if (const ListedFile file = inputs_.file(i); !SchemeOf(file.path).empty()) remote.Add(file);
  }
  copies_.Add(remote);

  // A fingerprint reads all of a small file, so for many of them this is a pass over the whole input.
  std::vector<Fingerprint> fingerprints(inputs_.count);
  context.executor().ForEach(inputs_.count, [&](Worker& worker, size_t i) {
    worker.CheckCancelled();
    if (const ListedFile file = inputs_.file(i); file.version)
      fingerprints[i] = FingerprintOf(file, inputs_.reading);
    return Demand::kMore;
  });

  const int64_t now = std::time(nullptr);
  added_.Reserve(BufferBytes());
  for (size_t i = 0; i < inputs_.count; ++i) {
    const std::string name = WithoutSecrets(inputs_.file(i).path);
    WithBrought(name, [&](SourceListView sources) { added_.Add(sources); });
    StoredSource source{name, now, fingerprints[i]};
    if (source.fingerprint.sampled()) {
      // Files that differ only outside the sample must not share an id, even if they come in one second.
      const uint64_t digest = DigestOfFile(context, *Open(inputs_.file(i)));
      while (DigestOf(source).value_or(digest) != digest) ++source.loaded_at;
      digests_[source.id()] = digest;
    }
    added_.Add(source);
    ends_.push_back(added_.view().count);
  }

  WithKept([&](SourceListView kept) {
    const size_t needed_bytes = kMemoryPerListByte * (kept.bytes.size() + added_.view().bytes.size());
    if (needed_bytes <= context.settings().memory_bytes) return;
    throw Error("@{} would list {}, which is too many for this memory limit", relation_,
                FormatCount(kept.count + added_.view().count, "source file"))
        .Help("raise --memory to {}M", needed_bytes / kMiB + 1);
  });
}

void LoadSources::RefuseRepeats() const {
  std::set<Fingerprint> without_rows;
  ForEachRepeat([&](const StoredSource& source, size_t input) {
    if (without_rows.contains(source.fingerprint)) return;
    if (!inputs_.has_rows(input)) {
      without_rows.insert(source.fingerprint);
      return;
    }
    const Original original = OriginalOf(source);
    Error error =
        original.held
            ? Error("@{} already holds this file, loaded as '{}'", relation_, Printable(original.name))
            : Error("this file repeats '{}', which is being appended too", Printable(original.name));
    if (!original.certain) {
      error = std::move(error).Note(
          "an older tenon recorded only that file's size and a sample, so a few values may differ");
    }
    throw std::move(error)
        .At(std::string(source.name))
        .Help("add --force to append its rows again{}",
              original.certain ? ", or --if-new to pass over it" : "");
  });
}

std::vector<bool> LoadSources::FindRepeats() const {
  std::vector<bool> repeats(inputs_.count);
  ForEachRepeat([&](const StoredSource& source, size_t input) {
    repeats[input] = !source.fingerprint.sampled() || OriginalOf(source).certain;
  });
  return repeats;
}

void LoadSources::ForEachRepeat(FunctionRef<void(const StoredSource& source, size_t input)> visit) const {
  std::vector<Fingerprint> wanted;
  added_.view().ForEach([&](const StoredSource& source) {
    if (source.fingerprint.bytes > 0) wanted.push_back(source.fingerprint);
  });
  if (wanted.empty()) return;
  std::ranges::sort(wanted);
  std::vector<bool> seen(wanted.size());
  std::vector<StoredSource> seen_sampled;  // without their names

  // Notes a source, and returns whether it repeats one that was noted before.
  const auto note = [&](const StoredSource& source) {
    const auto at = std::ranges::lower_bound(wanted, source.fingerprint);
    if (at == wanted.end() || *at != source.fingerprint) return false;
    const auto index = static_cast<size_t>(at - wanted.begin());
    bool repeats = seen[index];
    seen[index] = true;
    if (source.fingerprint.sampled()) {
      repeats = repeats && std::ranges::any_of(seen_sampled, [&](const StoredSource& earlier) {
                  return MayBeEqual(earlier, source);
                });
      seen_sampled.push_back({{}, source.loaded_at, source.fingerprint});
    }
    return repeats;
  };
  WithKept([&](SourceListView kept) { kept.ForEach([&](const StoredSource& source) { note(source); }); });
  size_t position = 0;
  added_.view().ForEach([&](const StoredSource& source) {
    const auto input = static_cast<size_t>(std::ranges::upper_bound(ends_, position++) - ends_.begin());
    if (note(source)) visit(source, input);
  });
}

std::optional<uint64_t> LoadSources::DigestOf(const StoredSource& source) const {
  const auto added = digests_.find(source.id());
  return added != digests_.end() ? added->second : store_.DigestOf(source.id());
}

bool LoadSources::MayBeEqual(const StoredSource& a, const StoredSource& b) const {
  if (a.fingerprint != b.fingerprint) return false;
  if (!a.fingerprint.sampled()) return true;
  const std::optional<uint64_t> first = DigestOf(a);
  const std::optional<uint64_t> second = DigestOf(b);
  return !first || !second || *first == *second;
}

LoadSources::Original LoadSources::OriginalOf(const StoredSource& repeat) const {
  std::optional<Original> original;
  const auto search = [&](SourceListView sources, bool held) {
    sources.ForEach([&](const StoredSource& source) {
      const bool settled = original && (original->certain || !held);
      if (settled || !MayBeEqual(source, repeat)) return;
      const bool certain = !source.fingerprint.sampled() || (DigestOf(source) && DigestOf(repeat));
      original = Original{std::string(source.name), held, certain};
    });
  };
  WithKept([&](SourceListView kept) { search(kept, true); });
  search(added_.view(), false);
  TENON_CHECK(original.has_value());
  return *original;
}

SourceChange LoadSources::TakeChange(bool any_rows) {
  const bool keep = held_ != Held::kDropped;
  return any_rows ? SourceChange{keep, std::move(added_), std::move(digests_)} : SourceChange{keep};
}

void LoadSources::WithBrought(const std::string& input, FunctionRef<void(SourceListView)> use) const {
  if (!inputs_.stored || (held_ == Held::kRewritten && input.substr(1) == relation_)) return;
  store_.Visit(input.substr(1), [&](const Relation& /*relation*/, SourceListView sources) { use(sources); });
}

void LoadSources::WithKept(FunctionRef<void(SourceListView)> use) const {
  if (held_ == Held::kDropped) return use({});
  store_.Visit(relation_, [&](const Relation& /*relation*/, SourceListView sources) { use(sources); });
}

}  // namespace tenon
