#pragma once

#include <memory>
#include <vector>

#include "storage/fs/file_system.h"
#include "storage/spill/spill_file.h"

namespace tenon {

// A copy of a stream, which can be read at any offset and any number of times. It lies in a spill file, which
// it may share with others, and so vanishes however the process ends.
class SpilledFile final : public RandomAccessFile {
 public:
  // Reads all of `from`.
  SpilledFile(InputStream& from, std::shared_ptr<SpillFile> file);

  uint64_t size() const override { return size_; }
  size_t ReadAt(uint64_t offset, std::span<char> into) const override;

 private:
  static constexpr size_t kBlockBytes = 64 * kKiB;

  std::shared_ptr<SpillFile> file_;
  std::vector<BlockRef> blocks_;  // All but the last are full.
  uint64_t size_ = 0;
};

}  // namespace tenon
