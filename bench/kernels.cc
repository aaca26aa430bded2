// Each stage of the data path alone, on one thread and on the generator's tables. Rows are in memory already,
// except for the scan, whose file is in the page cache. Every kernel checks the number of rows it gave.

#include <benchmark/benchmark.h>

#include <deque>
#include <filesystem>
#include <numeric>

#include "datasets/shop.h"
#include "exec/scan/file_table.h"
#include "exec/sort/external_sort.h"
#include "exec/sort/key_merge.h"
#include "planner/job/job.h"
#include "planner/logical/builders.h"
#include "planner/logical/specs.h"
#include "storage/base/error.h"
#include "storage/formats/csv/csv_writer.h"
#include "storage/store/chunk/chunk.h"

namespace tenon {
namespace {

constexpr Shop kPlain = {.scale = 0.05};
constexpr Shop kQuoted = {.scale = kPlain.scale, .quoted = true};
constexpr Shop kLongKeys = {.scale = kPlain.scale, .long_keys = true};
constexpr size_t kAmpleBytes = kGiB;
constexpr size_t kChunkBytes = 512 * kKiB;

Settings OneThread(size_t memory_bytes = kAmpleBytes) {
  return Settings::For(memory_bytes, 1, std::filesystem::temp_directory_path());
}

std::vector<uint32_t> AllColumns(const Table& table) { return FirstColumns(table.schema().size()); }
ScanSpec Unfused(const Table& table) { return WholeScan(table.schema().size()); }

uint64_t CountRows(Source& source) {
  uint64_t rows = 0;
  source.Produce([&](Worker&, const Batch& batch) {
    rows += batch.rows;
    return Demand::kMore;
  });
  return rows;
}

// A generated table in a file that has no name.
class TextFile final : private OutputStream {
 public:
  TextFile(const Shop& shop, ShopTable table) {
    Context context(OneThread());
    rows_ = WriteShopTable(context, shop, table, *this);
  }

  TablePtr Open(Context& context) const {
    return OpenFileTable(context, {.locations = {fmt::format("/proc/self/fd/{}", file_.descriptor())}});
  }
  Estimate size() const { return {rows_, *file_.RegularSize()}; }

 private:
  void Write(std::string_view bytes) override { file_.Write(bytes); }

  File file_ = File::Anonymous(std::filesystem::temp_directory_path());
  uint64_t rows_ = 0;
};

// A generated table as batches in memory.
class HeldTable final : public Table {
 public:
  HeldTable(const Shop& shop, ShopTable table) {
    const TextFile file(shop, table);
    Context context(OneThread());
    const TablePtr text = file.Open(context);
    schema_ = text->schema();
    size_ = file.size();
    text->Scan(context, Unfused(*text))->Produce([&](Worker&, const Batch& batch) {
      BatchBuffer& cells = cells_.emplace_back(schema_.size(), batch.rows);
      for (size_t row = 0; row < batch.rows; ++row) {
        for (size_t column = 0; column < schema_.size(); ++column) {
          cells.column(column)[row] = Value::Bytes(text_.Copy(batch.columns[column][row].bytes()));
        }
      }
      batches_.push_back(cells.First(batch.rows));
      return Demand::kMore;
    });
  }

  std::string name() const override { return "held"; }
  const Schema& schema() const override { return schema_; }
  std::optional<Estimate> estimate() const override { return size_; }
  size_t BufferBytes(const Settings& /*settings*/) const override { return 0; }
  SourcePtr Scan(Context& context, const ScanSpec& spec) const override {
    return std::make_unique<Reader>(context, batches_, spec);
  }

  const std::vector<Batch>& batches() const { return batches_; }
  Estimate size() const { return size_; }

  // On the first column.
  SortedInputPtr Sort(Context& context, size_t memory_bytes) const {
    return ExternalSort(context, Scan(context, Unfused(*this)), {KeyPart()}, AllColumns(*this), memory_bytes);
  }

 private:
  class Reader final : public Source {
   public:
    Reader(Context& context, const std::vector<Batch>& batches, const ScanSpec& spec)
        : context_(context), batches_(batches) {
      for (const ScanColumn& column : spec.columns) columns_.push_back(column.first);
    }

    Demand Produce(Consumer out) override {
      return context_.executor().ForEach(batches_.size(), [&](Worker& worker, size_t i) {
        std::vector<const Value*> view;
        return out(worker, Select(batches_[i], columns_, view));
      });
    }

   private:
    Context& context_;
    const std::vector<Batch>& batches_;
    std::vector<uint32_t> columns_;
  };

  Schema schema_;
  Estimate size_;
  Arena text_;
  std::deque<BatchBuffer> cells_;
  std::vector<Batch> batches_;
};

class CountingSink final : public Sink {
 public:
  std::string name() const override { return "a count"; }
  size_t BufferBytes(const Settings& /*settings*/) const override { return 0; }
  void Open(Context& /*context*/, const SinkInput& /*input*/) override {}
  void Consume(Worker& /*worker*/, const Batch& batch) override { rows_ += batch.rows; }
  void Finish() override {}
  void Commit() override {}
  uint64_t rows_written() const override { return rows_; }

 private:
  std::atomic<uint64_t> rows_ = 0;
};

Estimate operator+(Estimate a, Estimate b) { return {a.rows + b.rows, a.bytes + b.bytes}; }

uint64_t ItemsWithOrders(const Shop& shop) {
  Context context(OneThread());
  return CountShopAnswers(context, shop).items_orders;
}

// Times `kernel`, which reads `input` and returns a number of rows. Bytes are those of the input as text.
void Measure(benchmark::State& state, Estimate input, uint64_t expected_rows,
             FunctionRef<uint64_t()> kernel) {
  for ([[maybe_unused]] auto iteration : state) TENON_CHECK(kernel() == expected_rows);
  state.SetItemsProcessed(state.iterations() * static_cast<int64_t>(input.rows));
  state.SetBytesProcessed(state.iterations() * static_cast<int64_t>(input.bytes));
}

void Scan(benchmark::State& state, const Shop& shop, bool pass_through) {
  const TextFile file(shop, ShopTable::kItems);
  Context context(OneThread());
  const TablePtr table = file.Open(context);
  const auto width = static_cast<uint32_t>(table->schema().size());
  const ScanSpec spec = pass_through ? ScanSpec{.columns = {{0}, {1, width - 1}}} : Unfused(*table);
  Measure(state, file.size(), file.size().rows, [&] { return CountRows(*table->Scan(context, spec)); });
}

void Print(benchmark::State& state, const Shop& shop) {
  const HeldTable items(shop, ShopTable::kItems);
  const FormatWriter writer = MakeCsvWriter({}, items.schema());
  TextBuffer text;
  Measure(state, items.size(), items.size().rows, [&] {
    uint64_t rows = 0;
    for (const Batch& batch : items.batches()) {
      text.Clear();
      writer.rows->Print(batch, text);
      rows += batch.rows;
    }
    return rows;
  });
}

void Sort(benchmark::State& state, const Shop& shop, size_t memory_bytes) {
  const HeldTable items(shop, ShopTable::kItems);
  Context context(OneThread());
  Measure(state, items.size(), items.size().rows,
          [&] { return CountRows(*ReadInOrder(context, items.Sort(context, memory_bytes))); });
}

void Merge(benchmark::State& state, const Shop& shop) {
  const HeldTable items(shop, ShopTable::kItems);
  const HeldTable orders(shop, ShopTable::kOrders);
  Context context(OneThread());
  const std::array inputs = {items.Sort(context, kAmpleBytes / 4), orders.Sort(context, kAmpleBytes / 4)};
  for (const SortedInputPtr& input : inputs) input->Prepare();
  Measure(state, items.size() + orders.size(), ItemsWithOrders(shop), [&] {
    uint64_t matched = 0;
    for (KeyMerge merge(inputs, KeyRange()); merge.NextKey();) {
      if (!merge.Has(1)) continue;
      for (auto rows = merge.Take(0); !rows.empty(); rows = merge.Take(0)) matched += rows.size();
    }
    return matched;
  });
}

void Join(benchmark::State& state, JoinStrategy strategy, size_t memory_bytes) {
  const auto items = std::make_shared<HeldTable>(kPlain, ShopTable::kItems);
  const auto orders = std::make_shared<HeldTable>(kPlain, ShopTable::kOrders);
  const plan::TableRef items_ref = plan::NewTable(plan::Provided{});
  const plan::TableRef orders_ref = plan::NewTable(plan::Provided{});
  const plan::Output output{
      plan::Join({plan::Scan(items_ref, items->schema()), plan::Scan(orders_ref, orders->schema())},
                 {.sides = {{"items", {0}}, {"orders", {0}}}, .strategy = strategy}),
      plan::NewSink(plan::Provided{})};
  RelationStore unused_store("");
  Measure(state, items->size() + orders->size(), ItemsWithOrders(kPlain), [&] {
    plan::Job job(OneThread(memory_bytes), unused_store);
    job.Provide(items_ref, items);
    job.Provide(orders_ref, orders);
    job.Provide(output.sink, std::make_shared<CountingSink>());
    job.Run({&output, 1});
    return job.sink(output.sink).rows_written();
  });
}

std::vector<Type> TypesOf(const Table& table) { return {table.schema().size(), Type::kBytes}; }

uint64_t EncodeChunks(const HeldTable& table, FunctionRef<void(std::string_view)> take) {
  ChunkEncoder encoder(TypesOf(table), kChunkBytes);
  uint64_t rows = 0;
  const auto finish = [&] {
    const EncodedChunk chunk = encoder.Finish();
    rows += chunk.rows;
    take(chunk.bytes);
  };
  for (const Batch& batch : table.batches()) {
    for (size_t done = 0; done < batch.rows;) {
      done += encoder.Add(batch, done);
      if (encoder.full()) finish();
    }
  }
  if (encoder.rows() > 0) finish();
  return rows;
}

void Encode(benchmark::State& state) {
  const HeldTable orders(kPlain, ShopTable::kOrders);
  double bytes = 0;
  Measure(state, orders.size(), orders.size().rows, [&] {
    bytes = 0;
    return EncodeChunks(orders, [&](std::string_view chunk) { bytes += static_cast<double>(chunk.size()); });
  });
  state.counters["compression"] = static_cast<double>(orders.size().bytes) / bytes;
}

void Decode(benchmark::State& state, size_t columns) {
  const HeldTable orders(kPlain, ShopTable::kOrders);
  std::vector<std::string> chunks;
  EncodeChunks(orders, [&](std::string_view chunk) { chunks.emplace_back(chunk); });
  const std::vector<uint32_t> all = AllColumns(orders);
  ChunkDecoder decoder(TypesOf(orders), std::span(all).first(columns), kAmpleBytes);
  Measure(state, orders.size(), orders.size().rows, [&] {
    uint64_t rows = 0;
    for (const std::string& chunk : chunks) rows += decoder.Decode(chunk).rows;
    return rows;
  });
}

// The work may run on the executor's thread, so the time that counts is the whole process's.
void Timed(benchmark::internal::Benchmark* kernel) {
  kernel->MeasureProcessCPUTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(Scan, all_columns, kPlain, false)->Apply(Timed);
BENCHMARK_CAPTURE(Scan, pass_through, kPlain, true)->Apply(Timed);
BENCHMARK_CAPTURE(Scan, quoted, kQuoted, false)->Apply(Timed);
BENCHMARK_CAPTURE(Print, plain, kPlain)->Apply(Timed);
BENCHMARK_CAPTURE(Print, quoted, kQuoted)->Apply(Timed);
BENCHMARK_CAPTURE(Sort, in_memory, kPlain, kAmpleBytes / 2)->Apply(Timed);
BENCHMARK_CAPTURE(Sort, spilling, kPlain, 8 * kMiB)->Apply(Timed);
BENCHMARK_CAPTURE(Sort, long_keys, kLongKeys, kAmpleBytes / 2)->Apply(Timed);
BENCHMARK_CAPTURE(Merge, short_keys, kPlain)->Apply(Timed);
BENCHMARK_CAPTURE(Merge, long_keys, kLongKeys)->Apply(Timed);
BENCHMARK_CAPTURE(Join, replicated, JoinStrategy::kReplicated, kAmpleBytes)->Apply(Timed);
BENCHMARK_CAPTURE(Join, hash_spilling, JoinStrategy::kHash, Settings::kLeastMemoryBytes)->Apply(Timed);
BENCHMARK_CAPTURE(Join, merge_spilling, JoinStrategy::kMerge, Settings::kLeastMemoryBytes)->Apply(Timed);
BENCHMARK(Encode)->Apply(Timed);
BENCHMARK_CAPTURE(Decode, all_columns, 8)->Apply(Timed);
BENCHMARK_CAPTURE(Decode, two_columns, 2)->Apply(Timed);

}  // namespace
}  // namespace tenon

int main(int count, char** words) {
  tenon::TuneAllocator();
  benchmark::Initialize(&count, words);
  if (benchmark::ReportUnrecognizedArguments(count, words)) return 2;
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
}
