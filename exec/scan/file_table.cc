#include "exec/scan/file_table.h"

#include <algorithm>
#include <set>
#include <utility>

#include "exec/runtime/make_source.h"
#include "exec/scan/file_tags.h"
#include "exec/scan/partition_filter.h"
#include "storage/base/error.h"
#include "storage/formats/format.h"
#include "storage/text/column_names.h"

namespace tenon {
namespace {

// What becomes of the bad rows and the warnings of one pass.
struct Reporting {
  std::string_view table;
  bool takes_rejects = false;
  bool reports = false;  // Only the first scan of a split does, so that nothing is counted twice.
  const RejectCallback* reject = nullptr;
};

class WorkerObserver final : public ScanObserver {
 public:
  WorkerObserver(Context& context, const Reporting& reporting) : context_(context), reporting_(reporting) {}

  bool takes_rejects() const override { return reporting_.takes_rejects; }

  void Reject(const RejectedRow& row) override {
    if (!reporting_.reports) return;
    worker->AwaitTurn();
    if (*reporting_.reject) (*reporting_.reject)(row);
    Warn("row(s) rejected", 1, fmt::format("line {}: {}", row.line, row.reason));
  }

  void Warn(std::string_view event, uint64_t count, std::string_view example) override {
    if (reporting_.reports) context_.warnings().Add(reporting_.table, event, count, example);
  }

  void Advance(uint64_t source_bytes) override { context_.progress().input_done += source_bytes; }

  void AwaitRoom(size_t row_bytes) override {
    context_.NoteLargeRow(row_bytes);
    worker->AwaitTurn();
  }

  bool takes_turns() const override { return context_.executor().takes_turns(); }
  bool short_of_cache() const override { return context_.SpillCrowdsCache(); }

  Worker* worker = nullptr;

 private:
  Context& context_;
  const Reporting& reporting_;
};

class FormatTable final : public FileTable {
 public:
  FormatTable(FileTableSpec spec, std::shared_ptr<FileList> files, std::unique_ptr<FormatReader> reader,
              RejectCallback reject)
      : spec_(std::move(spec)),
        files_(std::move(files)),
        reader_(std::move(reader)),
        reject_(std::move(reject)),
        schema_(WithTag(spec_, reader_->schema())) {}

  std::string name() const override { return spec_.name; }
  const Schema& schema() const override { return schema_; }
  const FileList& files() const override { return *files_; }
  std::optional<char> delimiter() const override { return reader_->delimiter(); }
  std::optional<Estimate> estimate() const override { return reader_->estimate(); }
  bool repeatable() const override { return files_->total_bytes().has_value(); }
  bool divisible() const override { return true; }
  bool sliceable() const override { return spec_.tag == FileTag::kNone && reader_->sliceable(); }

  size_t BufferBytes(const Settings& settings) const override {
    if (!planned_decompressor_bytes_) {
      files_->MeasureDecompressors();
      planned_decompressor_bytes_ = files_->decompressor_bytes();
    }
    return files_->listing().MemoryBytes() +
           Streams(settings) * (*planned_decompressor_bytes_ + reader_->BufferBytes(settings.threads));
  }

  bool CanPassThrough(uint32_t column, Dialect dialect) const override {
    return spec_.tag == FileTag::kNone && reader_->CanPassThrough(column, dialect);
  }

  SourcePtr Scan(Context& context, const ScanSpec& spec) const override {
    context.progress().input_total += files_->total_bytes().value_or(0) / spec.split.count;
    if (!repeatable()) context.progress().open_ended = true;
    return MakeSource([this, &context, spec](Consumer out) {
      const ScanSpec untagged = WithoutTag(spec_, spec);
      const ScanResources resources = ResourcesFor(context, spec);
      if (spec.partition && spec_.tag == FileTag::kNone) {
        if (const auto scan = reader_->ScanPartition(spec, resources)) return Run(context, spec, *scan, out);
      }
      const std::unique_ptr<FormatScan> scan = reader_->Scan(untagged, resources);
      SourcePtr rows = MakeSource([&](Consumer filter) { return Run(context, spec, *scan, filter); });
      return FilterPartition(context, std::move(rows), spec.partition)->Produce(out);
    });
  }

  // The sample runs as one morsel, so that it is the same each time.
  SourcePtr Sample(Context& context, const ScanSpec& spec) const override {
    auto untagged = std::make_unique<ScanSpec>(WithoutTag(spec_, spec));
    std::unique_ptr<FormatScan> scan = reader_->Sample(*untagged, ResourcesFor(context, spec));
    if (!scan) return nullptr;
    return MakeSource(
        [this, &context, spec, untagged = std::move(untagged), scan = std::move(scan)](Consumer out) {
          const Reporting reporting{.takes_rejects = true};
          LocalState local(context, *this, spec, *scan, reporting);
          return context.executor().ForEach(1, [&](Worker& worker, size_t /*morsel*/) {
            Demand demand = Demand::kMore;
            while (demand == Demand::kMore && local.decoder->Claim()) demand = local.Decode(worker, out);
            return demand;
          });
        });
  }

 private:
  struct LocalState {
    LocalState(Context& context, const FormatTable& table, const ScanSpec& spec, FormatScan& scan,
               const Reporting& reporting)
        : observer(context, reporting), decoder(scan.NewDecoder(observer)) {
      if (table.spec_.tag != FileTag::kNone) tagger.emplace(table.spec_, *table.files_, spec);
    }

    Demand Decode(Worker& worker, Consumer out) {
      observer.worker = &worker;
      const bool wants_more = decoder->Decode([&](const Batch& batch) {
        worker.CheckCancelled();
        return out(worker, tagger ? tagger->Tag(batch, decoder->file()) : batch) == Demand::kMore;
      });
      return wants_more ? Demand::kMore : Demand::kEnough;
    }

    WorkerObserver observer;
    std::unique_ptr<MorselDecoder> decoder;
    std::optional<Tagger> tagger;
  };

  Demand Run(Context& context, const ScanSpec& spec, FormatScan& scan, Consumer out) const {
    const Reporting reporting{spec_.name, spec_.rejects_path.has_value(), scanned_.insert(spec.split).second,
                              &reject_};
    PerWorker<LocalState> locals(context.executor(), context, *this, spec, scan, reporting);
    // A pipe, or a later file whose name hides its compression, may need more than the planner set aside.
    Reservation unplanned(context.budget());
    const auto claim = [&](Worker& worker) {
      const bool claimed = locals[worker].decoder->Claim();
      const size_t bytes = files_->decompressor_bytes();
      unplanned.Resize(Streams(context.settings()) *
                       (bytes - std::min(bytes, planned_decompressor_bytes_.value_or(0))));
      return claimed;
    };
    return context.executor().Run(claim, [&](Worker& worker) { return locals[worker].Decode(worker, out); });
  }

  // Each worker has a decompressor of its own, if they all fit in the room of one large row.
  size_t Streams(const Settings& settings) const {
    const size_t bytes = planned_decompressor_bytes_.value_or(0);
    return files_->size() > 1 && bytes > 0 && bytes * settings.threads <= settings.max_row_bytes
               ? settings.threads
               : 1;
  }

  ScanResources ResourcesFor(Context& context, const ScanSpec& spec) const {
    const Settings& settings = context.settings();
    return {settings.threads, settings.text_block_bytes, settings.BatchRows(spec.columns.size()),
            &context.spill(), Streams(settings)};
  }

  FileTableSpec spec_;
  std::shared_ptr<FileList> files_;
  std::unique_ptr<FormatReader> reader_;
  RejectCallback reject_;
  Schema schema_;
  mutable std::optional<size_t> planned_decompressor_bytes_;
  mutable std::set<Split> scanned_;
};

Listing ListFiles(const FileTableSpec& spec, const WarningCallback& warn) {
  const bool pig = spec.options.pig_columns.has_value();
  Listing listing;
  for (const std::string& location : spec.locations) {
    if (listing.AddMatches(location, pig ? GlobRule::kHadoop : GlobRule::kShell) == 0 && !pig)
      throw Error("the folder is empty: it has no file to read").At(InputName(location));
  }
  if (!pig) warn("hidden file(s) passed over", listing.skipped.count, listing.skipped.first);
  return listing;
}

// `request` comes with what the job contributes, and is completed from `spec`.
std::shared_ptr<const FileTable> Open(const FileTableSpec& spec, ReadRequest request, SpillArea& spill,
                                      RejectCallback reject) {
  auto files = std::make_shared<FileList>(ListFiles(spec, request.warn), request.max_row_bytes, spill);
  request.name = spec.name;
  request.files = files;
  request.options = spec.options;
  const Format& format = spec.format.empty() ? DetectFormat(*files) : FormatNamed(spec.format);
  if (format.open == nullptr)
    throw Error("tenon can write the format {}, but not read it", format.name).At(spec.name);
  std::unique_ptr<FormatReader> reader = format.open(std::move(request));
  if (spec.expected_schema && *spec.expected_schema != reader->schema()) {
    throw Error("its columns have changed since they were first read")
        .At(spec.name)
        .Note("they were: {}", ListColumns(*spec.expected_schema))
        .Note("they are now: {}", ListColumns(reader->schema()));
  }
  return std::make_shared<FormatTable>(spec, std::move(files), std::move(reader), std::move(reject));
}

}  // namespace

Schema SchemaOfFiles(const FileTableSpec& spec, size_t max_row_bytes) {
  return SchemaOfFiles(spec, Settings{.temp_folder = "/var/tmp", .max_row_bytes = max_row_bytes});
}

Schema SchemaOfFiles(const FileTableSpec& spec, const Settings& settings) {
  if (spec.options.pig_columns) return WithTag(spec, *spec.options.pig_columns);
  SpillArea spill(settings.temp_folder);
  return Open(spec, {.max_row_bytes = settings.max_row_bytes, .warn = [](auto... /*warning*/) {}}, spill,
              nullptr)
      ->schema();
}

std::shared_ptr<const FileTable> OpenFileTable(Context& context, const FileTableSpec& spec,
                                               RejectCallback reject) {
  const Settings& settings = context.settings();
  return Open(spec,
              {.max_row_bytes = settings.max_row_bytes,
               .warn = std::bind_front(&Warnings::Add, &context.warnings(), spec.name),
               .zone = TimeZone::NamedOrLocal(settings.time_zone)},
              context.spill(), std::move(reject));
}

}  // namespace tenon
