#include "modules/remote/parts.h"

#include <algorithm>
#include <string>
#include <utility>

#include "storage/base/bytes.h"
#include "storage/base/error.h"
#include "storage/fs/transfers.h"

namespace tenon::remote {

size_t Part::ReadAt(uint64_t position, std::span<char> into) const {
  if (position >= bytes) return 0;
  return file->ReadAt(offset + position, into.first(std::min<uint64_t>(into.size(), bytes - position)));
}

void Part::ForEachPiece(FunctionRef<void(std::string_view)> visit) const {
  std::string piece(std::min<uint64_t>(bytes, 128 * kKiB), '\0');
  for (uint64_t position = 0; position < bytes; position += piece.size())
    visit({piece.data(), ReadAt(position, piece)});
}

void Part::Append(std::string_view more) {
  try {
    if (file == nullptr) file = std::make_shared<File>(File::Anonymous(TransferFolder()));
    file->WriteAt(offset + bytes, more);
  } catch (Error& error) {
    throw std::move(error).Help(
        "the parts of an upload wait in that folder: make room there, or choose another with --temp-dir");
  }
  bytes += more.size();
}

void CutIntoParts(std::string_view bytes, uint64_t part_bytes, Part& open, FunctionRef<void(Part)> send) {
  while (!bytes.empty()) {
    if (open.bytes >= part_bytes) send(std::exchange(open, {}));
    const std::string_view piece = bytes.substr(0, part_bytes - open.bytes);
    open.Append(piece);
    bytes.remove_prefix(piece.size());
  }
}

}  // namespace tenon::remote
