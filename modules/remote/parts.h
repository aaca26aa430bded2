#pragma once

// An upload is cut into parts, which wait in files of the temporary folder that have no names. A part can
// then be sent again after a failure, and may be as large as a huge object needs, while the upload holds no
// memory. A part is short-lived, so it seldom leaves the page cache.

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "storage/base/file.h"
#include "storage/base/function_ref.h"

namespace tenon::remote {

// A range of a temporary file. An empty one may have no file.
struct Part {
  std::shared_ptr<const File> file;
  uint64_t offset = 0;
  uint64_t bytes = 0;

  // Fills `into` from `position` of the part on, unless the part ends first. Returns the bytes read.
  size_t ReadAt(uint64_t position, std::span<char> into) const;

  // Passes all its bytes to `visit`, a piece at a time.
  void ForEachPiece(FunctionRef<void(std::string_view)> visit) const;

  // Adds bytes at its end, which must be the end of its file.
  void Append(std::string_view more);
};

// Appends `bytes` to `open`. Whenever that has `part_bytes` and more is to come, it is passed to `send` and
// started anew. So the last part is always left in `open`, and is empty only if the whole upload is.
void CutIntoParts(std::string_view bytes, uint64_t part_bytes, Part& open, FunctionRef<void(Part)> send);

}  // namespace tenon::remote
