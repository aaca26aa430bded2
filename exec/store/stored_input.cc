#include "exec/store/stored_input.h"

#include <algorithm>
#include <numeric>

#include "exec/sort/external_sort.h"
#include "exec/store/merged_input.h"
#include "storage/store/layout.h"

namespace tenon {
namespace {

uint64_t TextBytesOf(const StoredLoad& load, size_t rows) {
  return static_cast<uint64_t>(static_cast<double>(load.text_bytes) / static_cast<double>(load.rows) *
                               static_cast<double>(rows));
}

class ChunkScan final : public Source {
 public:
  ChunkScan(Context& context, SnapshotPtr snapshot, std::span<const StoredLoad> loads,
            std::vector<uint32_t> columns)
      : context_(context), snapshot_(std::move(snapshot)), loads_(loads), columns_(std::move(columns)) {
    for (const StoredLoad& load : loads_) context_.progress().input_total += load.text_bytes;
  }

  Demand Produce(Sink out) override {
    for (const StoredLoad& load : loads_) {
      if (ProduceLoad(load, out) == Demand::kEnough) return Demand::kEnough;
    }
    return Demand::kMore;
  }

 private:
  struct Lane {
    Lane(const Snapshot& snapshot, std::span<const uint32_t> columns) : decoder(snapshot, columns) {}

    StoredDecoder decoder;
    std::string chunk;
    std::vector<const Value*> slice;
  };

  Demand ProduceLoad(const StoredLoad& load, Sink out) {
    const size_t batch_rows = context_.settings().BatchRows(columns_.size());
    PerWorker<Lane> lanes(context_.executor(), *snapshot_, columns_);
    Database::Iterator chunks = snapshot_->Chunks(load);
    uint64_t claimed = 0;
    const auto claim = [&](Worker& worker) {
      if (claimed == load.chunks) return false;
      const bool found = claimed == 0 ? chunks.Seek(LoadPrefix(load.number)) : chunks.Next();
      if (!found) throw snapshot_->Damaged("chunks are missing");
      lanes[worker].chunk = chunks.value();
      ++claimed;
      return true;
    };
    return context_.executor().Run(claim, [&](Worker& worker) {
      Lane& lane = lanes[worker];
      const Batch rows = lane.decoder.Decode(lane.chunk);
      context_.progress().input_done += TextBytesOf(load, rows.rows);
      for (size_t first = 0; first < rows.rows; first += batch_rows) {
        worker.CheckCancelled();
        const Batch batch = Slice(rows, first, std::min(batch_rows, rows.rows - first), lane.slice);
        if (out(worker, batch) == Demand::kEnough) return Demand::kEnough;
      }
      return Demand::kMore;
    });
  }

  Context& context_;
  SnapshotPtr snapshot_;
  std::span<const StoredLoad> loads_;
  std::vector<uint32_t> columns_;
};

class LoadInput final : public SortedInput {
 public:
  LoadInput(Context& context, SnapshotPtr snapshot, const StoredLoad& load, std::vector<uint32_t> columns)
      : context_(context),
        snapshot_(std::move(snapshot)),
        load_(load),
        columns_(std::move(columns)),
        memory_(context.budget()) {
    context_.progress().input_total += load.text_bytes;
  }

  void Prepare() override { memory_.Resize(MergeBytes(context_.settings(), {&load_, 1})); }

  std::vector<Fence> Fences() const override {
    std::vector<Fence> fences;
    for (const LoadFence& fence : load_.fences) fences.push_back({fence.key, fence.text_bytes});
    return fences;
  }

  uint64_t open_cost_bytes() const override { return load_.text_bytes / load_.chunks; }

  std::unique_ptr<SortedCursor> Open(const KeyRange& range) const override {
    return std::make_unique<Cursor>(*this, range);
  }

 private:
  class Cursor final : public SortedCursor {
   public:
    Cursor(const LoadInput& input, const KeyRange& range)
        : input_(input),
          rows_(*input.snapshot_, input.load_, input.columns_, range,
                input.context_.settings().BatchRows(input.columns_.size())) {}

    KeyedBatch Next() override {
      const KeyedBatch rows = rows_.Next();
      input_.context_.progress().input_done += TextBytesOf(input_.load_, rows.batch.rows);
      return rows;
    }

    void SkipTo(std::string_view key) override { rows_.SkipTo(key); }

   private:
    const LoadInput& input_;
    LoadCursor rows_;
  };

  Context& context_;
  SnapshotPtr snapshot_;
  const StoredLoad& load_;
  std::vector<uint32_t> columns_;
  Reservation memory_;
};

}  // namespace

SourcePtr ScanLoads(Context& context, SnapshotPtr snapshot, std::span<const StoredLoad> loads,
                    std::vector<uint32_t> columns) {
  return std::make_unique<ChunkScan>(context, std::move(snapshot), loads, std::move(columns));
}

SortedInputPtr MergeLoads(Context& context, SnapshotPtr snapshot, std::span<const StoredLoad> loads,
                          std::vector<uint32_t> columns, size_t memory_bytes) {
  if (loads.size() > 1 && MergeBytes(context.settings(), loads) > memory_bytes) {
    KeySpec key = snapshot->relation().key;
    std::vector<uint32_t> wanted = FirstColumns(columns.size());
    for (KeyPart& part : key) {
      const auto place = static_cast<uint32_t>(std::ranges::find(columns, part.column) - columns.begin());
      if (place == columns.size()) columns.push_back(part.column);
      part.column = place;
    }
    return ExternalSort(context, ScanLoads(context, std::move(snapshot), loads, std::move(columns)),
                        std::move(key), std::move(wanted), memory_bytes);
  }
  std::vector<SortedInputPtr> inputs;
  for (const StoredLoad& load : loads) {
    inputs.push_back(std::make_unique<LoadInput>(context, snapshot, load, columns));
  }
  return MergeInputs(std::move(inputs), context.settings().BatchRows(columns.size()));
}

size_t MergeBytes(const Settings& settings, std::span<const StoredLoad> loads) {
  size_t bytes = 0;
  for (const StoredLoad& load : loads) bytes += load.cursor_bytes;
  return settings.threads * bytes;
}

std::vector<uint32_t> ColumnsOf(const ScanSpec& spec) {
  std::vector<uint32_t> columns;
  for (const ScanColumn& column : spec.columns) {
    TENON_CHECK(column.fused == 0);
    columns.push_back(column.first);
  }
  return columns;
}

std::vector<uint32_t> FirstColumns(size_t count) {
  std::vector<uint32_t> columns(count);
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

}  // namespace tenon
