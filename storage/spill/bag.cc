#include "storage/spill/bag.h"

#include <algorithm>
#include <array>

#include "storage/data/packed.h"
#include "storage/spill/spool.h"

namespace tenon {
namespace {

constexpr char kInline = 0;
constexpr char kHandle = 1;
constexpr char kList = 2;

// A bag this small is not worth a write, however full its arena is.
constexpr size_t kAlwaysInlineBytes = 512;

}  // namespace

void BagBuilder::Add(std::string_view packed_tuple) {
  std::array<char, kMaxVarintBytes> size{};
  tuples_.append(size.data(), PutVarint(size.data(), packed_tuple.size())).append(packed_tuple);
  ++count_;
  SpillIfFull();
}

void BagBuilder::Add(const Batch& batch) {
  PackedRowSizes(batch, sizes_);
  for (size_t row = 0; row < batch.rows; ++row) {
    const size_t start = tuples_.size();
    tuples_.resize(start + kMaxVarintBytes + sizes_[row] + kCopySlack);
    const char* end = PackRow(PutVarint(tuples_.data() + start, sizes_[row]), batch, row);
    tuples_.resize(static_cast<size_t>(end - tuples_.data()));
    ++count_;
    SpillIfFull();
  }
}

void BagBuilder::SpillIfFull() {
  if (tuples_.size() > inline_bytes_) Spill();
}

void BagBuilder::Spill() {
  const BlockRef block = area_->lasting_file().Append(tuples_);
  blocks_.append(reinterpret_cast<const char*>(&block), sizeof(block));
  tuples_.clear();
  if (tuples_.capacity() > 4 * kInlineBytes) tuples_.shrink_to_fit();
}

Value BagBuilder::Finish(Arena& arena) {
  const bool crowded =
      area_ != nullptr && tuples_.size() > kAlwaysInlineBytes && !arena.HasRoomFor(tuples_.size());
  const bool spilled = crowded || !blocks_.empty();
  if (spilled && !tuples_.empty()) Spill();
  std::string& body = spilled ? blocks_ : tuples_;
  char* const start = arena.Allocate(1 + kMaxVarintBytes + sizeof(void*) + body.size());
  char* to = PutVarint(Store(start, spilled ? kHandle : kInline), std::exchange(count_, 0));
  if (spilled) to = Store<const void*>(to, &area_->lasting_file());
  to = std::copy(body.begin(), body.end(), to);
  arena.Trim(to);
  body.clear();
  return Value::OfBytes(Type::kBag, {start, to});
}

Value MakeList(uint64_t count, std::string_view tuples, Arena& arena) {
  char* const start = arena.Allocate(1 + kMaxVarintBytes + tuples.size());
  char* const end = CopyWide(PutVarint(Store(start, kList), count), tuples);
  arena.Trim(end);
  return Value::OfBytes(Type::kBag, {start, end});
}

bool IsList(Value bag) { return bag.bytes()[0] == kList; }

uint64_t BagSize(Value bag) {
  const char* count = bag.bytes().data() + 1;
  return TakeVarint(count);
}

BagReader::BagReader(Value bag) {
  const std::string_view bytes = bag.bytes();
  const char* body = bytes.data() + 1;
  TakeVarint(body);
  if (bytes[0] != kHandle) {
    rest_ = {body, bytes.data() + bytes.size()};
  } else {
    file_ = static_cast<const SpillFile*>(Load<const void*>(body));
    blocks_ = {body + sizeof(void*), bytes.data() + bytes.size()};
  }
}

bool BagReader::Next(Value& tuple) {
  if (rest_.empty()) {
    if (blocks_.empty()) return false;
    rest_ = file_->Read(Load<BlockRef>(blocks_.data()), scratch_);
    blocks_.remove_prefix(sizeof(BlockRef));
  }
  tuple = Value::OfBytes(Type::kTuple, TakeRow(rest_));
  return true;
}

}  // namespace tenon
