// A chunk. Counts are varints, `ints` are as in wire.cc, and `strings` as in string_encoder.cc.
//
//   rows columns
//   for each column:  stored raw room    its size as it lies here, its size before zstd, and the room that
//   for each column:  bytes[stored]      its strings need; a zstd frame unless stored = raw
//
// A column's raw bytes are four runs, each left out if no cell has a part in it.
//
//   ints      for each cell, 0 if it is null, else 1
//   ints      each integer, or the bits of each double
//   ints      the zone offset of each datetime
//   strings   the bytes of each value that has bytes
//
// It has no checksum: RocksDB keeps one for every block.

#include "storage/store/chunk/chunk.h"

#include <zstd.h>

#include <algorithm>
#include <array>
#include <new>

#include "storage/base/cpu.h"
#include "storage/base/error.h"

namespace tenon {
namespace {

constexpr int kZstdLevel = 1;
constexpr size_t kLeastCompressedBytes = 64;
constexpr size_t kTextBytesOfNumber = 6;

template <auto kFree>
struct Freer {
  void operator()(auto* context) const { kFree(context); }
};

template <typename Context>
Context* Made(Context* context) {
  if (context == nullptr) throw std::bad_alloc();
  return context;
}

const Value* NullColumn() {
  static const std::vector<Value> kNulls(kMaxChunkRows);
  return kNulls.data();
}

// Adds the size of each cell's bytes to `sizes`, and returns the greatest.
TENON_VECTORIZED size_t AddTextSizes(std::span<const Value> cells, size_t* __restrict sizes) noexcept {
  size_t longest = 0;
  for (size_t i = 0; i < cells.size(); ++i) {
    sizes[i] += cells[i].bytes().size();
    longest = std::max(longest, cells[i].bytes().size());
  }
  return longest;
}

// Copies the cells to `to` and their bytes to `text`, and returns the end of those.
template <size_t kUsual>
TENON_TUNED char* CopyCells(std::span<const Value> cells, Value* to, char* text) noexcept {
  for (const Value cell : cells) {
    *to++ = Value::OfBytes(cell.type(), {text, cell.bytes().size()});
    const bool padded = !cell.bytes().empty() && CanOverread(cell.bytes().data(), kUsual);
    text = padded ? CopyPadded<kUsual>(text, {Opaque(cell.bytes().data()), cell.bytes().size()})
                  : CopyWide(text, cell.bytes());
  }
  return text;
}

TENON_VECTORIZED bool AllOfType(std::span<const Value> cells, Type type) noexcept {
  uint64_t others = 0;
  for (const Value& cell : cells) others |= static_cast<uint64_t>(cell.type()) ^ static_cast<uint64_t>(type);
  return others == 0;
}

// Scratch space for decoding. A thread has one, however many chunks it holds open.
class ColumnDecoder {
 public:
  void Inflate(std::string_view stored, std::span<char> raw) {
    if (stored.size() == raw.size()) {
      stored.copy(raw.data(), raw.size());
      return;
    }
    const size_t size =
        ZSTD_decompressDCtx(zstd_.get(), raw.data(), raw.size(), stored.data(), stored.size());
    Require(size == raw.size(), "a column does not decompress");
  }

  Alphabet Decode(std::string_view raw, Type type, std::span<char> room, std::span<Value> cells) {
    WireReader reader(raw);
    size_t count = 0;
    int64_t constant = 0;
    const bool mixed = !reader.Constant(constant);
    if (mixed) {
      present_.resize(cells.size());
      reader.Integers(present_);
      for (const int64_t present : present_) count += present != 0 ? 1 : 0;
    } else if (constant != 0) {
      count = cells.size();
    }

    Alphabet alphabet;
    if (!HoldsBytes(type)) {
      TakeNumbers(reader, type, cells.first(count));
    } else if (count > 0) {
      alphabet = strings_.Take(reader, type, room, cells.first(count));
    }
    Require(reader.empty(), "a column has bytes left over");

    // The values spread out among the nulls in place, from the end.
    for (size_t i = cells.size(); i > count; --i)
      cells[i - 1] = mixed && present_[i - 1] != 0 ? cells[--count] : Value();
    return alphabet;
  }

 private:
  void TakeNumbers(WireReader& reader, Type type, std::span<Value> cells) {
    numbers_.resize(cells.size());
    reader.Integers(numbers_);
    const int64_t* number = numbers_.data();
    if (type == Type::kDateTime) {
      offsets_.resize(cells.size());
      reader.Integers(offsets_);
      const int64_t* offset = offsets_.data();
      for (Value& cell : cells) cell = Value::DateTime(*number++, static_cast<int32_t>(*offset++));
    } else {
      for (Value& cell : cells)
        cell = Value::OfInteger(type, *number++);  // a real's bits go in the same word
    }
  }

  std::unique_ptr<ZSTD_DCtx, Freer<ZSTD_freeDCtx>> zstd_{Made(ZSTD_createDCtx())};
  StringDecoder strings_;
  std::vector<int64_t> present_;
  std::vector<int64_t> numbers_;
  std::vector<int64_t> offsets_;
};

}  // namespace

class ChunkEncoder::ColumnEncoder {
 public:
  struct Encoded {
    std::string_view stored;
    size_t raw_bytes;
    size_t room_bytes;
  };

  // The result lasts until the next call. `zstd_rest` counts the chunks until zstd is tried again on this
  // column.
  Encoded Encode(Type type, std::span<const Value> cells, uint8_t& zstd_rest) {
    raw_.clear();
    const bool all_present = AppendPresence(type, cells);
    size_t room = 0;
    if (HoldsBytes(type)) {
      const auto texts = Gather(cells, all_present, texts_, [](Value cell) { return cell.bytes(); });
      if (!texts.empty()) room = strings_.Append(raw_, texts);
    } else {
      AppendIntegers(raw_, Gather(cells, all_present, numbers_, [](Value cell) { return cell.integer(); }));
    }
    if (type == Type::kDateTime) {
      AppendIntegers(raw_,
                     Gather(cells, all_present, numbers_, [](Value cell) { return cell.offset_seconds(); }));
    }
    return {Deflate(raw_, cells.size(), zstd_rest), raw_.size(), room};
  }

 private:
  // Returns whether no cell is null.
  bool AppendPresence(Type type, std::span<const Value> cells) {
    if (AllOfType(cells, type)) {
      AppendIntegers(raw_,
                     std::array<int64_t, 1>{1});  // A run of equal integers has one encoding, at any length.
      return true;
    }
    present_.clear();
    for (const Value cell : cells) {
      TENON_CHECK(cell.type() == type || cell.is_null());
      present_.push_back(cell.is_null() ? 0 : 1);
    }
    AppendIntegers(raw_, present_);
    return false;
  }

  // One part of each cell that is not null.
  template <typename T, typename Part>
  static std::span<const T> Gather(std::span<const Value> cells, bool all_present, std::vector<T>& storage,
                                   Part part) {
    if (storage.size() < cells.size()) storage.resize(cells.size());
    T* to = storage.data();
    if (all_present) return {to, std::ranges::transform(cells, to, part).out};
    for (const Value cell : cells) {
      *to = part(cell);
      to += cell.is_null() ? 0 : 1;
    }
    return {storage.data(), to};
  }

  // Decompressing has its price on every read, so it has to save an eighth, and either a byte for each row or
  // a half. Where it does not, as with most packed integers, the column's next few chunks are not tried.
  std::string_view Deflate(std::string_view raw, size_t rows, uint8_t& rest) {
    constexpr uint8_t kRestChunks = 7;
    if (raw.size() < kLeastCompressedBytes) return raw;
    if (rest > 0) {
      --rest;
      return raw;
    }
    const size_t bound = ZSTD_compressBound(raw.size());
    char* const to = deflated_.Ensure(bound);
    const size_t size = ZSTD_compressCCtx(zstd_.get(), to, bound, raw.data(), raw.size(), kZstdLevel);
    if (ZSTD_isError(size) != 0) throw Error("cannot compress a column: {}", ZSTD_getErrorName(size));
    if (size + std::clamp(rows, raw.size() / 8, raw.size() / 2) <= raw.size()) return {to, size};
    rest = kRestChunks;
    return raw;
  }

  std::unique_ptr<ZSTD_CCtx, Freer<ZSTD_freeCCtx>> zstd_{Made(ZSTD_createCCtx())};
  StringEncoder strings_;
  std::vector<int64_t> present_;
  std::vector<int64_t> numbers_;
  std::vector<std::string_view> texts_;
  std::string raw_;
  Buffer deflated_;
};

ChunkEncoder::ChunkEncoder(std::vector<Type> types, size_t chunk_bytes,
                           std::function<void(size_t)> before_growing)
    : types_(std::move(types)),
      chunk_bytes_(chunk_bytes),
      before_growing_(std::move(before_growing)),
      capacity_(std::clamp<size_t>(chunk_bytes / sizeof(Value) / std::max<size_t>(types_.size(), 1), 1,
                                   kMaxChunkRows)),
      cells_(types_.size(), capacity_),
      longest_(types_.size()),
      zstd_rests_(types_.size()),
      column_encoder_(std::make_unique<ColumnEncoder>()) {}

ChunkEncoder::~ChunkEncoder() = default;

// Takes rows until they fill the chunk, and counts their bytes as held.
size_t ChunkEncoder::RowsThatFit(const Batch& batch, size_t first, size_t rows) {
  row_bytes_.assign(rows, types_.size() * sizeof(Value));
  size_t* const sizes = row_bytes_.data();
  for (size_t column = 0; column < types_.size(); ++column) {
    if (HoldsBytes(types_[column]))
      longest_[column] = AddTextSizes(batch.column(column).subspan(first, rows), sizes);
  }
  size_t taken = 0;
  while (taken < rows && held_bytes_ < chunk_bytes_) held_bytes_ += sizes[taken++];
  return taken;
}

[[gnu::flatten]] size_t ChunkEncoder::Add(const Batch& batch, size_t first) {
  TENON_CHECK(!full() && batch.columns.size() == types_.size());
  const size_t held_before = held_bytes_;
  const size_t rows = RowsThatFit(batch, first, std::min(batch.rows - first, capacity_ - rows_));
  if (before_growing_) before_growing_(held_bytes_);
  char* text = text_.Allocate(held_bytes_ - held_before - rows * types_.size() * sizeof(Value));
  for (size_t column = 0; column < types_.size(); ++column) {
    const std::span<const Value> from = batch.column(column).subspan(first, rows);
    Value* to = cells_.column(column) + rows_;
    if (!HoldsBytes(types_[column])) {
      std::ranges::copy(from, to);
    } else {
      text = longest_[column] <= 16 ? CopyCells<16>(from, to, text) : CopyCells<64>(from, to, text);
    }
  }
  rows_ += rows;
  return rows;
}

EncodedChunk ChunkEncoder::Finish() {
  TENON_CHECK(rows_ > 0);
  const size_t cell_bytes = rows_ * types_.size() * sizeof(Value);
  EncodedChunk chunk{.rows = rows_, .text_bytes = held_bytes_ - cell_bytes, .decoded_bytes = cell_bytes};
  header_.clear();
  chunk_.clear();
  AppendVarint(header_, rows_);
  AppendVarint(header_, types_.size());
  for (size_t column = 0; column < types_.size(); ++column) {
    const auto [stored, raw_bytes, room_bytes] =
        column_encoder_->Encode(types_[column], {cells_.column(column), rows_}, zstd_rests_[column]);
    for (const size_t size : {stored.size(), raw_bytes, room_bytes}) AppendVarint(header_, size);
    chunk_ += stored;
    chunk.text_bytes += rows_ * (HoldsBytes(types_[column]) ? 1 : 1 + kTextBytesOfNumber);
    chunk.decoded_bytes += raw_bytes + room_bytes;
  }
  chunk.bytes = chunk_.insert(0, header_);
  rows_ = held_bytes_ = 0;
  text_.Reset();
  return chunk;
}

ChunkDecoder::ChunkDecoder(std::span<const Type> types, std::span<const uint32_t> wanted,
                           size_t most_decoded_bytes)
    : width_(types.size()), most_decoded_bytes_(most_decoded_bytes), result_(wanted.size()) {
  std::vector<uint32_t> positions(wanted.begin(), wanted.end());
  std::ranges::sort(positions);
  positions.erase(std::ranges::unique(positions).begin(), positions.end());
  std::erase_if(positions, [&](uint32_t position) { return position >= width_; });
  for (const uint32_t position : positions)
    columns_.push_back({.position = position, .type = types[position]});
  for (const uint32_t position : wanted) {
    column_of_wanted_.push_back(
        static_cast<uint32_t>(std::ranges::lower_bound(positions, position) - positions.begin()));
  }
}

// Finds the wanted columns, and returns the number of rows.
size_t ChunkDecoder::ReadHeader(std::string_view chunk) {
  WireReader sizes(chunk);
  const size_t rows = sizes.Varint(kMaxChunkRows);
  Require(rows > 0 && sizes.Varint() == width_, "a chunk has the wrong shape");
  WireReader bodies = sizes;
  for (size_t i = 0; i < 3 * width_; ++i) bodies.Varint();

  size_t decoded_bytes = 0;
  auto next = columns_.begin();
  for (size_t position = 0; position < width_; ++position) {
    const std::string_view stored = bodies.Bytes(sizes.Varint());
    const size_t raw_bytes = sizes.Varint(most_decoded_bytes_);
    const size_t room_bytes = sizes.Varint(most_decoded_bytes_);
    decoded_bytes += raw_bytes + room_bytes + rows * sizeof(Value);
    Require(decoded_bytes <= most_decoded_bytes_, "a chunk is too large");
    if (next == columns_.end() || next->position != position) continue;
    *next = {next->position, next->type, stored, raw_bytes, room_bytes};
    ++next;
  }
  Require(bodies.empty(), "a chunk has bytes left over");
  return rows;
}

Batch ChunkDecoder::Decode(std::string_view chunk) {
  thread_local ColumnDecoder decoder;
  const size_t rows = ReadHeader(chunk);
  size_t text_bytes = 0;
  for (const Column& column : columns_) text_bytes += column.raw_bytes + column.room_bytes;
  if (const size_t cells = rows * columns_.size(); cells > cells_.size()) {
    cells_ = std::vector<Value>(cells + cells / 32);
  }

  // Columns lie end to end, so the next column overwrites whatever one writes past its own end.
  char* text = text_.Ensure(text_bytes);
  for (size_t i = 0; i < columns_.size(); ++i) {
    Column& column = columns_[i];
    decoder.Inflate(column.stored, {text, column.raw_bytes});
    column.alphabet = decoder.Decode({text, column.raw_bytes}, column.type,
                                     {text + column.raw_bytes, column.room_bytes}, {&cells_[i * rows], rows});
    text += column.raw_bytes + column.room_bytes;
  }
  for (size_t i = 0; i < result_.size(); ++i) {
    const size_t column = column_of_wanted_[i];
    result_[i] = column < columns_.size() ? &cells_[column * rows] : NullColumn();
  }
  rows_ = rows;
  return {rows, result_};
}

Batch ChunkDecoder::Remove(std::span<const uint32_t> positions) {
  for (size_t column = 0; column < columns_.size(); ++column) {
    Value* const cells = &cells_[column * rows_];
    for (size_t i = 0; i < positions.size(); ++i) {
      const size_t end = i + 1 < positions.size() ? positions[i + 1] : rows_;
      std::copy(cells + positions[i] + 1, cells + end, cells + positions[i] - i);
    }
  }
  return {rows_ - positions.size(), result_};
}

const Alphabet& ChunkDecoder::alphabet(size_t column) const {
  static const Alphabet kNoBytes;
  return column_of_wanted_[column] < columns_.size() ? columns_[column_of_wanted_[column]].alphabet
                                                     : kNoBytes;
}

}  // namespace tenon
