#include "storage/spill/spool.h"

#include <algorithm>

#include "storage/data/packed.h"

namespace tenon {

void Spool::Add(const Batch& batch) {
  PackedRowSizes(batch, sizes_);
  for (size_t row = 0; row < batch.rows; ++row) PackRow(AddRow(sizes_[row]), batch, row);
}

void Spool::AddPacked(std::string_view row) { CopyWide(AddRow(row.size()), row); }

char* Spool::AddRow(size_t size) {
  constexpr size_t kBlockBytes = 64 * kKiB;
  const size_t room = kMaxVarintBytes + size;
  if (held_.empty() || held_.back().buffer.size() - held_.back().used < room) {
    const size_t block_bytes = std::max(room, std::min(kBlockBytes, memory_bytes_));
    if (held_bytes_ + block_bytes > memory_bytes_) {
      if (file_ == nullptr) file_ = area_->NewFile();
      for (const HeldBlock& block : held_)
        spilled_.push_back(file_->Append({block.buffer.data(), block.used}));
      held_.clear();
      held_bytes_ = 0;
    }
    held_.push_back({Buffer(block_bytes)});
    held_bytes_ += block_bytes;
  }
  HeldBlock& block = held_.back();
  char* const row = PutVarint(block.buffer.data() + block.used, size);
  block.used = static_cast<size_t>(row - block.buffer.data()) + size;
  ++rows_;
  bytes_ += size;
  return row;
}

void Spool::Clear() { *this = Spool(*area_, memory_bytes_); }

std::string_view Spool::ReadBlock(size_t index, Buffer& scratch) const {
  if (index < spilled_.size()) return file_->Read(spilled_[index], scratch);
  const HeldBlock& block = held_[index - spilled_.size()];
  return {block.buffer.data(), block.used};
}

void SpoolReader::Open(const Spool& spool, size_t first_block, size_t end_block) {
  spool_ = &spool;
  next_block_ = first_block;
  end_block_ = end_block;
  rest_ = {};
}

Batch SpoolReader::Next() {
  if (rest_.empty() && next_block_ < end_block_) rest_ = spool_->ReadBlock(next_block_++, scratch_);
  size_t rows = 0;
  for (; rows < cells_.capacity() && !rest_.empty(); ++rows)
    UnpackRow(TakeRow(rest_).data(), cells_.columns(), rows);
  return cells_.First(rows);
}

}  // namespace tenon
