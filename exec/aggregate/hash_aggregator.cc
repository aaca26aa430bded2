#include "exec/aggregate/hash_aggregator.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "storage/data/memory_guard.h"
#include "storage/data/packed.h"

namespace tenon {

KeySpec LeadingKey(KeySpec key) {
  for (uint32_t part = 0; part < key.size(); ++part) key[part].column = part;
  return key;
}

HashAggregator::HashAggregator(Context& context, const Aggregation& spec)
    : spec_(spec),
      settings_(context.settings()),
      memory_(context.budget()),
      table_(spec.key),
      states_(context, spec.measures) {}

// Each row may be a group, and each array may have just doubled. A key is held packed, encoded, and once more
// while it is sorted.
uint64_t HashAggregator::MostBytesFor(const Aggregation& spec, uint64_t rows, uint64_t packed_bytes) {
  constexpr size_t kGroupBytes = 160;
  constexpr size_t kStateBytes = 40;
  return rows * (kGroupBytes + kStateBytes * spec.measures.size()) + 4 * packed_bytes;
}

size_t HashAggregator::most_batch_rows() const {
  constexpr size_t kMostNewStates = 16 * kKiB;
  return std::max<size_t>(kMostNewStates / (states_.size() + 1), 1);
}

void HashAggregator::Add(const Batch& batch) {
  PollMemory();
  groups_.resize(batch.rows);
  table_.Find(batch, groups_.data());
  if (spec_.nans_apart) {
    const Value* const keys = batch.columns[spec_.key[0].column];
    for (size_t row = 0; row < batch.rows; ++row) {
      if (IsNan(keys[row]) && std::exchange(has_nan_, true)) groups_[row] = table_.AddApart(batch, row);
    }
  }
  states_.Resize(table_.size());
  states_.Update(groups_, batch);
  Charge();
}

void HashAggregator::Charge() { memory_.Resize(table_.bytes() + states_.bytes() + records_.capacity()); }

void HashAggregator::PassOn(Worker& worker, const Batch& batch, Consumer out) {
  const size_t parts = spec_.key.size();
  groups_.resize(batch.rows);
  std::iota(groups_.begin(), groups_.end(), 0);
  states_.Resize(batch.rows);
  states_.Update(groups_, batch);
  cells_.Reserve(parts + states_.size(), batch.rows);
  for (size_t part = 0; part < parts; ++part)
    std::ranges::copy(batch.column(spec_.key[part].column), cells_.column(part));
  arena_.Reset();
  states_.Read(groups_, /*finished=*/false, cells_.columns().subspan(parts), arena_);
  out(worker, cells_.First(batch.rows));
  states_.Resize(0);
}

void HashAggregator::EmitPartials(Worker& worker, Consumer out) {
  Emit(worker, AllGroups(), /*finished=*/false, out);
}

Demand HashAggregator::EmitResults(Worker& worker, Consumer out) {
  std::vector<uint32_t> order = AllGroups();
  if (order.size() > 1) SortGroups(order);
  return Emit(worker, order, /*finished=*/true, out);
}

std::vector<std::string> HashAggregator::SampleKeys(size_t count) {
  constexpr size_t kKeptBytes = 128;
  KeyEncoder encoder(LeadingKey(spec_.key));
  std::vector<std::string> sample;
  const auto stride = static_cast<uint32_t>(groups() / count + 1);
  for (uint32_t group = 0; group < groups(); group += stride)
    sample.emplace_back(encoder.Encode(Keys({&group, 1}))[0].substr(0, kKeptBytes));
  return sample;
}

size_t HashAggregator::EmittedRows() const {
  const size_t group_bytes = 1 + (table_.bytes() + states_.bytes()) / std::max<size_t>(groups(), 1);
  return std::clamp<size_t>(kGroupBatchBytes / group_bytes, 1,
                            settings_.BatchRows(spec_.key.size() + states_.size()));
}

// A row for each of `groups`, in which only the key is set.
Batch HashAggregator::Keys(std::span<const uint32_t> groups) {
  cells_.Reserve(spec_.key.size() + states_.size(), groups.size());
  const std::span<Value* const> columns = cells_.columns().first(spec_.key.size());
  for (size_t row = 0; row < groups.size(); ++row) UnpackRow(table_.packed_key(groups[row]), columns, row);
  return cells_.First(groups.size());
}

std::vector<uint32_t> HashAggregator::AllGroups() const {
  std::vector<uint32_t> all(groups());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

// Each record of the sort is a key and the number of its group.
void HashAggregator::SortGroups(std::vector<uint32_t>& groups) {
  constexpr size_t kUsualRecordBytes = 64;
  KeyEncoder encoder(LeadingKey(spec_.key));
  if (records_.capacity() < kUsualRecordBytes * groups.size())
    records_.Resize(kUsualRecordBytes * groups.size() / 8 * 9);
  const size_t batch_rows = EmittedRows();
  for (size_t first = 0; first < groups.size(); first += batch_rows) {
    const std::span some = std::span(groups).subspan(first, std::min(batch_rows, groups.size() - first));
    const uint32_t* group = some.data();
    for (const std::string_view key : encoder.Encode(Keys(some))) {
      const size_t room = SortBuffer::Room(key.size(), sizeof(uint32_t));
      if (!records_.Fits(room)) records_.Resize(records_.capacity() / 2 * 3 + room);
      const auto number = std::bit_cast<std::array<char, sizeof(uint32_t)>>(*group++);
      records_.Add(key, {number.data(), number.size()}, std::string_view());
    }
  }
  Charge();
  uint32_t* next = groups.data();
  for (const uint64_t offset : records_.Sort())
    *next++ = Load<uint32_t>(Record::At(records_.RecordAt(offset)).body.data());
  records_.Clear();
}

Demand HashAggregator::Emit(Worker& worker, std::span<const uint32_t> groups, bool finished, Consumer out) {
  const size_t batch_rows = EmittedRows();
  Demand demand = Demand::kMore;
  while (!groups.empty() && demand == Demand::kMore) {
    worker.CheckCancelled();
    const std::span some = groups.first(std::min(batch_rows, groups.size()));
    groups = groups.subspan(some.size());
    const Batch batch = Keys(some);
    arena_.Reset();
    states_.Read(some, finished, cells_.columns().subspan(spec_.key.size()), arena_);
    demand = out(worker, batch);
  }
  // The next partition is of about the same size, and fresh pages would cost as much as merging it.
  finished ? table_.Empty() : table_.Clear();
  states_.Resize(0);
  Charge();
  has_nan_ = false;
  return demand;
}

}  // namespace tenon
