// A row that must wait for a later partition is already in a file: its own. So the first pass gives the rows
// of the first partition, and spills only the positions of the others, in about three bytes each. A later
// pass reads the file again, and picks out the rows of its partition.
//
//   positions := list_end[4]* list*    for each run of rows, a list (row_lists.h) for each later partition

#include "storage/formats/csv/partition_scan.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "storage/base/hash.h"
#include "storage/formats/csv/block_scan.h"
#include "storage/formats/csv/row_lists.h"
#include "storage/formats/partitioner.h"

namespace tenon {

// What the first pass leaves for the later ones.
struct PartitionScans::Notes {
  // Whole rows that lie together in the file.
  struct Run {
    uint64_t offset = 0;
    size_t bytes = 0;  // without the last line end, which the file may lack
    uint64_t checksum = 0;
    BlockRef positions;
  };

  bool complete() const { return all_claimed && unfinished_blocks == 0; }

  ScanSpec spec;  // of the first pass
  std::shared_ptr<SpillFile> positions;
  std::atomic<bool> all_claimed = false;
  std::atomic<size_t> unfinished_blocks = 0;

  std::mutex mutex;  // It guards the rest during the first pass.
  std::shared_ptr<const TextPart> part;
  std::vector<Run> runs;
};

namespace {

using Notes = PartitionScans::Notes;

// Divides one worker's rows in the first pass.
class RowDivider {
 public:
  explicit RowDivider(const HashPartition& partition)
      : partitioner_(partition), chosen_(partition.count), lists_(partition.count) {}

  // Returns the rows of the first partition, and lists the others. `extents` tell where the rows lie.
  Batch Divide(const Batch& batch, std::span<const RowExtent> extents) {
    partitioner_.Hash(batch);
    for (Chosen& chosen : chosen_) chosen.Reset(batch.rows);
    Chosen* const chosen = chosen_.data();
    const size_t count = chosen_.size();
    for (uint32_t row = 0; row < batch.rows; ++row) *chosen[partitioner_.PartitionOfRow(row)].end++ = row;
    only_views_ = only_views_ && OnlyViews(batch, text_);
    for (size_t partition = 1; partition < count; ++partition) {
      if (only_views_) {
        lists_[partition].AddViews(batch, chosen[partition].rows());
      } else {
        lists_[partition].AddRows(extents, origin_, chosen[partition].rows());
      }
    }
    return cells_.Gather(batch, chosen[0].rows());
  }

  // The rows to come lie in `text`, and their extents count from `origin`.
  void Start(std::string_view text, const char* origin) {
    text_ = text;
    origin_ = origin;
    only_views_ = true;
    for (RowListWriter& list : lists_) list.Start(text);
  }

  std::string_view Positions() {
    positions_.resize((lists_.size() - 1) * sizeof(uint32_t));
    for (size_t partition = 1; partition < lists_.size(); ++partition) {
      lists_[partition].AppendTo(positions_);
      Store(&positions_[(partition - 1) * sizeof(uint32_t)], static_cast<uint32_t>(positions_.size()));
    }
    return positions_;
  }

 private:
  struct Chosen {
    void Reset(size_t most) {
      room.resize(std::max(room.size(), most));
      end = room.data();
    }
    std::span<const uint32_t> rows() const { return {room.data(), end}; }

    std::vector<uint32_t> room;
    uint32_t* end = nullptr;
  };

  Partitioner partitioner_;
  std::vector<Chosen> chosen_;
  std::vector<RowListWriter> lists_;
  std::string_view text_;
  const char* origin_ = nullptr;
  bool only_views_ = true;
  BatchBuffer cells_;
  std::string positions_;
};

std::string_view ListOf(std::string_view positions, size_t partition, size_t count) {
  const auto end_of = [&](size_t which) -> size_t {
    return which == 0 ? (count - 1) * sizeof(uint32_t)
                      : Load<uint32_t>(&positions[(which - 1) * sizeof(uint32_t)]);
  };
  return positions.substr(end_of(partition - 1), end_of(partition) - end_of(partition - 1));
}

class FirstDecoder final : public BlockDecoder {
 public:
  FirstDecoder(const TextPassSpec& pass, BlockReader& blocks, Notes& notes, ScanObserver& observer)
      : BlockDecoder(pass, blocks, observer), notes_(notes), divider_(*pass.scan.partition) {}

  bool Claim() override {
    const bool claimed = BlockDecoder::Claim();
    notes_.unfinished_blocks += claimed ? 1 : 0;
    notes_.all_claimed = !claimed;
    return claimed;
  }

  bool Decode(BatchCallback emit) override {
    if (!BlockDecoder::Decode(emit)) return false;
    --notes_.unfinished_blocks;
    return true;
  }

 private:
  bool DecodeRows(const TextRows& rows, BatchCallback emit) override {
    if (rows.begin >= rows.end) return true;
    const std::string_view text = rows.text.substr(rows.begin, rows.end - rows.begin - 1);
    divider_.Start(text, rows.text.data());
    const bool wants_more = Parse(rows, [&](const Batch& batch) {
      const Batch first = divider_.Divide(batch, parser_->extents());
      return first.rows == 0 || emit(first);
    });
    const Notes::Run run{rows.offset + rows.begin, text.size(), Checksum(text),
                         notes_.positions->Append(divider_.Positions())};
    const std::scoped_lock lock(notes_.mutex);
    notes_.part = part_;
    notes_.runs.push_back(run);
    return wants_more;
  }

  Notes& notes_;
  RowDivider divider_;
};

class FirstPass final : public TextPass {
 public:
  FirstPass(TextPassSpec pass, std::shared_ptr<Notes> notes)
      : TextPass(std::move(pass)), notes_(std::move(notes)) {}

  std::unique_ptr<TextDecoder> NewTextDecoder(ScanObserver& observer) override {
    return std::make_unique<FirstDecoder>(pass_, blocks_, *notes_, observer);
  }

 private:
  std::shared_ptr<Notes> notes_;
  BlockReader blocks_{pass_.input, pass_.input.files->ShareOf(pass_.scan.split), pass_.block_bytes,
                      pass_.max_row_bytes};
};

// A morsel is one run of rows.
class LaterDecoder final : public TextDecoder {
 public:
  LaterDecoder(const TextPassSpec& pass, const Notes& notes, size_t& next_run, ScanObserver& observer)
      : TextDecoder(pass, observer),
        notes_(notes),
        next_run_(next_run),
        cells_(pass.scan.columns.size(), pass.batch_rows) {}

  bool Claim() override {
    if (next_run_ == notes_.runs.size()) return false;
    run_ = &notes_.runs[next_run_++];
    return true;
  }

  size_t file() const override { return notes_.part->index; }

  bool Decode(BatchCallback emit) override {
    observer_.Advance(run_->bytes);
    const HashPartition& partition = *pass_.scan.partition;
    const std::string_view list =
        ListOf(notes_.positions->Read(run_->positions, positions_), partition.index, partition.count);
    if (list.empty()) return true;
    const bool is_large_row = run_->bytes > std::max(pass_.block_bytes, kLargeRowBytes);
    if (is_large_row) observer_.AwaitRoom(run_->bytes);
    list_.Start(list, ReadAgain());
    const bool wants_more = EmitViews(emit) && ParseRows(emit);
    if (is_large_row) {
      text_ = Buffer();
      index_ = {};
    }
    return wants_more;
  }

 private:
  bool EmitViews(BatchCallback emit) {
    for (Batch batch = list_.NextViews(cells_); batch.rows > 0; batch = list_.NextViews(cells_)) {
      if (!emit(batch)) return false;
    }
    return true;
  }

  bool ParseRows(BatchCallback emit) {
    const std::string_view text = list_.CompactRows();
    if (text.empty()) return true;
    UsePart(notes_.part);
    index_.Build(text, ScanState(), part_->rules);
    return Parse({.text = text, .index = &index_, .end = text.size(), .known_utf8 = true}, emit);
  }

  // The positions are only right for the very same bytes, and a file system notices a change by samples.
  char* ReadAgain() {
    char* const text = text_.Ensure(run_->bytes + 1);
    const RandomAccessFile& source = *notes_.part->body->Rest().value().file;
    const size_t got = source.ReadAt(run_->offset, {text, run_->bytes});
    if (source.touched() && Checksum({text, got}) != run_->checksum)
      FailFileChanged(pass_.input.files->path(file()), "was rewritten");
    return text;
  }

  const Notes& notes_;
  size_t& next_run_;
  const Notes::Run* run_ = nullptr;
  Buffer positions_;
  RowListReader list_;
  BatchBuffer cells_;
  Buffer text_;
  TextIndex index_;
};

class LaterPass final : public TextPass {
 public:
  LaterPass(TextPassSpec pass, std::shared_ptr<Notes> notes)
      : TextPass(std::move(pass)), notes_(std::move(notes)) {
    std::ranges::sort(notes_->runs, {}, &Notes::Run::offset);
  }

  std::unique_ptr<TextDecoder> NewTextDecoder(ScanObserver& observer) override {
    return std::make_unique<LaterDecoder>(pass_, *notes_, next_run_, observer);
  }

 private:
  std::shared_ptr<Notes> notes_;
  size_t next_run_ = 0;
};

}  // namespace

std::unique_ptr<FormatScan> PartitionScans::Scan(TextPassSpec pass, SpillArea& spill) {
  const HashPartition partition = pass.scan.partition.value();
  if (partition.count == 1) return nullptr;
  ScanSpec first = pass.scan;
  first.partition->index = 0;
  if (partition.index == 0) {
    const std::shared_ptr<Notes>& notes = notes_.emplace_back(std::make_shared<Notes>());
    notes->spec = std::move(first);
    notes->positions = spill.NewFile();
    return std::make_unique<FirstPass>(std::move(pass), notes);
  }
  const auto found = std::ranges::find_if(
      notes_, [&](const std::shared_ptr<Notes>& notes) { return notes->spec == first && notes->complete(); });
  if (found == notes_.end()) return nullptr;
  auto scan = std::make_unique<LaterPass>(std::move(pass), *found);
  if (partition.index + 1 == partition.count) notes_.erase(found);
  return scan;
}

}  // namespace tenon
