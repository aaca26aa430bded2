#pragma once

#include <arrow/buffer.h>

#include <memory>
#include <string>
#include <string_view>

#include "modules/columnar/library.h"
#include "modules/columnar/parquet/inflater.h"
#include "modules/columnar/parquet/page_header.h"

namespace tenon::columnar {

// One column of one row group.
struct ChunkPlace {
  ByteRange range;
  arrow::Compression::type compression = arrow::Compression::UNCOMPRESSED;
  bool always_compressed = false;  // An old writer's pages say that they are not compressed, but are.
  int64_t entries = 0;
};

// Reads the pages of one chunk, and checks their checksums. A page is held whole, or else streamed:
// decompressed as its bytes are taken, so that one of any size needs little memory. Every call throws if the
// file is damaged.
class PageReader {
 public:
  // `file` and `pool` must outlive the reader. It reads about `read_bytes` at a time.
  PageReader(const RandomAccessFile& file, const ChunkPlace& chunk, size_t read_bytes, Pool& pool);

  // Moves to the next page, whose bytes one of the next two calls then opens, unless they are not wanted.
  const PageHeader& Next();
  void OpenWhole();
  void OpenStream();
  bool CanStream() const { return Inflater::Serves(chunk_.compression); }

  // Checks what has not been taken of a streamed page.
  void FinishPage();

  // Gives all the bytes of a dictionary's page, and frees the room that reading it took: the pages that refer
  // to a dictionary are far smaller.
  std::unique_ptr<arrow::Buffer> TakeDictionary();

  // The levels of a kDataV2 page, until the next page.
  std::string_view levels() const { return levels_; }

  // The page's next bytes. They last until the next page if it is whole, and else until the next call.
  std::string_view Take(size_t size) {
    if (size > ready_.size()) [[unlikely]]
      Refill(size);
    const std::string_view taken(ready_.data(), size);
    ready_.remove_prefix(size);
    return taken;
  }

  // All that has not been taken of a whole page.
  std::string_view rest() const { return ready_; }
  bool streamed() const { return inflater_ != nullptr; }

 private:
  // Bytes from the pool, which keep their contents when they grow, and kCopySlack more for an inflater.
  class Room {
   public:
    explicit Room(Pool& pool) : buffer_(Checked(arrow::AllocateResizableBuffer(0, &pool))) {}
    std::span<char> AtLeast(size_t size);
    void Shrink(size_t size) { Check(buffer_->Resize(static_cast<int64_t>(size), /*shrink_to_fit=*/true)); }
    char* data() const { return buffer_->mutable_data_as<char>(); }

   private:
    std::unique_ptr<arrow::ResizableBuffer> buffer_;
  };

  std::string_view PeekInput(size_t size);
  std::string_view TakeStored(size_t size);
  void TakeLevels();
  void CheckChecksum() const;
  arrow::util::Codec* CodecOfPage() const;
  void Refill(size_t size);

  const RandomAccessFile& file_;
  ChunkPlace chunk_;
  size_t read_bytes_;
  Pool& pool_;
  std::unique_ptr<arrow::util::Codec> codec_;  // null if the chunk is not compressed

  Room input_room_;
  std::string_view input_;  // has been read, and not yet taken
  uint64_t input_end_;      // in the file

  PageHeader header_;
  size_t stored_left_ = 0;  // of the page's bytes in the file
  size_t raw_left_ = 0;     // of its decompressed bytes, past those that are ready
  uint32_t checksum_ = 0;
  std::string levels_;
  Room output_room_;
  std::string_view ready_;
  std::unique_ptr<Inflater> inflater_;
};

}  // namespace tenon::columnar
