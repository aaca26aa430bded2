// A tree of losers makes each record wait for a chain of comparisons. A sort of a few hundred records at once
// has no such chain, and costs a third as much. So the merge goes in steps. Each run looks some records
// ahead, to its horizon. No record beyond a horizon can come before the least of the horizons, so all records
// up to that one are taken, and sorted.
//
//   run 1   a d e|g k        The horizons are e and f.
//   run 2   b c f|h          The step takes a d e and b c.
//
// A run whose next record lies past that horizon waits in a heap, so runs that do not overlap cost nothing.

#include "exec/sort/run_merger.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <tuple>
#include <utility>

#include "storage/base/error.h"

namespace tenon {
namespace {

uint64_t RankOf(const Record& record) {
  const char* body = record.body.data();
  return TakeVarint(body);
}

// The first and the end of the blocks that may hold keys of `range`.
std::pair<size_t, size_t> BlocksOf(const Run& run, const KeyRange& range) {
  const auto key_of = [](const Run::IndexKey& mark) { return std::string_view(mark.key); };
  const auto start_of = [](std::string_view key) { return key.substr(0, Run::kIndexKeyBytes); };
  const auto from = std::ranges::lower_bound(run.index, start_of(range.begin), {}, key_of);
  const auto past = range.end
                        ? std::ranges::upper_bound(from, run.index.end(), start_of(*range.end), {}, key_of)
                        : run.index.end();
  return {from == run.index.begin() ? 0 : from[-1].block,
          past == run.index.end() ? run.blocks.size() : past->block};
}

size_t LeastRoomOf(const Run& run) {
  return run.largest_direct_bytes == 0 ? 0 : SpillReader::RoomFor(run.largest_direct_bytes);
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
  if (next_block == end_block) return;
  const BlockRef& ref = run->blocks[next_block++];
  at = spilled ? spilled->Next().data() : run->held.data() + ref.offset;
  block_end = at + ref.bytes;
}

void RunMerger::Reader::LookAhead(size_t records) {
  if (ahead > records) ahead = 0;
  for (const char* next = ahead == 0 ? at : Record::At(horizon).end(); ahead < records && next != block_end;
       next = Record::At(next).end(), ++ahead) {
    __builtin_prefetch(next + 6 * 64);
    __builtin_prefetch(next + 7 * 64);
    horizon = next;
  }
}

// A block that does not fit in the room has a buffer of its own, which leaves a sixteenth to spare.
size_t RunMerger::ReadingBytes(std::span<const Run> runs) {
  size_t total = LeastRoom(runs);
  for (const Run& run : runs) {
    if (run.file && run.largest_block_bytes > RoundUpForDirect(run.largest_direct_bytes))
      total += run.largest_block_bytes + run.largest_block_bytes / 16;
  }
  return total;
}

size_t RunMerger::LeastRoom(std::span<const Run> runs) {
  return std::transform_reduce(runs.begin(), runs.end(), size_t{0}, std::plus(), LeastRoomOf);
}

RunMerger::RunMerger(std::span<const Run> runs, const KeyRange& range, size_t step_records,
                     std::span<char> room)
    : begin_(range.begin), end_(range.end), step_records_(step_records) {
  const size_t shares = room.size() / std::max<size_t>(LeastRoom(runs), 1);
  for (const Run& run : runs) {
    const auto [first, end] = BlocksOf(run, range);
    Reader& reader = readers_.emplace_back(Reader{.run = &run, .next_block = first, .end_block = end});
    if (!run.file) continue;
    const std::span<char> share = room.first(shares * LeastRoomOf(run));
    room = room.subspan(share.size());
    reader.spilled = std::make_unique<SpillReader>(share, end - first, [&run, first = first](size_t i) {
      return SpillReader::Block{run.file.get(), run.blocks[first + i]};
    });
  }
}

// It comes after the constructor, so that the first blocks of several mergers are fetched at the same time.
void RunMerger::SeekBegin() {
  const std::string begin = *std::exchange(begin_, std::nullopt);
  for (size_t number = 1; number <= readers_.size(); ++number) {
    Reader& reader = readers_[number - 1];
    for (reader.NextBlock(); !reader.ended() && CompareBytes(Record::At(reader.at).key, begin) < 0;) {
      reader.at = Record::At(reader.at).end();
      if (reader.ended()) reader.NextBlock();
    }
    if (reader.ended() || (end_ && Record::At(reader.at).key >= *end_)) {
      reader = {};
    } else {
      chosen_.push_back(number);
    }
  }
}

std::span<const char*> RunMerger::Next(size_t most) {
  if (begin_) SeekBegin();
  if (unread_.empty()) Step();
  const std::span<const char*> records = unread_.first(std::min(most, unread_.size()));
  unread_ = unread_.subspan(records.size());
  return records;
}

[[gnu::flatten]] void RunMerger::Step() {
  const std::optional<Position> bound = ChooseReaders();
  if (!bound) return;
  size_t count = 0;
  for (const size_t number : chosen_) count = Take(number, *bound, count);
  TENON_CHECK(count > 0);
  SortTaken(count);
}

// Returns the last position that the next step may take, or nothing at the end.
std::optional<RunMerger::Position> RunMerger::ChooseReaders() {
  constexpr size_t kLeastLookAhead = 8;
  const auto later = [](const Position& a, const Position& b) { return b < a; };
  for (const size_t number : chosen_) {
    Reader& reader = readers_[number - 1];
    if (reader.ended()) reader.NextBlock();
    if (reader.ended()) continue;
    waiting_.push_back(Position::Of(reader.at, number));
    std::ranges::push_heap(waiting_, later);
  }
  // One short step, such as the last of a block, says little about how many runs overlap.
  overlapping_runs_ = std::max(chosen_.size(), overlapping_runs_ * 7 / 8);
  const size_t look_ahead = std::max(step_records_ / (overlapping_runs_ + 1), kLeastLookAhead);
  chosen_.clear();

  std::optional<Position> bound;
  if (end_) bound = Position{KeyWindow::Of(*end_), *end_, 0, 0};
  size_t records = 0;
  for (; !waiting_.empty() && (!bound || waiting_.front() < *bound); waiting_.pop_back()) {
    if (records >= step_records_) {
      bound = waiting_.front();
      overlapping_runs_ = chosen_.size() + waiting_.size();
      break;
    }
    const size_t number = chosen_.emplace_back(waiting_.front().reader);
    std::ranges::pop_heap(waiting_, later);
    Reader& reader = readers_[number - 1];
    reader.LookAhead(look_ahead);
    records += reader.ahead;
    if (const Position horizon = Position::Of(reader.horizon, number); !bound || horizon < *bound)
      bound = horizon;
  }
  if (chosen_.empty()) return std::nullopt;
  std::ranges::sort(chosen_);
  if (records > taken_.size()) {
    taken_.resize(records);
    entries_.resize(records);
    tags_.resize(records);
    merged_.resize(records);
  }
  return bound;
}

// Adds a reader's records up to `bound` to the `count` that the step has, with their ranks as tags.
size_t RunMerger::Take(size_t number, const Position& bound, size_t count) {
  Reader& reader = readers_[number - 1];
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
