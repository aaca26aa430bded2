// A deletion vector is a varint for each removed row: the number of rows that remain between it and the
// removed row before it, or the start of the chunk. Rows 2, 3 and 9 are 02 00 05.

#include "storage/store/deletion_vectors.h"

#include <algorithm>
#include <ranges>
#include <string>

#include "storage/base/wire.h"

namespace tenon {

void ReadDeletionVector(const Snapshot& snapshot, ChunkId chunk, size_t rows,
                        std::vector<uint32_t>& removed) {
  removed.clear();
  const auto decode = [&](std::string_view bytes) {
    uint64_t next = 0;
    for (WireReader reader(bytes); !reader.empty(); ++next) {
      next += reader.Varint(rows);
      Require(next < rows, "a removed row is not in its chunk");
      removed.push_back(static_cast<uint32_t>(next));
    }
  };
  try {
    for (const VectorFile& file : std::views::reverse(snapshot.relation().vector_files)) {
      if (file.number < chunk.load || snapshot.Get(VectorKey(file.number, chunk), decode)) return;
    }
  } catch (const Malformed& fault) {
    throw snapshot.Damaged(fault.what());
  }
}

VectorFileWriter::VectorFileWriter(StoreWriter& store, const Snapshot& snapshot, Relation& relation,
                                   size_t absorbed)
    : store_(store),
      snapshot_(snapshot),
      relation_(relation),
      absorbed_count_(absorbed),
      number_(relation.last_number + 1),
      file_(store.Stage()) {}

void VectorFileWriter::Add(ChunkId chunk, std::span<const uint32_t> earlier, std::span<const uint32_t> more) {
  if (!sst_) {
    sst_.emplace(file_.path(), StoreSubject{store_.folder(), relation_.name});
    for (const VectorFile& file :
         std::views::reverse(std::span(relation_.vector_files).last(absorbed_count_)))
      absorbed_.push_back(std::make_unique<Absorbed>(snapshot_, file.number));
  }
  CopyUpTo(chunk);

  std::string vector;
  uint32_t next = 0;
  const auto append = [&](uint32_t position) {
    AppendVarint(vector, position - next);
    next = position + 1;
  };
  uint32_t passed = 0;
  for (const uint32_t row : more) {
    while (passed < earlier.size() && earlier[passed] <= row + passed) append(earlier[passed++]);
    append(row + passed);
  }
  std::ranges::for_each(earlier.subspan(passed), append);
  sst_->Put(VectorKey(number_, chunk), vector);
}

std::optional<StagedFile> VectorFileWriter::Finish() && {
  if (!sst_) return std::nullopt;
  CopyUpTo({.load = UINT32_MAX});
  relation_.vector_files.resize(relation_.vector_files.size() - absorbed_count_);
  relation_.vector_files.push_back({number_, sst_->Finish()});
  relation_.last_number = number_;
  return std::move(file_);
}

void VectorFileWriter::CopyUpTo(ChunkId chunk) {
  const auto id_of = [](const Absorbed& file) { return ChunkId::OfVectorKey(file.vectors.key()); };
  while (true) {
    const Absorbed* first = nullptr;
    for (const auto& file : absorbed_) {
      if (file->more && (first == nullptr || id_of(*file) < id_of(*first))) first = file.get();
    }
    if (first == nullptr || id_of(*first) > chunk) return;
    const ChunkId id = id_of(*first);
    if (id != chunk && std::ranges::count(relation_.loads, id.load, &StoredLoad::number) > 0)
      sst_->Put(VectorKey(number_, id), first->vectors.value());
    for (const auto& file : absorbed_) {
      if (file->more && id_of(*file) == id) file->more = file->vectors.Next();
    }
  }
}

}  // namespace tenon
