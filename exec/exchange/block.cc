#include "exec/exchange/block.h"

#include <algorithm>
#include <tuple>

#include "exec/exchange/portable_value.h"
#include "exec/runtime/make_source.h"
#include "storage/base/error.h"
#include "storage/base/hash.h"
#include "storage/data/packed.h"
#include "storage/spill/spool.h"

namespace tenon {
namespace {

using Kind = BlockHeader::Kind;

constexpr size_t kHeadersBytes = kFrameHeaderBytes + sizeof(BlockHeader);
constexpr size_t kSpillBlocksPerBlock = 16;

uint64_t ChecksumOfBlock(std::string_view block) {
  return Checksum(block.substr(sizeof(BlockHeader::checksum)));
}

[[noreturn]] void FailDamagedBlock() {
  throw Error("rows were damaged on their way between two tasks")
      .Help("check the disks of the cluster's nodes");
}

}  // namespace

BlockWriter::BlockWriter(Context& context, const Sender& sender, uint32_t channel, int32_t first,
                         size_t count)
    : context_(context),
      sender_(sender),
      channel_(channel),
      first_(first),
      block_bytes_(std::min(MemoryBytes(context.settings()) / count,
                            kSpillBlocksPerBlock * context.settings().spill_block_bytes)),
      open_(count) {}

// Returns room for a row or a token. `kind` is that of the block, if it is full and has to be sent.
inline char* BlockWriter::AddRecord(uint32_t place, size_t size, Kind kind) {
  Open& open = open_[place];
  if (open.used_bytes + kMaxVarintBytes + size > open.frame.size() || open.used_bytes == 0) [[unlikely]] {
    Send(place, kind);
    const size_t wanted_bytes = std::max(block_bytes_, kHeadersBytes + kMaxVarintBytes + size);
    if (open.frame.size() != wanted_bytes) open.frame = Buffer(wanted_bytes);
    open.used_bytes = kHeadersBytes;
  }
  char* const record = PutVarint(open.frame.data() + open.used_bytes, size);
  open.used_bytes = static_cast<size_t>(record - open.frame.data()) + size;
  return record;
}

void BlockWriter::Add(const Batch& batch, std::span<const uint32_t> places) {
  const bool has_spilled = context_.spill().written_bytes() > 0;
  PackedRowSizes(batch, sizes_);
  for (size_t row = 0; row < batch.rows; ++row) {
    const auto is_handle = [row](const Value* column) {
      return IsNested(column[row].type()) && HoldsSpilledBag(column[row]);
    };
    if (has_spilled && std::ranges::any_of(batch.columns, is_handle)) {
      AddAsTokens(batch, row, places[row]);
      continue;
    }
    PackRow(AddRecord(places[row], sizes_[row], Kind::kRows), batch, row);
    // A large row is sent at once, so that every destination does not come to hold one.
    if (open_[places[row]].frame.size() > block_bytes_) Send(places[row], Kind::kRows);
  }
}

void BlockWriter::AddAsTokens(const Batch& batch, size_t row, uint32_t place) {
  Send(place, Kind::kRows);
  for (const Value* column : batch.columns) {
    WriteTokens(column[row], [&](std::string_view token) {
      std::ranges::copy(token, AddRecord(place, token.size(), Kind::kTokens));
    });
  }
  Send(place, Kind::kLastTokens);
}

void BlockWriter::Send(uint32_t place, Kind kind) {
  Open& open = open_[place];
  if (open.used_bytes == 0) return;
  char* const block = open.frame.data() + kFrameHeaderBytes;
  const size_t size = open.used_bytes - kFrameHeaderBytes;
  PutFrameHeader(open.frame.data(), first_ + static_cast<int32_t>(place), size);
  Store(block, BlockHeader{0, channel_, sender_.task, sequence_++, kind});
  Store(block, ChecksumOfBlock({block, size}));
  sender_.send({open.frame.data(), std::exchange(open.used_bytes, 0)});
  if (open.frame.size() > block_bytes_) open.frame = {};
}

void BlockWriter::Finish() {
  for (uint32_t place = 0; place < open_.size(); ++place) {
    Send(place, Kind::kRows);
    open_[place] = {};
  }
}

// Turns one worker's blocks into batches.
class ReceivedBlocks::Reader {
 public:
  Reader(Context& context, const File& file, size_t width)
      : context_(context),
        file_(file),
        starts_(context.settings().BatchRows(width)),
        cells_(width, starts_.size()) {}

  Demand ProduceRows(Worker& worker, const Place& place, Consumer out) {
    constexpr size_t kBatchBytes = 256 * kKiB;
    for (std::string_view rest = Read(place); !rest.empty();) {
      const size_t stop_bytes = rest.size() - std::min(rest.size(), kBatchBytes);
      size_t rows = 0;
      while (rows < starts_.size() && rest.size() > stop_bytes) starts_[rows++] = TakeRow(rest).data();
      UnpackRows(std::span(starts_).first(rows), cells_.columns());
      worker.CheckCancelled();
      if (out(worker, cells_.First(rows)) == Demand::kEnough) return Demand::kEnough;
    }
    return Demand::kMore;
  }

  // The one row whose tokens start in the block at `place`.
  Demand ProduceFromTokens(Worker& worker, const Place* place, Consumer out) {
    Arena arena;
    std::string_view rest;
    const auto next = [&] {
      if (rest.empty()) rest = Read(*place++);
      return TakeRow(rest);
    };
    for (Value* column : cells_.columns()) *column = ReadTokens(next, context_, arena);
    return out(worker, cells_.First(1));
  }

 private:
  std::string_view Read(const Place& place) {
    const std::span<char> room(buffer_.Ensure(place.bytes), place.bytes);
    const std::string_view block(room.data(), file_.ReadAt(place.offset, room));
    if (block.size() != place.bytes || ChecksumOfBlock(block) != place.header.checksum) FailDamagedBlock();
    return block.substr(sizeof(BlockHeader));
  }

  Context& context_;
  const File& file_;
  Buffer buffer_;
  std::vector<const char*> starts_;
  BatchBuffer cells_;
};

ReceivedBlocks::ReceivedBlocks(const File& file) : file_(file) {
  std::array<char, kHeadersBytes> headers{};
  for (uint64_t offset = 0; const size_t read_bytes = file.ReadAt(offset, headers);) {
    const size_t bytes = PayloadBytesOf({headers.data(), headers.size()});
    if (read_bytes < headers.size() || bytes < sizeof(BlockHeader)) FailDamagedBlock();
    places_.push_back(
        {Load<BlockHeader>(headers.data() + kFrameHeaderBytes), offset + kFrameHeaderBytes, bytes});
    offset += kFrameHeaderBytes + bytes;
  }
  std::ranges::sort(places_, {}, [](const Place& place) {
    return std::tuple(place.header.channel, place.header.task, place.header.sequence);
  });
}

SourcePtr ReceivedBlocks::Scan(Context& context, uint32_t channel, size_t width) const {
  return MakeSource([this, &context, channel, width](Consumer out) {
    std::vector<const Place*> morsels;
    bool continues_row = false;
    for (const Place& place : places_) {
      if (place.header.channel == channel && !continues_row) morsels.push_back(&place);
      continues_row = place.header.kind == Kind::kTokens;
    }
    PerWorker<Reader> readers(context.executor(), context, file_, width);
    return context.executor().ForEach(morsels.size(), [&](Worker& worker, size_t morsel) {
      const Place* const place = morsels[morsel];
      return place->header.kind == Kind::kRows ? readers[worker].ProduceRows(worker, *place, out)
                                               : readers[worker].ProduceFromTokens(worker, place, out);
    });
  });
}

}  // namespace tenon
