#pragma once

// Values laid end to end. This is a row inside a sort, a hash table or a spill file, and equally the bytes
// of a tuple, so grouping rows into a bag converts nothing. Readers trust it. Stores keep nested values
// in this form, so it may only be added to.
//
//   00..cf  bytes[n]                     kBytes of that length: the usual field
//   d0+n    zigzag(integer)[n]           kLong, in its n significant bytes
//   d9+n    zigzag(integer)[n]           kInt, likewise
//   e0+type                              null
//   e0+type varint(length) bytes         any type that holds bytes
//   e0+type varint(zigzag(integer))      any other that holds an integer
//     ... varint(zigzag(offset)) varint(zone_id)      and these after that of a kDateTime
//   e0+type double[8]                    any that holds a real
//   fe                                   null with the JSON mark, which no store holds
//   ff varint(length) bytes              kBytes with the JSON mark, likewise

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/base/bytes.h"
#include "storage/data/batch.h"
#include "storage/data/buffer.h"
#include "storage/data/value.h"

namespace tenon {

namespace packing {

inline constexpr size_t kLongTag = 0xd0;
inline constexpr size_t kIntTag = 0xd9;
inline constexpr size_t kTypeTag = 0xe0;
inline constexpr size_t kEmptyJsonStringTag = 0xfe;
inline constexpr size_t kBareJsonTag = 0xff;
constexpr size_t TagOf(Type type) { return kTypeTag + static_cast<size_t>(type); }
static_assert(kTypeTag + kLastTypeNumber < kEmptyJsonStringTag);

// These take any value with a tag of its type. The functions below take the commonest of them inline.
size_t TaggedSize(Value value);
char* PackTagged(char* to, Value value);
Value UnpackTagged(const char* from);

inline bool IsShort(Value value, Type type, size_t limit) {
  return value.IsUnmarked(type) && value.bytes().size() < limit;
}
inline bool IsIntOrLong(Value value) { return value.type() == Type::kInt || value.type() == Type::kLong; }
inline size_t SignificantBytes(uint64_t word) {
  return (static_cast<size_t>(std::bit_width(word | 1)) + 7) / 8;
}

}  // namespace packing

[[gnu::always_inline]] inline size_t PackedSize(Value value) {
  if (packing::IsShort(value, Type::kBytes, packing::kLongTag)) [[likely]]
    return 1 + value.bytes().size();
  if (packing::IsIntOrLong(value)) return 1 + packing::SignificantBytes(ZigZag(value.integer()));
  if (packing::IsShort(value, Type::kText, 0x80)) return 2 + value.bytes().size();
  return value.type() == Type::kDouble ? 1 + sizeof(double) : packing::TaggedSize(value);
}

// Needs PackedSize(value) + kCopySlack bytes at `to`. Returns the end.
[[gnu::always_inline]] inline char* Pack(char* to, Value value) {
  if (const bool untyped = packing::IsShort(value, Type::kBytes, packing::kLongTag);
      untyped || packing::IsShort(value, Type::kText, 0x80)) [[likely]] {
    if (!untyped) *to++ = static_cast<char>(packing::TagOf(Type::kText));
    *to = static_cast<char>(value.bytes().size());
    return CopyWide(to + 1, value.bytes());
  }
  if (packing::IsIntOrLong(value)) {
    const uint64_t word = ZigZag(value.integer());
    const size_t size = packing::SignificantBytes(word);
    *to = static_cast<char>((value.type() == Type::kInt ? packing::kIntTag : packing::kLongTag) + size);
    Store(to + 1, word);
    return to + 1 + size;
  }
  if (value.type() != Type::kDouble) return packing::PackTagged(to, value);
  return Store(Store(to, static_cast<char>(packing::TagOf(Type::kDouble))), value.real());
}

// Advances `from`. The value views the packed bytes.
[[gnu::always_inline]] inline Value Unpack(const char*& from) {
  const char* const body = from + 1;
  const size_t tag = Load<uint8_t>(from);
  if (tag < packing::kLongTag) [[likely]] {
    from = body + tag;
    return Value::Bytes({body, tag});
  }
  if (tag < packing::kTypeTag) {
    const size_t size = tag - (tag > packing::kIntTag ? packing::kIntTag : packing::kLongTag);
    from = body + size;
    return Value::OfInteger(tag > packing::kIntTag ? Type::kInt : Type::kLong,
                            UnZigZag(LoadFewBytes(body, size)));
  }
  if (tag == packing::TagOf(Type::kText) && Load<uint8_t>(body) < 0x80) {
    from = body + 1 + Load<uint8_t>(body);
    return Value::Text({body + 1, from});
  }
  const Value value =
      tag == packing::TagOf(Type::kDouble) ? Value::Double(Load<double>(body)) : packing::UnpackTagged(from);
  from += PackedSize(value);
  return value;
}

void AppendPacked(std::string& to, Value value);

// sizes[i] = the packed size of row i.
void PackedRowSizes(const Batch& batch, std::vector<uint32_t>& sizes);

inline char* PackRow(char* to, const Batch& batch, size_t row) {
  for (const Value* column : batch.columns) to = Pack(to, column[row]);
  return to;
}

// Unpacks one value into each of `columns`, at `row`. The packed row must have that many.
inline void UnpackRow(const char* from, std::span<Value* const> columns, size_t row) {
  for (Value* column : columns) column[row] = Unpack(from);
}

// The same for many rows, a column at a time, so that no value waits for the length of the one before. It
// advances each of `rows` past its values.
void UnpackRows(std::span<const char*> rows, std::span<Value* const> columns);

// Walks the values of a tuple, a map or a packed row: for (Value field : PackedValues(tuple.bytes())).
class PackedValues {
 public:
  class Iterator {
   public:
    Value operator*() const {
      const char* from = at_;
      return Unpack(from);
    }
    void operator++() { Unpack(at_); }
    bool operator==(const Iterator&) const = default;

   private:
    friend class PackedValues;
    explicit Iterator(const char* at) : at_(at) {}
    const char* at_;
  };

  explicit PackedValues(std::string_view packed) : packed_(packed) {}

  Iterator begin() const { return Iterator(packed_.data()); }
  Iterator end() const { return Iterator(packed_.data() + packed_.size()); }

  // Both walk from the start. A position past the end is null.
  size_t Count() const;
  Value At(size_t position) const;

 private:
  std::string_view packed_;
};

// A tuple, or a map if `values` alternate key and value, in `arena`.
Value MakeNested(Type type, std::span<const Value> values, Arena& arena);

// `value` with its bytes, if it has any, copied into `arena`.
inline Value Retain(Value value, Arena& arena) {
  return HoldsBytes(value.type()) ? value.MovedTo(arena.Copy(value.bytes()).data()) : value;
}

}  // namespace tenon
