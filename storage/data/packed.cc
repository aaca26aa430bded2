#include "storage/data/packed.h"

#include "storage/base/cpu.h"

namespace tenon {
namespace packing {
namespace {

size_t VarintSize(uint64_t value) { return (static_cast<size_t>(std::bit_width(value | 1)) + 6) / 7; }

// Adds to each size that of its cell as a short field of delimited text, which is a tag and the bytes.
// Returns whether that is right for all of them.
TENON_VECTORIZED bool AddFieldSizes(std::span<const Value> cells, uint32_t* __restrict sizes) noexcept {
  uint64_t others = 0;
  for (size_t row = 0; row < cells.size(); ++row) {
    const size_t size = cells[row].bytes().size();
    const auto type = static_cast<uint64_t>(cells[row].tag());
    sizes[row] += static_cast<uint32_t>(1 + size);
    others |= (type == static_cast<uint64_t>(Type::kBytes)
                   ? size
                   : (type ^ static_cast<uint64_t>(Type::kNull)) << 8) >= kLongTag
                  ? 1
                  : 0;
  }
  return others == 0;
}

}  // namespace

size_t TaggedSize(Value value) {
  const Type type = value.type();
  if (HoldsBytes(type)) return 1 + VarintSize(value.bytes().size()) + value.bytes().size();
  if (HoldsReal(type)) return 1 + sizeof(double);
  if (type == Type::kNull) return 1;
  const size_t size = 1 + VarintSize(ZigZag(value.integer()));
  return type == Type::kDateTime
             ? size + VarintSize(ZigZag(value.offset_seconds())) + VarintSize(value.zone_id())
             : size;
}

char* PackTagged(char* to, Value value) {
  const Type type = value.type();
  const size_t marked_tag = value.is_null() ? kEmptyJsonStringTag : kBareJsonTag;
  *to++ = static_cast<char>(value.has_json_mark() ? marked_tag : TagOf(type));
  if (HoldsBytes(type)) return CopyWide(PutVarint(to, value.bytes().size()), value.bytes());
  if (HoldsReal(type)) return Store(to, value.real());
  if (type == Type::kNull) return to;
  to = PutVarint(to, ZigZag(value.integer()));
  return type == Type::kDateTime ? PutVarint(PutVarint(to, ZigZag(value.offset_seconds())), value.zone_id())
                                 : to;
}

Value UnpackTagged(const char* from) {
  const size_t tag = static_cast<uint8_t>(*from++);
  if (tag >= kEmptyJsonStringTag) {
    if (tag == kEmptyJsonStringTag) return Value::EmptyJsonString();
    const size_t size = TakeVarint(from);
    return Value::BareJson({from, size});
  }
  const auto type = static_cast<Type>(tag - kTypeTag);
  if (HoldsBytes(type)) {
    const size_t size = TakeVarint(from);
    return Value::OfBytes(type, {from, size});
  }
  if (HoldsReal(type)) return Value::OfReal(type, Load<double>(from));
  if (type == Type::kNull) return {};
  const int64_t integer = UnZigZag(TakeVarint(from));
  if (type != Type::kDateTime) return Value::OfInteger(type, integer);
  const auto offset_seconds = static_cast<int32_t>(UnZigZag(TakeVarint(from)));
  return Value::DateTime(integer, offset_seconds, static_cast<uint32_t>(TakeVarint(from)));
}

}  // namespace packing

void AppendPacked(std::string& to, Value value) {
  const size_t start = to.size();
  to.resize(start + PackedSize(value) + kCopySlack);
  to.resize(static_cast<size_t>(Pack(to.data() + start, value) - to.data()));
}

void PackedRowSizes(const Batch& batch, std::vector<uint32_t>& sizes) {
  const size_t rows = batch.rows;
  sizes.assign(rows, 0);
  uint32_t* const size = sizes.data();
  for (const Value* column : batch.columns) {
    const bool tried = rows > 0 && column[0].type() == Type::kBytes;
    if (tried && packing::AddFieldSizes({column, rows}, size)) continue;
    for (size_t row = 0; row < rows; ++row)
      size[row] +=
          static_cast<uint32_t>(PackedSize(column[row]) - (tried ? 1 + column[row].bytes().size() : 0));
  }
}

void UnpackRows(std::span<const char*> rows, std::span<Value* const> columns) {
  for (Value* cell : columns) {
    for (const char*& row : rows) {
      const char* from = row;
      *cell++ = Unpack(from);
      row = from;
    }
  }
}

size_t PackedValues::Count() const {
  size_t count = 0;
  for (Iterator at = begin(); at != end(); ++at) ++count;
  return count;
}

Value PackedValues::At(size_t position) const {
  for (const Value value : *this) {
    if (position-- == 0) return value;
  }
  return {};
}

Value MakeNested(Type type, std::span<const Value> values, Arena& arena) {
  size_t size = 0;
  for (const Value value : values) size += PackedSize(value);
  char* const start = arena.Allocate(size);
  char* to = start;
  for (const Value value : values) to = Pack(to, value);
  return Value::OfBytes(type, {start, size});
}

}  // namespace tenon
