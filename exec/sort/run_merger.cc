// A tree of losers makes each record wait for a chain of comparisons. A sort of a few hundred records at once
// has no such chain, and costs a third as much. So the merge goes in steps. Each run looks some records
// ahead, to its horizon. No record beyond a horizon can come before the least of the horizons, so all records
// up to that one are taken, and sorted.
//
//   run 1   a d e|g k        The horizons are e and f.
//   run 2   b c f|h          The step takes a d e and b c.

#include "exec/sort/run_merger.h"

#include <algorithm>
#include <bit>
#include <tuple>

#include "storage/base/error.h"

namespace tenon {
namespace {

uint64_t RankOf(const Record& record) {
  const char* body = record.body.data();
  return TakeVarint(body);
}

// The last block that is known to start below `key`, or the first.
size_t BlockBefore(const Run& run, std::string_view key) {
  const auto after =
      std::ranges::lower_bound(run.index, key.substr(0, Run::kIndexKeyBytes), {},
                               [](const Run::IndexKey& mark) { return std::string_view(mark.key); });
  return after == run.index.begin() ? 0 : after[-1].block;
}

}  // namespace

RunMerger::Position RunMerger::Position::Of(const char* record, size_t reader) {
  const Record parts = Record::At(record);
  return {KeyWindow::Of(parts.key), parts.key, RankOf(parts), reader};
}

bool RunMerger::Position::operator<(const Position& other) const {
  if (window != other.window) [[likely]]
    return window < other.window;
  const int order = window.goes_on() ? key.compare(other.key) : 0;
  return order != 0 ? order < 0 : std::tie(rank, reader) < std::tie(other.rank, other.reader);
}

void RunMerger::Reader::NextBlock() {
  if (next_block == run->blocks.size()) return;
  const BlockRef& ref = run->blocks[next_block++];
  at = run->file ? run->file->Read(ref, block).data() : run->held.data() + ref.offset;
  block_end = at + ref.bytes;
  if (run->file && next_block < run->blocks.size()) run->file->Prefetch(run->blocks[next_block]);
}

void RunMerger::Reader::LookAhead(size_t records) {
  for (const char* next = ahead == 0 ? at : Record::At(horizon).end(); ahead < records && next != block_end;
       next = Record::At(next).end(), ++ahead) {
    __builtin_prefetch(next + 6 * 64);
    __builtin_prefetch(next + 7 * 64);
    horizon = next;
  }
}

RunMerger::RunMerger(std::span<const Run> runs, const KeyRange& range, size_t step_records)
    : end_(range.end) {
  for (const Run& run : runs) {
    Reader reader{.run = &run, .next_block = BlockBefore(run, range.begin)};
    for (reader.NextBlock(); !reader.ended() && CompareBytes(Record::At(reader.at).key, range.begin) < 0;) {
      reader.at = Record::At(reader.at).end();
      if (reader.ended()) reader.NextBlock();
    }
    if (reader.ended() || (end_ && Record::At(reader.at).key >= *end_)) continue;
    readers_.push_back(std::move(reader));
  }
  // A step looks at every run, so with very many runs it must take more records.
  constexpr size_t kMostRunsPerStep = 64;
  look_ahead_ = step_records / std::clamp<size_t>(readers_.size(), 1, kMostRunsPerStep) + 1;
  taken_.resize(look_ahead_ * readers_.size());
  entries_.resize(taken_.size());
  tags_.resize(taken_.size());
  merged_.resize(taken_.size());
}

std::span<const char*> RunMerger::Next(size_t most) {
  if (unread_.empty()) Step();
  const std::span<const char*> records = unread_.first(std::min(most, unread_.size()));
  unread_ = unread_.subspan(records.size());
  return records;
}

[[gnu::flatten]] void RunMerger::Step() {
  for (Reader& reader : readers_) {
    if (reader.ended()) reader.NextBlock();
  }
  std::erase_if(readers_, [](const Reader& reader) { return reader.ended(); });

  // The end of the range comes before every record that has its key.
  std::optional<Position> bound;
  if (end_) bound = Position{KeyWindow::Of(*end_), *end_, 0, 0};
  for (size_t number = 1; Reader & reader : readers_) {
    reader.LookAhead(look_ahead_);
    const Position horizon = Position::Of(reader.horizon, number++);
    if (!bound || horizon < *bound) bound = horizon;
  }
  if (!bound) return;
  size_t count = 0;
  for (size_t number = 1; Reader & reader : readers_) count = Take(reader, number++, *bound, count);
  TENON_CHECK(count > 0 || bound->reader == 0);
  SortTaken(count);
}

// Adds the reader's records up to `bound` to the `count` that the step has, with their ranks as tags.
size_t RunMerger::Take(Reader& reader, size_t number, const Position& bound, size_t count) {
  const char** const taken = taken_.data();
  SortEntry* const entries = entries_.data();
  const size_t end = count + reader.ahead;
  const char* at = reader.at;
  for (; count < end; ++count, at = Record::At(at).end()) {
    const Position position = Position::Of(at, number);
    if (bound < position) break;
    taken[count] = at;
    entries[count] = {position.window, position.rank};
  }
  reader.at = at;
  reader.ahead = end - count;
  return count;
}

// A record's tag is its rank and then its place among those taken, which follows the order of the runs.
void RunMerger::SortTaken(size_t count) {
  const std::span entries = std::span(entries_).first(count);
  const auto place_bits = static_cast<int>(std::bit_width(count));
  uint64_t least_rank = UINT64_MAX;
  for (const SortEntry& entry : entries) least_rank = std::min(least_rank, entry.tag);
  for (size_t i = 0; i < count; ++i) entries[i].tag = (entries[i].tag - least_rank) << place_bits | i;
  const auto record_of = [taken = taken_.data(), places = (uint64_t{1} << place_bits) - 1](uint64_t tag) {
    return taken[tag & places];
  };
  SortByKey(entries, tags_.data(), [&](uint64_t tag) { return Record::At(record_of(tag)).key; });
  unread_ = std::span(merged_).first(count);
  std::ranges::transform(std::span(tags_).first(count), unread_.begin(), record_of);
}

}  // namespace tenon
