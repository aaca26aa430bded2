// Most outputs have few partitions. If the format is text, the files of the first few stay open, and all
// workers print rows straight into them.
//
// All other rows are sorted by partition. Each worker then writes the partitions of a range of keys, and
// closes one file before it opens the next. So neither memory nor descriptors grow with the number of
// partitions, and each partition is one file.

#include "exec/sink/partitioned_sink.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

#include "exec/sink/decimal_sizing.h"
#include "exec/sink/file_writers.h"
#include "exec/sink/open_partitions.h"
#include "exec/sink/open_writer.h"
#include "exec/sink/partition_names.h"
#include "exec/sort/external_sort.h"
#include "storage/data/packed.h"
#include "storage/fs/output_file.h"
#include "storage/fs/output_folder.h"
#include "storage/fs/paths.h"

namespace tenon {
namespace {

// With more, a batch would have too few rows for each. Spills and inputs need descriptors too.
size_t MostOpenFiles() { return std::min<size_t>(128, static_cast<size_t>(::sysconf(_SC_OPEN_MAX)) / 8); }

// Makes of one worker's batches the rows that the files hold, with each row's key as one more column.
class KeyedRows {
 public:
  // `key_columns` are the partitioning's columns as the batches have them.
  KeyedRows(const FileSinkSpec& spec, const PartitionNames& names, const std::vector<uint32_t>& key_columns,
            const std::vector<uint32_t>& kept_columns)
      : spec_(spec), names_(names), key_columns_(key_columns), kept_columns_(kept_columns) {}

  // The result lasts until the next call.
  Batch Of(const Batch& batch) {
    const bool whole_tuples = spec_.options.whole_tuples;
    arena_.Reset();
    keys_.resize(batch.rows);
    for (size_t row = 0; row < batch.rows; ++row) {
      key_.clear();
      for (const uint32_t column : key_columns_) {
        names_.AppendToKey(key_,
                           whole_tuples ? PackedValues(batch.columns[0][row].bytes()).At(column)
                                        : batch.columns[column][row],
                           scratch_);
      }
      keys_[row] = Value::Bytes(arena_.Copy(key_));
    }
    Select(batch, kept_columns_, columns_);
    if (whole_tuples && !spec_.folder->partitioning->keep_columns)
      columns_[0] = WithoutKeyFields(batch.column(0));
    columns_.push_back(keys_.data());
    return {batch.rows, columns_};
  }

 private:
  const Value* WithoutKeyFields(std::span<const Value> tuples) {
    tuples_.clear();
    std::vector<Value> fields;
    for (const Value tuple : tuples) {
      fields.clear();
      for (uint32_t position = 0; const Value field : PackedValues(tuple.bytes())) {
        if (std::ranges::count(key_columns_, position++) == 0) fields.push_back(field);
      }
      tuples_.push_back(MakeNested(Type::kTuple, fields, arena_));
    }
    return tuples_.data();
  }

  const FileSinkSpec& spec_;
  const PartitionNames& names_;
  const std::vector<uint32_t>& key_columns_;
  const std::vector<uint32_t>& kept_columns_;
  Arena arena_;
  std::string key_;
  TextBuffer scratch_;
  std::vector<Value> keys_;
  std::vector<Value> tuples_;
  std::vector<const Value*> columns_;
};

class PartitionedSink final : public Sink {
 public:
  explicit PartitionedSink(FileSinkSpec spec)
      : spec_(std::move(spec)),
        partitioning_(*spec_.folder->partitioning),
        names_(spec_),
        writers_(SpecOfParts()) {}

  std::string name() const override { return OutputName(path()); }
  std::optional<Dialect> pass_through_dialect() const override { return writers_.pass_through_dialect(); }
  std::vector<uint32_t> columns_read() const override { return partitioning_.columns; }
  bool holds_rows() const override { return true; }

  size_t BufferBytes(const Settings& settings) const override {
    return writers_.BufferBytes(settings, SortedWriters(settings));
  }

  void Prepare() override {
    if (folder_) return;
    if (spec_.folder->overwrite) RefuseOtherFolder(path());
    folder_ = std::make_unique<OutputFolder>(spec_.path, spec_.folder->overwrite);
  }

  void Open(Context& context, const SinkInput& input) override {
    Prepare();
    context_ = &context;
    ordered_ = input.ordered;
    key_columns_ = partitioning_.columns;
    for (uint32_t column = 0, seen = 0; column < input.schema.size(); ++column) {
      const Field& field = input.schema[column];
      const auto level = std::ranges::find(partitioning_.columns, seen);
      const bool is_key = level != partitioning_.columns.end() && !spec_.options.whole_tuples;
      seen += std::max<uint32_t>(field.pass_through, 1);
      if (is_key) key_columns_[static_cast<size_t>(level - partitioning_.columns.begin())] = column;
      if (is_key && !partitioning_.keep_columns) continue;
      kept_columns_.push_back(column);
      schema_.push_back(field);
    }
    const size_t file_bytes = writers_.SharedTextFileBytes(context.settings());
    if (file_bytes > 0) open_parts_.resize(std::min(input.memory_bytes / 2 / file_bytes, MostOpenFiles()));
    numbers_.emplace(open_parts_.size());
    locals_.emplace(context.executor(), *this);
    const auto key_column = static_cast<uint32_t>(kept_columns_.size());
    sorter_ = ExternalSorter::Make(context, {{key_column}}, FirstColumns(key_column + 1),
                                   input.memory_bytes - open_parts_.size() * file_bytes);
  }

  void Consume(Worker& worker, const Batch& batch) override {
    Local& local = (*locals_)[worker];
    const Batch keyed = local.keyed.Of(batch);
    if (writers_.sizes_decimals()) local.digits.MeasureRows(keyed);
    if (open_parts_.empty()) return sorter_->Add(worker, keyed);
    const auto& divided =
        local.router.Divide(keyed.column(schema_.size()), [&](uint32_t number, std::string_view key) {
          open_parts_[number] = std::make_unique<Part>(*this, key, ordered_);
        });
    for (size_t number = 0; number < divided.size(); ++number) {
      if (divided[number].empty()) continue;
      const Batch rows =
          divided[number].size() == keyed.rows ? keyed : local.gathered.Gather(keyed, divided[number]);
      number < open_parts_.size() ? open_parts_[number]->Write(worker, rows) : sorter_->Add(worker, rows);
    }
  }

  void Finish() override {
    if (writers_.sizes_decimals()) DeclareDecimals();
    locals_.reset();
    std::erase(open_parts_, nullptr);
    context_->executor().ForEach(open_parts_.size(), [&](Worker& /*worker*/, size_t number) {
      std::exchange(open_parts_[number], nullptr)->Commit();
      return Demand::kMore;
    });
    const SortedInputPtr sorted = std::move(sorter_);
    sorted->Prepare();
    const std::vector<KeyRange> ranges = SplitKeys({&sorted, 1}, context_->settings());
    const auto write_range = [&](Worker& worker, size_t range) {
      WritePartitions(worker, *sorted->Open(ranges[range]));
      return Demand::kMore;
    };
    context_->executor().ForEach(ranges.size(), write_range, SortedWriters(context_->settings()));
    OutputFile(*folder_, std::string(kSuccessMarker)).Commit();
  }

  // Files may have come into an earlier output while the job ran.
  void Commit() override {
    if (!folder_) return;
    if (spec_.folder->overwrite) RefuseOtherFolder(path());
    std::exchange(folder_, nullptr)->Commit();
  }

  uint64_t rows_written() const override { return rows_written_; }

 private:
  struct Local {
    explicit Local(PartitionedSink& sink)
        : keyed(sink.spec_, sink.names_, sink.key_columns_, sink.kept_columns_),
          digits({.children = sink.schema_}),
          router(*sink.numbers_) {}

    KeyedRows keyed;
    DigitCounts digits;
    OpenPartitions::Router router;
    BatchBuffer gathered;
  };

  // The file of one partition.
  class Part {
   public:
    Part(PartitionedSink& sink, std::string_view key, bool ordered) : sink_(sink), key_(key) {
      {
        const std::scoped_lock lock(sink.folder_mutex_);
        file_.emplace(*sink.folder_, sink.names_.PathOf(key));
      }
      writer_.emplace(*sink.context_, sink.writers_.Make(*sink.context_, sink.schema_), *file_, ordered,
                      /*one_of_many=*/true);
    }

    std::string_view key() const { return key_; }

    void Write(Worker& worker, const Batch& keyed) {
      writer_->Write(worker, {keyed.rows, keyed.columns.first(sink_.schema_.size())});
    }

    void Commit() {
      sink_.rows_written_ += writer_->Finish(sink_.name());
      file_->Finish();
      const std::scoped_lock lock(sink_.folder_mutex_);
      file_->Commit();
    }

   private:
    PartitionedSink& sink_;
    std::string key_;
    std::optional<OutputFile> file_;
    std::optional<OpenWriter> writer_;
  };

  std::string path() const { return WithoutEndSlashes(spec_.path); }

  FileSinkSpec SpecOfParts() const {
    FileSinkSpec parts = spec_;
    if (partitioning_.keep_columns) return parts;
    parts.options.names.clear();
    for (uint32_t column = 0; const std::string& column_name : spec_.options.names) {
      if (std::ranges::count(partitioning_.columns, column++) == 0)
        parts.options.names.push_back(column_name);
    }
    return parts;
  }

  // All files get the same types, since a reader takes those of the first for the whole folder.
  void DeclareDecimals() {
    Field row{.children = std::move(schema_)};
    DigitCounts all(row);
    for (size_t i = 0; i < locals_->size(); ++i) all.Absorb((*locals_)[i].digits);
    all.Declare(row);
    schema_ = std::move(row.children);
  }

  // How many workers write sorted partitions at once. Their files' buffers may take an eighth of the memory.
  size_t SortedWriters(const Settings& settings) const {
    size_t files = settings.threads;
    while (files > 1 && writers_.BufferBytes(settings, files) >
                            writers_.BufferBytes(settings, 1) + settings.memory_bytes / 8)
      --files;
    return files;
  }

  void WritePartitions(Worker& worker, SortedCursor& cursor) {
    std::optional<Part> part;
    std::vector<const Value*> columns;
    for (Batch batch; (batch = cursor.Next().batch).rows > 0;) {
      worker.CheckCancelled();
      const std::span<const Value> keys = batch.column(schema_.size());
      for (size_t first = 0; first < batch.rows;) {
        const std::string_view key = keys[first].bytes();
        if (part && part->key() != key) part->Commit();
        if (!part || part->key() != key) part.emplace(*this, key, /*ordered=*/false);
        const auto end = std::ranges::partition_point(keys.subspan(first),
                                                      [&](Value each) { return each.bytes() == key; });
        const size_t count = static_cast<size_t>(end - keys.begin()) - first;
        part->Write(worker, Slice(batch, first, count, columns));
        first += count;
      }
    }
    if (part) part->Commit();
  }

  FileSinkSpec spec_;
  const Partitioning& partitioning_;
  PartitionNames names_;
  FileWriters writers_;
  std::unique_ptr<WritableFolder> folder_;
  std::mutex folder_mutex_;
  Context* context_ = nullptr;
  bool ordered_ = false;
  std::vector<uint32_t> key_columns_;
  std::vector<uint32_t> kept_columns_;
  Schema schema_;                                  // of the kept columns
  std::vector<std::unique_ptr<Part>> open_parts_;  // by their numbers
  std::optional<OpenPartitions> numbers_;
  std::optional<PerWorker<Local>> locals_;
  std::unique_ptr<ExternalSorter> sorter_;
  std::atomic<uint64_t> rows_written_ = 0;
};

}  // namespace

SinkPtr MakePartitionedSink(FileSinkSpec spec) { return std::make_shared<PartitionedSink>(std::move(spec)); }

}  // namespace tenon
