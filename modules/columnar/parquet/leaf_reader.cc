#include "modules/columnar/parquet/leaf_reader.h"

#include <algorithm>

#include "modules/columnar/cells.h"
#include "modules/columnar/parquet/leaf_values.h"
#include "storage/data/packed.h"
#include "storage/text/run_printer.h"
#include "storage/text/utf8.h"

namespace tenon::columnar {
namespace {

using parquet::Encoding;

constexpr size_t kLengthBytes = sizeof(uint32_t);
constexpr const char* kNotInDictionary = "a value is not in its dictionary";

bool IsDictionaryEncoding(Encoding::type encoding) {
  return encoding == Encoding::PLAIN_DICTIONARY || encoding == Encoding::RLE_DICTIONARY;
}

void DecodeLevels(parquet::LevelDecoder& decoder, size_t count, std::vector<int16_t>& levels) {
  levels.resize(count);
  Require(decoder.Decode(static_cast<int>(count), levels.data()) == static_cast<int>(count),
          "a page has too few levels");
}

}  // namespace

LeafReader::LeafReader(const RandomAccessFile& file, const ChunkPlace& chunk,
                       const parquet::ColumnDescriptor& leaf, const Field& field, Options options, Pool& pool)
    : leaf_(leaf),
      field_(field),
      options_(options),
      pool_(pool),
      pages_(file, chunk, std::clamp(options.page_bytes / 2, 16 * kKiB, 256 * kKiB), pool),
      chunk_entries_left_(chunk.entries) {}

size_t LeafReader::Available() {
  while (entries_left_ == 0 && chunk_entries_left_ > 0) {
    const PageHeader& header = pages_.Next();
    if (header.type == PageHeader::Type::kDictionary) ReadDictionary(header);
    if (header.type == PageHeader::Type::kData || header.type == PageHeader::Type::kDataV2)
      OpenDataPage(header);
  }
  if (entries_left_ == 0) pages_.FinishPage();
  return entries_left_;
}

void LeafReader::OpenPage(const PageHeader& header, bool is_plain) {
  if (is_plain && header.raw_bytes > options_.page_bytes && pages_.CanStream() &&
      leaf_.physical_type() != parquet::Type::BOOLEAN) {
    pages_.OpenStream();
  } else {
    pages_.OpenWhole();
  }
}

void LeafReader::ReadDictionary(const PageHeader& header) {
  Require(!dictionary_entries_, "a column has two dictionaries");
  Require(header.encoding == Encoding::PLAIN || header.encoding == Encoding::PLAIN_DICTIONARY,
          "a dictionary has an unknown encoding");
  Require(header.entries <= uint64_t{8} * header.raw_bytes, "a dictionary is too short for its values");
  OpenPage(header, /*is_plain=*/true);
  dictionary_entries_ = entries_ = header.entries;
  const bool truths = leaf_.physical_type() == parquet::Type::BOOLEAN;
  entries_ <= options_.most_cells || truths ? ReadSmallDictionary() : ReadLargeDictionary(header.raw_bytes);
}

void LeafReader::ReadSmallDictionary() {
  constexpr size_t kEntriesAtOnce = 256;
  encoding_ = Encoding::PLAIN;
  uses_dictionary_ = false;
  OpenValues();
  Arena scratch;
  for (size_t done = 0; done < entries_; done = small_dictionary_.size()) {
    small_dictionary_.resize(std::min(done + kEntriesAtOnce, entries_));
    const std::span<Value> cells = std::span(small_dictionary_).subspan(done);
    scratch.Reset();
    ReadValues(cells, scratch);
    if (options_.printed_in) {
      RunPrinter::PrintInPlace(cells, *options_.printed_in, small_dictionary_bytes_);
    } else {
      for (Value& cell : cells) cell = Retain(cell, small_dictionary_bytes_);
    }
  }
}

void LeafReader::ReadLargeDictionary(size_t bytes) {
  const size_t width = WidthOf(leaf_);
  Require(entries_ * (width > 0 ? width : kLengthBytes) <= bytes, "a dictionary is too short for its values");
  large_dictionary_ = pages_.TakeDictionary();
  if (width > 0) return;
  WireReader values({large_dictionary_->data_as<char>(), bytes});
  const bool checks = field_.type == Type::kText && FindInvalidUtf8(values.rest()) != std::string_view::npos;
  starts_.resize(entries_ + 1);
  for (uint32_t& end : std::span(starts_).subspan(1)) {
    const std::string_view value = values.Bytes(Load<uint32_t>(values.Bytes(kLengthBytes).data()));
    if (checks) RequireUtf8(field_, value);
    end = static_cast<uint32_t>(bytes - values.rest().size());
  }
}

void LeafReader::OpenDataPage(const PageHeader& header) {
  Require(header.entries <= chunk_entries_left_, "a column has more values than its row group says");
  entries_ = entries_left_ = header.entries;
  chunk_entries_left_ -= header.entries;
  encoding_ = header.encoding;
  uses_dictionary_ = IsDictionaryEncoding(encoding_);
  values_open_ = false;
  OpenPage(header, encoding_ == Encoding::PLAIN);
  if (entries_ == 0) return;
  if (header.type == PageHeader::Type::kData) {
    OpenLevels(repetition_decoder_, header.repetition_encoding, leaf_.max_repetition_level(),
               repetition_bytes_);
    OpenLevels(definition_decoder_, header.definition_encoding, leaf_.max_definition_level(),
               definition_bytes_);
    return;
  }
  const uint8_t* const levels = Unsigned(pages_.levels().data());
  const auto entries = static_cast<int>(entries_);
  if (leaf_.max_repetition_level() > 0)
    repetition_decoder_.SetDataV2(static_cast<int32_t>(header.repetition_bytes), leaf_.max_repetition_level(),
                                  entries, levels);
  if (leaf_.max_definition_level() > 0) {
    definition_decoder_.SetDataV2(static_cast<int32_t>(header.definition_bytes), leaf_.max_definition_level(),
                                  entries, levels + header.repetition_bytes);
  }
}

// The levels are copied, since the bytes of a streamed page do not last.
void LeafReader::OpenLevels(parquet::LevelDecoder& decoder, Encoding::type encoding, int16_t greatest,
                            std::string& copy) {
  if (greatest == 0) return;
  if (encoding == Encoding::RLE) {
    copy = pages_.Take(kLengthBytes);
    copy += pages_.Take(Load<uint32_t>(copy.data()));
  } else {
    copy = pages_.Take((entries_ * static_cast<size_t>(std::bit_width(static_cast<unsigned>(greatest))) + 7) /
                       8);
  }
  decoder.SetData(encoding, greatest, static_cast<int>(entries_), Unsigned(copy.data()),
                  static_cast<int32_t>(copy.size()));
}

// A page of only nulls may have no values at all, so this waits for the first.
void LeafReader::OpenValues() {
  const std::string_view values = pages_.rest();
  parquet::Decoder* decoder = nullptr;
  value_decoder_ = nullptr;
  if (uses_dictionary_) {
    Require(dictionary_entries_.has_value(), "a column lacks its dictionary");
    if (!index_decoder_) index_decoder_ = parquet::MakeDictDecoder<parquet::Int32Type>(nullptr, &pool_);
    decoder = index_decoder_.get();
  } else if (encoding_ != Encoding::PLAIN || leaf_.physical_type() == parquet::Type::BOOLEAN) {
    value_decoder_ = parquet::MakeDecoder(leaf_.physical_type(), encoding_, &leaf_, &pool_);
    decoder = value_decoder_.get();
  }
  if (decoder != nullptr)
    decoder->SetData(static_cast<int>(entries_), Unsigned(values.data()), static_cast<int>(values.size()));
  // The lengths between the values are ASCII, as long as the values are short.
  all_utf8_ = field_.type == Type::kText && decoder == nullptr && !pages_.streamed() &&
              FindInvalidUtf8(values) == std::string_view::npos;
  values_open_ = true;
}

void LeafReader::Read(std::span<Value> cells, Arena& arena) {
  const int16_t greatest = leaf_.max_definition_level();
  size_t defined = cells.size();
  entries_left_ -= cells.size();
  if (leaf_.max_repetition_level() > 0) DecodeLevels(repetition_decoder_, cells.size(), repetitions_);
  if (greatest > 0) {
    DecodeLevels(definition_decoder_, cells.size(), definitions_);
    // The first test is a memcmp, and settles the usual case.
    const bool all = definitions_[0] == greatest &&
                     std::equal(definitions_.begin() + 1, definitions_.end(), definitions_.begin());
    if (!all) defined = static_cast<size_t>(std::ranges::count(definitions_, greatest));
  }
  if (defined > 0) {
    if (!values_open_) OpenValues();
    ReadValues(cells.first(defined), arena);
  }
  // The values spread out among the nulls in place, from the end.
  for (size_t i = cells.size(); i > defined; --i)
    cells[i - 1] = definitions_[i - 1] == greatest ? cells[--defined] : Value();
}

void LeafReader::ReadValues(std::span<Value> cells, Arena& arena) {
  if (uses_dictionary_) return ReadIndexes(cells, arena);
  value_decoder_ ? ReadEncoded(cells, arena) : ReadPlain(cells, arena);
  CheckText(cells);
}

void LeafReader::ReadIndexes(std::span<Value> cells, Arena& arena) {
  char* const room = scratch_.Ensure(cells.size() * sizeof(int32_t));
  const auto count = static_cast<int>(cells.size());
  Require(index_decoder_->DecodeIndices(count, reinterpret_cast<int32_t*>(room)) == count,
          "a page has too few values");
  const std::span indexes(reinterpret_cast<const uint32_t*>(room), cells.size());
  const std::span<const Value> dictionary = small_dictionary_;
  if (dictionary.empty()) return LookUpInLargeDictionary(indexes, cells, arena);
  for (size_t i = 0; i < cells.size(); ++i) {
    Require(indexes[i] < dictionary.size(), kNotInDictionary);
    cells[i] = dictionary[indexes[i]];
  }
}

void LeafReader::LookUpInLargeDictionary(std::span<const uint32_t> indexes, std::span<Value> cells,
                                         Arena& arena) const {
  Require(std::ranges::max(indexes) < dictionary_entries_, kNotInDictionary);
  const char* const plain = large_dictionary_->data_as<char>();
  if (const size_t width = WidthOf(leaf_); width > 0) {
    char* const values = arena.Allocate(width * cells.size());
    for (char* to = values; const uint32_t index : indexes)
      to = CopyWide<16>(to, {plain + index * width, width});
    return CellsOfPlain(leaf_, field_, values, cells, arena);
  }
  for (size_t i = 0; i < cells.size(); ++i)
    cells[i] = CellOfBytes(
        field_, {plain + starts_[indexes[i]] + kLengthBytes, plain + starts_[indexes[i] + 1]}, arena);
}

void LeafReader::ReadPlain(std::span<Value> cells, Arena& arena) {
  if (const size_t width = WidthOf(leaf_); width > 0)
    return CellsOfPlain(leaf_, field_, pages_.Take(width * cells.size()).data(), cells, arena);
  const bool text = field_.type == Type::kText;
  for (Value& cell : cells) {
    std::string_view bytes = pages_.Take(Load<uint32_t>(pages_.Take(kLengthBytes).data()));
    if (pages_.streamed()) bytes = arena.Copy(bytes);
    cell = text ? Value::Text(bytes) : CellOfBytes(field_, bytes, arena);
  }
}

template <typename Physical>
const typename Physical::c_type* LeafReader::DecodeWithArrow(size_t count) {
  using T = typename Physical::c_type;
  auto* const values = reinterpret_cast<T*>(scratch_.Ensure(count * sizeof(T)));
  auto& decoder = dynamic_cast<parquet::TypedDecoder<Physical>&>(*value_decoder_);
  Require(decoder.Decode(values, static_cast<int>(count)) == static_cast<int>(count),
          "a page has too few values");
  return values;
}

void LeafReader::ReadEncoded(std::span<Value> cells, Arena& arena) {
  const size_t count = cells.size();
  const auto fixed = [&](const void* values) {
    CellsOfPlain(leaf_, field_, static_cast<const char*>(values), cells, arena);
  };
  switch (leaf_.physical_type()) {
    case parquet::Type::BOOLEAN:
      return fixed(DecodeWithArrow<parquet::BooleanType>(count));
    case parquet::Type::INT32:
      return fixed(DecodeWithArrow<parquet::Int32Type>(count));
    case parquet::Type::INT64:
      return fixed(DecodeWithArrow<parquet::Int64Type>(count));
    case parquet::Type::FLOAT:
      return fixed(DecodeWithArrow<parquet::FloatType>(count));
    case parquet::Type::DOUBLE:
      return fixed(DecodeWithArrow<parquet::DoubleType>(count));
    case parquet::Type::BYTE_ARRAY: {
      const parquet::ByteArray* value = DecodeWithArrow<parquet::ByteArrayType>(count);
      for (size_t i = 0; i < count; ++i)
        cells[i] = CellOfBytes(field_, ViewOf(value[i].ptr, value[i].len), arena);
      return;
    }
    default: {
      const parquet::FixedLenByteArray* value = DecodeWithArrow<parquet::FLBAType>(count);
      for (size_t i = 0; i < count; ++i)
        cells[i] = CellOfPlain(leaf_, field_, ViewOf(value[i].ptr, WidthOf(leaf_)), arena);
    }
  }
}

void LeafReader::CheckText(std::span<const Value> cells) const {
  if (all_utf8_ || field_.type != Type::kText || leaf_.physical_type() != parquet::Type::BYTE_ARRAY) return;
  for (const Value cell : cells) RequireUtf8(field_, cell.bytes());
}

}  // namespace tenon::columnar
