#include "modules/columnar/columnar_reader.h"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>

#include "modules/columnar/group_rows.h"
#include "modules/columnar/table_schema.h"
#include "storage/formats/columnar/columnar.h"

namespace tenon::columnar {
namespace {

// Lets as many groups be decoded at once as have room, and always one. They enter in the order of their
// tickets, which is that of their morsels, so the earliest morsel never waits for a later one.
class MemoryGate {
 public:
  explicit MemoryGate(size_t limit_bytes) : limit_bytes_(limit_bytes) {}

  uint64_t TakeTicket() { return tickets_++; }

  class Pass {
   public:
    Pass(MemoryGate& gate, uint64_t ticket, size_t bytes) : gate_(gate), bytes_(bytes) {
      std::unique_lock lock(gate.mutex_);
      gate.changed_.wait(lock, [&] {
        return gate.entered_ == ticket &&
               (gate.used_bytes_ == 0 || gate.used_bytes_ + bytes <= gate.limit_bytes_);
      });
      ++gate.entered_;
      gate.used_bytes_ += bytes;
      gate.changed_.notify_all();
    }
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass() {
      const std::scoped_lock lock(gate_.mutex_);
      gate_.used_bytes_ -= bytes_;
      gate_.changed_.notify_all();
    }

   private:
    MemoryGate& gate_;
    size_t bytes_;
  };

 private:
  size_t limit_bytes_;
  uint64_t tickets_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t entered_ = 0;
  size_t used_bytes_ = 0;
};

class ColumnarReader final : public FormatReader {
 public:
  ColumnarReader(const ColumnarFormat& format, ReadRequest request)
      : format_(format), request_(std::move(request)) {
    const FileList& files = *request_.files;
    TableSchema schema(request_.options);
    for (size_t index = 0; index < files.size(); ++index) {
      if (IsEmptyAmongOthers(index)) continue;
      // A stream on a pipe can be opened only once, and so stays open with its memory until it is scanned.
      std::unique_ptr<ColumnarFile> file = Open(index, pipes_pool_);
      schema.Add(files.path(index), file->schema());
      Count(Reading(format_.name, files.path(index), [&] { return file->Facts(); }));
      samples_cheaply_ &= file->seekable() != nullptr && !file->seekable()->remote();
      if (file->seekable() == nullptr && !files.bytes(index)) pipes_[index] = std::move(file);
    }
    schema_ = std::move(schema).Finish(request_.name);
  }

  const Schema& schema() const override { return schema_; }
  std::optional<Estimate> estimate() const override { return facts_.estimate; }
  bool heeds_bounds() const override { return format_.has_statistics; }

  size_t BufferBytes(size_t workers) const override {
    return kColumnarLibraryBytes + facts_.footer_bytes + GroupBytes(workers);
  }

  bool CanPassThrough(uint32_t column, Dialect dialect) const override {
    return RunPrinter::Takes(schema_[column].type, dialect);
  }

  std::unique_ptr<FormatScan> Scan(const ScanSpec& spec, const ScanResources& resources) const override {
    return std::make_unique<GroupScan>(*this, spec, resources, false);
  }

  std::unique_ptr<FormatScan> Sample(const ScanSpec& spec, const ScanResources& resources) const override {
    return samples_cheaply_ ? std::make_unique<GroupScan>(*this, spec, resources, true) : nullptr;
  }

 private:
  // A sample has the first rows of groups from all over the files.
  static constexpr size_t kSampledGroups = 16;
  static constexpr size_t kSampledRows = 4096;

  class GroupScan final : public FormatScan {
   public:
    GroupScan(const ColumnarReader& reader, const ScanSpec& spec, const ScanResources& resources, bool sample)
        : reader_(reader),
          plan_{reader.format_, reader.request_, reader.schema_, spec, resources},
          sample_(sample),
          share_(reader.request_.files->ShareOf(spec.split)),
          next_file_(share_.first_file),
          gate_(reader.GroupBytes(resources.workers)) {}

    std::unique_ptr<MorselDecoder> NewDecoder(ScanObserver& observer) override {
      return std::make_unique<Decoder>(*this, observer);
    }

   private:
    class Decoder final : public MorselDecoder {
     public:
      Decoder(GroupScan& scan, ScanObserver& observer)
          : scan_(scan), observer_(observer), rows_(scan.plan_, observer) {}

      bool Claim() override {
        group_ = scan_.NextGroup(observer_.takes_rejects());
        file_ = scan_.file_;
        if (group_) ticket_ = scan_.gate_.TakeTicket();
        return group_ != nullptr;
      }

      size_t file() const override { return file_->index; }

      bool Decode(BatchCallback emit) override {
        const MemoryGate::Pass pass(scan_.gate_, ticket_, group_->memory_bytes);
        const std::unique_ptr<RowGroup> group = std::move(group_);
        if (!scan_.sample_) observer_.Advance(group->source_bytes);
        return rows_.Emit(*file_, *group, scan_.sample_ ? scan_.SampledRows() : UINT64_MAX, emit);
      }

     private:
      GroupScan& scan_;
      ScanObserver& observer_;
      GroupRows rows_;
      std::shared_ptr<const FilePlan> file_;
      std::unique_ptr<RowGroup> group_;
      uint64_t ticket_ = 0;
    };

    size_t SampledFiles() const { return std::min(share_.end_file - share_.first_file, kSampledGroups); }
    size_t SampledGroups() const {
      return std::clamp<size_t>(file_->file->groups(), 1, kSampledGroups / SampledFiles());
    }
    size_t SampledRows() const { return kSampledRows / SampledFiles() / SampledGroups(); }

    std::unique_ptr<RowGroup> NextGroup(bool takes_rejects) {
      while (file_ || next_file_ < share_.end_file) {
        if (!file_) {
          OpenNextFile(takes_rejects && !sample_);
          continue;
        }
        std::unique_ptr<RowGroup> group = Reading(plan_.format.name, file_->path, [&] {
          return file_->file->NextGroup(file_->selection, next_group_);
        });
        if (group && sample_) next_group_ += file_->file->groups() / SampledGroups() - 1;
        if (group) return group;
        file_ = nullptr;
      }
      return nullptr;
    }

    void OpenNextFile(bool takes_rejects) {
      const size_t index = next_file_;
      next_file_ += sample_ ? (share_.end_file - share_.first_file) / SampledFiles() : 1;
      if (reader_.IsEmptyAmongOthers(index)) return;
      auto pipe = reader_.pipes_.extract(index);
      std::unique_ptr<ColumnarFile> file = pipe ? std::move(pipe.mapped()) : reader_.Open(index, pool_);

      // The offsets in a file that had to be unpacked are not those that the splits divide.
      const bool divisible =
          file->seekable() != nullptr && file->seekable()->size() == plan_.request.files->bytes(index);
      if (!divisible && share_.Begin(index) > 0) return;
      file_ = std::make_shared<FilePlan>(plan_, index, std::move(file), takes_rejects);
      Selection& selection = file_->selection;
      if (divisible)
        std::tie(selection.begin, selection.end) = std::pair(share_.Begin(index), share_.End(index));
      selection.buffer_bytes = reader_.GroupBytes(plan_.resources.workers) / plan_.resources.workers;
      selection.block_bytes = plan_.resources.block_bytes;
      selection.sample = sample_;
      next_group_ = 0;
    }

    const ColumnarReader& reader_;
    ScanPlan plan_;
    bool sample_;
    FileShare share_;
    size_t next_file_;
    MemoryGate gate_;
    Pool pool_;
    std::shared_ptr<FilePlan> file_;
    size_t next_group_ = 0;
  };

  bool IsEmptyAmongOthers(size_t index) const {
    return request_.files->bytes(index) == 0 && request_.files->total_bytes() != 0;
  }

  std::unique_ptr<ColumnarFile> Open(size_t index, Pool& pool) const {
    return Reading(format_.name, request_.files->path(index),
                   [&] { return format_.open(request_, index, pool); });
  }

  void Count(const FileFacts& file) {
    if (!file.estimate) facts_.estimate.reset();
    if (facts_.estimate && file.estimate)
      facts_.estimate = {facts_.estimate->rows + file.estimate->rows,
                         facts_.estimate->bytes + file.estimate->bytes};
    facts_.footer_bytes = std::max(facts_.footer_bytes, file.footer_bytes);
    facts_.group_bytes = std::max(facts_.group_bytes, file.group_bytes);
    facts_.least_group_bytes = std::max(facts_.least_group_bytes, file.least_group_bytes);
  }

  // The memory for the groups that are being decoded. The columns that a scan will want are not known yet, so
  // it never asks for so much that the job would be refused.
  size_t GroupBytes(size_t workers) const {
    constexpr size_t kLeftToOthersBytes = 20 * kMiB;
    const size_t eighth = request_.memory_bytes / 8;
    return std::max(
        std::min(workers * facts_.group_bytes, eighth),
        std::min(facts_.least_group_bytes, 3 * eighth - std::min(3 * eighth, kLeftToOthersBytes)));
  }

  const ColumnarFormat& format_;
  ReadRequest request_;
  Schema schema_;
  FileFacts facts_{.estimate = Estimate()};
  bool samples_cheaply_ = true;
  Pool pipes_pool_;
  mutable std::map<size_t, std::unique_ptr<ColumnarFile>> pipes_;
};

}  // namespace

size_t UsualTextBytes(const Field& field) {
  constexpr size_t kUsualElements = 3;
  if (IsNested(field.type))
    return (field.type == Type::kTuple ? 1 : kUsualElements) * UsualTextBytes(field.children);
  if (field.type == Type::kDate) return sizeof("2024-01-31");
  return IsString(field.type) ? 16 : IsTime(field.type) ? 24 : 8;
}

size_t UsualTextBytes(const Schema& row) {
  size_t bytes = 1;
  for (const Field& field : row) bytes += UsualTextBytes(field);
  return bytes;
}

std::unique_ptr<FormatReader> OpenColumnar(const ColumnarFormat& format, ReadRequest request) {
  return std::make_unique<ColumnarReader>(format, std::move(request));
}

}  // namespace tenon::columnar
