#include "storage/store/load_part_writer.h"

#include <algorithm>
#include <utility>

#include "storage/store/layout.h"

namespace tenon {

LoadPartWriter::LoadPartWriter(StoreWriter& store, const Relation& relation, uint32_t load, uint32_t part,
                               size_t chunk_bytes, std::function<void(size_t)> before_growing)
    : part_(part),
      load_{.number = load},
      file_(store.Stage()),
      sst_(file_.path(), {store.folder(), relation.name}),
      encoder_(relation.Types(), chunk_bytes, std::move(before_growing)),
      counter_(relation.key) {}

void LoadPartWriter::Add(const KeyedBatch& rows) {
  const std::span<const std::string_view> keys(rows.keys, rows.batch.rows);
  counter_.Add(keys);
  for (size_t at = 0; at < keys.size();) {
    for (const size_t end = at + encoder_.Add(rows.batch, at); at < end; ++at) {
      key_bytes_ += sizeof(std::string_view) + keys[at].size();
    }
    last_key_ = keys[at - 1].substr(0, kLongestChunkBound);
    if (encoder_.full()) WriteChunk();
  }
}

LoadPartWriter::Part LoadPartWriter::Finish() && {
  if (encoder_.rows() > 0) WriteChunk();
  load_.stored_bytes = sst_.Finish();
  load_.keys = std::move(counter_).Finish();
  return {std::move(file_), std::move(load_)};
}

void LoadPartWriter::WriteChunk() {
  const EncodedChunk chunk = encoder_.Finish();
  sst_.Put(ChunkKey(load_.number, last_key_, part_, static_cast<uint32_t>(load_.chunks++)), chunk.bytes);
  load_.rows += chunk.rows;
  load_.text_bytes += chunk.text_bytes;
  load_.cursor_bytes =
      std::max(load_.cursor_bytes, chunk.bytes.size() + chunk.decoded_bytes + std::exchange(key_bytes_, 0));
  load_.fences.push_back({last_key_, chunk.text_bytes});
  load_.ThinFences();
}

}  // namespace tenon
