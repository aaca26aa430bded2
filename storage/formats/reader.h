#pragma once

// What a format implements so that it can be read. The table in exec/scan/file_table.h drives it:
//
//   FormatReader   one for each input of a job: it knows the columns and the size
//   FormatScan     one for each pass over the input: it holds what the workers share
//   MorselDecoder  one for each worker of a pass: it claims a morsel, and then decodes it to batches
//
// A morsel is whatever the format can decode by itself, such as a block of text or a group of rows.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "storage/base/function_ref.h"
#include "storage/data/batch.h"
#include "storage/formats/file_list.h"
#include "storage/formats/read_options.h"
#include "storage/formats/scan_spec.h"
#include "storage/spill/spill_file.h"
#include "storage/text/time_zone.h"

namespace tenon {

// A row that does not fit the input's columns or their declared types.
struct RejectedRow {
  std::string_view file;
  uint64_t line;
  std::string_view text;  // as it stood, without its line end
  std::string_view reason;
};

// Counts an event for the closing summary. `event` follows a count, as in "empty row(s) skipped".
using WarningCallback = std::function<void(std::string_view event, uint64_t count, std::string_view example)>;

// What a format opens a reader with.
struct ReadRequest {
  std::string name;  // of the whole input, for messages
  std::shared_ptr<FileList> files;
  ReadOptions options;
  size_t max_row_bytes = 0;
  WarningCallback warn;            // for what is met outside a morsel; it lasts as long as the reader
  TimeZone zone = {};              // the job's, for datetimes that name none
  size_t memory_bytes = SIZE_MAX;  // the limit of the whole job
};

// What one pass may use.
struct ScanResources {
  size_t workers = 1;
  size_t block_bytes = 0;  // A morsel should hold about this much text.
  size_t batch_rows = 0;   // A batch may hold at most this many rows.
  SpillArea* spill = nullptr;
  size_t streams = 1;  // If this is over 1, each worker may have a compressed file open.
};

// The job, as one worker's decoder sees it.
class ScanObserver {
 public:
  virtual ~ScanObserver() = default;

  // Whether bad rows are set aside. If not, the decoder throws an Error at the first.
  virtual bool takes_rejects() const = 0;
  virtual void Reject(const RejectedRow& row) = 0;

  virtual void Warn(std::string_view event, uint64_t count, std::string_view example) = 0;

  // Counts bytes of the files on disk as read, for the progress bar.
  virtual void Advance(uint64_t source_bytes) = 0;

  // Must be called before taking on a row of many blocks. It waits until there is memory for the row.
  virtual void AwaitRoom(size_t row_bytes) = 0;

  // Whether the job keeps the order of morsels, so that a long one would hold up the workers behind it.
  virtual bool takes_turns() const = 0;

  // Whether the page cache is so short that the decoder should evict what it has read.
  virtual bool short_of_cache() const = 0;
};

// Takes a batch that is not empty, for the length of the call. It returns false when it has had enough.
using BatchCallback = FunctionRef<bool(const Batch&)>;

class MorselDecoder {
 public:
  virtual ~MorselDecoder() = default;

  // Takes the scan's next morsel, or returns false at the end. The claims of one scan never overlap, and
  // their order is the order of the rows.
  virtual bool Claim() = 0;

  // The position in the file list of the file that the claimed morsel is from.
  virtual size_t file() const = 0;

  // Follows each claim, while other workers claim and decode. It returns false if `emit` did.
  virtual bool Decode(BatchCallback emit) = 0;
};

class FormatScan {
 public:
  virtual ~FormatScan() = default;

  // The scan and `observer` outlive the decoder.
  virtual std::unique_ptr<MorselDecoder> NewDecoder(ScanObserver& observer) = 0;
};

// The files of one input. Its calls come from the coordinating thread, and it outlives its scans.
class FormatReader {
 public:
  virtual ~FormatReader() = default;

  virtual const Schema& schema() const = 0;

  // Nothing if there is no telling, as with a long pipe.
  virtual std::optional<Estimate> estimate() const = 0;

  // The memory that one scan holds, beyond a block for each worker and the file list's decompressor.
  virtual size_t BufferBytes(size_t /*workers*/) const { return 0; }

  // The delimiter of the first file, if the format has one.
  virtual std::optional<char> delimiter() const { return std::nullopt; }

  // Whether a scan can give `column` as part of pass-through text in `dialect`.
  virtual bool CanPassThrough(uint32_t /*column*/, Dialect /*dialect*/) const { return false; }

  // Whether a scan gains by the bounds of its spec, as it does where groups of rows have statistics.
  virtual bool heeds_bounds() const { return false; }

  // Whether a scan heeds ScanSpec::json_marks.
  virtual bool gives_json_marks() const { return false; }

  // Gives the columns of `spec` for the rows of its split, which FileList::ShareOf turns into a range of
  // bytes. It ignores the partition, which the table filters. `spec` outlives the scan.
  virtual std::unique_ptr<FormatScan> Scan(const ScanSpec& spec, const ScanResources& resources) const = 0;

  // A format may have a quicker way to the rows of one hash partition. It returns null where it has none.
  virtual std::unique_ptr<FormatScan> ScanPartition(const ScanSpec& /*spec*/,
                                                    const ScanResources& /*resources*/) const {
    return nullptr;
  }

  // Whether ScanPartition has such a way for all the partitions, if they are scanned in order.
  virtual bool sliceable() const { return false; }

  // A few thousand rows from all over the input, the same each time; null if that is not cheap. One worker
  // decodes it, and its observer drops the bad rows.
  virtual std::unique_ptr<FormatScan> Sample(const ScanSpec& /*spec*/,
                                             const ScanResources& /*resources*/) const {
    return nullptr;
  }
};

}  // namespace tenon
