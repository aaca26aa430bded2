#include "exec/scan/file_table.h"

#include <algorithm>
#include <set>
#include <utility>

#include "exec/runtime/make_source.h"
#include "exec/scan/file_tags.h"
#include "exec/scan/hive_columns.h"
#include "exec/scan/partition_filter.h"
#include "storage/base/error.h"
#include "storage/formats/format.h"
#include "storage/formats/zip_input.h"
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
  // `request` comes with what the job contributes, and with the files that hold the rows.
  FormatTable(FileTableSpec spec, std::shared_ptr<FileList> listed, ReadRequest request,
              RejectCallback reject)
      : spec_(std::move(spec)),
        listed_(std::move(listed)),
        files_(request.files),
        hive_(request),
        reject_(std::move(reject)) {
    const Format& format = spec_.format.empty() ? DetectFormat(*files_) : FormatNamed(spec_.format);
    if (format.open == nullptr)
      throw Error("tenon can write the format {}, but not read it", format.name).At(spec_.name);
    reader_ = format.open(std::move(request));
    schema_ = reader_->schema();
    hive_.FollowColumns(schema_);
    schema_.insert(schema_.end(), hive_.schema().begin(), hive_.schema().end());
    if (spec_.expected_schema && *spec_.expected_schema != schema_) {
      throw Error("its columns have changed since they were first read")
          .At(spec_.name)
          .Note("they were: {}", ListColumns(*spec_.expected_schema))
          .Note("they are now: {}", ListColumns(schema_));
    }
    schema_ = WithTag(spec_, std::move(schema_));
  }

  std::string name() const override { return spec_.name; }
  const Schema& schema() const override { return schema_; }
  const FileList& files() const override { return *listed_; }
  std::optional<char> delimiter() const override { return reader_->delimiter(); }
  std::optional<Estimate> estimate() const override { return reader_->estimate(); }
  bool repeatable() const override { return files_->total_bytes().has_value(); }
  bool divisible() const override { return true; }
  bool sliceable() const override { return is_plain() && reader_->sliceable(); }
  bool heeds_bounds() const override { return !hive_.schema().empty() || reader_->heeds_bounds(); }
  bool gives_json_marks() const override { return reader_->gives_json_marks(); }

  std::vector<Value> FolderValues(uint32_t column, Arena& arena) const override {
    std::vector<Value> values;
    if (hive_.schema().empty() || column < hive_.first_column()) return values;
    for (size_t file = 0; file < files_->size(); ++file)
      values.push_back(hive_.ValuesOf(file, arena)[column - hive_.first_column()]);
    return values;
  }

  size_t BufferBytes(const Settings& settings) const override {
    if (!planned_decompressor_bytes_) {
      files_->MeasureDecompressors();
      planned_decompressor_bytes_ = files_->decompressor_bytes();
    }
    return files_->listing().MemoryBytes() +
           Streams(settings) * (*planned_decompressor_bytes_ + reader_->BufferBytes(settings.threads));
  }

  bool CanPassThrough(uint32_t column, Dialect dialect) const override {
    return spec_.tag == FileTag::kNone && column < hive_.first_column() &&
           reader_->CanPassThrough(column, dialect);
  }

  SourcePtr Scan(Context& context, const ScanSpec& spec) const override {
    context.progress().input_total += files_->total_bytes().value_or(0) / spec.split.count;
    if (!repeatable()) context.progress().open_ended = true;
    return MakeSource([this, &context, spec](Consumer out) {
      const ScanResources resources = ResourcesFor(context, spec);
      const Reporting reporting{spec_.name, spec_.rejects_path.has_value(),
                                scanned_.insert(spec.split).second, &reject_};
      if (spec.partition && is_plain()) {
        if (const auto scan = reader_->ScanPartition(spec, resources))
          return Run(context, spec, *scan, reporting, out);
      }
      SourcePtr rows = MakeSource([&](Consumer filter) {
        ScanSpec own = ForReader(spec);
        // The first scan must meet every bad row, if those are set aside.
        for (const Split split : spec_.rejects_path ? std::vector{spec.split} : hive_.SplitsToRead(spec)) {
          own.split = split;
          if (Run(context, spec, *reader_->Scan(own, resources), reporting, filter) == Demand::kEnough)
            return Demand::kEnough;
        }
        return Demand::kMore;
      });
      return FilterPartition(context, std::move(rows), spec.partition)->Produce(out);
    });
  }

  // The sample runs as one morsel, so that it is the same each time.
  SourcePtr Sample(Context& context, const ScanSpec& spec) const override {
    auto own = std::make_unique<ScanSpec>(ForReader(spec));
    std::unique_ptr<FormatScan> scan = reader_->Sample(*own, ResourcesFor(context, spec));
    if (!scan) return nullptr;
    return MakeSource([this, &context, spec, own = std::move(own), scan = std::move(scan)](Consumer out) {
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
      if (!table.hive_.schema().empty()) filler.emplace(table.hive_, spec);
    }

    Demand Decode(Worker& worker, Consumer out) {
      observer.worker = &worker;
      const bool wants_more = decoder->Decode([&](const Batch& batch) {
        worker.CheckCancelled();
        if (filler) return out(worker, filler->Fill(batch, decoder->file())) == Demand::kMore;
        return out(worker, tagger ? tagger->Tag(batch, decoder->file()) : batch) == Demand::kMore;
      });
      return wants_more ? Demand::kMore : Demand::kEnough;
    }

    WorkerObserver observer;
    std::unique_ptr<MorselDecoder> decoder;
    std::optional<Tagger> tagger;
    std::optional<HiveFiller> filler;
  };

  // Whether the table has just the columns of its files.
  bool is_plain() const { return spec_.tag == FileTag::kNone && hive_.schema().empty(); }

  ScanSpec ForReader(const ScanSpec& spec) const { return hive_.WithoutThese(WithoutTag(spec_, spec)); }

  Demand Run(Context& context, const ScanSpec& spec, FormatScan& scan, const Reporting& reporting,
             Consumer out) const {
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
  std::shared_ptr<FileList> listed_;
  std::shared_ptr<FileList> files_;  // with the members of zip archives in their place
  HiveColumns hive_;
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

std::shared_ptr<const FileTable> Open(const FileTableSpec& spec, const Settings& settings, SpillArea& spill,
                                      WarningCallback warn, RejectCallback reject) {
  auto listed = std::make_shared<FileList>(spec.listing ? *spec.listing : ListFiles(spec, warn),
                                           settings.max_row_bytes, spill);
  // Pig's loaders read a zip archive as the bytes that it is.
  std::shared_ptr<FileList> files =
      spec.options.pig_columns ? listed : WithZipsOpened(listed, settings.max_row_bytes, warn);
  return std::make_shared<FormatTable>(spec, std::move(listed),
                                       ReadRequest{.name = spec.name,
                                                   .files = std::move(files),
                                                   .options = spec.options,
                                                   .max_row_bytes = settings.max_row_bytes,
                                                   .warn = std::move(warn),
                                                   .zone = TimeZone::NamedOrLocal(settings.time_zone),
                                                   .memory_bytes = settings.memory_bytes},
                                       std::move(reject));
}

}  // namespace

Schema SchemaOfFiles(const FileTableSpec& spec, const Settings& settings) {
  if (spec.options.pig_columns) return WithTag(spec, *spec.options.pig_columns);
  SpillArea spill(settings.temp_folder);
  return Open(spec, settings, spill, [](auto... /*warning*/) {}, nullptr)->schema();
}

std::shared_ptr<const FileTable> OpenFileTable(Context& context, const FileTableSpec& spec,
                                               RejectCallback reject) {
  return Open(spec, context.settings(), context.spill(),
              std::bind_front(&Warnings::Add, &context.warnings(), spec.name), std::move(reject));
}

}  // namespace tenon
