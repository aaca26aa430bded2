// A chunk. Counts are varints, `ints` are as in wire.cc, and `strings` as in strings.cc.
//
//   rows columns
//   for each column:  stored raw room    its size as it lies here, its size before zstd, and the room that
//   for each column:  bytes[stored]      its strings need; a zstd frame unless stored = raw
//
// A column's raw bytes are four runs, each left out if no cell has a part in it.
//
//   ints      each cell's Type; 0 is null
//   ints      the integer, or the bits of the double, of each cell that holds one
//   ints      the zone offset of each datetime
//   strings   the bytes of each cell that holds some
//
// It has no checksum: RocksDB keeps one for every block.

#include "storage/chunk/chunk.h"

#include <zstd.h>

#include <algorithm>
#include <new>

#include "storage/base/error.h"
#include "storage/chunk/strings.h"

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

size_t TextSize(Value cell) { return HoldsBytes(cell.type()) ? cell.bytes().size() : 0; }

Type CheckedType(int64_t stored, Type column) {
  const auto type = static_cast<Type>(stored);
  Require(stored >= 0 && stored <= static_cast<int64_t>(Type::kDouble) && !IsNested(type) &&
              (type == column || type == Type::kNull || column == Type::kBytes),
          "a cell has the wrong type");
  return type;
}

// What decoding needs for a moment. A thread has one, however many chunks it holds open.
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

  void Decode(std::string_view raw, Type column, std::span<char> room, std::span<Value> cells) {
    WireReader reader(raw);
    if (int64_t type = 0; reader.Constant(type)) {
      DecodeUniform(reader, CheckedType(type, column), room, cells);
    } else {
      DecodeMixed(reader, column, room, cells);
    }
    Require(reader.empty(), "a column has bytes left over");
  }

 private:
  void TakeNumbers(WireReader& reader, size_t numbers, size_t datetimes) {
    numbers_.resize(numbers);
    reader.Integers(numbers_);
    offsets_.resize(datetimes);
    reader.Integers(offsets_);
  }

  void DecodeUniform(WireReader& reader, Type type, std::span<char> room, std::span<Value> cells) {
    if (type == Type::kNull) {
      std::ranges::fill(cells, Value());
    } else if (HoldsBytes(type)) {
      strings_.Take(reader, type, room, cells);
    } else if (type == Type::kDateTime) {
      TakeNumbers(reader, cells.size(), cells.size());
      for (size_t i = 0; i < cells.size(); ++i) {
        cells[i] = Value::DateTime(numbers_[i], static_cast<int32_t>(offsets_[i]));
      }
    } else {
      TakeNumbers(reader, cells.size(), 0);
      const int64_t* number = numbers_.data();
      for (Value& cell : cells) cell = Value::OfInteger(type, *number++);
    }
  }

  void DecodeMixed(WireReader& reader, Type column, std::span<char> room, std::span<Value> cells) {
    types_.resize(cells.size());
    reader.Integers(types_);
    size_t strings = 0;
    size_t numbers = 0;
    size_t datetimes = 0;
    for (const int64_t stored : types_) {
      const Type type = CheckedType(stored, column);
      strings += HoldsBytes(type) ? 1 : 0;
      numbers += HoldsInteger(type) || HoldsReal(type) ? 1 : 0;
      datetimes += type == Type::kDateTime ? 1 : 0;
    }
    TakeNumbers(reader, numbers, datetimes);
    if (strings > 0) strings_.Take(reader, Type::kBytes, room, cells.first(strings));

    // From the end, so that the strings spread out in place.
    for (size_t i = cells.size(); i-- > 0;) {
      const auto type = static_cast<Type>(types_[i]);
      if (HoldsBytes(type)) {
        cells[i] = Value::OfBytes(type, cells[--strings].bytes());
      } else if (type == Type::kNull) {
        cells[i] = Value();
      } else if (type == Type::kDateTime) {
        cells[i] = Value::DateTime(numbers_[--numbers], static_cast<int32_t>(offsets_[--datetimes]));
      } else {
        cells[i] = Value::OfInteger(type, numbers_[--numbers]);
      }
    }
  }

  std::unique_ptr<ZSTD_DCtx, Freer<ZSTD_freeDCtx>> zstd_{Made(ZSTD_createDCtx())};
  StringDecoder strings_;
  std::vector<int64_t> types_;
  std::vector<int64_t> numbers_;
  std::vector<int64_t> offsets_;
};

}  // namespace

class ChunkEncoder::ColumnEncoder {
 public:
  // Appends the column's sizes to `header` and its bytes to `body`, and counts it in `chunk`.
  void Encode(std::span<const Value> cells, std::string& header, std::string& body, EncodedChunk& chunk) {
    types_.resize(cells.size());
    texts_.resize(cells.size());
    numbers_.clear();
    offsets_.clear();
    size_t strings = 0;
    for (size_t i = 0; i < cells.size(); ++i) {
      const Value cell = cells[i];
      types_[i] = static_cast<int64_t>(cell.type());
      if (HoldsBytes(cell.type())) {
        texts_[strings++] = cell.bytes();
      } else if (!cell.is_null()) {
        numbers_.push_back(cell.integer());  // a real's bits are in the same word
        if (cell.type() == Type::kDateTime) offsets_.push_back(cell.offset_seconds());
      }
    }
    raw_.clear();
    AppendIntegers(raw_, types_);
    AppendIntegers(raw_, numbers_);
    AppendIntegers(raw_, offsets_);
    const size_t room = strings == 0 ? 0 : strings_.Append(raw_, {texts_.data(), strings});

    const std::string_view stored = Deflate(raw_);
    body += stored;
    for (const size_t size : {stored.size(), raw_.size(), room}) AppendVarint(header, size);
    chunk.text_bytes += cells.size() + kTextBytesOfNumber * numbers_.size();
    chunk.decoded_bytes += raw_.size() + room + cells.size_bytes();
  }

 private:
  // Decompressing has its price on every read, so it has to save an eighth.
  std::string_view Deflate(std::string_view raw) {
    if (raw.size() < kLeastCompressedBytes) return raw;
    const size_t bound = ZSTD_compressBound(raw.size());
    char* const to = deflated_.Ensure(bound);
    const size_t size = ZSTD_compressCCtx(zstd_.get(), to, bound, raw.data(), raw.size(), kZstdLevel);
    if (ZSTD_isError(size) != 0) throw Error("cannot compress a column: {}", ZSTD_getErrorName(size));
    return size <= raw.size() - raw.size() / 8 ? std::string_view(to, size) : raw;
  }

  std::unique_ptr<ZSTD_CCtx, Freer<ZSTD_freeCCtx>> zstd_{Made(ZSTD_createCCtx())};
  StringEncoder strings_;
  std::vector<int64_t> types_;
  std::vector<int64_t> numbers_;
  std::vector<int64_t> offsets_;
  std::vector<std::string_view> texts_;
  std::string raw_;
  Buffer deflated_;
};

ChunkEncoder::ChunkEncoder(size_t columns, size_t chunk_bytes)
    : chunk_bytes_(chunk_bytes),
      capacity_(
          std::clamp<size_t>(chunk_bytes / sizeof(Value) / std::max<size_t>(columns, 1), 1, kMaxChunkRows)),
      cells_(columns, capacity_),
      column_encoder_(std::make_unique<ColumnEncoder>()) {}

ChunkEncoder::~ChunkEncoder() = default;

size_t ChunkEncoder::Add(const Batch& batch, size_t first) {
  TENON_CHECK(!full() && batch.columns.size() == cells_.width());
  row_bytes_.assign(std::min(batch.rows - first, capacity_ - rows_), batch.columns.size() * sizeof(Value));
  for (const Value* column : batch.columns) {
    for (size_t i = 0; i < row_bytes_.size(); ++i) row_bytes_[i] += TextSize(column[first + i]);
  }
  size_t rows = 0;
  while (rows < row_bytes_.size() && held_bytes_ < chunk_bytes_) held_bytes_ += row_bytes_[rows++];

  for (size_t column = 0; column < cells_.width(); ++column) {
    Value* to = cells_.column(column) + rows_;
    for (const Value cell : batch.column(column).subspan(first, rows)) {
      TENON_CHECK(!IsNested(cell.type()));
      *to++ = HoldsBytes(cell.type()) ? Value::OfBytes(cell.type(), text_.Copy(cell.bytes())) : cell;
    }
  }
  rows_ += rows;
  return rows;
}

EncodedChunk ChunkEncoder::Finish() {
  TENON_CHECK(rows_ > 0);
  EncodedChunk chunk{.rows = rows_, .text_bytes = held_bytes_ - rows_ * cells_.width() * sizeof(Value)};
  header_.clear();
  chunk_.clear();
  AppendVarint(header_, rows_);
  AppendVarint(header_, cells_.width());
  for (const Value* column : cells_.columns())
    column_encoder_->Encode({column, rows_}, header_, chunk_, chunk);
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

  // Columns lie end to end. What one writes past its own end, the next writes over.
  char* text = text_.Ensure(text_bytes);
  for (size_t i = 0; i < columns_.size(); ++i) {
    const Column& column = columns_[i];
    decoder.Inflate(column.stored, {text, column.raw_bytes});
    decoder.Decode({text, column.raw_bytes}, column.type, {text + column.raw_bytes, column.room_bytes},
                   {&cells_[i * rows], rows});
    text += column.raw_bytes + column.room_bytes;
  }
  for (size_t i = 0; i < result_.size(); ++i) result_[i] = &cells_[column_of_wanted_[i] * rows];
  return {rows, result_};
}

}  // namespace tenon
