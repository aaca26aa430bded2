#include "storage/spill/spill_reader.h"

#include <cstring>
#include <utility>

#include "storage/spill/direct_spill.h"

namespace tenon {

// The first fetch is short, so that a merge of many runs soon has a block of each.
SpillReader::SpillReader(std::span<char> room, size_t count, std::function<Block(size_t)> block_at)
    : count_(count), block_at_(std::move(block_at)) {
  room = AlignForDirect(room);
  current_.room = AlignForDirect(room.first(room.size() / 2));
  coming_.room = room.last(current_.room.size());
  Fill(coming_, AheadBytes() / 4);
}

SpillReader::~SpillReader() {
  for (Half* half : {&current_, &coming_}) {
    for (DiskTransfer& transfer : half->transfers) queue_->Await(transfer);
  }
}

// A reader with no room has the page cache fetch ahead.
size_t SpillReader::AheadBytes() const { return coming_.room.empty() ? kMiB : coming_.room.size(); }

// Takes at least one block, if any is left. Neighbours in a file share a transfer.
void SpillReader::Fill(Half& half, size_t most_bytes) {
  half.fetches.clear();
  half.transfers.clear();
  for (size_t used = 0; fetched_ < count_; ++fetched_) {
    const Block block = block_at_(fetched_);
    const size_t room = RoundUpForDirect(block.ref.bytes);
    if (used > 0 && used + room > most_bytes) break;
    char* const place = room <= half.room.size() ? half.room.data() + used : nullptr;
    used += room;
    if (!block.ref.direct) {
      block.file->file_->Prefetch(block.ref.offset, block.ref.stored_bytes);
    } else if (place != nullptr) {
      queue_ = &block.file->area_.direct_disk_->queue();
      const DiskTransfer read = block.file->direct_->ReadOf(block.ref.offset, block.ref.bytes, place);
      if (half.transfers.empty() || !half.transfers.back().Absorb(read)) half.transfers.push_back(read);
    }
    half.fetches.push_back({block, place, half.transfers.size() - 1});
  }
  if (!half.transfers.empty()) queue_->Start(half.transfers);
}

const SpillReader::Fetch& SpillReader::Advance() {
  if (given_of_current_ == current_.fetches.size()) {
    std::swap(current_, coming_);
    given_of_current_ = 0;
    Fill(coming_, AheadBytes());
  }
  ++given_;
  return current_.fetches[given_of_current_++];
}

// Waits for a block that the disk brings to the room, and checks it. Returns false for any other.
bool SpillReader::Arrived(const Fetch& fetch) {
  if (!fetch.block.ref.direct || fetch.place == nullptr) return false;
  fetch.block.file->Receive(fetch.block.ref, current_.transfers[fetch.transfer], fetch.place);
  return true;
}

std::string_view SpillReader::Next() {
  const Fetch& fetch = Advance();
  const auto& [file, ref] = fetch.block;
  if (fetch.place == nullptr) return file->Read(ref, scratch_);
  if (!Arrived(fetch)) file->ReadInto(ref, fetch.place);
  return {fetch.place, ref.bytes};
}

void SpillReader::NextInto(char* into) {
  const Fetch& fetch = Advance();
  if (Arrived(fetch)) {
    std::memcpy(into, fetch.place, fetch.block.ref.bytes);
  } else {
    fetch.block.file->ReadInto(fetch.block.ref, into);
  }
}

}  // namespace tenon
