#include "modules/columnar/parquet/statistics.h"

#include <parquet/size_statistics.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "modules/columnar/cells.h"
#include "modules/columnar/columnar_file.h"
#include "modules/columnar/parquet/leaf_values.h"

namespace tenon::columnar {
namespace {

// Whether the cells of a kind sort as Parquet's statistics do.
bool SortsAlike(Kind kind) {
  return kind == Kind::kPlain || kind == Kind::kSigned || kind == Kind::kUnsigned || kind == Kind::kDecimal ||
         kind == Kind::kTimestamp || kind == Kind::kDuration || kind == Kind::kEnum || kind == Kind::kUuid;
}

// Null if the chunk has none, or if its writer is known to get them wrong.
std::shared_ptr<parquet::EncodedStatistics> TrustedStatistics(const parquet::ColumnChunkMetaData& chunk) {
  return chunk.is_stats_set() ? chunk.encoded_statistics() : nullptr;
}

}  // namespace

bool MayHoldAny(const parquet::ColumnChunkMetaData& chunk, const parquet::ColumnDescriptor& leaf,
                const Field& field, std::span<const KeyRange> ranges) {
  const auto statistics = TrustedStatistics(chunk);
  if (!statistics) return true;
  if (statistics->has_null_count && statistics->null_count == chunk.num_values()) return false;
  const size_t width = WidthOf(leaf);
  const auto is_value = [&](const std::string& bytes) {
    return width > 0 ? bytes.size() == width : field.type == Type::kText || !bytes.empty();
  };
  if (!SortsAlike(field.exact.kind) || !statistics->has_min || !statistics->has_max ||
      !is_value(statistics->min()) || !is_value(statistics->max()))
    return true;

  const KeySpec key = {{.type = field.type}};
  const auto overlaps = [&](Value least, Value greatest) {
    const std::string low = EncodeKey(key, {&least, 1});
    const std::string high = EncodeKey(key, {&greatest, 1});
    return low > high || std::ranges::any_of(ranges, [&](const KeyRange& range) {
             return range.begin <= high && (!range.end || *range.end > low);
           });
  };
  Arena arena;
  const Value least = CellOfPlain(leaf, field, statistics->min(), arena);
  const Value greatest = CellOfPlain(leaf, field, statistics->max(), arena);
  if (!HoldsReal(field.type)) return overlaps(least, greatest);

  // Statistics leave NaN out, and do not tell the two zeros apart.
  const Value nan = Value::Double(std::numeric_limits<double>::quiet_NaN());
  return std::isnan(least.real()) || std::isnan(greatest.real()) || overlaps(nan, nan) ||
         overlaps(least.real() == 0 ? Value::Double(-0.0) : least,
                  greatest.real() == 0 ? Value::Double(0.0) : greatest);
}

uint64_t TextBytesOf(const parquet::ColumnChunkMetaData& chunk, const Field& field) {
  const auto entries = static_cast<uint64_t>(chunk.num_values());
  if (chunk.type() != parquet::Type::BYTE_ARRAY) return entries * UsualTextBytes(field);
  if (const auto sizes = chunk.size_statistics(); sizes && sizes->unencoded_byte_array_data_bytes)
    return static_cast<uint64_t>(*sizes->unencoded_byte_array_data_bytes) + entries;
  const auto raw_bytes = static_cast<uint64_t>(chunk.total_uncompressed_size());
  if (!chunk.has_dictionary_page()) return raw_bytes;
  const auto statistics = TrustedStatistics(chunk);
  const bool has_examples = statistics && statistics->has_min && statistics->has_max;
  return std::max(raw_bytes,
                  entries * (has_examples ? (statistics->min().size() + statistics->max().size()) / 2 + 1
                                          : UsualTextBytes(field)));
}

}  // namespace tenon::columnar
