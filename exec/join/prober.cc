#include "exec/join/prober.h"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "exec/runtime/push_bounded.h"
#include "storage/base/hash.h"
#include "storage/data/packed.h"

namespace tenon {
namespace {

// Calls `use(i)` for each number below `count`, and prefetches kLines at `address(i)` some way ahead of that:
// far enough for memory to answer, and near enough that the processor drops no request. It takes an address
// because g++ 12 removes calls to a function that only prefetches.
template <size_t kLines, typename Address, typename Use>
[[gnu::always_inline]] inline void Pipelined(size_t count, Address address, Use use) {
  constexpr size_t kAhead = 32;
  for (size_t i = 0; i < count + kAhead; ++i) {
    if (i < count) {
      const auto start = std::bit_cast<size_t>(address(i));
#pragma GCC unroll 4
      for (size_t line = 0; line < kLines; ++line)
        __builtin_prefetch(std::bit_cast<const char*>(start + 64 * line));
    }
    if (i >= kAhead) use(i - kAhead);
  }
}

}  // namespace

Prober::Prober(const JoinShape& shape, Context& context) : shape_(shape) {
  const size_t rows = context.settings().BatchRows(shape.widths[0] + shape.widths[1] + 1);
  picks_.resize(rows);
  partners_.resize(rows);
  cells_.Reserve(shape.output_width(), rows);
  keys_.resize(rows);
  bodies_.resize(rows);
  all_rows_.resize(rows);
  std::iota(all_rows_.begin(), all_rows_.end(), 0);
  hashes_.resize(rows);
  if (shape.residual != nullptr) {
    residual_.emplace(Exprs{shape.residual}, context);
    candidates_.Reserve(shape.widths[0] + shape.widths[1], rows);
  }
}

// The probes whose home bucket is full take a round of their own, since each would wait for memory alone.
void Prober::Look(const Probes& probes) {
  const std::span<const uint32_t> chosen = probes.chosen;
  const HashTable* const* const tables = probes.tables;
  const uint64_t* const hashes = probes.hashes;
  entries_.resize(chosen.size());
  HashTable::Entry* const entries = entries_.data();
  overflowed_.resize(chosen.size());
  uint32_t* const overflowed = overflowed_.data();
  size_t count = 0;
  Pipelined<1>(
      chosen.size(), [=](size_t i) { return tables[chosen[i]]->FirstRead(hashes[chosen[i]]); },
      [=, &count](size_t i) {
        overflowed[count] = static_cast<uint32_t>(i);
        count += tables[chosen[i]]->GuessAtHome(hashes[chosen[i]], entries[i]) ? 0 : 1;
      });
  const auto row_of = [=](size_t at) { return chosen[overflowed[at]]; };
  Pipelined<1>(
      count, [=](size_t at) { return tables[row_of(at)]->SecondRead(hashes[row_of(at)]); },
      [=](size_t at) { entries[overflowed[at]] = tables[row_of(at)]->Guess(hashes[row_of(at)]); });
}

// Which probes miss cannot be predicted, so they are set apart with no branch, and checked in their own loop.
bool Prober::Confirm(const Probes& probes) {
  const std::span<const uint32_t> chosen = probes.chosen;
  HashTable::Entry* const entries = entries_.data();
  hit_.resize(chosen.size());
  uint32_t* hit = hit_.data();
  for (uint32_t i = 0; i < chosen.size(); ++i) {
    *hit = i;
    hit += entries[i] ? 1 : 0;
  }
  const std::string_view* const keys = probes.rows.keys;
  bool repeats = false;
  char spare_mark = 0;
  const uint32_t* const hits = hit_.data();
  const auto record = [=](size_t at) { return entries[hits[at]].address(); };
  Pipelined<3>(static_cast<size_t>(hit - hits), record, [&](size_t at) {
    const uint32_t i = hits[at];
    const uint32_t row = chosen[i];
    if (entries[i].repeats() || !SameBytes(Record::At(entries[i].address()).key, keys[row])) [[unlikely]] {
      entries[i] = probes.tables[row]->Confirm(entries[i], probes.hashes[row], keys[row]);
      repeats |= entries[i].repeats();
      if (entries[i].repeats()) MarkList(entries[i], keys[row]);
      if (entries[i].repeats() || !entries[i]) return;
    }
    // A mark that is set is not written again, so that a table that threads share stays in all their caches.
    const std::array marks = {entries[i].address(), &spare_mark};
    MarkOf(marks[static_cast<uint8_t>(MarkOf(marks[0]).load(std::memory_order_relaxed))])
        .store(1, std::memory_order_relaxed);
  });
  return repeats;
}

void Prober::MarkList(HashTable::Entry entry, std::string_view key) const {
  const std::atomic_ref<char> mark = MarkOf(entry.first());
  if (mark.load(std::memory_order_relaxed) == 0 && mark.exchange(1) == 0) {
    while ((entry = entry.rest())) MarkOf(entry.first()).store(1, std::memory_order_relaxed);
  } else if (shape_.GivesPairs()) {
    shape_.repeated_key->Offer(key);
  }
}

Demand Prober::Probe(Worker& worker, const Probes& probes, Consumer out) {
  Look(probes);
  if (residual_) return ProbeWithResidual(worker, probes, out);
  const bool repeats = Confirm(probes);
  const std::span<const uint32_t> chosen = probes.chosen;
  const HashTable::Entry* const entries = entries_.data();
  missed_.resize(chosen.size());
  uint32_t* missed = missed_.data();
  for (size_t i = 0; i < chosen.size(); ++i) {
    *missed = chosen[i];
    missed += entries[i] ? 0 : 1;
  }
  missed_.resize(static_cast<size_t>(missed - missed_.data()));

  const bool settles = probes.pass == ProbePass::kSettling;
  if (settles) {
    shape_.counters[probes.side]->Matched(worker, chosen.size() - missed_.size());
    shape_.counters[probes.side]->Unmatched(worker, probes.rows, missed_);
  }

  const bool gives_pairs = shape_.GivesPairs();
  const std::array<size_t, 2> rows_given = {
      // for a miss, and for a hit
      shape_.GivesUnmatched(probes.side) ? 1U : 0U,
      gives_pairs || (settles && shape_.GivesMatched(probes.side)) ? 1U : 0U};
  const bool follows_lists = repeats && gives_pairs;
  const size_t capacity = picks_.size();
  uint32_t* const picks = picks_.data();
  char** const partners = partners_.data();
  size_t pending = 0;
  const auto add = [&](uint32_t row, char* partner, size_t count) {
    picks[pending] = row;
    partners[pending] = partner;
    return (pending += count) < capacity ||
           Write(worker, probes.side, probes.rows, std::exchange(pending, 0), out) == Demand::kMore;
  };
  for (size_t i = 0; i < chosen.size(); ++i) {
    const HashTable::Entry entry = entries[i];
    if (follows_lists && entry.repeats()) [[unlikely]] {
      for (HashTable::Entry rest = entry; rest; rest = rest.rest()) {
        __builtin_prefetch(rest.first());
        if (!add(chosen[i], rest.first(), 1)) return Demand::kEnough;
      }
    } else if (!add(chosen[i], gives_pairs ? entry.address() : nullptr, rows_given[entry ? 1 : 0])) {
      return Demand::kEnough;
    }
  }
  return Write(worker, probes.side, probes.rows, pending, out);
}

Demand Prober::ProbeBlock(Worker& worker, size_t side, std::string_view block, const HashTable& table,
                          uint64_t seed, ProbePass pass, Consumer out) {
  worker.CheckCancelled();
  tables_.assign(keys_.size(), &table);
  decoded_[side].Reserve(shape_.widths[side], keys_.size());
  const std::span<Value* const> columns = decoded_[side].columns();
  const std::span keys(keys_);
  for (const char* at = block.data(); at != block.data() + block.size();) {
    size_t rows = 0;
    for (; rows < keys.size() && at != block.data() + block.size(); ++rows) {
      const Record record = Record::At(at);
      keys[rows] = record.key;
      bodies_[rows] = record.body.data();
      at = record.end();
    }
    UnpackRows({bodies_.data(), rows}, columns);
    HashKeys({keys_.data(), rows}, seed, hashes_.data());
    const Probes probes{side,
                        {keys_.data(), decoded_[side].First(rows)},
                        {all_rows_.data(), rows},
                        hashes_.data(),
                        tables_.data(),
                        pass};
    if (Probe(worker, probes, out) == Demand::kEnough) return Demand::kEnough;
  }
  return Demand::kMore;
}

Demand Prober::Sweep(Worker& worker, size_t side, std::string_view block, Consumer out) {
  MatchCounter& counter = *shape_.counters[side];
  const bool gives_matched = shape_.GivesMatched(side);
  const bool gives_unmatched = shape_.GivesUnmatched(side);
  const bool needs_cells = gives_matched || gives_unmatched || counter.has_side_output();
  decoded_[side].Reserve(shape_.widths[side], keys_.size());
  const std::span<Value* const> columns =
      decoded_[side].columns().first(needs_cells ? shape_.widths[side] : 0);
  std::ranges::fill(partners_, nullptr);
  for (const char* at = block.data(); at != block.data() + block.size();) {
    uint32_t rows = 0;
    size_t pending = 0;
    uint64_t matched = 0;
    missed_.clear();
    while (rows < keys_.size() && at != block.data() + block.size()) {
      __builtin_prefetch(at + 16 * 64);
      __builtin_prefetch(at + 17 * 64);
      const bool hit = *at != 0;
      const Record record = Record::At(at);
      at = record.end();
      matched += hit ? 1 : 0;
      if (hit && !gives_matched) continue;
      keys_[rows] = record.key;
      UnpackRow(record.body.data(), columns, rows);
      if (!hit) missed_.push_back(rows);
      if (hit || gives_unmatched) picks_[pending++] = rows;
      ++rows;
    }
    const KeyedBatch batch{keys_.data(), decoded_[side].First(rows)};
    counter.Matched(worker, matched);
    counter.Unmatched(worker, batch, missed_);
    if (Write(worker, side, batch, pending, out) == Demand::kEnough) return Demand::kEnough;
  }
  return Demand::kMore;
}

[[gnu::flatten]] void Prober::Gather(const KeyedBatch& rows, size_t count, std::span<Value* const> own,
                                     std::span<Value* const> other) const {
  for (size_t i = 0; i < own.size(); ++i) GatherColumn(rows.batch.columns[i], {picks_.data(), count}, own[i]);
  if (other.empty()) return;
  const char* const* const partners = partners_.data();
  for (size_t row = 0; row < count; ++row) {
    if (partners[row] != nullptr) {
      UnpackRow(Record::At(partners[row]).body.data(), other, row);
    } else {
      for (Value* column : other) column[row] = Value();
    }
  }
}

Demand Prober::Write(Worker& worker, size_t side, const KeyedBatch& rows, size_t count, Consumer out) {
  if (count == 0) return Demand::kMore;
  worker.CheckCancelled();
  const size_t left_width = shape_.WrittenWidth(JoinShape::kLeft);
  const auto columns_of = [&](size_t which) {
    return cells_.columns().subspan(which == JoinShape::kLeft ? 0 : left_width, shape_.WrittenWidth(which));
  };
  Gather(rows, count, columns_of(side), columns_of(1 - side));
  if (shape_.gives_key) {
    for (size_t row = 0; row < count; ++row)
      cells_.columns().back()[row] = Value::Bytes(rows.keys[picks_[row]]);
  }
  return PushBounded(worker, cells_.First(count), out);
}

}  // namespace tenon
