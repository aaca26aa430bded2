#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "storage/formats/scan_spec.h"
#include "storage/fs/input_file.h"
#include "storage/fs/listing.h"
#include "storage/fs/open_ahead.h"
#include "storage/fs/paths.h"
#include "storage/spill/spill_file.h"

namespace tenon {

// A range of the bytes of an input's files, taken end to end as they lie on disk.
//
// A format reads those of its units (rows, groups of rows) that start in the range. If it cannot start in the
// middle of a file, the whole file is one unit, which belongs to the share in which its Begin is 0.
struct FileShare {
  size_t first_file = 0;
  size_t end_file = 0;
  uint64_t first_offset = 0;          // in the first file
  uint64_t last_offset = UINT64_MAX;  // in the last file, if the share ends before that file does

  uint64_t Begin(size_t file) const { return file == first_file ? first_offset : 0; }
  uint64_t End(size_t file) const { return file + 1 == end_file ? last_offset : UINT64_MAX; }
};

// The files of one input, listed once for a job. Readers open them only through this list, and so see each
// file as it was when it was listed, or get an Error. The list keeps no regular file open.
//
// A file may be a member of a zip archive, so its path is for messages and cannot be given to a FileSystem.
//
// The calls that are not const must not overlap. The others are thread-safe.
class FileList {
 public:
  // Gives the bytes of a file of the list, as they are stored.
  using Opener = std::function<std::unique_ptr<InputStream>(size_t index, const ListedFile& file)>;

  // `spill` must outlive the list. Without `open`, the files are those that their file systems hold.
  FileList(Listing listing, size_t max_row_bytes, SpillArea& spill, Opener open = nullptr);

  SpillArea& spill() const { return spill_; }

  const Listing& listing() const { return files_; }
  size_t size() const { return files_.size(); }
  std::string path(size_t index) const { return files_[index].path; }

  // The size on disk, which is unknown for a pipe. A file of unknown size can be opened only once.
  std::optional<uint64_t> bytes(size_t index) const {
    const std::optional<FileVersion>& version = files_.entries[index].version;
    return version ? std::optional(version->bytes) : std::nullopt;
  }
  std::optional<uint64_t> total_bytes() const { return files_.TotalBytes(); }

  // The same total, with compressed files counted at a usual ratio.
  std::optional<uint64_t> GuessTextBytes() const { return files_.GuessTextBytes(); }

  // Whether a file is likely to be unpacked as it is read, which only one thread at a time can do.
  bool IsPacked(size_t index) const;

  // A pipe counts as a file of no bytes, so one split reads all of it.
  FileShare ShareOf(Split split) const;

  // The file's contents from their start, decompressed if they are compressed. If they are not, the stream's
  // Rest() gives random access to them.
  std::unique_ptr<PeekableStream> Open(size_t index);

  // Those contents with random access. A pipe, a compressed file or a member of an archive is first copied to
  // the spill folder, once, and can from then on be opened any number of times.
  std::shared_ptr<const RandomAccessFile> OpenSeekable(size_t index);

  // The first `bytes` of those contents, or all if they are fewer. A pipe keeps them for Open.
  std::string Peek(size_t index, size_t bytes);

  // Opens the first file, and the largest of each compression that the names show, but no pipe.
  void MeasureDecompressors();

  // The memory of the largest decompressor that Open has made so far.
  size_t decompressor_bytes() const { return decompressor_bytes_; }

 private:
  Listing files_;
  size_t max_row_bytes_;
  SpillArea& spill_;
  Opener open_;
  OpenAhead open_ahead_;
  std::atomic<size_t> decompressor_bytes_ = 0;
  std::map<size_t, std::unique_ptr<PeekableStream>> peeked_pipes_;
  std::shared_ptr<SpillFile> copies_file_;
  std::map<size_t, std::shared_ptr<const RandomAccessFile>> copies_;
};

}  // namespace tenon
