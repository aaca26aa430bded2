#include "tests/support/rows.h"

#include <fcntl.h>

#include <filesystem>
#include <map>
#include <mutex>

#include "storage/base/error.h"
#include "storage/base/file.h"

namespace tenon::test {
namespace {

class RowsSource final : public Source {
 public:
  RowsSource(Context& context, Rows rows) : context_(context), rows_(std::move(rows)) {}

  Demand Produce(Consumer out) override {
    const size_t batch_rows = context_.settings().batch_rows;
    const size_t morsel_rows = 3 * batch_rows;
    return context_.executor().ForEach((rows_.size() + morsel_rows - 1) / morsel_rows, [&](Worker& worker,
                                                                                           size_t morsel) {
      const size_t end = std::min(rows_.size(), (morsel + 1) * morsel_rows);
      for (size_t first = morsel * morsel_rows; first < end; first += batch_rows) {
        // A copy, so that an operator that keeps a view past its time meets freed memory.
        const std::span<const Row> part = std::span(rows_).subspan(first, std::min(batch_rows, end - first));
        if (Push(Rows(part.begin(), part.end()), worker, out) == Demand::kEnough) return Demand::kEnough;
      }
      return Demand::kMore;
    });
  }

 private:
  static Demand Push(const Rows& rows, Worker& worker, Consumer out) {
    BatchBuffer cells(rows[0].size(), rows.size());
    for (size_t row = 0; row < rows.size(); ++row) {
      for (size_t column = 0; column < cells.width(); ++column) {
        const Cell& cell = rows[row][column];
        cells.column(column)[row] = cell ? Value::Bytes(*cell) : Value();
      }
    }
    return out(worker, cells.First(rows.size()));
  }

  Context& context_;
  Rows rows_;
};

class RowsTable final : public Table {
 public:
  RowsTable(size_t columns, Rows rows, std::optional<Rows> claimed)
      : schema_(UntypedSchema(columns)), rows_(std::move(rows)), claimed_(std::move(claimed)) {}

  std::string name() const override { return "rows"; }
  const Schema& schema() const override { return schema_; }
  bool divisible() const override { return true; }
  SourcePtr Scan(Context& context, const ScanSpec& spec) const override { return Read(context, rows_, spec); }
  SourcePtr Sample(Context& context, const ScanSpec& spec) const override {
    return claimed_ ? Read(context, *claimed_, spec) : nullptr;
  }

  size_t BufferBytes(const Settings& /*settings*/) const override { return 0; }
  std::optional<Estimate> estimate() const override {
    if (!claimed_) return std::nullopt;
    Estimate estimate{claimed_->size(), 0};
    for (const Row& row : *claimed_) {
      for (const Cell& cell : row) estimate.bytes += 1 + (cell ? cell->size() : 0);
    }
    return estimate;
  }

 private:
  static SourcePtr Read(Context& context, const Rows& rows, const ScanSpec& spec) {
    Rows chosen;
    for (const Row& row :
         std::span(rows).first(spec.split.End(rows.size())).subspan(spec.split.Begin(rows.size()))) {
      chosen.emplace_back();
      for (const ScanColumn column : spec.columns) chosen.back().push_back(row[column.first]);
    }
    return SourceOf(context, std::move(chosen));
  }

  Schema schema_;
  Rows rows_;
  std::optional<Rows> claimed_;
};

}  // namespace

size_t Between(std::mt19937_64& random, size_t low, size_t high) { return low + random() % (high - low + 1); }

Settings RoomySettings() { return Settings::For(256 * kMiB, 2, std::filesystem::temp_directory_path()); }

Settings RandomSettings(std::mt19937_64& random) {
  const auto power_of_two = [&](size_t low, size_t high) { return size_t{1} << Between(random, low, high); };
  Settings settings = RoomySettings();
  settings.threads = Between(random, 1, 4);
  settings.operator_bytes = power_of_two(6, 22);
  settings.batch_rows = power_of_two(0, 7);
  settings.text_block_bytes = power_of_two(0, 11) + Between(random, 0, 3);
  settings.spill_block_bytes = power_of_two(5, 12);
  settings.inline_bag_bytes = power_of_two(2, 12);
  const uint64_t way_to_spill = random() % 24;
  if (way_to_spill < 6) settings.spill.compression = SpillOptions::Use::kAlways;
  if (way_to_spill == 6) settings.spill = {.direct = SpillOptions::Use::kAlways, .direct_bytes = 256 * kKiB};
  return settings;
}

Schema UntypedSchema(size_t columns) {
  Schema schema;
  for (size_t i = 0; i < columns; ++i) schema.push_back({fmt::format("c{}", i)});
  return schema;
}

SourcePtr SourceOf(Context& context, Rows rows) {
  return std::make_unique<RowsSource>(context, std::move(rows));
}

TablePtr TableOf(size_t columns, Rows rows, std::optional<Rows> claimed) {
  if (!claimed) claimed = rows;
  return std::make_shared<RowsTable>(columns, std::move(rows), std::move(claimed));
}

TablePtr PipeOf(size_t columns, Rows rows) {
  return std::make_shared<RowsTable>(columns, std::move(rows), std::nullopt);
}

Row RowAt(const Batch& batch, size_t row) {
  Row cells;
  for (const Value* column : batch.columns) {
    const Value value = column[row];
    Cell& cell = cells.emplace_back();
    if (HoldsBytes(value.type())) cell = value.bytes();
    if (HoldsInteger(value.type())) cell = fmt::format("{}", value.integer());
    if (HoldsReal(value.type())) cell = fmt::format("{}", value.real());
  }
  return cells;
}

Rows Collect(Source& source) {
  std::mutex mutex;
  std::map<uint64_t, Rows> morsels;
  source.Produce([&](Worker& worker, const Batch& batch) {
    TENON_CHECK(batch.rows > 0);
    const std::lock_guard lock(mutex);
    for (size_t row = 0; row < batch.rows; ++row) morsels[worker.morsel()].push_back(RowAt(batch, row));
    return Demand::kMore;
  });
  Rows all;
  for (auto& [morsel, rows] : morsels) std::move(rows.begin(), rows.end(), std::back_inserter(all));
  return all;
}

ScratchFolder::ScratchFolder() : path_(std::filesystem::temp_directory_path() / "tenon-test-XXXXXX") {
  if (::mkdtemp(path_.data()) == nullptr) throw SystemError("create", path_);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ScratchFolder::Write(const std::string& name, std::string_view content) const {
  std::string path = path_ + "/" + name;
  File::Open(path, O_WRONLY | O_CREAT | O_TRUNC).Write(content);
  return path;
}

}  // namespace tenon::test
