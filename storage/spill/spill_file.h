#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "storage/base/file.h"
#include "storage/data/buffer.h"

namespace tenon {

class SpillFile;

// Where a job spills, and how much it has. Thread-safe; must outlive its files.
class SpillArea {
 public:
  enum class Compression : uint8_t { kWhenItPays, kAlways, kNever };

  // Once `stop` is requested, reading and writing throw Cancelled. That reaches even work which no batch
  // interrupts, such as sorting one huge bag.
  explicit SpillArea(std::string folder, Compression compression = Compression::kWhenItPays,
                     std::stop_token stop = {});

  // Costs nothing until it is first written.
  std::shared_ptr<SpillFile> NewFile();

  // One file that lasts as long as the area, for large bags: any value of the job may refer to one.
  SpillFile& lasting_file() { return *lasting_file_; }

  const std::string& folder() const { return folder_; }
  uint64_t written_bytes() const { return written_bytes_; }  // before compression
  uint64_t read_bytes() const { return read_bytes_; }

 private:
  friend class SpillFile;

  bool compressing() const { return compressing_; }
  void NoteWrite(const File& file, size_t bytes, size_t stored_bytes, uint64_t nanoseconds);

  std::string folder_;
  Compression compression_;
  std::stop_token stop_;
  std::shared_ptr<SpillFile> lasting_file_;
  std::atomic<bool> compressing_;
  std::atomic<uint64_t> written_bytes_ = 0;
  std::atomic<uint64_t> read_bytes_ = 0;
  std::atomic<uint64_t> window_bytes_ = 0;
  std::atomic<uint64_t> window_nanoseconds_ = 0;
};

// Where a block lies in its file, and how to check it.
struct BlockRef {
  uint64_t offset = 0;
  uint32_t stored_bytes = 0;  // less than `bytes` if it is compressed
  uint32_t bytes = 0;
  uint64_t checksum = 0;
};

// Checksummed blocks in a file with no name, which vanishes however the process ends. Thread-safe, but the
// kernel serialises writes to one file, so busy writers take a file each.
class SpillFile {
 public:
  explicit SpillFile(SpillArea& area) : area_(area) {}

  // Throws an Error that names the folder if it is full.
  BlockRef Append(std::string_view block);

  // Reads into `into`, which grows as needed. Throws if the bytes are not those written.
  std::string_view Read(const BlockRef& block, Buffer& into) const;

  // The same, into room for `block.bytes`.
  void ReadInto(const BlockRef& block, char* into) const;

  // Starts fetching a block from disk, if it has left the page cache.
  void Prefetch(const BlockRef& block) const;

 private:
  const File& OpenedFor(uint64_t end);

  SpillArea& area_;
  std::mutex opening_;
  uint64_t claimed_bytes_ = 0;
  std::optional<File> file_;
  std::atomic<uint64_t> end_ = 0;
};

}  // namespace tenon
