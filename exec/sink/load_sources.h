#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "exec/runtime/context.h"
#include "storage/formats/read_options.h"
#include "storage/fs/listing.h"
#include "storage/fs/local_copies.h"
#include "storage/store/store.h"
#include "storage/store/store_writer.h"

namespace tenon {

// Where all the rows of a load come from: `count` files, or an @NAME, which brings its own sources along. The
// rows of a computation have no inputs in this sense.
struct LoadInputs {
  size_t count = 0;

  // Input `i` in the version that the job reads. A relation has its @NAME as its path, and no version.
  // Workers call it at the same time.
  std::function<ListedFile(size_t i)> file;

  // Asked, on the coordinating thread, before input `i` is refused as a repeat. The files of days with no
  // rows are equal, and repeat nothing.
  std::function<bool(size_t i)> has_rows;

  bool stored = false;  // The names are @NAMEs. A file's name may start with '@' too.

  // Equal files repeat each other only if the same sheet is read, under the same folders for --hive.
  ReadOptions reading = {};
};

// Works out what one load does to its relation's list of sources. Make the calls in the order in which they
// are declared, and from Prepare on hold the store's writer lock. It holds only the sources that the load
// adds.
class LoadSources {
 public:
  // What becomes of the sources that the relation has.
  enum class Held : uint8_t {
    kDropped,
    kKept,
    kRewritten,  // They are kept, so the relation does not bring them again if it is an input.
  };

  LoadSources(const RelationStore& store, std::string relation, LoadInputs inputs);

  // The memory that it holds from Examine until TakeChange.
  size_t BufferBytes() const;

  void Prepare(Held held) { held_ = held; }

  // Fingerprints the inputs, and keeps a copy of the remote ones for the scan. Throws Error if the memory
  // limit is too low to commit a list of this length.
  void Examine(Context& context);

  // Throws Error at the first new source whose contents the relation holds already, or an earlier one has.
  void RefuseRepeats() const;

  // For each input, whether it is a file that is certain to be such a repeat.
  std::vector<bool> FindRepeats() const;

  // A load with no rows adds no source, so that a file whose rows were all rejected may be tried again.
  SourceChange TakeChange(bool any_rows);

 private:
  // Shows `use` the sources that the input called `input` brings along, or those that the relation keeps.
  void WithBrought(const std::string& input, FunctionRef<void(SourceListView)> use) const;
  void WithKept(FunctionRef<void(SourceListView)> use) const;

  // Calls `visit` with each new source that repeats an earlier one, and the input that it belongs to.
  void ForEachRepeat(FunctionRef<void(const StoredSource& source, size_t input)> visit) const;

  std::optional<uint64_t> DigestOf(const StoredSource& source) const;

  // Whether nothing shows that the contents of two sources differ.
  bool MayBeEqual(const StoredSource& a, const StoredSource& b) const;

  // The first source that `repeat` may be equal to, in the relation's list or else among the new ones.
  struct Original {
    std::string name;
    bool held = false;
    bool certain = false;  // They were compared in full.
  };
  Original OriginalOf(const StoredSource& repeat) const;

  const RelationStore& store_;
  std::string relation_;
  LoadInputs inputs_;
  Held held_ = Held::kDropped;
  LocalCopies copies_;
  SourceList added_;
  SourceDigests digests_;
  std::vector<size_t> ends_;  // for each input, how many sources have been added up to and including it
};

}  // namespace tenon
