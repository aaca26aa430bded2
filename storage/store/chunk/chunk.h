#pragma once

// A chunk is a few thousand consecutive rows, each column encoded and compressed on its own, so that a reader
// pays only for the columns it wants. A column has any type but tuple, bag and map, and each of its cells has
// that type or is null. chunk.cc draws the format.

#include <algorithm>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "storage/data/batch.h"
#include "storage/data/buffer.h"
#include "storage/store/chunk/strings.h"

namespace tenon {

inline constexpr size_t kMaxChunkRows = 4096;

struct EncodedChunk {
  std::string_view bytes;
  size_t rows = 0;
  size_t text_bytes = 0;     // about what the rows take as delimited text
  size_t decoded_bytes = 0;  // what a ChunkDecoder holds for all of its columns
};

// Gathers rows into chunks. Holds about three times its largest. Not thread-safe.
class ChunkEncoder {
 public:
  // A chunk is full once its cells and their text take `chunk_bytes`, which its last row may pass by any
  // amount. `before_growing` is told each size that a chunk is about to reach, and may wait until there is
  // room for it.
  ChunkEncoder(std::vector<Type> types, size_t chunk_bytes,
               std::function<void(size_t bytes)> before_growing = {});
  ~ChunkEncoder();

  // Copies rows of `batch` from `first` on, until it ends or the chunk is full. Returns how many. The chunk
  // must not be full already.
  size_t Add(const Batch& batch, size_t first);

  size_t rows() const { return rows_; }
  bool full() const { return rows_ == capacity_ || held_bytes_ >= chunk_bytes_; }

  // Encodes the rows, of which there must be some, and starts the next chunk. Lasts until the next Finish.
  EncodedChunk Finish();

 private:
  class ColumnEncoder;

  size_t RowsThatFit(const Batch& batch, size_t first, size_t rows);

  std::vector<Type> types_;
  size_t chunk_bytes_;
  std::function<void(size_t)> before_growing_;
  size_t capacity_;
  size_t rows_ = 0;
  size_t held_bytes_ = 0;
  BatchBuffer cells_;
  Arena text_;
  std::vector<size_t> row_bytes_;
  std::vector<size_t> longest_;      // for each column, of the cells that are being added
  std::vector<uint8_t> zstd_rests_;  // for each column, the chunks until zstd is tried again
  std::unique_ptr<ColumnEncoder> column_encoder_;
  std::string header_;
  std::string chunk_;
};

// Decodes some columns of one relation's chunks. Not thread-safe.
class ChunkDecoder {
 public:
  // `types` are those of all columns. `wanted` are positions among them, in any order, with repeats. A
  // position past the last gives nulls. A chunk that claims more than `most_decoded_bytes` is malformed.
  ChunkDecoder(std::span<const Type> types, std::span<const uint32_t> wanted, size_t most_decoded_bytes);

  // The wanted columns. They last until the next call, and do not view `chunk`. Whatever its bytes, this
  // either returns cells that fit their columns' types or throws Malformed.
  Batch Decode(std::string_view chunk);

  // The latest result of Decode without the rows at some rising positions. It may have no rows left.
  Batch Remove(std::span<const uint32_t> positions);

  // Of the strings in one column of the latest result, each of which has kCopySlack readable bytes after it.
  const Alphabet& alphabet(size_t column) const;

 private:
  struct Column {
    uint32_t position = 0;
    Type type = Type::kBytes;
    std::string_view stored;
    size_t raw_bytes = 0;
    size_t room_bytes = 0;
    Alphabet alphabet;
  };

  size_t ReadHeader(std::string_view chunk);

  size_t width_;
  size_t rows_ = 0;
  size_t most_decoded_bytes_;
  std::vector<Column> columns_;             // each wanted one once, by position
  std::vector<uint32_t> column_of_wanted_;  // the number of columns, for one that the chunks lack
  std::vector<const Value*> result_;
  std::vector<Value> cells_;
  Buffer text_;
};

}  // namespace tenon
