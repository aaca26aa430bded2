// A writer must look at every byte of a cell, in case it needs quotes. Here a chunk's alphabet answers that
// for a whole column at once.

#include "storage/store/chunk_reader.h"

#include <algorithm>

#include "storage/store/deletion_vectors.h"

namespace tenon {
namespace {

std::vector<uint32_t> WantedColumns(const KeySpec& key, const ScanSpec& spec, ChunkReader::Keys keys) {
  std::vector<uint32_t> wanted;
  if (keys == ChunkReader::Keys::kWanted) {
    for (const KeyPart& part : key) wanted.push_back(part.column);
  }
  for (const auto [first, pass_through] : spec.columns) {
    for (uint32_t i = 0; i < std::max(pass_through, 1U); ++i) wanted.push_back(first + i);
  }
  return wanted;
}

KeySpec OnFirstColumns(KeySpec key) {
  for (uint32_t i = 0; i < key.size(); ++i) key[i].column = i;
  return key;
}

uint64_t LargestChunkBytes(const Relation& relation) {
  uint64_t bytes = 0;
  for (const StoredLoad& load : relation.loads) bytes = std::max(bytes, load.cursor_bytes);
  return bytes;
}

}  // namespace

// A relation with very large rows is not passed through, because that would copy them once more.
bool ChunkReader::CanPassThrough(const Relation& relation, uint32_t column, Dialect dialect) {
  return LargestChunkBytes(relation) <= kMiB && RunPrinter::Takes(relation.schema[column].type, dialect);
}

ChunkReader::ChunkReader(const Snapshot& snapshot, const StoredLoad& load, ScanSpec spec, Keys keys)
    : snapshot_(snapshot),
      has_removed_rows_(load.removed.rows > 0),
      spec_(std::move(spec)),
      wanted_(WantedColumns(snapshot.relation().key, spec_, keys)),
      decoder_(std::span<const Type>(snapshot.relation().Types()).first(load.columns), wanted_,
               LargestChunkBytes(snapshot.relation())),
      key_encoder_(OnFirstColumns(snapshot.relation().key)),
      key_width_(keys == Keys::kWanted ? snapshot.relation().key.size() : 0),
      plain_(wanted_.size()),
      runs_(static_cast<size_t>(std::ranges::count_if(spec_.columns, &ScanColumn::pass_through))) {}

size_t ChunkReader::Decode(ChunkId id, std::string_view chunk) {
  try {
    decoded_ = decoder_.Decode(chunk);
  } catch (const Malformed& fault) {
    throw snapshot_.Damaged(fault.what());
  }
  if (has_removed_rows_) {
    ReadDeletionVector(snapshot_, id, decoded_.rows, removed_);
    decoded_ = decoder_.Remove(removed_);
  }
  size_t column = key_width_;
  for (const ScanColumn scanned : spec_.columns) {
    for (size_t i = column; i < column + scanned.pass_through; ++i) {
      const Alphabet& bytes = decoder_.alphabet(i);
      plain_[i] = !(bytes.Has(spec_.pass_through_dialect.delimiter) || bytes.Has('"') || bytes.Has('\n') ||
                    bytes.Has('\r'));
    }
    column += std::max(scanned.pass_through, 1U);
  }
  return decoded_.rows;
}

Batch ChunkReader::Rows(size_t first, size_t count) {
  columns_.clear();
  size_t column = key_width_;
  auto run = runs_.begin();
  for (const ScanColumn scanned : spec_.columns) {
    if (scanned.pass_through == 0) {
      columns_.push_back(decoded_.columns[column++] + first);
      continue;
    }
    run_columns_.clear();
    for (const size_t end = column + scanned.pass_through; column < end; ++column) {
      const Type type = snapshot_.relation().schema[wanted_[column]].type;
      run_columns_.push_back({decoded_.columns[column] + first, type, HoldsBytes(type) && plain_[column]});
    }
    columns_.push_back(run++->Build(run_columns_, count, spec_.pass_through_dialect));
  }
  return {count, columns_};
}

}  // namespace tenon
