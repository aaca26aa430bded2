#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "storage/data/type.h"

namespace tenon {

// One cell of a column: 16 bytes that own nothing. Its type is the column's, or null. Only a kBytes column
// may also hold cells of other types, as Pig's untyped fields do.
//
//   bytes()    kBytes, kText             the text
//              kBigInteger, kBigDecimal  decimal text: an optional '-', digits, fraction and exponent
//              kTuple, kMap              packed values (packed.h); a map's alternate kText key and value
//              kBag                      see storage/spill/bag.h
//   integer()  kBool, kInt, kLong        the number
//              kDate, kDateTime          days, or milliseconds, since 1970 began in UTC
//              a timestamp               its units (storage/text/timestamp.h)
//   real()     kFloat, kDouble           the number; a float is widened, which loses nothing
//
// A cell that was read from JSON may have the JSON mark, which says that JSON spelt it otherwise than as a
// string of its text. A marked kBytes cell is a number, a boolean, an object or an array, and a marked null
// is the empty string. The mark is no part of the type or the value, so it changes no comparison. It stays
// with a cell that is copied or packed, and no cell that is made anew has it.
class Value {
 public:
  constexpr Value() = default;  // null

  static Value OfBytes(Type type, std::string_view bytes) {
    return {std::bit_cast<uint64_t>(bytes.data()), bytes.size(), type};
  }
  static Value OfInteger(Type type, int64_t integer) { return {static_cast<uint64_t>(integer), 0, type}; }
  static Value OfReal(Type type, double real) { return {std::bit_cast<uint64_t>(real), 0, type}; }

  static Value Bytes(std::string_view bytes) { return OfBytes(Type::kBytes, bytes); }
  static Value Text(std::string_view text) { return OfBytes(Type::kText, text); }
  static Value Bool(bool truth) { return OfInteger(Type::kBool, truth ? 1 : 0); }
  static Value Int(int32_t integer) { return OfInteger(Type::kInt, integer); }
  static Value Long(int64_t integer) { return OfInteger(Type::kLong, integer); }
  static Value Float(float real) { return OfReal(Type::kFloat, real); }
  static Value Double(double real) { return OfReal(Type::kDouble, real); }
  static Value DateTime(int64_t milliseconds, int32_t offset_seconds, uint32_t zone_id = 0) {
    return {static_cast<uint64_t>(milliseconds),
            uint64_t{zone_id} << 24 | (static_cast<uint32_t>(offset_seconds) & 0xffffff), Type::kDateTime};
  }

  // A field of delimited text, where empty means null.
  static Value BytesOrNull(std::string_view bytes) {
    return OfBytes(bytes.empty() ? Type::kNull : Type::kBytes, bytes);
  }

  // `json` must be one valid JSON value that is not a string or a null. It is written to JSON with no check.
  static Value BareJson(std::string_view json) { return Bytes(json).Marked(); }
  static Value EmptyJsonString() { return Value().Marked(); }

  Type type() const { return static_cast<Type>(shape_ & (kJsonMark - 1)); }
  bool is_null() const { return type() == Type::kNull; }
  bool has_json_mark() const { return (shape_ & kJsonMark) != 0; }

  // The number of the type, for a cell with no mark. A marked cell has a tag that is no type's number.
  uint8_t tag() const { return static_cast<uint8_t>(shape_); }
  bool IsUnmarked(Type type) const { return tag() == static_cast<uint8_t>(type); }

  // The same cell, viewing a copy of its bytes.
  Value MovedTo(const char* copy) const {
    Value moved = *this;
    moved.word_ = std::bit_cast<uint64_t>(copy);
    return moved;
  }

  // Empty for a null.
  std::string_view bytes() const { return {std::bit_cast<const char*>(word_), shape_ >> 8}; }
  int64_t integer() const { return static_cast<int64_t>(word_); }
  double real() const { return std::bit_cast<double>(word_); }

  // How far a kDateTime's zone is ahead of UTC at that instant. It has 24 bits.
  int32_t offset_seconds() const { return static_cast<int32_t>(shape_) >> 8; }

  // Identifies a kDateTime's named zone (storage/text/time_zone.h). It is 0 if the zone is just the offset.
  uint32_t zone_id() const { return static_cast<uint32_t>(shape_ >> 32); }

 private:
  static constexpr uint64_t kJsonMark = 0x80;

  Value(uint64_t word, uint64_t size, Type type)
      : word_(word), shape_(size << 8 | static_cast<uint8_t>(type)) {}

  Value Marked() const {
    Value marked = *this;
    marked.shape_ |= kJsonMark;
    return marked;
  }

  uint64_t word_ = 0;
  uint64_t shape_ = 0;  // from the lowest bits: the type; the mark; then the size, or the offset and the zone
};

// A Value with its own copy of its bytes: a constant in a plan, or a result kept between batches.
class OwnedValue {
 public:
  OwnedValue() = default;
  explicit OwnedValue(Value value) : value_(value), bytes_(HoldsBytes(value.type()) ? value.bytes() : "") {}

  // Lasts until this object changes or moves.
  Value get() const { return HoldsBytes(value_.type()) ? value_.MovedTo(bytes_.data()) : value_; }

 private:
  Value value_;
  std::string bytes_;
};

}  // namespace tenon
