#pragma once

#include <parquet/types.h>

#include <cstdint>
#include <optional>

#include "storage/base/wire.h"

namespace tenon::columnar {

struct PageHeader {
  enum class Type : uint8_t { kData, kIndex, kDictionary, kDataV2, kUnknown };

  // Takes a header off the front of `bytes`. Throws Malformed if they hold none, or only its start.
  static PageHeader Take(WireReader& bytes);

  Type type = Type::kUnknown;
  uint32_t raw_bytes = 0;     // of the page that follows, once it is decompressed
  uint32_t stored_bytes = 0;  // as it lies in the file
  std::optional<uint32_t> checksum;
  uint32_t entries = 0;
  parquet::Encoding::type encoding = parquet::Encoding::PLAIN;

  // In a kData page, the levels are compressed with the values.
  parquet::Encoding::type definition_encoding = parquet::Encoding::RLE;
  parquet::Encoding::type repetition_encoding = parquet::Encoding::RLE;

  // In a kDataV2 page, they come first and are not compressed.
  uint32_t definition_bytes = 0;
  uint32_t repetition_bytes = 0;
  bool compressed = true;
};

}  // namespace tenon::columnar
