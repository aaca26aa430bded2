#pragma once

// A bag of tuples, of any size. A small bag's value holds its tuples; a large one's is a handle to blocks in
// the job's lasting spill file. Either way the value is plain bytes, which may be copied, sorted and spilled
// like any other until the job ends. A handle means nothing after that, so never store one.
//
//   bag := 00 varint(count) (varint(size) packed_tuple)*
//        | 01 varint(count) SpillFile* BlockRef*
//        | 02 varint(count) (varint(size) packed_tuple)*      a list

#include <string>
#include <string_view>

#include "storage/data/batch.h"
#include "storage/data/buffer.h"
#include "storage/spill/spill_file.h"

namespace tenon {

// Builds one bag after another, holding at most about `inline_bytes` and one tuple. Not thread-safe.
class BagBuilder {
 public:
  static constexpr size_t kInlineBytes = 256 * kKiB;

  // One that never spills, for a bag whose size is already bounded, such as a literal.
  BagBuilder() = default;

  explicit BagBuilder(SpillArea& area, size_t inline_bytes = kInlineBytes)
      : area_(&area), inline_bytes_(inline_bytes) {}

  // A tuple's bytes.
  void Add(std::string_view packed_tuple);

  // Each row as a tuple.
  void Add(const Batch& batch);

  // The bag, in `arena`; or a handle to it, if it would pass the arena's soft limit. The builder is empty
  // again.
  Value Finish(Arena& arena);

 private:
  void SpillIfFull();
  void Spill();

  SpillArea* area_ = nullptr;
  size_t inline_bytes_ = SIZE_MAX;
  uint64_t count_ = 0;
  std::string tuples_;
  std::string blocks_;
  std::vector<uint32_t> sizes_;
};

// A bag whose order counts when it is compared, as that of a typed file's list does. `tuples` has `count` of
// them, each after its size.
Value MakeList(uint64_t count, std::string_view tuples, Arena& arena);
bool IsList(Value bag);

// The number of tuples in a bag that is not null.
uint64_t BagSize(Value bag);

// Reads the tuples of a bag that is not null, in the order they were added. Holds at most one block.
class BagReader {
 public:
  explicit BagReader(Value bag);

  // False at the end. The tuple lasts until the next call; or, if !spilled(), as long as the bag.
  bool Next(Value& tuple);

  bool spilled() const { return file_ != nullptr; }

  // Whether the next call of Next ends the views that earlier calls gave.
  bool at_block_end() const { return rest_.empty(); }

 private:
  const SpillFile* file_ = nullptr;
  std::string_view blocks_;
  std::string_view rest_;
  Buffer scratch_;
};

}  // namespace tenon
