#pragma once

#include <parquet/schema.h>
#include <parquet/statistics.h>

#include <memory>
#include <span>

#include "storage/data/value.h"
#include "storage/text/text_buffer.h"

namespace tenon::columnar {

// Encodes the values of one leaf, chunk after chunk. A chunk starts with a dictionary, and goes on in the
// plain encoding once that is full or does not pay. The next few chunks then do not try.
class ValueEncoder {
 public:
  // The arguments must outlive the encoder. Each call of Add resets `scratch`.
  static std::unique_ptr<ValueEncoder> For(const parquet::ColumnDescriptor& leaf, const Field& field,
                                           Arena& scratch);

  virtual ~ValueEncoder() = default;

  // Adds the cells that are not null to the page, and returns how many those are.
  virtual size_t Add(std::span<const Value> cells) = 0;

  // Whether the page should end before more is added.
  virtual bool page_is_full() const = 0;

  // Appends the page's values to `out`, and returns their encoding.
  virtual parquet::Encoding::type EndPage(TextBuffer& out) = 0;

  // Follows the chunk's last page. If any page refers to the dictionary, it appends that to `out` and returns
  // its number of entries, and else 0. It sets the least and the greatest value, if they have a meaning.
  virtual size_t EndChunk(TextBuffer& out, parquet::EncodedStatistics& statistics) = 0;

  virtual size_t held_bytes() const = 0;
};

}  // namespace tenon::columnar
