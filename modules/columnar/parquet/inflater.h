#pragma once

#include <arrow/util/compression.h>

#include <memory>
#include <span>
#include <string_view>

#include "storage/base/bytes.h"

namespace tenon::columnar {

// Decompresses one page a piece at a time.
class Inflater {
 public:
  // The output that must stay in place before the next piece, and the input that is needed to make progress.
  static constexpr size_t kHistoryBytes = 64 * kKiB;
  static constexpr size_t kLeastInputBytes = 16;

  static bool Serves(arrow::Compression::type compression);

  // `codec` is null for a page that is not compressed.
  static std::unique_ptr<Inflater> For(arrow::util::Codec* codec);

  virtual ~Inflater() = default;

  // Takes bytes off the front of `input`, and adds to `output` from `used` on. It returns the new number of
  // used bytes, which may pass the size of `output` by kCopySlack. Throws Malformed.
  virtual size_t Inflate(std::string_view& input, std::span<char> output, size_t used) = 0;
};

}  // namespace tenon::columnar
